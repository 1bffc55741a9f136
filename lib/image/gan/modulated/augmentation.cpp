#include "causalgan/image/gan/modulated/augmentation.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>

#include <numeric>

#include "causalgan/engine/backend/cuda/fused.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {
namespace {

// Apart from the brightness, an augmentation is linear: it recolours, and then moves and cuts. The
// recolouring is its own transpose, so the backward pass cuts, moves back and recolours.

at::Tensor setting_of(const at::Tensor& settings, AugmentationColumn column) {
  return settings.select(1, column).view({-1, 1, 1, 1});
}

at::Tensor recoloured(const at::Tensor& x, const at::Tensor& settings) {
  const at::Tensor saturated = x + setting_of(settings, kSaturation) * (x - x.mean(1, true));
  return saturated + setting_of(settings, kContrast) * (saturated - x.mean({1, 2, 3}, true));
}

/// The numbers of the lines (dimension 2) or of the columns (dimension 3), shaped to broadcast.
at::Tensor positions_along(const at::Tensor& x, int dimension) {
  const at::Tensor numbers = at::arange(x.size(dimension), x.options());
  return dimension == 2 ? numbers.view({1, 1, -1, 1}) : numbers.view({1, 1, 1, -1});
}

at::Tensor shifted(at::Tensor x, const at::Tensor& settings, int direction) {
  for (const auto& [dimension, column] : {std::pair(2, kShiftDown), {3, kShiftRight}}) {
    const at::Tensor from =
        positions_along(x, dimension) - direction * setting_of(settings, column);
    const at::Tensor inside = from.clamp(0, x.size(dimension) - 1);
    x = x.gather(dimension, inside.to(at::kLong).expand_as(x)) * (from == inside);
  }
  return x;
}

at::Tensor cut_out(const at::Tensor& x, const at::Tensor& settings) {
  const auto outside = [&](int dimension, AugmentationColumn start, AugmentationColumn length) {
    const at::Tensor offset = positions_along(x, dimension) - setting_of(settings, start);
    return (offset < 0) | (offset >= setting_of(settings, length));
  };
  return x * (outside(2, kCutTop, kCutHeight) | outside(3, kCutLeft, kCutWidth));
}

// The same in plain loops over one channels-last image, which is far faster on the CPU.

void recolour_image(std::span<float> image, int channels, const float* settings, float added) {
  const float mean = std::reduce(image.begin(), image.end()) / static_cast<float>(image.size());
  const float gain = 1 + settings[kContrast];
  const float of_own = gain * (1 + settings[kSaturation]);
  const float of_pixel = -gain * settings[kSaturation] / static_cast<float>(channels);
  const float constant = added - settings[kContrast] * mean;
  for (float* pixel = image.data(); pixel != std::to_address(image.end()); pixel += channels) {
    const float shared = of_pixel * std::accumulate(pixel, pixel + channels, 0.0F) + constant;
    for (int c = 0; c < channels; ++c) pixel[c] = of_own * pixel[c] + shared;
  }
}

/// Calls copy(where in the original, where in the result, count) for each run of pixels that stays.
template <typename Copy>
void for_each_kept_run(Extent extent, const float* settings, const Copy& copy) {
  const auto whole = [&](AugmentationColumn column) { return static_cast<int>(settings[column]); };
  const int right = whole(kShiftRight);
  const int down = whole(kShiftDown);
  for (int y = std::max(down, 0); y < extent.height + std::min(down, 0); ++y) {
    const auto run = [&](int begin, int end) {
      begin = std::max({begin, right, 0});
      end = std::min({end, extent.width + right, extent.width});
      if (begin < end)
        copy((y - down) * extent.width + begin - right, y * extent.width + begin, end - begin);
    };
    const bool is_cut = y >= whole(kCutTop) && y < whole(kCutTop) + whole(kCutHeight);
    run(0, whole(kCutLeft));
    run(whole(kCutLeft) + (is_cut ? whole(kCutWidth) : 0), extent.width);
  }
}

at::Tensor augment_on_cpu(const at::Tensor& images, const at::Tensor& settings, bool is_backward) {
  const at::Tensor all = settings.contiguous();
  if (std::ranges::all_of(floats_of(all), [](float x) { return x == 0; })) return images;
  const at::Tensor input = images.clone(at::MemoryFormat::ChannelsLast);
  at::Tensor output = at::zeros_like(input);
  const auto rows = static_cast<int>(input.size(0));
  const auto channels = static_cast<int>(input.size(1));
  const Extent extent{static_cast<int>(input.size(3)), static_cast<int>(input.size(2))};
  for (int r = 0; r < rows; ++r) {
    const float* own = part_of(all, r, rows).data();
    const std::span<float> from = part_of(input, r, rows);
    const std::span<float> to = part_of(output, r, rows);
    if (!is_backward) recolour_image(from, channels, own, own[kBrightness]);
    for_each_kept_run(extent, own, [&](int original, int moved, int count) {
      std::copy_n(&from[(is_backward ? moved : original) * channels], count * channels,
                  &to[(is_backward ? original : moved) * channels]);
    });
    if (is_backward) recolour_image(to, channels, own, 0);
  }
  return output;
}

std::vector<at::Tensor> try_augmentation(at::Device device, at::ScalarType /*type*/) {
  const Slice slice{1, 1, 0, 0, /*count=*/6, {}};
  const at::Tensor settings =
      draw_augmentations(slice, Purpose::real_augmentation, {19, 17}, {}).select(1, 0).to(device);
  const at::Tensor images = kernels::trial_values({slice.count, 3, 17, 19}, device);
  return {augment(images, settings), augment_backward(images, settings)};
}

const kernels::Family kAugmentationKernels("augmentation", try_augmentation);

at::Tensor augment_in_kernel(const at::Tensor& images, const at::Tensor& settings,
                             bool is_backward) {
  using Settings = kernels::Augmentation::Settings;
  static_assert(sizeof(Settings) == kAugmentationColumns * sizeof(float));
  const at::Tensor all = settings.to(at::kFloat).contiguous();
  const at::Tensor input = images.contiguous(at::MemoryFormat::ChannelsLast);
  at::Tensor output = at::empty_like(input, at::MemoryFormat::ChannelsLast);
  const auto extent = [&](int dimension) { return static_cast<int>(input.size(dimension)); };
  const kernels::Launch on(input);
  on.run(kernels::Augmentation{kernels::index_of(extent(0)),
                               kernels::index_of(input.numel() / extent(0)), extent(3), extent(2),
                               extent(1), is_backward, static_cast<const Settings*>(on(all).data),
                               on(input), on(output)});
  return output;
}

}  // namespace

