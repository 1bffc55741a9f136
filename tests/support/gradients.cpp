#include "support/gradients.h"

#include <torch/csrc/autograd/autograd.h>

#include "causalgan/engine/nn/tensors.h"

namespace causalgan {

double relative_error(const at::Tensor& actual, const at::Tensor& expected) {
  const at::Tensor exact = expected.to(at::kDouble);
  return actual.to(at::kDouble).sub(exact).norm().item<double>() / exact.norm().item<double>();
}

at::Tensor finite_differences(const std::function<double(const at::Tensor&)>& loss,
                              const at::Tensor& at, double step) {
  const at::Tensor point = at.to(at::kDouble).clone();
  at::Tensor gradient = point.clone();
  for (std::int64_t i = 0; i < point.numel(); ++i) {
    double& x = point.data_ptr<double>()[i];
    const double original = x;
    x = original + step;
    const double above = loss(point);
    x = original - step;
    gradient.data_ptr<double>()[i] = (above - loss(point)) / (2 * step);
    x = original;
  }
  return gradient;
}

at::Tensor random_tensor(at::IntArrayRef shape, std::uint64_t seed) {
  ParameterLayout layout;
  layout.add("values", shape.vec(), 0, 1);
  return to_tensor(layout.initial_values(Random(seed)), shape, at::kCPU);
}

std::vector<at::Tensor> reduced_sums(Objective& objective, const BatchPlan& plan, std::int64_t step,
                                     int towers, int microbatches, std::size_t phase) {
  Towers pool(objective, plan, {.towers = towers, .microbatches = microbatches});
  const Sums& sums = pool.reduce(step, phase);
  std::vector<at::Tensor> all = sums.gradients;
  all.push_back(sums.scalars);
  return all;
}

at::Tensor clip_and_sum(const std::vector<at::Tensor>& gradients, double clip) {
  at::Tensor sum = gradients.front().to(at::kDouble).mul(0);
  for (const at::Tensor& row : gradients) {
    sum.add_(row.to(at::kDouble), std::min(1.0, clip / row.to(at::kDouble).norm().item<double>()));
  }
  return sum;
}

double median_norm(const std::vector<at::Tensor>& gradients) {
  std::vector<double> norms;
  norms.reserve(gradients.size());
  for (const at::Tensor& row : gradients) norms.push_back(row.norm().item<double>());
  std::ranges::sort(norms);
  return norms[norms.size() / 2];
}

NamedWeights::NamedWeights(const ParameterGroup& group)
    : layout_(group.layout), flat_(group.weights.to(at::kDouble).requires_grad_()) {}

at::Tensor NamedWeights::operator[](const std::string& name) const {
  const auto found = std::ranges::find(layout_.parameters(), name, &Parameter::name);
  if (found == layout_.parameters().end()) throw std::logic_error("no parameter " + name);
  return view_of(flat_, *found);
}

at::Tensor NamedWeights::linear(const std::string& layer, const at::Tensor& x) const {
  return x.mm((*this)[layer + ".weight"].t()).add((*this)[layer + ".bias"]);
}

at::Tensor NamedWeights::gradient(const at::Tensor& loss) const {
  return torch::autograd::grad({loss}, {flat_}, {}, /*retain_graph=*/true)[0];
}

}  // namespace causalgan
