#include "causalgan/engine/nn/skips.h"
#include "causalgan/engine/nn/description.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/zeros_like.h>

#include "causalgan/engine/nn/fused_layers.h"
#include "causalgan/engine/nn/junction.h"

namespace causalgan {
namespace {

class Addition final : public Junction {
 public:
  at::Tensor forward(const TensorPair& inputs, Saved& /*saved*/) const override {
    require_shapes(inputs[0].sizes() == inputs[1].sizes(), inputs,
                   "a sum needs two values of one shape");
    return inputs[0].add(inputs[1]);
  }

  at::Tensor forward_activated(const TensorPair& inputs, Saved& /*saved*/,
                               float leak) const override {
    return inputs[0].sizes() == inputs[1].sizes() ? fused_sum_activation(inputs, leak)
                                                  : at::Tensor();
  }

  TensorPair backward(const Saved& /*saved*/, const at::Tensor& output_gradient,
                      std::array<bool, 2> /*wanted*/) const override {
    return {output_gradient, output_gradient};
  }

  Pushed push_tangent(const Saved& /*saved*/, const TensorPair& tangents,
                      const at::Tensor& /*output_gradient*/) const override {
    const auto& [first, second] = tangents;
    if (!first.defined()) return {second};
    return {second.defined() ? first.add(second) : first};
  }

  Operation describe() const override { return {"sum"}; }
};

class Concatenation final : public Junction {
 public:
  at::Tensor forward(const TensorPair& inputs, Saved& saved) const override {
    const auto& [first, second] = inputs;
    require_shapes(first.dim() == second.dim() && first.size(0) == second.size(0) &&
                       first.sizes().slice(2) == second.sizes().slice(2),
                   inputs, "a concatenation needs two values that differ only in their channels");
    // The backward pass needs only the first input's width, which a tensor without rows can hold.
    saved = {first.new_empty({0, first.size(1)})};
    return at::cat({first, second}, 1);
  }

  TensorPair backward(const Saved& saved, const at::Tensor& output_gradient,
                      std::array<bool, 2> /*wanted*/) const override {
    return split(saved, output_gradient);
  }

  Pushed push_tangent(const Saved& saved, const TensorPair& tangents,
                      const at::Tensor& output_gradient) const override {
    const TensorPair shapes = split(saved, output_gradient);
    const auto or_zeros = [&](std::size_t i) {
      return tangents[i].defined() ? tangents[i] : at::zeros_like(shapes[i]);
    };
    return {at::cat({or_zeros(0), or_zeros(1)}, 1)};
  }

  Operation describe() const override { return {"concatenation"}; }

 private:
  static TensorPair split(const Saved& saved, const at::Tensor& joined) {
    const std::int64_t width = saved[0].size(1);
    return {joined.slice(1, 0, width), joined.slice(1, width)};
  }
};

}  // namespace

Network::Value add_branch(Network& network, Network::Value from, const AddLayers& layers) {
  const Network::Value before = network.current();
  network.continue_from(from);
  layers();
  const Network::Value result = network.current();
  network.continue_from(before);
  return result;
}

void add_sum(Network& network, Network::Value other) {
  network.join(std::make_shared<Addition>(), other);
}

void add_concatenation(Network& network, Network::Value other) {
  network.join(std::make_shared<Concatenation>(), other);
}

void add_residual(Network& network, const AddLayers& block, const AddLayers& shortcut) {
  const Network::Value start = network.current();
  block();
  add_sum(network, shortcut ? add_branch(network, start, shortcut) : start);
}

}  // namespace causalgan
