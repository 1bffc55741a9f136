// A network's backward passes.

#include <fmt/format.h>

#include <stdexcept>

#include "causalgan/engine/nn/fused_layers.h"
#include "causalgan/engine/nn/junction.h"
#include "causalgan/engine/nn/network.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {
namespace {

/// Adds one reader's part to the gradient of a value. It does not add in place, because `total` may
/// share its memory with another value's gradient, with the trail, or with the caller's tensor.
void accumulate_gradient(at::Tensor& total, const at::Tensor& part) {
  if (part.defined()) total = total.defined() ? total.add(part) : part;
}

}  // namespace

at::Tensor Layer::push_tangent(const at::Tensor& /*weights*/, const Saved& /*saved*/,
                               const at::Tensor& /*tangent*/, const at::Tensor& /*output_gradient*/,
                               const at::Tensor& /*sums*/) const {
  throw std::logic_error(
      "a gradient penalty needs a network that is piecewise linear in its input, but the input "
      "passes through a layer that is not, such as a norm, an ELU or a tanh");
}

void Layer::add_row_gradients(const Saved& /*saved*/, const at::Tensor& /*output_gradient*/,
                              const at::Tensor& /*sums*/, RowGradients& /*rows*/) const {
  if (has_weights()) throw std::logic_error("a layer that couples rows has no gradient of one row");
}

void Network::propagate(const Pass& pass, std::vector<at::Tensor>& gradients, Targets targets,
                        const at::Tensor& sums,
                        c10::function_ref<void(const Node&, const at::Tensor&)> visit) const {
  const WithoutAutograd plainly;
  const auto is_needed = [&](std::size_t index) {
    if (index < kFirstStep) return index == kInput ? targets.input : targets.condition;
    return targets.all_steps || (targets.input && nodes_[index].depends_on_input) ||
           (targets.condition && nodes_[index].depends_on_condition);
  };
  const auto pass_on = [&](const Node& node, const TensorPair& parts) {
    if (is_needed(node.first)) accumulate_gradient(gradients[node.first], parts[0]);
    if (node.junction && is_needed(node.second))
      accumulate_gradient(gradients[node.second], parts[1]);
  };
  // Takes a gradient through the activation after the step at `index`, and returns whether a fused
  // kernel could. That also does a junction's whole backward pass, or the sums for a layer's bias.
  at::Tensor channel_sums;
  const auto fuse_activation = [&](std::size_t index, const at::Tensor& gradient) {
    const std::optional<float> leak = leak_after(index);
    if (!leak || !is_needed(index)) return false;
    const Node& node = nodes_[index];
    const at::Tensor& activated = pass.saved[slot(nodes_[index + 1])][0];
    TensorPair parts;
    if (node.junction && !visit) {
      parts = node.junction->backward_activated(pass.saved[slot(node)], gradient, activated, *leak);
      pass_on(node, parts);
    } else if (node.layer && sums.defined()) {
      parts = fused_activation_gradient(gradient, activated, *leak);
      gradients[index] = parts[0];
      channel_sums = parts[1];
    }
    return parts[0].defined();
  };
  PendingSums pending;
  // Every reader of a value comes after it, so its gradient is whole when the loop reaches it.
  for (std::size_t i = nodes_.size(); i-- > kFirstStep;) {
    const at::Tensor gradient = std::exchange(gradients[i], {});
    if (!gradient.defined()) continue;
    const Node& node = nodes_[i];
    if (visit) visit(node, gradient);
    if (fuse_activation(i - 1, gradient)) continue;

    const Saved& saved = pass.saved[slot(node)];
    const bool to_first = is_needed(node.first);
    if (node.junction) {
      pass_on(node, node.junction->backward(saved, gradient, {to_first, is_needed(node.second)}));
    } else if (to_first || sums.defined()) {
      const Wanted wanted{sums, to_first, std::exchange(channel_sums, {})};
      pass_on(node, {node.layer->backward(pass.weights, saved, gradient, wanted)});
    }
  }
  pending.finish();
}

