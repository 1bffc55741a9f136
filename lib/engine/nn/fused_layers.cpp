#include "causalgan/engine/nn/fused_layers.h"

#include <ATen/ops/empty_like.h>

#include "causalgan/engine/backend/cuda/fused.h"
#include "causalgan/engine/nn/conditioning.h"
#include "causalgan/engine/nn/layers.h"
#include "causalgan/engine/nn/skips.h"

namespace causalgan {
namespace {

using kernels::index_of;
using kernels::trial_values;

/// Runs a network forwards and backwards, and returns all that comes of it.
std::vector<at::Tensor> try_network(const Network& network, at::Device device,
                                    at::ScalarType type) {
  const at::Tensor weights = trial_values({network.layout().size()}, device, type);
  const at::Tensor sums = trial_values(weights.sizes(), device);
  const at::Tensor input = trial_values({3, 24, 7, 9}, device, type);
  const Pass pass = network.forward(weights, input, trial_values({3, 5}, device, type));
  const at::Tensor gradient = trial_values(pass.output.sizes(), device, type);
  const at::Tensor weighted_sums = trial_values(weights.sizes(), device);
  std::vector<at::Tensor> trail;
  network.backward(pass, gradient, {}, &trail);
  network.add_weighted_gradient(pass, trail, trial_values({3, 1}, device), weighted_sums);
  return {pass.output, network.backward(pass, gradient, {sums, /*input=*/true}), sums,
          weighted_sums};
}

/// The leak is near 1, so that it hardly matters if rounding in bfloat16 moves a value across zero.
void add_trial_activation(Network& network) {
  add_leaky_relu(network, 0.875);
}

std::vector<at::Tensor> try_convolutions(at::Device device, at::ScalarType type) {
  Network network;
  add_convolution(network, "activated", 24, 20, 1);
  add_trial_activation(network);
  add_residual(network, [&] { add_convolution(network, "block", 20, 20, 1); });
  add_trial_activation(network);
  add_convolution(network, "plain", 20, 4, 3);
  add_flatten(network, 4, {9, 7});
  add_linear(network, "linear", 4 * 9 * 7, 6);
  return try_network(network, device, type);
}

std::vector<at::Tensor> try_modulations(at::Device device, at::ScalarType type) {
  Network network;
  add_modulation(network, "activated", Network::condition(), 5, 24);
  add_trial_activation(network);
  add_modulation(network, "plain", Network::condition(), 5, 24);
  return try_network(network, device, type);
}

std::vector<at::Tensor> try_norms(at::Device device, at::ScalarType type) {
  Network network;
  add_group_norm(network, "activated", 24);
  add_trial_activation(network);
  add_group_norm(network, "plain", 24);
  return try_network(network, device, type);
}

const kernels::Family kBiasKernels("bias with activation", try_convolutions);
const kernels::Family kModulationKernels("modulation with activation", try_modulations);
const kernels::Family kNormKernels("norm with activation", try_norms);
const kernels::Family kSumKernels("adding up gradients", try_convolutions);

thread_local PendingSums* pending_sums = nullptr;

at::Tensor channels_last(const at::Tensor& images) {
  return images.defined() ? images.contiguous(at::MemoryFormat::ChannelsLast) : images;
}

at::Tensor empty_images_like(const at::Tensor& images) {
  return at::empty_like(images, at::MemoryFormat::ChannelsLast);
}

/// Memory in float32 for `count` values of each row.
at::Tensor empty_rows(const at::Tensor& images, std::int64_t count) {
  return images.new_empty({images.size(0), count}, images.options().dtype(at::kFloat));
}

kernels::Index quads(std::int64_t values) {
  return index_of(values / 4);
}

/// Whether kernels that take four channels at once can read these tensors, or their copies.
bool has_quads(std::initializer_list<at::Tensor> tensors) {
  return std::ranges::all_of(tensors, [](const at::Tensor& x) {
    return !x.defined() || (x.size(x.dim() > 1 ? 1 : 0) % 4 == 0 && x.storage_offset() % 4 == 0);
  });
}

/// Each group has `width` channels of one row.
kernels::OverPixels over_pixels(const at::Tensor& x, std::int64_t width) {
  const std::int64_t channels = x.size(1) / width;
  return {index_of(x.size(0) * channels), index_of(x.size(2) * x.size(3)), index_of(channels)};
}

kernels::OverNormGroups over_groups(const at::Tensor& x, std::int64_t groups) {
  const std::int64_t width = x.size(1) / groups;
  return {index_of(x.size(0) * groups), index_of(x.size(2) * x.size(3) * width),
          index_of(x.size(1)), index_of(width)};
}

}  // namespace

bool fuses_bias(const at::Tensor& images, const at::Tensor& bias) {
  return kBiasKernels.suits({images, bias}) && has_quads({bias});
}

at::Tensor fused_bias_activation(const at::Tensor& images, const at::Tensor& bias, float leak) {
  at::Tensor x = channels_last(images);
  const kernels::Launch on(x);
  on.run(kernels::BiasActivation{quads(x.numel()), quads(x.size(1)), on(x), on(bias), on(x), leak});
  return x;
}

at::Tensor fused_sum_activation(const TensorPair& images, float leak) {
  if (images[0].dim() != 4 || !kBiasKernels.suits({images[0], images[1]}) ||
      !has_quads({images[0], images[1]}))
    return {};
  const at::Tensor x = channels_last(images[0]);
  const at::Tensor y = channels_last(images[1]);
  at::Tensor output = empty_images_like(x);
  const kernels::Launch on(x);
  const kernels::Index count = quads(x.numel());
  on.run(kernels::BiasActivation{count, count, on(x), on(y), on(output), leak});
  return output;
}

TensorPair fused_activation_gradient(const at::Tensor& gradient, const at::Tensor& output,
                                     float leak, const at::Tensor& row_factors) {
  if (gradient.dim() != 4 || !kBiasKernels.suits({gradient, output, row_factors}) ||
      !has_quads({gradient, output}))
    return {};
  const at::Tensor g = channels_last(gradient);
  const at::Tensor y = channels_last(output);
  const at::Tensor factors = row_factors.defined() ? row_factors.contiguous() : row_factors;
  TensorPair result = {y.defined() || factors.defined() ? empty_images_like(g) : at::Tensor(),
                       empty_rows(g, g.size(1))};
  const kernels::Launch on(g);
  on.run(kernels::BiasActivationGradient{over_pixels(g, 4), on(g), on(y), on(factors),
                                         on(result[0]), on(result[1]), leak});
  return result;
}

TensorPair fused_modulation(const at::Tensor& x, const at::Tensor& by, float leak) {
  if (x.dim() != 4 || by.dim() != 2 || !kModulationKernels.suits({x, by}) || !has_quads({x, by}))
    return {};
  const at::Tensor input = channels_last(x);
  const at::Tensor amounts = by.contiguous();
  TensorPair result = {empty_images_like(x), by.new_empty({x.size(0), x.size(1)})};
  const kernels::Launch on(x);
  on.run(kernels::Modulation{quads(x.numel()), quads(x.size(1)), quads(x.numel() / x.size(0)),
                             on(input), on(amounts), on(result[1]), on(result[0]), leak});
  return result;
}

TensorPair fused_modulation_gradient(const at::Tensor& gradient, const at::Tensor& x,
                                     const at::Tensor& gain, const at::Tensor& output, float leak) {
  if (x.dim() != 4 || gain.dim() != 2 || !kModulationKernels.suits({x, gradient, gain}) ||
      !has_quads({x, gradient, gain, output}))
    return {};
  const at::Tensor g = channels_last(gradient);
  const at::Tensor input = channels_last(x);
  const at::Tensor y = channels_last(output);
  const at::Tensor gains = gain.contiguous();
  TensorPair result = {empty_images_like(x), gain.new_empty({x.size(0), 2 * x.size(1)})};
  const kernels::Launch on(x);
  on.run(kernels::ModulationGradient{over_pixels(x, 4), on(g), on(y), on(input), on(gains),
                                     on(result[0]), on(result[1]), leak});
  return result;
}

at::Tensor fused_group_norm(const at::Tensor& input, const at::Tensor& weight,
                            const at::Tensor& bias, int groups, double epsilon, float leak,
                            Saved& saved) {
  if (!kNormKernels.suits({input, weight})) return {};
  const at::Tensor x = channels_last(input);
  at::Tensor output = empty_images_like(x);
  saved = {x, empty_rows(x, groups), empty_rows(x, groups)};
  const kernels::Launch on(x);
  on.run(kernels::NormActivation{over_groups(x, groups), on(x), on(weight), on(bias), on(output),
                                 on(saved[1]), on(saved[2]), static_cast<float>(epsilon), leak});
  return output;
}

std::array<at::Tensor, 3> fused_group_norm_gradient(const at::Tensor& gradient, const Saved& saved,
                                                    const at::Tensor& weight) {
  const at::Tensor& x = saved[0];
  if (!kNormKernels.suits({x, weight})) return {};
  const at::Tensor g = channels_last(gradient);
  std::array result = {empty_images_like(x), empty_rows(x, x.size(1)), empty_rows(x, x.size(1))};
  const kernels::OverNormGroups groups = over_groups(x, saved[1].size(1));
  const kernels::Launch on(x);
  on.run(kernels::NormInputGradient{groups, on(g), on(x), on(weight), on(saved[1]), on(saved[2]),
                                    on(result[0])});
  on.run(kernels::NormWeightGradient{over_pixels(x, 1), groups.width, on(g), on(x), on(saved[1]),
                                     on(saved[2]), on(result[1]), on(result[2])});
  return result;
}

PendingSums::PendingSums() : outer_(std::exchange(pending_sums, this)) {}

PendingSums::~PendingSums() {
  pending_sums = outer_;
}

void PendingSums::finish() {
  if (parts_.empty()) return;
  const kernels::Launch on(parts_.front()[0]);
  kernels::AddToSums body{};
  for (const auto& [sums, rows] : parts_) {
    body.count += index_of(sums.numel());
    body.parts[body.used++] = {on(rows), static_cast<float*>(on(sums).data), body.count,
                               index_of(rows.size(0)), index_of(rows.stride(0))};
  }
  on.run(body);
  parts_.clear();
}

void add_to_sums(const at::Tensor& sums, const at::Tensor& gradient) {
  // This keeps all parts together within the range of an index.
  constexpr std::int64_t kMostValues = (std::int64_t{1} << 32) / kernels::AddToSums::kMostParts;
  const bool has_rows = gradient.dim() > sums.dim();
  if (pending_sums == nullptr || sums.numel() >= kMostValues || sums.scalar_type() != at::kFloat ||
      !kSumKernels.suits({sums, gradient})) {
    sums.add_(has_rows ? gradient.sum(0) : gradient);
    return;
  }
  const auto as_stored = [](const at::Tensor& x) {
    return (x.dim() == 4 ? x.permute({0, 2, 3, 1}) : x).reshape({1, -1});
  };
  const at::Tensor rows = has_rows ? gradient : as_stored(gradient);
  std::vector<TensorPair>& parts = pending_sums->parts_;
  parts.push_back({as_stored(sums), rows.stride(1) == 1 ? rows : rows.contiguous()});
  if (parts.size() == kernels::AddToSums::kMostParts) pending_sums->finish();
}

}  // namespace causalgan
