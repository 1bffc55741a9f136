#include "causalgan/scm/regression/likelihood.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/mv.h>
#include <ATen/ops/zeros.h>

#include <unordered_map>

#include "causalgan/core/hash.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {
namespace {

/// Replaces each short run of nearly equal values with its mean. That leaves a few hundred distinct
/// values, and hardly changes their distribution. Point masses, outliers and the tails stay exact.
void pool_neighbours(const Variable& node, std::vector<float>& column) {
  constexpr float kWidest = 0.02F;  // in standard deviations
  const Mixture mixture(node, {1, false});
  std::vector<float*> sorted;
  for (float& value : column) {
    if (mixture.locate(value).piece < 0 && value > mixture.low() && value < mixture.high())
      sorted.push_back(&value);
  }
  std::ranges::sort(sorted, {}, [](const float* value) { return *value; });
  const std::size_t count = sorted.size();
  for (std::size_t first = 0, end = 1; first < count; first = end++) {
    const std::size_t most = std::min(count / 256, std::min(first, count - first) / 8);
    double sum = *sorted[first];
    while (end - first < most && *sorted[end] - *sorted[first] < kWidest) sum += *sorted[end++];
    for (std::size_t i = first; i < end; ++i)
      *sorted[i] = static_cast<float>(sum / static_cast<double>(end - first));
  }
}

}  // namespace

DesignMatrix::DesignMatrix(const Scm& scm, int index, const Regression& regression,
                           std::span<const float> table)
    : node(&scm.model.schema[index]) {
  const std::size_t nodes = scm.model.nodes();
  std::unordered_map<std::string, std::int32_t> known;
  std::vector<float> distinct;
  std::vector<float> key(node->parents.size() + 1);
  std::vector<float> own(table.size() / nodes);
  for (std::size_t r = 0; r < own.size(); ++r) own[r] = table[r * nodes + index];
  if (node->parents.empty() && !node->is_discrete() && node->traits.step == 0)
    pool_neighbours(*node, own);
  for (; !table.empty(); table = table.subspan(nodes)) {
    std::ranges::transform(node->parents, key.begin(), [&](int p) { return table[p]; });
    key.back() = own[of_row.size()];
    const auto [entry, is_new] =
        known.try_emplace(std::string(as_chars(std::span(key))), values.size());
    of_row.push_back(entry->second);
    if (!is_new) continue;
    values.push_back(key.back());
    distinct.insert(distinct.end(), table.begin(), table.begin() + std::ssize(scm.model.schema));
  }
  features = at::empty({std::ssize(regression.features), std::ssize(values)}, at::kFloat);
  compute_features(scm, index, regression, distinct, floats_of(features));
  features = features.to(at::kDouble);
}

std::vector<double> DesignMatrix::merge(std::span<const double> row_weights) const {
  std::vector<double> weights(values.size());
  for (std::size_t r = 0; r < of_row.size(); ++r) weights[of_row[r]] += row_weights[r];
  return weights;
}

Likelihood::Likelihood(const DesignMatrix& design, const Regression& regression)
    : design_(&design),
      predictors_(regression.predictors),
      starts_({0}),
      mixture_(*design.node, regression.form),
      outputs_(head_size(*design.node, regression.form)) {
  for (const Predictor& predictor : predictors_) starts_.push_back(size() + predictor.features);
  if (design.node->is_discrete()) return;
  for (const float value : design.values) places_.push_back(mixture_.locate(value));
}

at::Tensor Likelihood::predict(const at::Tensor& coefficients) const {
  const at::Tensor& features = design_->features;
  if (is_one_matrix()) return coefficients.view({std::ssize(predictors_), -1}).mm(features);
  const at::Tensor values = at::empty({std::ssize(predictors_), features.size(1)}, at::kDouble);
  for (std::size_t d = 0; d < predictors_.size(); ++d) {
    at::Tensor line = values[static_cast<std::int64_t>(d)];
    at::mv_out(line, features.narrow(0, 0, predictors_[d].features).t(),
               coefficients.slice(0, starts_[d], starts_[d + 1]));
  }
  return values;
}

