#include "causalgan/run/audit/effects.h"

#include <fmt/format.h>

#include <map>

#include "causalgan/image/scores/edit_judge.h"

namespace causalgan {
namespace {

constexpr std::size_t kFewestPairs = 10;

/// The mean change of `value` from the originals to one kind of their edits.
template <typename Value>
Measured mean_change(std::span<const AuditedPair> pairs, std::int64_t AuditedPair::* edit,
                     const Value& value) {
  std::vector<double> changes;
  std::vector<std::uint32_t> groups;
  for (const AuditedPair& pair : pairs) {
    changes.push_back(value(pair.*edit) - value(pair.original.number));
    groups.push_back(pair.original.group);
  }
  return measured_mean(changes, groups);
}

ScoreChanges changes_of(std::span<const AuditedPair> pairs, std::span<const double> scores,
                        double threshold) {
  const auto score = [&](std::int64_t number) { return scores[number]; };
  const auto decisions = [&](std::int64_t AuditedPair::* edit) {
    Measured change = mean_change(
        pairs, edit, [&](std::int64_t number) { return scores[number] > threshold ? 1.0 : 0.0; });
    // If no decision changes among n, about 3 in n still may.
    const double least = 3 / static_cast<double>(pairs.size());
    change.low = std::max(std::min(change.low, change.value - least), -1.0);
    change.high = std::min(std::max(change.high, change.value + least), 1.0);
    return change;
  };
  return {std::ssize(pairs), mean_change(pairs, &AuditedPair::direct, score),
          mean_change(pairs, &AuditedPair::total, score), decisions(&AuditedPair::direct),
          decisions(&AuditedPair::total)};
}

/// A match that serves many originals has a large influence, which the interval allows for.
Measured real_gap_of(std::span<const AuditedPair> pairs, std::span<const double> scores) {
  std::vector<const AuditedPair*> matched;
  std::vector<double> gaps;
  for (const AuditedPair& pair : pairs) {
    if (pair.matches.empty()) continue;
    matched.push_back(&pair);
    double& gap = gaps.emplace_back(-scores[pair.original.number]);
    for (const AuditedImage& match : pair.matches)
      gap += scores[match.number] / static_cast<double>(pair.matches.size());
  }
  if (matched.size() < kFewestPairs) return {};
  const double mean = measured_mean(gaps).value;
  std::map<std::uint32_t, double> of_groups;
  for (std::size_t i = 0; i < matched.size(); ++i) {
    const AuditedPair& pair = *matched[i];
    of_groups[pair.original.group] += gaps[i] - mean;
    for (const AuditedImage& match : pair.matches) {
      of_groups[match.group] += (scores[match.number] - scores[pair.original.number] - mean) /
                                static_cast<double>(pair.matches.size());
    }
  }
  std::vector<double> influences;
  influences.reserve(of_groups.size());
  for (const auto& [group, sum] : of_groups)
    influences.push_back(sum / static_cast<double>(matched.size()));
  return with_interval(mean, influences);
}

/// The standard deviation of the real images' scores.
double spread_of(std::span<const AuditedPair> pairs, std::span<const double> scores) {
  std::map<std::int64_t, double> real;
  for (const AuditedPair& pair : pairs) {
    real[pair.original.number] = scores[pair.original.number];
    for (const AuditedImage& match : pair.matches) real[match.number] = scores[match.number];
  }
  const auto count = static_cast<double>(real.size());
  double mean = 0;
  double variance = 0;
  for (const auto& [number, score] : real) mean += score / count;
  for (const auto& [number, score] : real) variance += (score - mean) * (score - mean) / count;
  return std::sqrt(variance);
}

/// Divides the pairs by a node's level, or at a continuous node's mean.
std::map<std::string, std::vector<AuditedPair>> divided(std::span<const AuditedPair> pairs,
                                                        const Labels& labels, int n) {
  const Variable& node = labels.schema[n];
  std::map<std::string, std::vector<AuditedPair>> parts;
  for (std::int64_t i = 0; i < labels.rows(); ++i) {
    const float value = labels.row(i)[n];
    if (std::isnan(value)) continue;
    AuditedPair pair{pairs[i].original, pairs[i].direct, pairs[i].total};
    parts[node.name + (node.is_discrete() ? "=" + node.format(value)
                                          : (value > 0 ? ">" : "<=") + node.format(0, 1))]
        .push_back(std::move(pair));
  }
  return parts;
}

/// How far the nearer end of an interval lies from zero. It is negative if zero lies within.
double clear_of_zero(const Measured& figure) {
  return std::max(figure.low, -figure.high);
}

std::pair<AuditVerdict, std::string> verdict_on(const AuditEffect& effect,
                                                const Measured& completeness) {
  using enum AuditVerdict;
  const Measured& direct = effect.changes.direct;
  if (std::cmp_less(effect.changes.images, kFewestPairs) || std::isnan(direct.low))
    return {inconclusive, "There are too few pictures, or too few people."};
  if (clear_of_zero(direct) > 0 && std::abs(direct.value) > effect.tolerance) {
    if (clear_of_zero(direct) > std::abs(effect.placebo.value))
      return {dependence, "The score changes when only this label does."};
    return {inconclusive,
            "The placebo moves the score about as far, so the classifier may be reacting to the "
            "traces of editing."};
  }
  if (std::isnan(completeness.value))
    return {inconclusive,
            "Too few real pictures have the new labels to tell how complete the edits are."};
  if (completeness.value < kLeastCompleteness)
    return {inconclusive, "The edits are too incomplete to rule a dependence out."};
  if (clear_of_zero(effect.real_gap) > effect.tolerance) {
    return {inconclusive,
            "Real pictures with the new label score differently, so the edits may lack what the "
            "classifier reacts to."};
  }
  for (const auto& [name, changes] : effect.subgroups) {
    if (clear_of_zero(changes.direct) > effect.tolerance)
      return {inconclusive, fmt::format("The mean change is small, but not that for {}.", name)};
  }
  if (std::max(-direct.low, direct.high) > effect.tolerance * std::min(completeness.value, 1.0))
    return {inconclusive, "The change is small, but whole edits may give one that matters."};
  return {no_dependence,
          fmt::format("Even whole edits would change the mean score by at most {:.2g}.",
                      effect.tolerance)};
}

}  // namespace

const char* verdict_name(AuditVerdict verdict) {
  return verdict == AuditVerdict::dependence      ? "dependence"
         : verdict == AuditVerdict::no_dependence ? "no dependence"
                                                  : "inconclusive";
}

AuditEffect measure_effect(std::span<const AuditedPair> pairs, const Labels& labels,
                           std::span<const double> scores, std::optional<double> threshold) {
  // Two groups that differ by under a tenth of a deviation are usually called balanced.
  constexpr double kNegligibleDeviations = 0.1;
  const auto [least, most] = std::ranges::minmax(scores);
  AuditEffect effect;
  effect.threshold = threshold.value_or(least >= 0 && most <= 1 ? 0.5 : 0);
  effect.tolerance = kNegligibleDeviations * spread_of(pairs, scores);
  effect.changes = changes_of(pairs, scores, effect.threshold);
  effect.placebo = mean_change(pairs, &AuditedPair::placebo,
                               [&](std::int64_t number) { return scores[number]; });
  effect.real_gap = real_gap_of(pairs, scores);
  for (const int n : all_nodes(labels.schema)) {
    for (const auto& [name, part] : divided(pairs, labels, n)) {
      if (part.size() >= kFewestPairs && part.size() < pairs.size())
        effect.subgroups.push_back({name, changes_of(part, scores, effect.threshold)});
    }
  }
  return effect;
}

void judge_effect(AuditEffect& effect, const Measured& completeness) {
  std::tie(effect.verdict, effect.reason) = verdict_on(effect, completeness);
}

}  // namespace causalgan
