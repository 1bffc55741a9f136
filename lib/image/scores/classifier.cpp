#include "causalgan/image/scores/classifier.h"
#include <fmt/format.h>
#include "causalgan/engine/nn/layers.h"
#include "causalgan/engine/nn/parameter_group.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/gan/generator.h"
#include "causalgan/image/gan/label_loss.h"

namespace causalgan {
namespace {

constexpr int kHiddenFeatures = 64;

Network make_body(const Image& image) {
  Network body;
  Extent extent{image.width, image.height};
  int inputs = image.channels;
  for (int level = 0, outputs = 16; std::min(extent.width, extent.height) > 4;
       ++level, outputs = std::min(2 * outputs, 64)) {
    add_downsample(body, fmt::format("down{}", level), inputs, outputs, 3);
    add_group_norm(body, fmt::format("norm{}", level), outputs);
    add_leaky_relu(body, 0.1);
    extent = {(extent.width + 1) / 2, (extent.height + 1) / 2};
    inputs = outputs;
  }
  add_flatten(body, inputs, extent);
  add_linear(body, "hidden", extent.width * extent.height * inputs, kHiddenFeatures);
  add_elu(body);
  return body;
}

double node_accuracy(const Variable& node,
                     const std::vector<std::pair<float, float>>& truths_and_readings) {
  if (node.is_discrete()) {
    std::vector<double> right(node.levels.size());
    std::vector<double> all(node.levels.size());
    for (const auto& [truth, reading] : truths_and_readings) {
      ++all[static_cast<std::size_t>(truth)];
      if (truth == reading) ++right[static_cast<std::size_t>(truth)];
    }
    double sum = 0;
    for (std::size_t k = 0; k < all.size(); ++k) sum += right[k] / std::max(all[k], 1.0);
    return sum / static_cast<double>(std::ssize(all) - std::ranges::count(all, 0));
  }
  double mean = 0;
  for (const auto& [truth, reading] : truths_and_readings)
    mean += truth / static_cast<double>(truths_and_readings.size());
  double errors = 0;
  double variance = 0;
  for (const auto& [truth, reading] : truths_and_readings) {
    errors += std::pow(reading - truth, 2);
    variance += std::pow(truth - mean, 2);
  }
  return errors < variance ? 1 - errors / variance : 0;
}

}  // namespace

Classifier::Classifier(const ImageSet& examples, int steps, std::uint64_t seed, at::Device device)
    : body_(make_body(examples.images.front())) {
  constexpr int kBatch = 64;
  const Schema& schema = examples.labels.schema;
  add_linear(head_, "output", kHiddenFeatures, feature_offsets(schema).back());
  Random random(seed, Purpose::evaluation, 0, 0);
  ParameterGroup body("body", body_.layout(), {.rate = 3e-3}, random.at(0), device);
  ParameterGroup head("head", head_.layout(), {.rate = 3e-3}, random.at(1), device);
  body_weights_ = body.weights;
  head_weights_ = head.weights;
  const LabelLoss loss(schema, examples.labels.values);

  std::vector<std::int64_t> rows(kBatch);
  for (int step = 0; step < steps; ++step) {
    for (std::int64_t& row : rows) row = static_cast<std::int64_t>(random.bits() % examples.size());
    const ImageSet batch = examples.select(rows);
    const Pass inner = body_.forward(body_weights_, images_to_tensor(batch.images).to(device));
    const Pass outer = head_.forward(head_weights_, inner.output);
    const at::Tensor by_head = head_weights_.new_zeros(head_weights_.sizes());
    const at::Tensor by_body = body_weights_.new_zeros(body_weights_.sizes());
    const at::Tensor gradient =
        loss(outer.output, loss.targets(batch.labels.values).to(device), 1.0F / kBatch).gradient;
    body_.backward(inner, head_.backward(outer, gradient, {by_head, /*input=*/true}), {by_body});
    const double rate_factor = 1 - static_cast<double>(step) / steps;
    body.step(by_body, rate_factor);
    head.step(by_head, rate_factor);
  }
}

std::vector<float> Classifier::read(const ImageSet& set) const {
  return likeliest_values(set.labels.schema, set.map([&](const at::Tensor& images) {
    return head_.infer(head_weights_, hidden(images)).cpu();
  }));
}

std::vector<double> Classifier::accuracy(const ImageSet& set) const {
  const Schema& schema = set.labels.schema;
  const std::vector<float> readings = read(set);
  std::vector<double> scores;
  for (std::size_t n = 0; n < schema.size(); ++n) {
    std::vector<std::pair<float, float>> pairs;
    for (std::size_t i = n; i < readings.size(); i += schema.size())
      pairs.emplace_back(set.labels.values[i], readings[i]);
    scores.push_back(schema[n].conditions_image ? node_accuracy(schema[n], pairs) : NAN);
  }
  return scores;
}

}  // namespace causalgan
