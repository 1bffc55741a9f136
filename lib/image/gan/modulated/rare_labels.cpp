#include "causalgan/image/gan/modulated/rare_labels.h"

#include <algorithm>

namespace causalgan {

RareLabels::RareLabels(Schema schema, std::vector<float> samples)
    : schema_(std::move(schema)),
      samples_(std::move(samples)),
      rows_(std::ssize(samples_) / std::ssize(schema_)) {
  constexpr std::size_t kMostNodes = 100;
  constexpr std::size_t kMostLevels = 32;
  for (std::size_t n = 0; n < schema_.size() && shown_.size() < kMostNodes; ++n) {
    const Variable& node = schema_[n];
    if (!node.conditions_image || node.levels.size() > kMostLevels) continue;
    Shown& shown = shown_.emplace_back(Shown{n, bins_});
    if (!node.is_discrete()) {
      std::vector<float> sorted(rows_);
      for (std::int64_t r = 0; r < rows_; ++r) sorted[r] = sample(r)[n];
      std::ranges::sort(sorted);
      for (const int percent : {15, 40, 60, 85})
        shown.edges.push_back(sorted[rows_ * percent / 100]);
    }
    bins_ += static_cast<int>(node.is_discrete() ? node.levels.size() : shown.edges.size() + 1);
  }
  together_.resize(static_cast<std::size_t>(bins_) * bins_);
  samples_of_bins_.resize(bins_);
  std::vector<int> bins(shown_.size());
  for (std::int64_t r = 0; r < rows_; ++r) {
    std::ranges::transform(shown_, bins.begin(),
                           [&](const Shown& s) { return bin_of(s, sample(r)[s.node]); });
    for (const int a : bins) {
      samples_of_bins_[a].push_back(r);
      for (const int b : bins) ++together_[a * bins_ + b];
    }
  }
  Random random(0);
  for (std::int64_t r = 0; r < std::min<std::int64_t>(rows_, 200) && !shown_.empty() && !exist_;
       ++r) {
    std::vector<float> row(sample(r).begin(), sample(r).end());
    exist_ = std::ranges::max(alter(row, random).novelties) > 0.5F;
  }
}

int RareLabels::bin_of(const Shown& shown, float value) const {
  if (schema_[shown.node].is_discrete()) return shown.first_bin + static_cast<int>(value);
  return shown.first_bin +
         static_cast<int>(std::ranges::lower_bound(shown.edges, value) - shown.edges.begin());
}

std::vector<float> RareLabels::novelties(std::span<const float> row, const Shown& changed,
                                         float value) const {
  constexpr float kPriorCount = 3;  // A pair that is expected only a few times is not called novel.
  const int own = bin_of(changed, value);
  std::vector<float> found(row.size());
  for (const Shown& other : shown_) {
    if (other.node == changed.node) continue;
    const int bin = bin_of(other, row[other.node]);
    const float expected =
        together_[own * bins_ + own] * together_[bin * bins_ + bin] / static_cast<float>(rows_);
    const float lacking =
        std::max(1 - (together_[own * bins_ + bin] + kPriorCount) / (expected + kPriorCount), 0.0F);
    found[other.node] = lacking * lacking;
  }
  found[changed.node] = std::ranges::max(found);
  return found;
}

float RareLabels::novelty(std::span<const float> before, std::span<const float> after) const {
  float most = 0;
  for (const Shown& shown : shown_) {
    if (before[shown.node] != after[shown.node])
      most = std::max(most, novelties(after, shown, after[shown.node])[shown.node]);
  }
  return most;
}

std::span<const float> RareLabels::find_example(std::span<const float> row, const Shown& changed,
                                                float value, Random& random) const {
  constexpr int kCandidates = 24;
  constexpr float kMostNovelty = 0.7F;
  const std::vector<std::int64_t>& among = samples_of_bins_[bin_of(changed, value)];
  std::span<const float> best;
  std::int64_t most = -1;
  for (int i = 0; i < kCandidates && !among.empty(); ++i) {
    const std::span<const float> other = sample(among[random.bits() % among.size()]);
    const std::int64_t shared = std::ranges::count_if(
        shown_, [&](const Shown& s) { return bin_of(s, other[s.node]) == bin_of(s, row[s.node]); });
    const auto is_novel_with = [&](float own) {
      return novelties(other, changed, own)[changed.node] > kMostNovelty;
    };
    if (shared <= most || is_novel_with(value) || is_novel_with(row[changed.node])) continue;
    most = shared;
    best = other;
  }
  return best;
}

RareLabels::Alteration RareLabels::alter(std::span<float> row, Random& random) const {
  constexpr int kChoices = 6;
  struct Choice {
    float score = -1;
    std::vector<float> novelties = {};
    const Shown* shown = nullptr;
    float value = 0;
  } best;
  for (int i = 0; i < kChoices; ++i) {
    const Shown& shown = shown_[random.bits() % shown_.size()];
    const Variable& node = schema_[shown.node];
    const float value = node.is_discrete()
                            ? static_cast<float>(random.bits() % node.levels.size())
                            : samples_[random.bits() % rows_ * schema_.size() + shown.node];
    const std::vector<float> found = novelties(row, shown, value);
    // The random part lets all very novel combinations take turns.
    const float score = found[shown.node] + random.uniform(0, 0.25F);
    if (score > best.score) best = {score, found, &shown, value};
  }
  const std::size_t node = best.shown->node;
  Alteration alteration{best.novelties};
  if (schema_[node].is_discrete()) {
    const std::span<const float> example = find_example(row, *best.shown, best.value, random);
    alteration.example_before = alteration.example_after = {example.begin(), example.end()};
    if (!example.empty()) alteration.example_before[node] = row[node];
  }
  row[node] = best.value;
  return alteration;
}

}  // namespace causalgan
