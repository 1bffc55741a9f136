#include "causalgan/image/gan/generator.h"

#include <ATen/ops/empty.h>
#include <algorithm>
#include <cmath>

#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/gan/model_table.h"
#include "causalgan/image/gan/networks.h"

namespace causalgan {
namespace {

float truncated_exponential(Random& random, float rate, float most) {
  return -std::log(random.uniform(std::exp(-rate * most), 1)) / rate;
}

}  // namespace

float blurred_label(float value, const GanOptions& options, const Random& random) {
  constexpr float kEdge = 1e-6F;  // keeps the logit finite
  const float label = 0.3F + 0.4F * value;
  if (!options.label_noise) return label;
  Random own = random.at(0);
  const float inwards = truncated_exponential(own, 5, 0.2F);
  const float outwards = truncated_exponential(own, 15, 0.3F);
  return std::clamp(label + (1 - 2 * value) * (inwards - outwards), kEdge, 1 - kEdge);
}

at::Tensor generator_input(const Schema& schema, std::span<const float> values,
                           const GanOptions& options, const RandomOfRow& random) {
  const std::vector<int> offsets = feature_offsets(schema);
  const std::int64_t rows = std::ssize(values) / std::ssize(schema);
  const std::int64_t width = options.noise_size + offsets.back();
  const auto binary_feature = recipe_of(options).binary_feature;
  std::vector<float> input(rows * width);
  for (std::int64_t r = 0; r < rows; ++r) {
    float* features = std::generate_n(
        &input[r * width], options.noise_size, [&options, noise = random(r)]() mutable {
          return options.paper ? noise.uniform(-1, 1) : noise.normal();
        });
    for (std::size_t n = 0; n < schema.size(); ++n) {
      if (!schema[n].conditions_image) continue;
      const float value = values[r * schema.size() + n];
      if (binary_feature != nullptr) {
        features[offsets[n]] = binary_feature(value, options, random(r));
      } else {
        schema[n].encode(value, features + offsets[n]);
      }
    }
  }
  return to_tensor(input, {rows, width}, at::kCPU);
}

at::Tensor bytes_to_images(const at::Tensor& bytes) {
  return bytes.to(at::kFloat).div_(127.5).sub_(1).permute({0, 3, 1, 2});
}

at::Tensor images_to_tensor(std::span<const Image> images) {
  const Image& first = images.front();
  const at::Tensor bytes =
      at::empty({std::ssize(images), first.height, first.width, first.channels}, at::kByte);
  for (auto* out = bytes.data_ptr<std::uint8_t>(); const Image& image : images)
    out = std::ranges::copy(image.pixels, out).out;
  return bytes_to_images(bytes);
}

std::vector<Image> tensor_to_images(const at::Tensor& tensor) {
  const at::Tensor pixels = tensor.clamp(-1, 1).permute({0, 2, 3, 1}).cpu().contiguous();
  const auto extent = [&](int dimension) { return static_cast<int>(pixels.size(dimension)); };
  std::vector<Image> images(pixels.size(0), Image(extent(2), extent(1), extent(3)));
  const float* next = pixels.data_ptr<float>();
  for (Image& image : images) {
    for (std::uint8_t& byte : image.pixels)
      byte = static_cast<std::uint8_t>(*next++ * 127.5F + 128);
  }
  return images;
}

std::int64_t images_at_once(const GanOptions& options) {
  return std::clamp((1 << 20) / (options.image_size * options.height()), 1, 64);
}

Generator::Generator(Schema schema, const GanOptions& options)
    : schema(std::move(schema)),
      options(options),
      network(make_generator(options, feature_offsets(this->schema).back())) {}

at::Tensor Generator::input(std::span<const float> values, std::uint64_t seed,
                            std::int64_t first) const {
  return generator_input(schema, values, options, [&](std::int64_t r) {
    return Random(seed, Purpose::sampled_image_noise, 0, first + r);
  });
}

std::vector<Image> Generator::draw(std::span<const float> values, std::uint64_t seed,
                                   std::int64_t first) const {
  return draw(input(values, seed, first));
}

std::vector<Image> Generator::draw(std::span<const float> values, const RandomOfRow& random) const {
  return draw(generator_input(schema, values, options, random));
}

std::vector<Image> Generator::draw(const at::Tensor& input) const {
  std::vector<Image> images;
  for (const at::Tensor& part : input.split(images_at_once(options))) {
    std::ranges::move(tensor_to_images(network.infer(weights, part.to(weights.device()))),
                      std::back_inserter(images));
  }
  return images;
}

void Generator::adopt(const at::Tensor& trained, const Scm& scm, std::uint64_t seed) {
  constexpr std::int64_t kRows = 256;
  weights = trained.clone();
  if (!options.couples_rows()) return;
  const auto of_row = [seed](Purpose purpose) {
    return [=](std::int64_t r) { return Random(seed, purpose, 0, r); };
  };
  const std::vector<float> values = scm.generate(kRows, of_row(Purpose::generated_labels));
  network.calibrate(
      weights,
      generator_input(schema, values, options, of_row(Purpose::image_noise)).to(weights.device()));
}

}  // namespace causalgan
