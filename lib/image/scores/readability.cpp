#include "causalgan/image/scores/readability.h"

#include <algorithm>
#include <cmath>

namespace causalgan {
namespace {

/// How many rows have each of the levels that occur.
std::vector<double> level_counts(const Labels& labels, int node) {
  std::vector<double> counts(labels.schema[node].levels.size());
  for (std::int64_t r = 0; r < labels.rows(); ++r)
    ++counts[static_cast<std::size_t>(labels.row(r)[node])];
  std::erase(counts, 0);
  return counts;
}

/// The standard error of an accuracy whose true value is `expected`.
double error_of_accuracy(const Labels& labels, int node, double expected) {
  if (!labels.schema[node].is_discrete())  // This is the usual approximation for R^2.
    return 2 * std::sqrt(expected / static_cast<double>(labels.rows())) * (1 - expected);
  const std::vector<double> counts = level_counts(labels, node);
  double variance = 0;
  for (const double count : counts) variance += expected * (1 - expected) / count;
  return std::sqrt(variance) / static_cast<double>(counts.size());
}

}  // namespace

bool is_readable(const Labels& real, int node, double accuracy) {
  // Of the way from guessing to a perfect score, a classifier must get at least this far.
  constexpr double kLeastGain = 0.15;
  if (!real.schema[node].is_discrete())
    return accuracy > std::max(kLeastGain, 6 / static_cast<double>(real.rows()));
  const double chance = 1 / static_cast<double>(level_counts(real, node).size());
  return accuracy >
         chance + std::max(kLeastGain * (1 - chance), 2.5 * error_of_accuracy(real, node, chance));
}

bool is_exaggerated(const Labels& real, int node, double on_real, double on_generated) {
  return on_generated - on_real > std::max(0.05, 2.5 * error_of_accuracy(real, node, on_real));
}

}  // namespace causalgan
