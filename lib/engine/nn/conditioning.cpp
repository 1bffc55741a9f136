#include "causalgan/engine/nn/conditioning.h"
#include "causalgan/engine/nn/description.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/zeros_like.h>

#include "causalgan/engine/backend/cpu/modulation.h"
#include "causalgan/engine/nn/fused_layers.h"
#include "causalgan/engine/nn/junction.h"
#include "causalgan/engine/nn/layers.h"
#include "causalgan/engine/nn/patches.h"
#include "causalgan/engine/nn/skips.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {
namespace {

class Film final : public Junction {
 public:
  at::Tensor forward(const TensorPair& inputs, Saved& saved) const override {
    if (at::Tensor fused = forward_activated(inputs, saved, 1); fused.defined()) return fused;
    const auto [scale, shift] = halves(inputs[1]);
    saved = {inputs[0], scale.add(1)};
    return scaled(inputs[0], saved[1], shift);
  }

  at::Tensor forward_activated(const TensorPair& inputs, Saved& saved, float leak) const override {
    const auto& [x, by] = inputs;
    require_shapes(by.size(0) == x.size(0) && by.size(1) == 2 * x.size(1) &&
                       (by.dim() == 2 || by.sizes().slice(2) == x.sizes().slice(2)),
                   inputs, "modulation needs a scale and a shift for each channel of each row");
    const auto [output, gain] = is_shared_by_pixels(by, x) && suits_simd(x) && suits_simd(by)
                                    ? cpu_modulation(x, by, leak)
                                    : fused_modulation(x, by, leak);
    saved = {x, gain};
    return output;
  }

  TensorPair backward_activated(const Saved& saved, const at::Tensor& gradient,
                                const at::Tensor& activated, float leak) const override {
    const at::Tensor& x = saved[0];
    if (is_shared_by_pixels(saved[1], x) && suits_simd(x) && suits_simd(gradient))
      return cpu_modulation_gradient(gradient, x, saved[1], activated, leak);
    return fused_modulation_gradient(gradient, x, saved[1], activated, leak);
  }

  TensorPair backward(const Saved& saved, const at::Tensor& output_gradient,
                      std::array<bool, 2> wanted) const override {
    if (TensorPair fused = backward_activated(saved, output_gradient, {}, 1); fused[0].defined())
      return fused;
    const at::Tensor& gain = saved[1];
    TensorPair gradients;
    if (wanted[0]) gradients[0] = scaled(output_gradient, gain);
    if (wanted[1]) {
      const at::Tensor by_shift = is_shared_by_pixels(gain, output_gradient)
                                      ? channel_sums(output_gradient)
                                      : output_gradient;
      gradients[1] = at::cat({by_gain(gain, saved[0], output_gradient), by_shift}, 1);
    }
    return gradients;
  }

  Pushed push_tangent(const Saved& saved, const TensorPair& tangents,
                      const at::Tensor& output_gradient) const override {
    require_one_tangent(tangents);
    if (tangents[0].defined()) {
      // Like a bias, the shift has no effect on the tangent.
      const at::Tensor by_scale = by_gain(saved[1], tangents[0], output_gradient);
      return {scaled(tangents[0], saved[1]),
              {at::Tensor(), at::cat({by_scale, at::zeros_like(by_scale)}, 1)}};
    }
    const auto [scale, shift] = halves(tangents[1]);
    return {scaled(saved[0], scale, shift), {scaled(output_gradient, scale), at::Tensor()}};
  }

  Operation describe() const override { return {"scale_and_shift"}; }

 private:
  static TensorPair halves(const at::Tensor& by) {
    return {by.slice(1, 0, by.size(1) / 2), by.slice(1, by.size(1) / 2)};
  }

  static bool is_shared_by_pixels(const at::Tensor& gain, const at::Tensor& x) {
    return gain.dim() < x.dim();
  }

  /// x gain + shift. An undefined shift counts as zero.
  static at::Tensor scaled(const at::Tensor& x, const at::Tensor& gain,
                           const at::Tensor& shift = {}) {
    const bool is_shared = is_shared_by_pixels(gain, x);
    const auto spread = [&](const at::Tensor& values) {
      return is_shared ? values.unsqueeze(2).unsqueeze(3) : values;
    };
    const at::Tensor product = x.mul(spread(gain));
    return shift.defined() ? product.add_(spread(shift)) : product;
  }

  /// The gradient of <output_gradient, x gain> by the gain.
  static at::Tensor by_gain(const at::Tensor& gain, const at::Tensor& x,
                            const at::Tensor& output_gradient) {
    if (!is_shared_by_pixels(gain, x)) return output_gradient.mul(x);
    return output_gradient.mul(x).sum({2, 3});
  }
};

/// The dot product of each row's two vectors, [rows, 1].
class RowDot final : public Junction {
 public:
  at::Tensor forward(const TensorPair& inputs, Saved& saved) const override {
    require_shapes(inputs[0].dim() == 2 && inputs[0].sizes() == inputs[1].sizes(), inputs,
                   "a projection needs two vectors of one length for each row");
    saved = {inputs[0], inputs[1]};
    return dot(inputs[0], inputs[1]);
  }

  TensorPair backward(const Saved& saved, const at::Tensor& output_gradient,
                      std::array<bool, 2> wanted) const override {
    return {wanted[0] ? saved[1].mul(output_gradient) : at::Tensor(),
            wanted[1] ? saved[0].mul(output_gradient) : at::Tensor()};
  }

  Pushed push_tangent(const Saved& saved, const TensorPair& tangents,
                      const at::Tensor& output_gradient) const override {
    require_one_tangent(tangents);
    const std::size_t fixed = tangents[0].defined() ? 1 : 0;
    const at::Tensor& tangent = tangents[1 - fixed];
    Pushed pushed{dot(tangent, saved[fixed])};
    pushed.gradients[fixed] = tangent.mul(output_gradient);
    return pushed;
  }

  Operation describe() const override { return {"dot"}; }

 private:
  static at::Tensor dot(const at::Tensor& a, const at::Tensor& b) {
    return a.mul(b).sum(1, /*keepdim=*/true);
  }
};

}  // namespace

void add_film(Network& network, Network::Value by) {
  network.join(std::make_shared<Film>(), by);
}

void add_modulation(Network& network, const std::string& name, Network::Value style,
                    int style_width, int channels) {
  const Network::Value amounts = add_branch(network, style, [&] {
    add_linear(network, name, style_width, 2 * channels, {.starts_at_zero = true});
  });
  add_film(network, amounts);
}

void add_projection_head(Network& network, const std::string& name, Network::Value condition,
                         int condition_width, int features, LayerOptions options) {
  const Network::Value unconditional = add_branch(
      network, network.current(), [&] { add_linear(network, name, features, 1, options); });
  options.bias = false;
  const Network::Value embedding = add_branch(network, condition, [&] {
    add_linear(network, name + ".embedding", condition_width, features, options);
  });
  network.join(std::make_shared<RowDot>(), embedding);
  add_sum(network, unconditional);
}

}  // namespace causalgan
