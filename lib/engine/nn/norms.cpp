#include <ATen/ops/native_batch_norm.h>
#include <ATen/ops/native_batch_norm_backward.h>
#include <ATen/ops/native_group_norm.h>
#include <ATen/ops/native_group_norm_backward.h>
#include <numeric>
#include "causalgan/engine/backend/cpu/group_norm.h"
#include "causalgan/engine/nn/description.h"
#include "causalgan/engine/nn/fused_layers.h"
#include "causalgan/engine/nn/layers.h"
#include "causalgan/engine/nn/patches.h"
#include "causalgan/engine/nn/weighted_layer.h"

namespace causalgan {
namespace {

constexpr double kNormEpsilon = 1e-5;

class GroupNorm final : public WeightedLayer {
 public:
  GroupNorm(Parameter weight, Parameter bias, int groups)
      : WeightedLayer(std::move(weight), std::move(bias)), groups_(groups) {}

  at::Tensor forward(const at::Tensor& weights, const at::Tensor& input,
                     Saved& saved) const override {
    if (at::Tensor fused = forward_activated(weights, input, saved, 1); fused.defined())
      return fused;
    const at::Tensor x = laid_out(input);
    auto [output, mean, inverse_deviation] =
        suits_simd(x) && suits_simd(weights)
            ? cpu_group_norm(x, weight(weights), bias(weights), groups_, kNormEpsilon)
            : at::native_group_norm(x, weight(weights), bias(weights), x.size(0), x.size(1),
                                    x.size(2) * x.size(3), groups_, kNormEpsilon);
    saved = {x, mean, inverse_deviation};
    return output;
  }

  at::Tensor forward_activated(const at::Tensor& weights, const at::Tensor& input, Saved& saved,
                               float leak) const override {
    if (input.is_cpu()) return {};
    return fused_group_norm(input, weight(weights), bias(weights), groups_, kNormEpsilon, leak,
                            saved);
  }

  at::Tensor backward(const at::Tensor& weights, const Saved& saved,
                      const at::Tensor& output_gradient, const Wanted& wanted) const override {
    const at::Tensor& x = saved[0];
    if (const auto [by_input, by_weight, by_bias] =
            fused_group_norm_gradient(output_gradient, saved, weight(weights));
        by_input.defined()) {
      if (!wanted.sums.defined()) return by_input;
      add_to_sums(weight(wanted.sums), by_weight);
      add_to_sums(bias(wanted.sums), by_bias);
      return by_input;
    }
    if (suits_simd(x))
      return deliver(cpu_group_norm_backward(laid_out(output_gradient), x, saved[1], saved[2],
                                             weight(weights)),
                     wanted);
    // LibTorch's channels-last kernel for the CPU writes the input's gradient even if that is not
    // asked for, and then crashes.
    const std::array<bool, 3> mask = mask_of({wanted.sums, wanted.input || x.is_cpu()});
    return deliver(at::native_group_norm_backward(laid_out(output_gradient), x, saved[1], saved[2],
                                                  weight(weights), x.size(0), x.size(1),
                                                  x.size(2) * x.size(3), groups_, mask),
                   wanted);
  }

  void add_row_gradients(const Saved& saved, const at::Tensor& output_gradient,
                         const at::Tensor& sums, RowGradients& rows) const override {
    const at::Tensor x = pixels_of(saved[0]).unflatten(2, {groups_, -1});
    const auto of_group = [&](const at::Tensor& statistic) {
      return statistic.view({-1, 1, groups_, 1});
    };
    const at::Tensor normalised = x.sub(of_group(saved[1])).mul_(of_group(saved[2])).flatten(2);
    const at::Tensor gradient = pixels_of(output_gradient);
    rows.add(normalised.mul_(gradient).sum(1), weight(sums));
    rows.add(gradient.sum(1), bias(sums));
  }

  Operation describe() const override {
    return {"group_norm", parameter_names(), {1.0 * groups_, kNormEpsilon}};
  }

 private:
  /// LibTorch's GroupNorm kernels do not convert the memory layout of their inputs, and only those
  /// for the CPU accept channels-last images.
  static at::Tensor laid_out(const at::Tensor& x) {
    return x.contiguous(x.is_cpu() ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous);
  }

  int groups_;
};

class BatchNorm final : public WeightedLayer {
 public:
  BatchNorm(Parameter weight, Parameter bias, Parameter mean, Parameter variance)
      : WeightedLayer(std::move(weight), std::move(bias)),
        mean_(std::move(mean)),
        variance_(std::move(variance)) {}

  // The scale and offset are passed as float32 even in a bfloat16 network, because LibTorch then
  // keeps the statistics in float32 too.
  at::Tensor forward(const at::Tensor& weights, const at::Tensor& input,
                     Saved& saved) const override {
    auto [output, mean, inverse_deviation] =
        at::native_batch_norm(input, widened(weight(weights)), widened(bias(weights)), {}, {},
                              /*training=*/true, /*momentum=*/0, kNormEpsilon);
    saved = {input, mean, inverse_deviation};
    return output;
  }

  at::Tensor backward(const at::Tensor& weights, const Saved& saved,
                      const at::Tensor& output_gradient, const Wanted& wanted) const override {
    return deliver(at::native_batch_norm_backward(
                       output_gradient, saved[0], widened(weight(weights)), {}, {}, saved[1],
                       saved[2], /*train=*/true, kNormEpsilon, mask_of(wanted)),
                   wanted);
  }

  at::Tensor infer(const at::Tensor& weights, const at::Tensor& input) const override {
    return std::get<0>(at::native_batch_norm(input, weight(weights), bias(weights),
                                             view_of(weights, mean_), view_of(weights, variance_),
                                             /*training=*/false, /*momentum=*/0, kNormEpsilon));
  }

  void calibrate(const at::Tensor& weights, const at::Tensor& input) const override {
    view_of(weights, mean_).copy_(input.mean({0, 2, 3}));
    view_of(weights, variance_).copy_(input.var({0, 2, 3}, /*unbiased=*/false));
  }

  Operation describe() const override {
    Operation norm{"batch_norm", parameter_names(), {kNormEpsilon}};
    norm.parameters.insert(norm.parameters.end(), {mean_.name, variance_.name});
    return norm;
  }

 private:
  static at::Tensor widened(const at::Tensor& x) {
    return x.scalar_type() == at::kBFloat16 ? x.to(at::kFloat) : x;
  }

  Parameter mean_;
  Parameter variance_;
};

}  // namespace

void add_group_norm(Network& network, const std::string& name, int channels) {
  Parameter weight = network.layout().add(name + ".weight", {channels}, 1, 0);
  Parameter bias = network.layout().add(name + ".bias", {channels}, 0, 0);
  // Smaller groups would erase most of what the channels say about the image as a whole.
  int groups = std::gcd(channels, 8);
  while (groups > 1 && channels / groups < 4) groups /= 2;
  network.add(std::make_shared<GroupNorm>(std::move(weight), std::move(bias), groups));
}

void add_batch_norm(Network& network, const std::string& name, int channels) {
  const auto add = [&](const char* part, float start) {
    return network.layout().add(name + part, {channels}, start, 0);
  };
  Parameter weight = add(".weight", 1);
  Parameter bias = add(".bias", 0);
  Parameter mean = add(".running_mean", 0);
  Parameter variance = add(".running_var", 1);
  network.add(std::make_shared<BatchNorm>(std::move(weight), std::move(bias), std::move(mean),
                                          std::move(variance)));
}

}  // namespace causalgan
