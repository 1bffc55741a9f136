#include "causalgan/image/gan/label_loss.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/softplus.h>

#include <algorithm>
#include <cmath>

#include "causalgan/engine/backend/cuda/fused.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {
namespace {

LossAndGradient binary_loss(LabelLossKind kind, const at::Tensor& logits, const at::Tensor& goal) {
  const at::Tensor probability = logits.sigmoid();
  const at::Tensor error = probability - goal;
  if (kind != LabelLossKind::squared && kind != LabelLossKind::absolute) {
    return {at::softplus(logits) - goal * logits, error};
  }
  const at::Tensor slope = probability * (1 - probability);
  if (kind == LabelLossKind::squared) return {error.square(), 2 * error * slope};
  return {error.abs(), error.sign() * slope};
}

/// The loss of each output, and its derivative. `outputs` are those of one categorical node, or of
/// several nodes of another kind.
LossAndGradient elementwise_loss(NodeKind kind, LabelLossKind binary_kind,
                                 const at::Tensor& outputs, const at::Tensor& goal) {
  if (kind == NodeKind::binary) return binary_loss(binary_kind, outputs, goal);
  if (kind == NodeKind::categorical) {
    const at::Tensor logs = outputs.log_softmax(1);
    return {-goal * logs, logs.exp() - goal};
  }
  // Bounded like the others, which matters because the generator also maximises this loss.
  const at::Tensor error = outputs - goal;
  const at::Tensor bounded = error.clamp(-1, 1);
  return {bounded * (error - bounded / 2), bounded};
}

/// Returns where each run of nodes ends whose losses are computed together: a categorical node, or
/// neighbours of another kind.
std::vector<std::size_t> run_ends(const Schema& schema) {
  std::vector<std::size_t> ends;
  for (std::size_t end = 1; end <= schema.size(); ++end) {
    const NodeKind kind = schema[end - 1].kind;
    if (end == schema.size() || kind == NodeKind::categorical || schema[end].kind != kind)
      ends.push_back(end);
  }
  return ends;
}

std::vector<at::Tensor> try_label_loss(at::Device device, at::ScalarType /*type*/) {
  Schema schema(4);
  schema[2].kind = NodeKind::categorical;
  schema[2].levels = {"a", "b", "c"};
  schema[3].kind = NodeKind::continuous;
  const at::Tensor outputs = (3 * kernels::trial_values({50, 7}, device)).slice(1, 1);
  const auto [losses, gradient] =
      LabelLoss(schema, {}).by_output(outputs, kernels::trial_values({50, 2, 6}, device), 0.5F);
  return {losses, gradient};
}

const kernels::Family kLabelKernels("the label loss", try_label_loss, /*suits_cpu=*/true);

/// Returns undefined tensors unless the kernel suits these nodes and tensors.
LossAndGradient losses_in_kernel(const Schema& schema, std::span<const int> offsets,
                                 const at::Tensor& outputs, const at::Tensor& targets,
                                 float row_weight) {
  using Kernel = kernels::LabelLosses;
  // The kernel sums over a categorical node's levels once for each of them.
  const int most_levels = outputs.is_cpu() ? 8 : 256;
  const std::vector<std::size_t> ends = run_ends(schema);
  if (!kLabelKernels.suits({outputs, targets}) || outputs.stride(1) != 1 ||
      ends.size() > Kernel::kMostRuns || std::ranges::any_of(schema, [&](const Variable& node) {
        return node.features() > most_levels;
      }))
    return {};
  const at::Tensor goals = targets.contiguous();
  LossAndGradient result{targets.new_empty(outputs.sizes()), targets.new_empty(outputs.sizes())};
  const kernels::Launch on(outputs);
  using kernels::index_of;
  Kernel kernel{index_of(outputs.numel()),
                index_of(outputs.size(1)),
                index_of(outputs.stride(0)),
                on(outputs),
                on(goals),
                on(result.loss),
                on(result.gradient),
                row_weight,
                static_cast<float>(kNegligibleGradient),
                {}};
  for (int next = 0; const std::size_t end : ends) {
    const NodeKind kind = schema[end - 1].kind;
    kernel.runs[next++] = {index_of(offsets[end]), kind == NodeKind::binary ? Kernel::Kind::binary
                                                   : kind == NodeKind::categorical
                                                       ? Kernel::Kind::categorical
                                                       : Kernel::Kind::continuous};
  }
  on.run(kernel);
  return result;
}

}  // namespace