Likelihood::Value Likelihood::evaluate(const at::Tensor& coefficients,
                                       std::span<const double> weights, bool with_hessian) const {
  constexpr std::int64_t kRowsAtOnce = 1024;
  const std::int64_t rows = std::ssize(weights);
  const std::int64_t count = std::ssize(predictors_);
  Value value{0, {}, {}, predict(coefficients)};
  const at::Tensor curvatures =
      at::empty({count, count, with_hessian ? kRowsAtOnce : 0}, at::kDouble);
  if (with_hessian) value.hessian = at::zeros({size(), size()}, at::kDouble);

  // Each predictor's value is replaced with the loss's derivative by it.
  auto* lines = value.by_row.data_ptr<double>();
  auto* curvature = curvatures.data_ptr<double>();
  std::vector<double> head(outputs_);
  std::vector<double> slope(outputs_);
  std::vector<double> bend(outputs_ * outputs_);
  double* wanted = with_hessian ? bend.data() : nullptr;
  for (std::int64_t r = 0; r < rows; ++r) {
    std::ranges::fill(head, 0);
    for (std::int64_t d = 0; d < count; ++d) {
      for (const int output : predictors_[d].outputs) head[output] += lines[d * rows + r];
    }
    value.loss -=
        weights[r] *
        (places_.empty() ? level_log_probability(head, design_->values[r], slope.data(), wanted)
                         : mixture_.log_probability(head.data(), places_[r], slope.data(), wanted));
    for (std::int64_t d = 0; d < count; ++d) {
      double total = 0;
      for (const int a : predictors_[d].outputs) total += slope[a];
      lines[d * rows + r] = -weights[r] * total;
      for (std::int64_t e = d; e < count && with_hessian; ++e) {
        total = 0;
        for (const int a : predictors_[d].outputs) {
          for (const int b : predictors_[e].outputs) total += bend[a * outputs_ + b];
        }
        curvature[(d * count + e) * kRowsAtOnce + r % kRowsAtOnce] = -weights[r] * total;
      }
    }
    if (with_hessian && (r + 1 == rows || (r + 1) % kRowsAtOnce == 0))
      add_hessian(curvatures.narrow(2, 0, r % kRowsAtOnce + 1), r - r % kRowsAtOnce, value.hessian);
  }
  value.gradient = gradient(value.by_row);
  if (with_hessian) value.hessian = value.hessian.triu().add_(value.hessian.triu(1).t());
  return value;
}

at::Tensor Likelihood::gradient(const at::Tensor& by_row) const {
  if (is_one_matrix()) return by_row.mm(design_->features.t()).flatten();
  at::Tensor whole = at::empty({size()}, at::kDouble);
  for (std::int64_t d = 0; d < std::ssize(predictors_); ++d) {
    at::Tensor part = whole.slice(0, starts_[d], starts_[d + 1]);
    at::mv_out(part, design_->features.narrow(0, 0, predictors_[d].features), by_row[d]);
  }
  return whole;
}

// This fills the blocks on and above the diagonal.
void Likelihood::add_hessian(const at::Tensor& curvatures, std::int64_t first,
                             const at::Tensor& hessian) const {
  const std::int64_t rows = curvatures.size(2);
  const at::Tensor features = design_->features.narrow(1, first, rows);
  const at::Tensor scaled = at::empty({size(), rows}, at::kDouble);
  for (std::size_t d = 0; d < predictors_.size(); ++d) {
    auto* out = scaled.data_ptr<double>() + starts_[d] * rows;
    for (std::size_t e = d; e < predictors_.size(); ++e) {
      const double* factors =
          curvatures.data_ptr<double>() + d * curvatures.stride(0) + e * curvatures.stride(1);
      for (int f = 0; f < predictors_[e].features; ++f, out += rows) {
        const double* feature = features.data_ptr<double>() + f * features.stride(0);
        for (std::int64_t r = 0; r < rows; ++r) out[r] = factors[r] * feature[r];
      }
    }
    hessian.slice(0, starts_[d], starts_[d + 1])
        .slice(1, starts_[d])
        .addmm_(features.narrow(0, 0, predictors_[d].features), scaled.slice(0, starts_[d]).t());
  }
}

}  // namespace causalgan
