#include "causalgan/data/tables/traits.h"

#include <cmath>
#include <numeric>

#include "causalgan/causalgan.h"

namespace causalgan {
namespace {

/// A number that occurs, and how often.
struct Tally {
  double value;
  double count;
};

std::vector<Tally> tally_up(std::span<const double> sorted) {
  std::vector<Tally> tallies;
  for (const double x : sorted) {
    if (tallies.empty() || tallies.back().value != x) tallies.push_back({x, 0});
    ++tallies.back().count;
  }
  return tallies;
}

/// Takes out the few values that lie many times further from the median than all the others. A
/// long tail has no such gap, and stays.
std::vector<double> take_outliers(std::vector<double>& sorted, const Explains& explains) {
  constexpr double kGap = 8;
  constexpr std::size_t kFewestRows = 20;
  if (sorted.size() < kFewestRows) return {};
  const double median = sorted[sorted.size() / 2];
  std::vector<double> distances;
  distances.reserve(sorted.size());
  for (const double x : sorted) distances.push_back(std::abs(x - median));
  std::ranges::sort(distances, std::greater());
  double fence = HUGE_VAL;
  const auto most = std::clamp<std::size_t>(sorted.size() / 50, 3, ValueTraits::kMostOutliers);
  for (std::size_t count = 1; count <= most; ++count) {
    // Where nearly all values are the median, the few others are the data, and no outliers.
    if (distances[count - 1] <= kGap * distances[count] || distances[5 * count] == 0) continue;
    const double in_gap = distances[count - 1] / 2;
    if (!explains || !explains({median - in_gap, median + in_gap})) fence = distances[count];
  }
  std::vector<double> outliers;
  const auto is_outlier = [&](double x) { return std::abs(x - median) > fence; };
  std::ranges::copy_if(sorted, std::back_inserter(outliers), is_outlier);
  std::erase_if(sorted, is_outlier);
  return outliers;
}

/// The values that occur far more often than those next to them, the commonest first.
std::vector<double> find_masses(const std::vector<Tally>& tallies, double rows) {
  constexpr std::ptrdiff_t kReach = 2;
  std::vector<Tally> masses;
  for (std::ptrdiff_t i = 0; i < std::ssize(tallies); ++i) {
    std::vector<double> around;
    for (std::ptrdiff_t j = std::max<std::ptrdiff_t>(i - kReach, 0);
         j <= std::min(i + kReach, std::ssize(tallies) - 1); ++j) {
      if (j != i) around.push_back(tallies[j].count);
    }
    std::ranges::sort(around);
    const double usual = around.empty() ? 0 : around[around.size() / 2];
    const double excess = tallies[i].count - usual;
    if (excess >= std::max({0.01 * rows, 0.6 * usual, 4.5 * std::sqrt(usual + 1)}))
      masses.push_back({tallies[i].value, excess});
  }
  std::ranges::stable_sort(masses, std::greater(), &Tally::count);
  masses.resize(std::min<std::size_t>(masses.size(), ValueTraits::kMostMasses));
  std::vector<double> values;
  values.reserve(masses.size());
  for (const Tally& mass : masses) values.push_back(mass.value);
  std::ranges::sort(values);
  return values;
}

/// The largest step that all values lie on, if they are whole or the step is coarse. Otherwise 0.
double find_step(const std::vector<Tally>& tallies, double scale) {
  constexpr double kThousandths = 1000;
  constexpr double kMostSteps = 1e6;  // A float could not tell more apart.
  std::int64_t divisor = 0;
  bool is_whole = true;
  for (const Tally& tally : tallies) {
    const double units = (tally.value - tallies.front().value) * kThousandths;
    if (std::abs(tally.value) > 1e9 || std::abs(units - std::round(units)) > 1e-4) return 0;
    divisor = std::gcd(divisor, std::llround(units));
    is_whole = is_whole && tally.value == std::round(tally.value);
  }
  const double step = static_cast<double>(divisor) / kThousandths;
  if (tallies.back().value - tallies.front().value > kMostSteps * step) return 0;
  return is_whole || step > scale / 30 ? step : 0;
}

/// Reads the shape of the values that no point mass has.
void find_shape(ValueTraits& traits, const std::vector<double>& body, bool is_positive) {
  constexpr std::size_t kFewestRows = 30;
  if (body.size() < kFewestRows) return;
  const auto quantile = [&](double share) {
    return body[static_cast<std::size_t>(share * static_cast<double>(body.size() - 1))];
  };
  const double median = quantile(0.5);
  traits.skewed = is_positive && quantile(0.98) - median > 1.5 * (median - quantile(0.02));
  const double middle = std::max(quantile(0.75) - quantile(0.25), traits.step);
  // For a normal distribution this ratio is 3.8.
  traits.heavy_tailed = !traits.skewed && quantile(0.995) - quantile(0.005) > 7 * middle;

  // Clusters show as a stretch of 2% of the values that is far wider than such stretches on both
  // sides of it.
  std::vector<double> widths;
  const int parts = static_cast<int>(std::min<std::size_t>(50, body.size() / 10));
  widths.reserve(parts);
  for (int i = 0; i < parts; ++i)
    widths.push_back(quantile((i + 1.0) / parts) - quantile(1.0 * i / parts) + traits.step);
  for (auto width = widths.begin() + 1; width + 1 < widths.end(); ++width) {
    const double dense = std::max(*std::min_element(widths.begin(), width),
                                  *std::min_element(width + 1, widths.end()));
    traits.clustered = traits.clustered || *width > 10 * dense;
  }
}

void measure_without_outliers(Variable& node, const std::vector<double>& sorted) {
  const auto rows = static_cast<double>(sorted.size());
  node.range = {sorted.front(), sorted.back()};
  node.mean = std::reduce(sorted.begin(), sorted.end()) / rows;
  double squares = 0;
  for (const double x : sorted) squares += (x - node.mean) * (x - node.mean);
  node.scale = std::sqrt(squares / rows);
}

}  // namespace

bool can_occur(const Variable& node, float value) {
  if (node.exact_number(value)) return true;
  if (node.traits.step == 0) return !node.traits.only_masses;
  const double steps = (node.mean + node.scale * value - node.range.low) / node.traits.step;
  // The tolerance covers the rounding of a float.
  const double tolerance = 1e-3 + 2e-7 * std::abs(value) * node.scale / node.traits.step;
  return std::abs(steps - std::round(steps)) <= tolerance;
}

void adopt_traits(Variable& node, const ValueTraits& traits) {
  node.traits = traits;
  for (const double mass : traits.masses) {
    if (mass >= node.range.low && mass <= node.range.high) continue;
    throw InputError(R"(node "{}" runs from {} to {}, so it cannot have a point mass at {})",
                     node.name, node.range.low, node.range.high, mass);
  }
  if (traits.step == 0) return;
  node.range.low = std::floor(node.range.low / traits.step + 1e-9) * traits.step;
  node.range.low = node.step_value(0);
  node.range.high =
      node.step_value(std::ceil((node.range.high - node.range.low) / traits.step - 1e-9));
}

void infer_traits(Variable& node, const Declaration& declared, std::vector<double> numbers,
                  const Explains& explains) {
  if (declared.traits) return adopt_traits(node, *declared.traits);
  std::ranges::sort(numbers);
  ValueTraits& traits = node.traits;
  if (!declared.range) traits.outliers = take_outliers(numbers, explains);
  if (!traits.outliers.empty()) measure_without_outliers(node, numbers);

  const std::vector<Tally> tallies = tally_up(numbers);
  const auto rows = static_cast<double>(numbers.size());
  traits.only_masses = tallies.size() == 1 || (tallies.size() <= ValueTraits::kMostMasses &&
                                               numbers.size() >= 10 * tallies.size());
  if (traits.only_masses) {
    for (const Tally& tally : tallies) traits.masses.push_back(tally.value);
    return;
  }
  traits.masses = find_masses(tallies, rows);
  traits.step = find_step(tallies, node.scale);
  // Steps are counted from the range's ends, which a declared range may have off the steps.
  for (const double end : {node.range.low, node.range.high}) {
    if (traits.step > 0 && std::abs(std::remainder(end - numbers.front(), traits.step)) > 1e-6)
      traits.step = 0;
  }
  std::erase_if(numbers, [&](double x) { return std::ranges::binary_search(traits.masses, x); });
  find_shape(traits, numbers, node.range.low >= 0);
}

}  // namespace causalgan
