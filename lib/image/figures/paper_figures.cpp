#include "causalgan/image/figures/paper_figures.h"
#include <fmt/format.h>
#include <algorithm>
#include <cctype>
#include <cmath>
#include "causalgan/core/encoding.h"
#include "causalgan/image/figures/figures.h"
#include "causalgan/scm/query/label_sampler.h"
#include "causalgan/scm/query/twin_network.h"

namespace causalgan {
namespace {

constexpr std::int64_t kObservedRows = 20'000;
constexpr std::int64_t kFewestOccurrences = 5;
constexpr std::int64_t kPanelImages = 36;
constexpr int kSweepSide = 8;

/// Turns a name into one that is safe on every file system. If the name had to change, `number` is
/// appended to keep it unique.
std::string file_stem(const std::string& name, int number) {
  constexpr std::size_t kMostBytes = 60;
  std::string stem;
  for (const char32_t code : code_points(name)) {
    if (stem.size() >= kMostBytes) break;
    const bool is_safe = code >= 0xa1 || (code < 0x80 && std::isalnum(static_cast<int>(code)) != 0);
    append_utf8(is_safe ? code : '_', stem);
  }
  return stem == name ? stem : fmt::format("{}.{}", stem, number);
}

Assignment assign(const Schema& schema, int node, float value) {
  return {node, value, schema[node].format(value)};
}

std::vector<float> swept_values(const Variable& node) {
  constexpr float kDeviations = 2;
  const bool by_level = node.kind == NodeKind::categorical;
  std::vector<float> values(by_level ? std::min(node.features(), 2 * kSweepSide) : kSweepSide);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto index = static_cast<float>(i);
    const float along = index / (kSweepSide - 1);
    values[i] = by_level ? index
                : node.is_discrete()
                    ? along
                    : std::lerp(node.clamp(-kDeviations), node.clamp(kDeviations), along);
  }
  return values;
}

}  // namespace

PaperFigures::PaperFigures(const Scm& scm, const Generator& generator, std::uint64_t seed,
                           bool allows_unidentified)
    : scm_(scm),
      generator_(generator),
      schema_(scm.model.schema),
      seed_(seed),
      allows_unidentified_(allows_unidentified),
      observed_(LabelSampler(scm, {}, seed).next(kObservedRows)) {}

Figure PaperFigures::diversity() const {
  return {"diversity.png",
          draw_samples(scm_, generator_, std::array{Query()}, kDiversityImages, seed_)};
}

std::vector<std::int64_t> PaperFigures::level_counts(int node) const {
  std::vector<std::int64_t> counts(schema_[node].levels.size());
  for (std::size_t i = node; i < observed_.size(); i += schema_.size()) {
    ++counts[static_cast<std::size_t>(observed_[i])];
  }
  return counts;
}

std::vector<Assignment> PaperFigures::contrasted_values(int node) const {
  const Variable& variable = schema_[node];
  std::vector<float> values = {1, 0};
  if (!variable.is_discrete()) values = {variable.clamp(1.5F), variable.clamp(-1.5F)};
  if (variable.kind == NodeKind::categorical) {
    std::vector<std::int64_t> counts = level_counts(node);
    for (float& value : values) {
      const auto commonest = std::ranges::max_element(counts);
      value = static_cast<float>(commonest - counts.begin());
      *commonest = -1;
    }
  }
  return {assign(schema_, node, values[0]), assign(schema_, node, values[1])};
}

Panel PaperFigures::panel(const Query& query) const {
  return draw_panel(scm_, generator_, query, kPanelImages, seed_);
}

Query PaperFigures::action(const Assignment& set) const {
  return {.interventions = {set}, .evidence = {}, .allows_unidentified = allows_unidentified_};
}

Panel PaperFigures::sweep(int node) const {
  std::vector<float> steps = swept_values(schema_[node]);
  // A kernel sums over whole levels, so nothing lies between 0 and 1 for it.
  if (has_hidden_causes(schema_) && schema_[node].kind == NodeKind::binary) steps = {0, 1};
  const std::int64_t columns = std::ssize(steps);
  const std::int64_t nodes = std::ssize(schema_);
  const auto noise = [&](std::int64_t row) {
    return Random(seed_, Purpose::sampled_labels, 0, row);
  };
  std::vector<float> values(kSweepSide * columns * nodes);
  std::vector<std::optional<float>> interventions(nodes);
  for (std::int64_t column = 0; column < columns; ++column) {
    interventions[node] = steps[column];
    const std::vector<float> rows =
        has_hidden_causes(schema_)
            ? LabelSampler(scm_, action(assign(schema_, node, steps[column])), seed_,
                           shown_nodes(schema_))
                  .next(kSweepSide)
            : scm_.generate(kSweepSide, noise, interventions);
    for (int row = 0; row < kSweepSide; ++row) {
      std::copy_n(&rows[row * nodes], nodes, &values[(row * columns + column) * nodes]);
    }
  }
  const Variable& variable = schema_[node];
  return {fmt::format("do {}={} to {}{}", variable.name, variable.format(steps.front()),
                      variable.format(steps.back()),
                      obstacle_to_images(schema_, node).empty() ? "" : kUnidentifiedMark),
          generator_.draw(values,
                          [&](std::int64_t i) {
                            return Random(seed_, Purpose::sampled_image_noise, 0, i / columns);
                          }),
          static_cast<int>(columns)};
}

std::vector<Figure> PaperFigures::of_node(int node) const {
  std::vector<Figure> figures;
  const auto add = [&](std::string_view name, const std::vector<Panel>& panels) {
    figures.push_back(
        {fmt::format("{}-{}.png", file_stem(schema_[node].name, node), name), draw_grid(panels)});
  };
  const bool may_act = allows_unidentified_ || obstacle_to_images(schema_, node).empty();
  std::vector<Panel> done;
  std::vector<Panel> seen;
  for (int i = 0; const Assignment& value : contrasted_values(node)) {
    if (may_act) done.push_back(panel(action(value)));
    ++i;
    if (!schema_[node].is_discrete() ||
        level_counts(node)[static_cast<std::size_t>(value.value)] < kFewestOccurrences)
      continue;
    seen.push_back(panel({{}, {value}}));
    if (may_act) add("do-vs-given-" + file_stem(value.spelling, i), {done.back(), seen.back()});
  }
  if (may_act) add("do", done);
  if (seen.size() == 2) add("given", seen);
  if (may_act) add("sweep", {sweep(node)});
  return figures;
}

}  // namespace causalgan
