#include "causalgan/run/use/label_guesser.h"

#include "causalgan/core/log.h"
#include "causalgan/image/editor/editor.h"
#include "causalgan/scm/query/label_sampler.h"

namespace causalgan {

std::vector<float> LabelGuesser::read(const Image& image) {
  if (run_.editor) return run_.editor->read({&image, 1});
  const Schema& schema = run_.record.schema;
  if (!classifier_) {
    constexpr std::size_t kMostBytes = 200'000'000;
    log_info("training a classifier on generated pictures, to predict the missing labels");
    const std::vector<float> values = LabelSampler(run_.scm, {}, seed_)
                                          .next(static_cast<std::int64_t>(std::min<std::size_t>(
                                              kMostBytes / image.pixels.size(), 5000)));
    classifier_.emplace(ImageSet{run_.images().draw(values, seed_, 0), {schema, values}},
                        /*steps=*/500, seed_);
  }
  return classifier_->read({{image}, {schema, std::vector<float>(schema.size())}});
}

std::vector<float> LabelGuesser::complete(std::span<const float> known, const Image& image,
                                          std::int64_t row) {
  const Schema& schema = run_.record.schema;
  std::vector<float> values(known.begin(), known.end());
  std::vector<float> readings;
  Query rest;
  for (const int n : all_nodes(schema)) {
    const Variable& node = schema[n];
    if (std::isnan(values[n]) && node.conditions_image) {
      if (readings.empty()) readings = read(image);
      // Spelling the value rounds it to one that the node can have.
      values[n] = node.parse(node.format(readings[n])).value_or(readings[n]);
    }
    if (!std::isnan(values[n]))
      rest.evidence.push_back({n, node.is_discrete() ? values[n] : node.clamp(values[n]), ""});
  }
  if (rest.evidence.size() == schema.size()) return values;
  const std::vector<float> drawn =
      LabelSampler(run_.scm, rest, Random(seed_, Purpose::missing_values, 0, row).bits()).next(1);
  for (const int n : all_nodes(schema)) {
    if (std::isnan(values[n])) values[n] = drawn[n];
  }
  return values;
}

}  // namespace causalgan
