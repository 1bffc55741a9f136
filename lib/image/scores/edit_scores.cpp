#include "causalgan/image/scores/edit_scores.h"

#include <fmt/format.h>

#include <map>

#include "causalgan/core/text.h"
#include "causalgan/image/figures/grid.h"
#include "causalgan/image/scores/image_scores.h"
#include "causalgan/image/scores/readability.h"
#include "causalgan/scm/query/counterfactual.h"

namespace causalgan {
namespace {

double mean_absolute_change(std::span<const Image> before, std::span<const Image> after) {
  double sum = 0;
  for (std::size_t r = 0; r < before.size(); ++r) {
    for (std::size_t i = 0; i < before[r].pixels.size(); ++i)
      sum += std::abs(before[r].pixels[i] - after[r].pixels[i]);
  }
  return sum / 255 / static_cast<double>(before.size() * before.front().pixels.size());
}

std::vector<float> with_other_values(const Scm& scm, const Labels& labels, int node,
                                     std::uint64_t seed) {
  std::vector<float> changed;
  for (std::int64_t r = 0; r < labels.rows(); ++r) {
    const Assignment action{node, other_value(labels.schema[node], labels.row(r)[node]), ""};
    std::ranges::copy(counterfactual_rows(scm, labels.row(r), {action}, seed, r),
                      std::back_inserter(changed));
  }
  return changed;
}

using RowsByDirection = std::map<std::string, std::vector<std::int64_t>>;

RowsByDirection rows_by_direction(const Labels& before, const Labels& after, int node) {
  RowsByDirection rows;
  for (std::int64_t r = 0; r < before.rows(); ++r)
    rows[direction_of(before.schema[node], before.row(r)[node], after.row(r)[node])].push_back(r);
  return rows;
}

/// Adds a row of originals beside their edits to the sheet. The directions take turns.
void add_to_sheet(Panel& sheet, const RowsByDirection& rows, const ImageSet& originals,
                  const ImageSet& edits) {
  auto direction = rows.begin();
  for (std::size_t i = 0; std::cmp_less(2 * i, sheet.columns); ++i, ++direction) {
    if (direction == rows.end()) direction = rows.begin();
    const std::int64_t row = direction->second[i / rows.size() % direction->second.size()];
    sheet.images.insert(sheet.images.end(), {originals.images[row], edits.images[row]});
  }
}

std::vector<DirectionScores> score_directions(const EditJudge& judge, const RowsByDirection& rows,
                                              const ImageSet& originals, const ImageSet& edits,
                                              std::uint64_t seed) {
  constexpr std::size_t kMostDirections = 12;
  std::vector<DirectionScores> directions;
  for (const auto& [to, own] : rows) {
    if (directions.size() < kMostDirections)
      directions.push_back({to, judge.judge(originals.select(own), edits.select(own), seed)});
  }
  return directions;
}

void warn_of_weak_edits(const Schema& schema, RealEditScores& scores) {
  std::vector<std::string> weak;
  for (const NodeEditScores& node : scores.nodes) {
    const auto falls_short = [](const DirectionScores& direction) {
      return direction.quality.completeness.value < kLeastCompleteness;
    };
    if (node.effectiveness < node.on_originals / 2 ||
        std::ranges::any_of(node.directions, falls_short))
      weak.push_back(schema[node.node].name);
  }
  if (weak.empty()) return;
  scores.warnings.push_back(fmt::format(
      "edits of {} make less than half of the change that real pictures show. Look at them before "
      "you rely on them. More --editor-steps or a lower --edit-cost may help.",
      list_some(weak)));
}

}  // namespace

std::string direction_of(const Variable& node, float before, float after) {
  if (node.is_discrete()) return node.format(after);
  return after > before ? "higher" : "lower";
}

bool reads_same(float a, float b) {
  return std::abs(a - b) < 0.5F;
}

float other_value(const Variable& node, float value) {
  if (node.is_discrete())
    return static_cast<float>((static_cast<std::size_t>(value) + 1) % node.levels.size());
  return node.clamp(value + (value > 0 ? -1.5F : 1.5F));
}

RealEditScores score_real_edits(const Scm& scm, const Editor& editor, const Classifier& classifier,
                                const ImageSet& set, const ImageSet& others, std::uint64_t seed) {
  constexpr std::size_t kMostNodes = 16;
  const Schema& schema = editor.schema;
  const std::vector<float>& before = set.labels.values;
  const std::vector<float> old_readings = classifier.read(set);
  const std::vector<double> accuracy = classifier.accuracy(set);
  std::vector<bool> readable(schema.size());
  for (const int n : all_nodes(schema))
    readable[n] = schema[n].conditions_image && is_readable(set.labels, n, accuracy[n]);

  const ImageSet real = others.first(EditJudge::most_images(set.images.front().pixels.size()));
  const EditJudge judge(real);
  RealEditScores scores;
  scores.images = set.size();
  scores.composition = mean_absolute_change(set.images, editor.edit(set.images, before, before));
  Panel sheet{"", {}, /*columns=*/12};
  std::vector<std::string> names;
  for (const int node : all_nodes(schema)) {
    if (!schema[node].conditions_image || scores.nodes.size() == kMostNodes) continue;
    const std::vector<float> after = with_other_values(scm, set.labels, node, seed);
    const ImageSet edited{editor.edit(set.images, before, after), {schema, after}};
    const std::vector<float> readings = classifier.read(edited);
    std::vector<double> found;
    std::vector<double> found_before;
    std::vector<double> kept;
    for (std::size_t i = 0; i < after.size(); ++i) {
      if (!readable[i % schema.size()]) continue;
      if (std::cmp_equal(i % schema.size(), node)) {
        found.push_back(reads_same(readings[i], after[i]) ? 1 : 0);
        found_before.push_back(reads_same(old_readings[i], before[i]) ? 1 : 0);
      } else if (after[i] == before[i]) {
        kept.push_back(reads_same(readings[i], old_readings[i]) ? 1 : 0);
      }
    }
    const RowsByDirection rows = rows_by_direction(set.labels, edited.labels, node);
    scores.nodes.push_back(
        {node, mean_score(found), mean_score(found_before), mean_score(kept),
         mean_absolute_change(set.images, edited.images),
         mean_absolute_change(set.images, editor.edit(edited.images, after, before)),
         score_directions(judge, rows, set, edited, seed)});
    add_to_sheet(sheet, rows, set, edited);
    names.push_back(schema[node].name);
  }
  sheet.caption =
      "Originals beside their edits, with a row for each of " + list_some(names, kMostNodes);
  scores.sheet = draw_grid({&sheet, 1});
  warn_of_weak_edits(schema, scores);
  return scores;
}

}  // namespace causalgan
