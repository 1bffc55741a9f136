#include "gan/inputs.h"

#include <ATen/ops/empty.h>

#include <algorithm>

#include "gan/generator.h"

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
        out = std::ranges::transform(pixels.subspan((y * side + x) * channels, channels), out, scaled).out;
      }
    }
  }
  return images.permute({0, 3, 1, 2});
}

}  // namespace

GanInputs load_inputs(const ImageData& data, const LabelLoss& label_loss, int noise_size,
                      const Batch& batch) {
  const Slice& fake = batch.generated;
  const std::vector<float> values = data.controller.generate(
      fake.count, [&](std::int64_t r) { return fake.random(Purpose::generated_labels, r); });
  return {real_images(data, batch.real), label_loss.targets(data.labels.gather(batch.real.rows)),
          generator_input(data.labels.schema, values, noise_size,
                          [&](std::int64_t r) { return fake.random(Purpose::image_noise, r); }),
          label_loss.targets(values)};
}

}  // namespace causalgan