at::Tensor draw_augmentations(const Slice& slice, Purpose purpose, Extent extent,
                              const Augmentations& kinds) {
  at::Tensor draws = at::zeros({slice.count, 2, kAugmentationColumns}, at::kFloat);
  for (std::int64_t r = 0; r < slice.count; ++r) {
    Random random = slice.random(purpose, r);
    float* settings = draws.data_ptr<float>() + r * 2 * kAugmentationColumns;
    const auto set = [&](bool is_used, AugmentationColumn first,
                         std::initializer_list<float> values) {
      std::fill_n(settings + kAugmentationColumns + first, values.size(), random.uniform());
      if (is_used) std::ranges::copy(values, settings + first);
    };
    const auto whole = [&](int low, int high) {
      return static_cast<float>(low + static_cast<int>(random.bits() % (high - low + 1)));
    };
    const auto [width, height] = extent;
    set(kinds.brightness, kBrightness, {random.uniform(-0.5F, 0.5F)});
    set(kinds.contrast, kContrast, {random.uniform(-0.5F, 0.5F)});
    set(kinds.saturation, kSaturation, {random.uniform(-1, 1)});
    set(kinds.shift, kShiftRight, {whole(-width / 8, width / 8), whole(-height / 8, height / 8)});
    set(kinds.cutout, kCutLeft,
        {whole(-width / 4, width - width / 4), whole(-height / 4, height - height / 4),
         std::floor(0.5F * width), std::floor(0.5F * height)});
  }
  return draws;
}

at::Tensor augmentation_settings(const at::Tensor& draws, const at::Tensor& probability) {
  return draws.select(1, 0) * (draws.select(1, 1) < probability);
}

at::Tensor augment(const at::Tensor& images, const at::Tensor& settings) {
  if (suits_simd(images)) return augment_on_cpu(images, settings, /*is_backward=*/false);
  if (kAugmentationKernels.suits({images, settings}))
    return augment_in_kernel(images, settings, /*is_backward=*/false);
  const at::Tensor coloured = recoloured(images, settings) + setting_of(settings, kBrightness);
  return cut_out(shifted(coloured, settings, 1), settings)
      .contiguous(at::MemoryFormat::ChannelsLast);
}

at::Tensor augment_backward(const at::Tensor& gradient, const at::Tensor& settings) {
  if (suits_simd(gradient)) return augment_on_cpu(gradient, settings, /*is_backward=*/true);
  if (kAugmentationKernels.suits({gradient, settings}))
    return augment_in_kernel(gradient, settings, /*is_backward=*/true);
  return recoloured(shifted(cut_out(gradient, settings), settings, -1), settings)
      .contiguous(at::MemoryFormat::ChannelsLast);
}

}  // namespace causalgan
