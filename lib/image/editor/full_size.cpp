#include "causalgan/image/editor/full_size.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/adaptive_avg_pool2d.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/avg_pool2d.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/upsample_bicubic2d.h>
#include <ATen/ops/upsample_bilinear2d.h>

#include "causalgan/image/gan/generator.h"

namespace causalgan {
namespace {

/// The mean of each pixel's 3 x 3 neighbourhood.
at::Tensor local_mean(const at::Tensor& x) {
  return at::avg_pool2d(x, 3, 1, 1, /*ceil_mode=*/false, /*count_include_pad=*/false);
}

/// Enlarges `x` so that shrinking the result gives nearly `x` again. Interpolation alone would
/// weaken fine changes.
at::Tensor enlarged(const at::Tensor& x, at::IntArrayRef size) {
  const at::Tensor plain = at::upsample_bicubic2d(x, size, /*align_corners=*/false);
  return at::upsample_bicubic2d(2 * x - at::adaptive_avg_pool2d(plain, x.sizes().slice(2)), size,
                                /*align_corners=*/false);
}

/// The share of the detail that goes, for each framed pixel. It is the share of the local contrast
/// that the edit takes away, or all of it where the edit paints another colour.
at::Tensor lost_detail(const at::Tensor& original, const at::Tensor& change) {
  constexpr double kFaintContrast = 0.04;
  constexpr double kOtherColour = 0.45;
  constexpr double kMargin = 1.5;  // A blur is less striking than a frame that shines through.
  const at::Tensor contrast = original - local_mean(original);
  const at::Tensor removed =
      local_mean((contrast * (local_mean(change) - change)).mean(1, true)) /
      (local_mean(contrast.square().mean(1, true)) + kFaintContrast * kFaintContrast);
  const at::Tensor repainted = (change.square().mean(1, true) / (kOtherColour * kOtherColour));
  return (removed * kMargin).maximum(at::max_pool2d(repainted, 3, 1, 1)).clamp(0, 1);
}

/// Rises from 0 to 1 over `reach` pixels from each end of an axis, so that an edit leaves no seam
/// where the frame cuts the image.
at::Tensor fade_at_ends(int length, double reach) {
  const at::Tensor from_start = at::arange(length, at::kFloat) + 0.5;
  return (from_start.minimum(from_start.flip(0)) / reach).clamp_max(1);
}

}  // namespace

Image edit_at_full_size(const Image& source, const Framing& framing, const Image& original,
                        const Image& edited) {
  if (edited == original) return source;
  const auto [width, height] = window_size(source, framing);
  const int left = (source.width - width) / 2;
  const int top = (source.height - height) / 2;
  const int right = source.width - width - left;
  const int bottom = source.height - height - top;
  const at::Tensor whole = images_to_tensor({&source, 1});
  // Negative padding cuts.
  const at::Tensor window = at::constant_pad_nd(whole, {-left, -right, -top, -bottom}, -1);
  const at::Tensor before = images_to_tensor({&original, 1});
  at::Tensor change = images_to_tensor({&edited, 1}) - before;
  const at::Tensor lost = lost_detail(before, change);
  if (source.channels == 1) change = change.mean(1, /*keepdim=*/true);

  const std::array<std::int64_t, 2> size = {height, width};
  const at::Tensor detail =
      window - enlarged(at::adaptive_avg_pool2d(window, before.sizes().slice(2)), size);
  at::Tensor added = enlarged(change, size) -
                     detail * at::upsample_bilinear2d(lost, size, /*align_corners=*/false);
  const double reach = 1.5 * width / original.width;
  if (right > 0) added = added * fade_at_ends(width, reach);
  if (bottom > 0) added = added * fade_at_ends(height, reach).unsqueeze(1);
  return tensor_to_images(whole + at::constant_pad_nd(added, {left, right, top, bottom})).front();
}

}  // namespace causalgan
