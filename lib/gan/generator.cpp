#include "gan/generator.h"

#include <algorithm>

#include "gan/networks.h"
#include "nn/tensors.h"

namespace causalgan {

at::Tensor generator_input(const Schema& schema, std::span<const float> values, int noise_size,
                           const RandomOfRow& random) {
  std::vector<float> features = encode_rows(schema, values);
  const std::vector<int> offsets = feature_offsets(schema);
  const std::int64_t rows = std::ssize(values) / std::ssize(schema);
  const std::int64_t width = offsets.back();
  std::vector<float> input(rows * (noise_size + width));
  auto out = input.begin();
  for (std::int64_t r = 0; r < rows; ++r) {
    out =
        std::generate_n(out, noise_size, [noise = random(r)]() mutable { return noise.normal(); });
    for (std::size_t n = 0; n < schema.size(); ++n) {
      if (schema[n].conditions_image) continue;
      std::fill_n(&features[r * width + offsets[n]], schema[n].features(), 0);
    }
    out = std::copy_n(&features[r * width], width, out);
  }
  return to_tensor(input, {rows, noise_size + width}, at::kCPU);
}

Generator::Generator(Schema schema, const GanOptions& options)
    : schema(std::move(schema)),
      options(options),
      network(make_generator(options, feature_offsets(this->schema).back())) {}

std::vector<Image> Generator::draw(std::span<const float> values, std::uint64_t seed,
                                   std::int64_t first) const {
  constexpr std::int64_t kRowsAtOnce = 64;  // bounds the memory that activations take
  const at::Tensor input = generator_input(schema, values, options.noise_size, [&](std::int64_t r) {
    return Random(seed, Purpose::sampled_image_noise, 0, first + r);
  });
  std::vector<Image> images;
  for (const at::Tensor& part : input.split(kRowsAtOnce)) {
    const at::Tensor pixels =
        network.infer(weights, part.to(weights.device())).permute({0, 2, 3, 1}).cpu().contiguous();
    const float* next = pixels.data_ptr<float>();
    for (std::int64_t r = 0; r < part.size(0); ++r) {
      Image& image = images.emplace_back(options.image_size, options.image_size, options.channels);
      for (std::uint8_t& byte : image.pixels)
        byte = static_cast<std::uint8_t>(*next++ * 127.5F + 128);
    }
  }
  return images;
}

}  // namespace causalgan