std::vector<float> likeliest_values(const Schema& schema, const at::Tensor& outputs) {
  const std::vector<float> all = values_of(outputs);
  std::vector<float> values;
  for (auto next = all.begin(); next != all.end();) {
    for (const Variable& node : schema) {
      float value = *next;
      if (node.kind == NodeKind::binary) value = value > 0 ? 1 : 0;
      if (node.kind == NodeKind::categorical)
        value = static_cast<float>(std::max_element(next, next + node.features()) - next);
      values.push_back(value);
      next += node.features();
    }
  }
  return values;
}

LabelLoss::LabelLoss(Schema schema, std::span<const float> values, LabelLossKind kind)
    : schema_(std::move(schema)), kind_(kind), offsets_(feature_offsets(schema_)) {
  constexpr float kSmoothing = 0.02F;  // no level weighs more than 51 times an average one
  const std::size_t nodes = schema_.size();
  const auto rows = static_cast<float>(values.size()) / static_cast<float>(nodes);
  for (std::size_t n = 0; n < nodes; ++n) {
    std::vector<float>& weights = level_weights_.emplace_back(schema_[n].levels.size());
    if (!schema_[n].is_discrete()) continue;
    for (std::size_t i = n; i < values.size(); i += nodes)
      ++weights[static_cast<std::size_t>(values[i])];
    const auto levels = static_cast<float>(weights.size());
    for (float& count : weights) {
      count = values.empty() ? 1 : (1 + kSmoothing) / (levels * count / rows + kSmoothing);
    }
  }
}

at::Tensor LabelLoss::targets(std::span<const float> values) const {
  const std::int64_t nodes = std::ssize(schema_);
  const std::int64_t rows = std::ssize(values) / nodes;
  const int features = offsets_.back();
  const auto shown =
      static_cast<float>(std::ranges::count_if(schema_, &Variable::conditions_image));
  std::vector<float> host(rows * 2 * features);
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    const std::int64_t n = i % nodes;
    if (std::isnan(values[i])) continue;  // A missing label keeps a weight of 0.
    const Variable& node = schema_[n];
    float* goal = &host[i / nodes * 2 * features + offsets_[n]];
    node.encode(values[i], goal);
    if (node.kind == NodeKind::binary) *goal = values[i];
    const float balance = node.is_discrete() ? level_weights_[n][std::lround(values[i])] : 1;
    std::fill_n(goal + features, node.features(), node.conditions_image ? balance / shown : 0);
  }
  return to_tensor(host, {rows, 2, features}, at::kCPU);
}

LossAndGradient LabelLoss::operator()(const at::Tensor& outputs, const at::Tensor& targets,
                                      float row_weight) const {
  const auto [losses, gradient] = by_output(outputs, targets, row_weight);
  return {losses.sum(), gradient};
}

LossAndGradient LabelLoss::by_output(const at::Tensor& outputs, const at::Tensor& targets,
                                     float row_weight) const {
  if (kind_ != LabelLossKind::squared && kind_ != LabelLossKind::absolute) {
    LossAndGradient fused = losses_in_kernel(schema_, offsets_, outputs, targets, row_weight);
    if (fused.loss.defined()) return fused;
  }
  const at::Tensor goals = targets.select(1, 0);
  std::vector<at::Tensor> losses;
  std::vector<at::Tensor> gradients;
  for (std::size_t next = 0; const std::size_t end : run_ends(schema_)) {
    const std::size_t first = std::exchange(next, end);
    const NodeKind kind = schema_[first].kind;
    auto [loss, gradient] =
        elementwise_loss(kind, kind_, outputs.slice(1, offsets_[first], offsets_[end]),
                         goals.slice(1, offsets_[first], offsets_[end]));
    losses.push_back(std::move(loss));
    gradients.push_back(std::move(gradient));
  }
  const at::Tensor weights = targets.select(1, 1) * row_weight;

  return {at::cat(losses, 1) * weights,
          at::cat(gradients, 1).hardshrink(kNegligibleGradient) * weights};
}

}  // namespace causalgan
