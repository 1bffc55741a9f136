#include "engine/nn/branched_networks.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/conv_transpose2d.h>
#include <ATen/ops/elu.h>
#include <ATen/ops/group_norm.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/linear.h>

#include <algorithm>

#include "causalgan/engine/nn/conditioning.h"
#include "causalgan/engine/nn/layers.h"
#include "causalgan/engine/nn/skips.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {

class PlainLayers {
 public:
  PlainLayers(const ParameterLayout& layout, at::Tensor flat)
      : layout_(layout), flat_(std::move(flat)) {}

  at::Tensor linear(const std::string& name, const at::Tensor& x) const {
    return at::linear(x, find(name + ".weight"), find(name + ".bias"));
  }

  at::Tensor convolve(const std::string& name, const at::Tensor& x, int stride = 1) const {
    const at::Tensor weight = find(name + ".weight");
    return at::conv2d(x, weight, find(name + ".bias"), stride, (weight.size(2) - 1) / 2);
  }

  at::Tensor upsample(const std::string& name, const at::Tensor& x) const {
    return at::conv_transpose2d(x, find(name + ".weight"), find(name + ".bias"), /*stride=*/2,
                                /*padding=*/1);
  }

  at::Tensor norm(const std::string& name, const at::Tensor& x, int groups) const {
    return at::group_norm(x.contiguous(), groups, find(name + ".weight"), find(name + ".bias"));
  }

  at::Tensor modulate(const std::string& name, const at::Tensor& x, const at::Tensor& style) const {
    at::Tensor amounts = linear(name, style);
    if (x.dim() == 4) amounts = amounts.unsqueeze(2).unsqueeze(3);
    const std::vector<at::Tensor> halves = amounts.chunk(2, 1);
    return x * (1 + halves[0]) + halves[1];
  }

  at::Tensor project(const std::string& name, const at::Tensor& h, const at::Tensor& labels) const {
    return linear(name, h) + (linear(name + ".embedding", labels) * h).sum(1, /*keepdim=*/true);
  }

  /// The MLP that add_style builds.
  at::Tensor style(const at::Tensor& condition) const {
    return linear("style1", at::elu(linear("style0", condition))).tanh();
  }

 private:
  at::Tensor find(const std::string& name) const {
    const auto found = std::ranges::find(layout_.parameters(), name, &Parameter::name);
    return found == layout_.parameters().end() ? at::Tensor() : view_of(flat_, *found);
  }

  const ParameterLayout& layout_;
  at::Tensor flat_;
};