at::Tensor Network::backward(const Pass& pass, const at::Tensor& output_gradient,
                             const Wanted& wanted, std::vector<at::Tensor>* trail,
                             at::Tensor* by_condition) const {
  const at::ScalarType type = output_gradient.scalar_type();
  std::vector<at::Tensor> gradients(nodes_.size());
  gradients[output()] = output_gradient.to(pass.weights.scalar_type());
  if (trail != nullptr) trail->assign(steps(), {});
  const Targets targets{.input = wanted.input,
                        .condition = by_condition != nullptr,
                        .all_steps = wanted.sums.defined() || trail != nullptr};
  if (trail == nullptr) {
    propagate(pass, gradients, targets, wanted.sums, {});
  } else {
    propagate(pass, gradients, targets, wanted.sums,
              [&](const Node& node, const at::Tensor& found) { (*trail)[slot(node)] = found; });
  }

  const auto result = [&](std::size_t index) {
    return gradients[index].defined() ? gradients[index].to(type) : at::Tensor();
  };
  if (by_condition != nullptr) *by_condition = result(kCondition);
  return result(kInput);
}

void Network::add_row_gradients(const Pass& pass, at::Tensor gradient, const at::Tensor& sums,
                                RowGradients& rows) const {
  std::vector<at::Tensor> gradients(nodes_.size());
  gradients[output()] = std::exchange(gradient, {}).to(pass.weights.scalar_type());
  propagate(pass, gradients, {.all_steps = true}, {},
            [&](const Node& node, const at::Tensor& found) {
              if (node.layer)
                node.layer->add_row_gradients(pass.saved[slot(node)], found, sums, rows);
            });
}

void Network::require_trail(const std::vector<at::Tensor>& trail) const {
  if (trail.size() == steps()) return;
  throw std::invalid_argument(
      fmt::format("expected the trail of this network's backward pass, with {} entries, but got {}",
                  steps(), trail.size()));
}

void Network::add_weighted_gradient(const Pass& pass, const std::vector<at::Tensor>& trail,
                                    const at::Tensor& row_weights, const at::Tensor& sums) const {
  require_trail(trail);
  const at::Tensor factors = row_weights.to(pass.weights.scalar_type());
  PendingSums pending;
  for (const Node& node : nodes_) {
    if (!node.layer || !node.layer->has_weights()) continue;
    const std::size_t at = slot(node);
    if (!trail[at].defined()) continue;
    const auto [scaled, by_bias] = fused_activation_gradient(trail[at], {}, 1, factors);
    node.layer->backward(pass.weights, pass.saved[at],
                         scaled.defined() ? scaled : scale_rows(trail[at], factors),
                         {sums, /*input=*/false, by_bias});
  }
  pending.finish();
}

// The penalty's gradient is that of <tangent, input gradient>, which equals <output gradient, the
// output's derivative along the tangent>. That derivative is computed by a linear network: this one
// without its biases, and with each activation's slopes held fixed. Its backward pass would repeat
// the one that left the trail, so only its forward pass is needed here.
//
// Values that depend only on the condition enter that linear network as factors of products. The
// sweep collects their gradients, and an ordinary backward pass takes those on to their weights.
void Network::add_penalty_gradient(const Pass& pass, const std::vector<at::Tensor>& trail,
                                   at::Tensor tangent, const at::Tensor& sums) const {
  require_trail(trail);
  std::vector<at::Tensor> tangents(nodes_.size());
  std::vector<at::Tensor> gradients(nodes_.size());
  tangents[kInput] = std::exchange(tangent, {}).to(pass.weights.scalar_type());
  PendingSums pending;
  for (std::size_t i = kFirstStep; i < nodes_.size(); ++i) {
    const Node& node = nodes_[i];
    const Saved& saved = pass.saved[slot(node)];
    const at::Tensor& gradient = trail[slot(node)];
    if (!node.depends_on_input || !gradient.defined()) continue;
    if (node.layer) {
      tangents[i] =
          node.layer->push_tangent(pass.weights, saved, tangents[node.first], gradient, sums);
    } else {
      const Junction::Pushed pushed = node.junction->push_tangent(
          saved, {tangents[node.first], tangents[node.second]}, gradient);
      tangents[i] = pushed.tangent;
      accumulate_gradient(gradients[node.first], pushed.gradients[0]);
      accumulate_gradient(gradients[node.second], pushed.gradients[1]);
    }
    release_inputs(i, tangents);
  }
  pending.finish();
  propagate(pass, gradients, {.all_steps = true}, sums, {});
}

at::Tensor scale_rows(const at::Tensor& rows, const at::Tensor& factors) {
  std::vector<std::int64_t> shape(rows.dim(), 1);
  shape.front() = -1;
  return rows.mul(factors.view(shape).to(rows.scalar_type()));
}

}  // namespace causalgan
