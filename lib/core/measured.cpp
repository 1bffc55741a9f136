#include "causalgan/core/measured.h"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "causalgan/core/student.h"

namespace causalgan {

std::string Measured::text(int decimals) const {
  if (std::isnan(value)) return "unknown";
  if (std::isnan(low)) return fmt::format("{:.{}f} (no interval)", value, decimals);
  return fmt::format("{0:.{3}f} ({1:.{3}f} to {2:.{3}f})", value, low, high, decimals);
}

Measured with_interval(double value, std::span<const double> influences,
                       std::span<const std::uint32_t> groups) {
  std::map<std::size_t, double> sums;
  for (std::size_t i = 0; i < influences.size(); ++i)
    sums[groups.empty() ? i : groups[i]] += influences[i];
  if (sums.size() < 2) return {value};
  double squares = 0;
  for (const auto& [group, sum] : sums) squares += sum * sum;
  const auto count = static_cast<double>(sums.size());
  const double margin = student_975(count - 1) * std::sqrt(squares * count / (count - 1));
  return {value, value - margin, value + margin};
}

Measured measured_mean(std::span<const double> values, std::span<const std::uint32_t> groups) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  std::vector<double> influences(values.begin(), values.end());
  for (double& influence : influences) influence = (influence - mean) / count;
  return with_interval(mean, influences, groups);
}

Measured measured_share(double count, double total) {
  const double z = student_975(INFINITY);
  const double centre = (count + z * z / 2) / (total + z * z);
  const double margin =
      z * std::sqrt(count * (total - count) / total + z * z / 4) / (total + z * z);
  return {count / total, centre - margin, centre + margin};
}

void put_measured(nlohmann::ordered_json& object, const std::string& name, const Measured& figure) {
  object[name] = figure.value;
  object[name + "_interval"] =
      std::isnan(figure.low) ? nullptr : nlohmann::ordered_json{figure.low, figure.high};
}

Measured get_measured(const nlohmann::ordered_json& object, const std::string& name) {
  const nlohmann::ordered_json& interval = object.at(name + "_interval");
  if (object.at(name).is_null()) return {};
  if (interval.is_null()) return {object.at(name).get<double>()};
  return {object.at(name), interval.at(0), interval.at(1)};
}

}  // namespace causalgan
