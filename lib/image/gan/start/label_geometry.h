#pragma once

#include <ATen/core/Tensor.h>

#include "causalgan/scm/mechanisms/scm.h"

namespace causalgan {

/// How the labels' features are spread. It comes from the SCM's samples, and from no real
/// row. All tensors hold doubles.
class LabelGeometry {
 public:
  LabelGeometry(const Scm& scm, std::uint64_t seed);

  /// A 1 and then uncorrelated combinations of `features`, each with a variance of about 1.
  at::Tensor regressors(const at::Tensor& features) const;
  /// A length that few rows' regressors exceed.
  double usual_length() const;

  /// Finds up to `count` centres by k-means, with the features multiplied by `metric`.
  at::Tensor find_cells(std::int64_t count) const;

  at::Tensor mean;       ///< [features]
  at::Tensor whitening;  ///< [features, regressors - 1]
  at::Tensor metric;     ///< [features]

 private:
  at::Tensor samples_;
  std::uint64_t seed_;
};

}  // namespace causalgan
