#include "causalgan/run/use/label_guesser.h"

#include "causalgan/image/editor/editor.h"
#include "causalgan/scm/query/label_sampler.h"

namespace causalgan {

GuessedLabels guess_labels(const TrainedRun& run, std::span<const float> known, const Image& image,
                           Random random) {
  constexpr float kSure = 0.9F;
  const Schema& schema = run.record.schema;
  GuessedLabels guess{{known.begin(), known.end()}, std::vector<bool>(known.size())};
  std::vector<float>& values = guess.values;
  std::vector<Editor::Reading> readings;
  Query rest;
  for (const int n : all_nodes(schema)) {
    const Variable& node = schema[n];
    guess.is_unsure[n] = std::isnan(values[n]);
    if (std::isnan(values[n]) && node.conditions_image) {
      if (readings.empty()) readings = run.editor->read(image);
      // Spelling the value rounds it to one that the node can have.
      values[n] = node.parse(node.format(readings[n].value)).value_or(readings[n].value);
      guess.is_unsure[n] = readings[n].confidence < kSure;
    }
    if (!std::isnan(values[n]))
      rest.evidence.push_back({n, node.is_discrete() ? values[n] : node.clamp(values[n]), ""});
  }
  if (rest.evidence.size() == schema.size()) return guess;
  const std::vector<float> drawn = LabelSampler(run.scm, rest, random.bits()).next(1);
  for (const int n : all_nodes(schema)) {
    if (std::isnan(values[n])) values[n] = drawn[n];
  }
  return guess;
}

}  // namespace causalgan
