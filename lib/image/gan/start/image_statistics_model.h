#pragma once

#include "causalgan/engine/nn/safetensors.h"
#include "causalgan/image/gan/start/cosine_basis.h"
#include "causalgan/image/gan/start/score_mixture.h"

namespace causalgan {

/// A mixture of Gaussians over images, given their labels. Few statistics fix it, so a private
/// run can afford it, and its generator starts by imitating it.
///
/// An image's D coefficients in a CosineBasis are
///   centre + labels x effects + scores x directions.
struct ImageStatisticsModel : ScoreMixture {
  /// Throws InputError unless `file` holds a model for such a generator.
  static ImageStatisticsModel from_file(const TensorFile& file, const GanOptions& options,
                                        int features);
  TensorFile to_file() const;

  /// The coefficients, [rows, D], for the generator's `input`.
  at::Tensor draw(const at::Tensor& input) const;
  /// A function from the generator's input to the images themselves. It has a copy of this model.
  std::function<at::Tensor(const at::Tensor&)> painter(const GanOptions& options) const;

  at::Tensor centre;      ///< [D]
  at::Tensor effects;     ///< [F, D]
  at::Tensor directions;  ///< [K, D]
};

}  // namespace causalgan
