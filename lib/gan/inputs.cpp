#include "gan/inputs.h"

#include <ATen/ops/empty.h>

#include <algorithm>

#include "gan/generator.h"
#include "nn/tensors.h"

namespace causalgan {
namespace {

at::Tensor real_images(const ImageData& data, const Slice& slice) {
  const int side = data.images.framing().size;
  const int channels = data.images.framing().channels;
  const at::Tensor images = at::empty({slice.count, side, side, channels}, at::kFloat);
  const auto scaled = [](std::uint8_t byte) { return static_cast<float>(byte) / 127.5F - 1; };
  float* out = images.data_ptr<float>();
  for (std::int64_t r = 0; r < slice.count; ++r) {
    const std::span<const std::uint8_t> pixels = data.images.row(slice.rows[r]);
    if (!data.flip || slice.random(Purpose::flip, r).uniform() < 0.5F) {
      out = std::ranges::transform(pixels, out, scaled).out;
      continue;
    }
    for (int y = 0; y < side; ++y) {
      for (int x = side - 1; x >= 0; --x) {
        out =
            std::ranges::transform(pixels.subspan((y * side + x) * channels, channels), out, scaled)
                .out;
      }
    }
  }
  return images.permute({0, 3, 1, 2});
}

/// In `share` of the rows, redraws one node with no regard to the others. Returns
/// GanInputs::natural.
at::Tensor alter_labels(const Schema& schema, const Slice& slice, double share,
                        std::span<float> values) {
  constexpr float kDeviations = 2;  // how far a continuous node is moved from its mean
  std::vector<float> natural(slice.count, 1);
  for (std::int64_t r = 0; r < slice.count; ++r) {
    Random random = slice.random(Purpose::altered_labels, r);
    if (random.uniform() >= share) continue;
    const std::size_t n = random.bits() % schema.size();
    const Variable& node = schema[n];
    float& value = values[r * schema.size() + n];
    value = node.is_discrete() ? static_cast<float>(random.bits() % node.levels.size())
                               : node.clamp(random.uniform(-kDeviations, kDeviations));
    natural[r] = 0;
  }
  return to_tensor(natural, {slice.count, 1}, at::kCPU);
}

}  // namespace

GanInputs load_inputs(const ImageData& data, const LabelLoss& label_loss, const GanOptions& options,
                      const Batch& batch) {
  const Slice& fake = batch.generated;
  std::vector<float> values = data.controller.generate(
      fake.count, [&](std::int64_t r) { return fake.random(Purpose::generated_labels, r); });
  const at::Tensor natural = alter_labels(data.labels.schema, fake, options.altered_share, values);
  return {real_images(data, batch.real), label_loss.targets(data.labels.gather(batch.real.rows)),
          generator_input(data.labels.schema, values, options.noise_size,
                          [&](std::int64_t r) { return fake.random(Purpose::image_noise, r); }),
          label_loss.targets(values), natural};
}

}  // namespace causalgan
