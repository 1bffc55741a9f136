#include "causalgan/scm/regression/normal_mixture.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace causalgan {
namespace {

using Components = std::vector<NormalMixture::Component>;

/// A component with fewer rows could shrink onto them, and gain without limit.
constexpr double kFewestRows = 8;

NormalMixture::Component component_of(std::span<const double> part, std::size_t of_all,
                                      double least_deviation) {
  const auto count = static_cast<double>(part.size());
  const double mean = std::reduce(part.begin(), part.end()) / count;
  double squares = 0;
  for (const double x : part) squares += (x - mean) * (x - mean);
  return {count / static_cast<double>(of_all), mean,
          std::max(std::sqrt(squares / count), least_deviation)};
}

/// Improves the components, and returns their log likelihood up to a constant.
double run_em(std::span<const double> numbers, Components& components, double least_deviation) {
  constexpr int kMostRounds = 40;
  const std::size_t count = components.size();
  const auto rows = static_cast<double>(numbers.size());
  double before = -HUGE_VAL;
  for (int round = 0;; ++round) {
    std::vector<double> heights(count);
    for (std::size_t k = 0; k < count; ++k)
      heights[k] = std::log(components[k].weight / components[k].deviation);
    Components sums(count);  // Of the shares, and of the shares times z and z squared.
    std::vector<double> z(count);
    std::vector<double> shares(count);
    double log_likelihood = 0;
    for (const double x : numbers) {
      for (std::size_t k = 0; k < count; ++k) {
        z[k] = (x - components[k].mean) / components[k].deviation;
        shares[k] = heights[k] - z[k] * z[k] / 2;
      }
      const double highest = std::ranges::max(shares);
      double total = 0;
      for (double& share : shares) total += share = std::exp(std::max(share - highest, -50.0));
      log_likelihood += highest + std::log(total);
      for (std::size_t k = 0; k < count; ++k) {
        const double share = shares[k] / total;
        sums[k].weight += share;
        sums[k].mean += share * z[k];
        sums[k].deviation += share * z[k] * z[k];
      }
    }
    if (log_likelihood < before + 0.1 || round == kMostRounds) return log_likelihood;
    before = log_likelihood;
    const double widest =
        std::ranges::max(components, {}, &NormalMixture::Component::deviation).deviation;
    for (std::size_t k = 0; k < count; ++k) {
      auto& [weight, mean, deviation] = components[k];
      // The widest component is for the tails, and may have only a few rows.
      if (count > 1 && sums[k].weight < (deviation == widest ? 2 : kFewestRows)) return -HUGE_VAL;
      const double shift = sums[k].mean / sums[k].weight;
      const double variance = std::max(sums[k].deviation / sums[k].weight - shift * shift, 0.0);
      weight = sums[k].weight / rows;
      mean += shift * deviation;
      deviation = std::max(deviation * std::sqrt(variance), least_deviation);
    }
  }
}

/// Starts for one more component than `fewer` has: equal slices for skew, a cut at the widest gaps
/// for clusters, and a wide component for tails.
std::vector<Components> starts_after(std::span<const double> sorted, const Components& fewer,
                                     double least_deviation) {
  const std::size_t count = fewer.size() + 1;
  const auto cut_at = [&](std::vector<std::size_t> cuts) {
    cuts.insert(cuts.end(), {0, sorted.size()});
    std::ranges::sort(cuts);
    Components parts;
    for (std::size_t k = 0; k + 1 < cuts.size(); ++k) {
      parts.push_back(component_of(sorted.subspan(cuts[k], cuts[k + 1] - cuts[k]), sorted.size(),
                                   least_deviation));
    }
    return parts;
  };
  std::vector<std::size_t> even(count - 1);
  for (std::size_t k = 1; k < count; ++k) even[k - 1] = k * sorted.size() / count;

  const auto margin = static_cast<std::size_t>(kFewestRows);
  std::vector<std::size_t> gaps(sorted.size() - 2 * margin);
  std::iota(gaps.begin(), gaps.end(), margin);
  std::ranges::partial_sort(gaps, gaps.begin() + std::ssize(fewer), std::greater(),
                            [&](std::size_t i) { return sorted[i] - sorted[i - 1]; });
  gaps.resize(fewer.size());

  Components wider = fewer;
  NormalMixture::Component& widest =
      *std::ranges::max_element(wider, {}, &NormalMixture::Component::deviation);
  const NormalMixture::Component tails = {widest.weight / 5, widest.mean, 2 * widest.deviation};
  widest = {widest.weight - tails.weight, widest.mean, widest.deviation / 2};
  wider.push_back(tails);
  return {cut_at(even), cut_at(gaps), wider};
}

}  // namespace

NormalMixture fit_normal_mixture(std::vector<double> numbers, int most) {
  constexpr std::size_t kMostNumbers = 4000;
  if (numbers.empty()) return {{{1, 0, 1}}};
  std::ranges::sort(numbers);
  const std::size_t all = numbers.size();
  for (std::size_t i = 0; i < kMostNumbers && all > kMostNumbers; ++i)
    numbers[i] = numbers[(2 * i + 1) * all / (2 * kMostNumbers)];
  numbers.resize(std::min(all, kMostNumbers));

  Components latest = {component_of(numbers, numbers.size(), 1e-9)};
  const double least_deviation = 1e-5 * latest.front().deviation;
  const double of_one = run_em(numbers, latest, least_deviation);
  const double rows_for_each = static_cast<double>(all) / static_cast<double>(numbers.size());
  NormalMixture best{latest};
  // The search ends after two sizes in a row that gain nothing.
  for (int count = 2; count <= std::min<int>(most, std::ssize(best.components) + 2) &&
                      std::ssize(numbers) > 3 * kFewestRows * count;
       ++count) {
    double highest = -HUGE_VAL;
    for (Components& start : starts_after(numbers, latest, least_deviation)) {
      const double log_likelihood = run_em(numbers, start, least_deviation);
      if (log_likelihood <= highest) continue;
      highest = log_likelihood;
      latest = std::move(start);
    }
    if (std::ssize(latest) < count) break;
    const double gain = (highest - of_one) * rows_for_each - 1.5 * (count - 1) * std::log(all);
    if (gain > best.gain) best = {latest, gain};
  }
  std::ranges::stable_sort(best.components, std::greater(), &NormalMixture::Component::weight);
  return best;
}

}  // namespace causalgan
