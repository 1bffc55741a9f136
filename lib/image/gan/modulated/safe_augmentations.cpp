#include "causalgan/image/gan/modulated/safe_augmentations.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/linalg_pinv.h>
#include <ATen/ops/stack.h>

#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/gan/generator.h"

namespace causalgan {
namespace {

/// An image's brightness, contrast and saturation, and the two coordinates of the centre of what
/// stands out from its median.
at::Tensor augmented_qualities(const Image& image) {
  const at::Tensor x = images_to_tensor(std::span(&image, 1))[0];
  const at::Tensor grey = x.mean(0);
  const at::Tensor mass = (grey - grey.median()).abs() + 1e-6;
  const auto centre = [&](int summed) {
    const at::Tensor profile = mass.sum(summed);
    return profile.dot(at::arange(profile.size(0), at::kFloat)) / profile.sum();
  };
  return at::stack({grey.mean(), grey.std(), (x - grey).abs().mean(), centre(0), centre(1)});
}

}  // namespace

at::Tensor label_features(const Schema& schema, std::span<const float> values) {
  const std::vector<int> offsets = feature_offsets(schema);
  const std::int64_t rows = std::ssize(values) / std::ssize(schema);
  std::vector<float> features(rows * offsets.back());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t n = i % schema.size();
    if (schema[n].conditions_image && !std::isnan(values[i]))
      schema[n].encode(values[i], &features[i / schema.size() * offsets.back() + offsets[n]]);
  }
  return to_tensor(features, {rows, offsets.back()}, at::kCPU);
}

Augmentations safe_augmentations(const Labels& labels, const PackedImages& images) {
  constexpr double kMostExplained = 0.4;
  const std::int64_t count = std::min<std::int64_t>(labels.rows(), 500);
  std::vector<std::int64_t> rows(count);
  std::vector<at::Tensor> measured(count);
  for (std::int64_t i = 0; i < count; ++i) {
    rows[i] = i * labels.rows() / count;
    measured[i] = augmented_qualities(images.image(rows[i]));
  }
  const auto centred = [](const at::Tensor& x) {
    return x.to(at::kDouble) - x.to(at::kDouble).mean(0);
  };
  const at::Tensor qualities = centred(at::stack(measured));
  const at::Tensor features = centred(label_features(labels.schema, labels.gather(rows)));
  const at::Tensor projection = features.mm(at::linalg_pinv(features, 1e-6));
  // This is the adjusted R^2 of a linear regression, which chance alone leaves near 0.
  const double freedom = static_cast<double>(count - 1) - projection.trace().item<double>();
  if (freedom < 10) return {};
  const at::Tensor left = (qualities - projection.mm(qualities)).square().sum(0) / freedom;
  const at::Tensor explained = 1 - (left + 1e-9) / (qualities.var(0) + 1e-9);
  const auto is_safe = [&](int quality) {
    return explained[quality].item<double>() < kMostExplained;
  };
  return {.brightness = is_safe(0),
          .contrast = is_safe(1),
          .saturation = is_safe(2),
          .shift = is_safe(3) && is_safe(4)};
}

}  // namespace causalgan
