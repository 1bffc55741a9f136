#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <vector>

#include "causalgan/engine/towers/towers.h"

namespace causalgan {

/// |actual - expected| / |expected|, in the Euclidean norm.
double relative_error(const at::Tensor& actual, const at::Tensor& expected);

/// Central differences of `loss` by each element of the flat tensor `at`.
at::Tensor finite_differences(const std::function<double(const at::Tensor&)>& loss,
                              const at::Tensor& at, double step = 1e-6);

/// Seeded values from -1 to 1.
at::Tensor random_tensor(at::IntArrayRef shape, std::uint64_t seed);

/// The gradient of each group at a step, and last, the scalars.
std::vector<at::Tensor> reduced_sums(Objective& objective, const BatchPlan& plan, std::int64_t step,
                                     int towers = 1, int microbatches = 1, std::size_t phase = 0);

/// The sum of the rows' gradients, each cut down to a norm of `clip`, in doubles.
at::Tensor clip_and_sum(const std::vector<at::Tensor>& gradients, double clip);

/// A norm that half of them exceed.
double median_norm(const std::vector<at::Tensor>& gradients);

/// A copy of a group's weights in doubles, for autograd, with each parameter under its name.
class NamedWeights {
 public:
  explicit NamedWeights(const ParameterGroup& group);

  at::Tensor operator[](const std::string& name) const;
  at::Tensor linear(const std::string& layer, const at::Tensor& x) const;
  /// Flat, as the group's weights are.
  at::Tensor gradient(const at::Tensor& loss) const;

 private:
  ParameterLayout layout_;
  at::Tensor flat_;
};

}  // namespace causalgan
