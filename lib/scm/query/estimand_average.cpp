#include "causalgan/scm/query/estimand_average.h"

#include <array>
#include <bit>
#include <map>
#include <numeric>

namespace causalgan {
namespace {

constexpr std::size_t kMostExactTerms = 512;

/// A random stream that depends only on the values that the estimand reads.
Random stream_of_row(const Estimand& estimand, const float* row) {
  Random random = Random(0).at(estimand.node);
  for (const int read : estimand.reads) random = random.at(std::bit_cast<std::uint32_t>(row[read]));
  return random;
}

/// Coordinate `axis` of point `i` of `count`, in a lattice that fills the unit cube evenly.
double lattice_point(std::size_t i, std::size_t count, int axis, double shift) {
  const auto index = static_cast<double>(i);
  if (axis == 0) return (index + shift) / static_cast<double>(count);
  // Each further axis advances by the root of a prime of its own, so that no two run in step.
  constexpr std::array kPrimes = {2, 3, 7, 11, 13, 19, 23, 29, 31, 41, 43, 47, 53, 59, 61, 71};
  const int round = 1 + (axis - 1) / static_cast<int>(kPrimes.size());
  const double stride = std::pow(kPrimes.at((axis - 1) % kPrimes.size()), 1.0 / (1 + round));
  return std::clamp(std::fmod(shift + index * stride, 1.0), 1e-9, 1 - 1e-9);
}

}  // namespace

std::size_t EstimandAverage::quantiles(const Estimand& estimand) const {
  // A ratio is biased unless it has enough terms, and a plain average is not.
  return !vary_ ? 256 : estimand.is_ratio() ? 48 : 4;
}

int EstimandAverage::cost(const Estimand& estimand) const {
  if (estimand.factors.empty() || !vary_) return 1;
  std::size_t terms = 1;
  for (const auto& [factor, is_summed] : estimand.factors) {
    const Variable& node = scm_.model.schema[factor->node];
    if (is_summed)
      terms = node.is_discrete() ? std::min(terms * node.levels.size(), kMostExactTerms)
                                 : std::max(terms, quantiles(estimand));
  }
  return static_cast<int>(std::min<std::size_t>(terms * cost(*estimand.inner), 100'000));
}

EstimandAverage::Terms EstimandAverage::expand(const Estimand& estimand,
                                               std::span<const float> rows) const {
  const Schema& schema = scm_.model.schema;
  const std::size_t width = schema.size();
  Terms terms{{rows.begin(), rows.end()}, std::vector<double>(rows.size() / width, 1)};
  int axis = 0;
  for (const auto& [factor, is_summed] : estimand.factors) {
    const int n = factor->node;
    const std::vector<Conditional> of_terms = average(*factor, terms.rows);
    if (!is_summed) {
      for (std::size_t t = 0; t < of_terms.size(); ++t)
        terms.weights[t] *= of_terms[t].likelihood(terms.rows[t * width + n]);
      continue;
    }
    const std::size_t levels = schema[n].levels.size();
    const bool is_exact = levels > 0 && axis == 0 && terms.count * levels <= kMostExactTerms;
    // Once terms are drawn, each further node takes one draw for each of them.
    const std::size_t branches =
        is_exact   ? levels
        : axis > 0 ? 1
                   : std::max<std::size_t>(quantiles(estimand) / terms.count, vary_ ? 4 : 32);
    Terms next{{}, {}, terms.count * branches};
    next.rows.reserve(terms.rows.size() * branches);
    for (std::size_t t = 0; t < of_terms.size(); ++t) {
      Random random = stream_of_row(estimand, &terms.rows[t * width]).at(n);
      // Each replicate shifts a lattice that all rows share, so intervals include its error.
      if (!vary_) random = random.at(scm_.replicate);
      const bool is_shifted = vary_ || scm_.replicate > 0;
      const double shift = is_shifted ? random.fine_uniform() : 0.5;
      const double other_shift = is_shifted ? random.fine_uniform() : 0.5;
      for (std::size_t b = 0; b < branches; ++b) {
        const std::size_t i = t % terms.count * branches + b;
        next.rows.insert(next.rows.end(), &terms.rows[t * width], &terms.rows[t * width] + width);
        next.rows[next.rows.size() - width + n] =
            is_exact ? static_cast<float>(b)
                     : of_terms[t].quantile(lattice_point(axis == 0 ? b : i, branches, axis, shift),
                                            lattice_point(i, branches, axis + 1, other_shift));
        next.weights.push_back(terms.weights[t] * (is_exact ? of_terms[t].probabilities()[b] : 1));
      }
    }
    axis += is_exact ? 0 : 2;
    terms = std::move(next);
  }
  return terms;
}

std::vector<Conditional> EstimandAverage::average(const Estimand& estimand,
                                                  std::span<const float> rows) const {
  if (estimand.factors.empty()) return causalgan::conditionals(scm_, estimand.node, rows);
  constexpr std::size_t kValuesAtOnce = 1U << 20U;
  const std::size_t width = scm_.model.schema.size();
  const std::size_t at_once =
      std::max<std::size_t>(kValuesAtOnce / kMostExactTerms / width, 1) * width;
  std::vector<Conditional> all;
  all.reserve(rows.size() / width);
  for (; !rows.empty(); rows = rows.subspan(std::min(at_once, rows.size()))) {
    const Terms terms = expand(estimand, rows.first(std::min(at_once, rows.size())));
    std::vector<Conditional> parts = average(*estimand.inner, terms.rows);
    for (std::size_t first = 0; first < parts.size(); first += terms.count)
      all.push_back(Conditional::blend(std::span(parts).subspan(first, terms.count),
                                       std::span(terms.weights).subspan(first, terms.count)));
  }
  return all;
}

std::vector<Conditional> EstimandAverage::conditionals(const Estimand& estimand,
                                                       std::span<const float> rows) const {
  if (estimand.factors.empty() || vary_) return average(estimand, rows);
  const std::size_t width = scm_.model.schema.size();
  std::map<std::vector<float>, std::size_t> known;
  std::vector<std::size_t> places;
  std::vector<float> distinct;
  std::vector<float> key(estimand.reads.size());
  for (; !rows.empty(); rows = rows.subspan(width)) {
    std::ranges::transform(estimand.reads, key.begin(), [&](int read) { return rows[read]; });
    const auto [entry, is_new] = known.try_emplace(key, known.size());
    if (is_new) distinct.insert(distinct.end(), rows.data(), rows.data() + width);
    places.push_back(entry->second);
  }
  const std::vector<Conditional> of_distinct = average(estimand, distinct);
  std::vector<Conditional> all;
  all.reserve(places.size());
  for (const std::size_t place : places) all.push_back(of_distinct[place]);
  return all;
}

std::vector<float> EstimandAverage::typical_inputs(const Estimand& estimand,
                                                   std::vector<float> rows) const {
  if (estimand.factors.empty()) return rows;
  const std::size_t width = scm_.model.schema.size();
  Random random(0);
  for (std::span rest(rows); !rest.empty(); rest = rest.subspan(width)) {
    const Terms terms = expand(estimand, rest.first(width));
    double left = random.fine_uniform() * std::reduce(terms.weights.begin(), terms.weights.end());
    std::size_t t = 0;
    while (t + 1 < terms.count && (left -= terms.weights[t]) > 0) ++t;
    std::copy_n(&terms.rows[t * width], width, rest.begin());
  }
  return typical_inputs(*estimand.inner, std::move(rows));
}

}  // namespace causalgan