namespace {

constexpr int kStyleWidth = 6;
constexpr double kLeak = 0.2;

at::Tensor leak(const at::Tensor& x) {
  return at::leaky_relu(x, kLeak);
}

/// An MLP of the condition. It is not piecewise linear, which a penalty must allow.
Network::Value add_style(Network& net) {
  return add_branch(net, Network::condition(), [&] {
    add_linear(net, "style0", kConditionWidth, 7);
    add_elu(net);
    add_linear(net, "style1", 7, kStyleWidth);
    add_tanh(net);
  });
}

BranchedNetwork residual_discriminator() {
  Network net;
  const auto style = add_style(net);
  add_convolution(net, "in", 3, 16, 3);
  add_residual(net, [&] {
    add_leaky_relu(net, kLeak);
    add_convolution(net, "a0", 16, 5, 3);
    add_modulation(net, "a.modulation", style, kStyleWidth, 5);
    add_leaky_relu(net, kLeak);
    add_convolution(net, "a1", 5, 16, 3, {.bias = false, .starts_at_zero = true});
  });
  add_residual(
      net,
      [&] {
        add_leaky_relu(net, kLeak);
        add_downsample(net, "b", 16, 32);  // in float32, this one takes Winograd's method
      },
      [&] { add_downsample(net, "b.shortcut", 16, 32, 2, {.bias = false}); });
  add_residual(
      net, [&] { add_downsample(net, "c", 32, 3); },
      [&] { add_downsample(net, "c.shortcut", 32, 3, 1, {.bias = false}); });
  add_flatten(net, 3, 2);
  add_leaky_relu(net, kLeak);
  net.add_side_input(2 * 2 * 3);
  add_linear(net, "hidden", 2 * 2 * 3 + kConditionWidth, kStyleWidth);
  add_sum(net, style);
  add_leaky_relu(net, kLeak);
  add_projection_head(net, "head", style, kStyleWidth, kStyleWidth);

  const auto plain = [](const PlainLayers& p, const at::Tensor& x, const at::Tensor& condition) {
    const at::Tensor s = p.style(condition);
    at::Tensor h = p.convolve("in", x);
    h = h + p.convolve("a1", leak(p.modulate("a.modulation", p.convolve("a0", leak(h)), s)));
    h = p.convolve("b", leak(h), 2) + p.convolve("b.shortcut", h, 2);
    h = p.convolve("c", h, 2) + p.convolve("c.shortcut", h, 2);
    h = at::cat({leak(h.permute({0, 2, 3, 1}).flatten(1)), condition}, 1);
    return p.project("head", leak(p.linear("hidden", h) + s), s);
  };
  return {"Discriminator", net, plain, {kBranchedRows, 3, 8, 8}, true};
}

BranchedNetwork modulated_generator() {
  Network net;
  const auto style = add_style(net);
  add_linear(net, "in", 3, 4 * 4 * 16, {.bias = false});
  add_unflatten(net, 16, 4);
  add_residual(
      net,
      [&] {
        add_group_norm(net, "norm0", 16);
        add_modulation(net, "modulation0", style, kStyleWidth, 16);
        add_leaky_relu(net, 0);
        add_upsample(net, "up", 16, 16, {8, 8}, 4, {.bias = false, .starts_at_zero = true});
      },
      [&] { add_enlarge(net, 4, 8); });
  add_group_norm(net, "norm1", 16);
  add_modulation(net, "modulation1", style, kStyleWidth, 16);
  add_leaky_relu(net, 0);
  add_convolution(net, "out", 16, 3, 3);
  add_tanh(net);

  const auto plain = [](const PlainLayers& p, const at::Tensor& z, const at::Tensor& condition) {
    const at::Tensor s = p.style(condition);
    at::Tensor h = p.linear("in", z).view({-1, 4, 4, 16}).permute({0, 3, 1, 2});
    h = p.upsample("up", p.modulate("modulation0", p.norm("norm0", h, 4), s).relu()) +
        h.repeat_interleave(2, 2).repeat_interleave(2, 3);
    return p.convolve("out", p.modulate("modulation1", p.norm("norm1", h, 4), s).relu()).tanh();
  };
  return {"Generator", net, plain, {kBranchedRows, 3}, false};
}

/// It adds its result to its input x, or if it `edits`, it outputs x (1 + g) + d.
BranchedNetwork modulated_u_net(bool edits) {
  Network net;
  const auto style = add_style(net);
  add_convolution(net, "in", 2, 5, 3);
  const auto fine = net.current();
  add_leaky_relu(net, kLeak);
  add_downsample(net, "down0", 5, 19);
  add_modulation(net, "modulation0", style, kStyleWidth, 19);
  add_leaky_relu(net, kLeak);
  const auto coarse = net.current();
  add_downsample(net, "down1", 19, 4);
  add_enlarge(net, 2, 4);
  add_convolution(net, "bottom", 4, 19, 1);
  add_sum(net, coarse);
  add_leaky_relu(net, kLeak);
  add_upsample(net, "up", 19, 3, 8);
  add_concatenation(net, fine);
  add_modulation(net, "modulation1", Network::condition(), kConditionWidth, 3 + 5);
  add_leaky_relu(net, kLeak);
  add_convolution(net, "out", 3 + 5, edits ? 4 : 2, 3, {.starts_at_zero = true});
  const auto change = net.current();
  net.continue_from(Network::input());
  edits ? add_film(net, change) : add_sum(net, change);

  const auto plain = [edits](const PlainLayers& p, const at::Tensor& x,
                             const at::Tensor& condition) {
    const at::Tensor top = p.convolve("in", x);
    const at::Tensor middle =
        leak(p.modulate("modulation0", p.convolve("down0", leak(top), 2), p.style(condition)));
    at::Tensor h = p.convolve("down1", middle, 2).repeat_interleave(2, 2).repeat_interleave(2, 3);
    h = at::cat({p.upsample("up", leak(p.convolve("bottom", h) + middle)), top}, 1);
    h = p.convolve("out", leak(p.modulate("modulation1", h, condition)));
    return edits ? x * (1 + h.slice(1, 0, 2)) + h.slice(1, 2) : x + h;
  };
  return {edits ? "Editor" : "UNet", net, plain, {kBranchedRows, 2, 8, 8}, !edits};
}

/// The input steers a value that comes from the condition. Activations read the input and the
/// condition directly, and follow each other, also through a view. One branch leads nowhere.
BranchedNetwork reversed_roles() {
  Network net;
  add_leaky_relu(net, kLeak);
  const auto features = net.current();
  add_branch(net, features, [&] {
    add_linear(net, "unused", 3, 2);
    add_tanh(net);
  });
  net.continue_from(Network::condition());
  add_tanh(net);
  add_unflatten(net, 1, 2);
  add_leaky_relu(net, kLeak);
  add_elu(net);
  const auto planes = net.current();
  add_modulation(net, "of_images", features, 3, 1);
  add_flatten(net, 1, 2);
  const auto modulated = net.current();
  net.continue_from(planes);
  add_flatten(net, 1, 2);
  const auto labels = net.current();
  add_modulation(net, "of_vectors", modulated, 4, 4);
  add_sum(net, net.current());
  const auto doubled = net.current();
  net.continue_from(labels);
  add_concatenation(net, doubled);
  const auto both = net.current();
  net.continue_from(labels);
  add_projection_head(net, "head", both, 8, 4);

  const auto plain = [](const PlainLayers& p, const at::Tensor& x, const at::Tensor& condition) {
    const at::Tensor c = at::elu(leak(condition.tanh()));
    const at::Tensor h = p.modulate("of_images", c.view({-1, 1, 2, 2}), leak(x)).flatten(1);
    return p.project("head", c, at::cat({c, 2 * p.modulate("of_vectors", c, h)}, 1));
  };
  return {"ReversedRoles", net, plain, {kBranchedRows, 3}, true};
}

}  // namespace

at::Tensor BranchedNetwork::expected(const at::Tensor& weights, const at::Tensor& input,
                                     const at::Tensor& condition) const {
  return plain(PlainLayers(network.layout(), weights), input, condition);
}

std::vector<BranchedNetwork> branched_networks() {
  return {residual_discriminator(), modulated_generator(), modulated_u_net(/*edits=*/false),
          modulated_u_net(/*edits=*/true), reversed_roles()};
}

}  // namespace causalgan
