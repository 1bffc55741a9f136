#pragma once

#include <cmath>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>

namespace causalgan {

/// A figure with its 95% interval. What could not be measured is NaN.
struct Measured {
  double value = NAN;
  double low = NAN;
  double high = NAN;

  /// Formats it as "0.71 (0.65 to 0.77)", or as "unknown".
  std::string text(int decimals = 2) const;
};

/// The interval of an estimate whose error is the sum of the rows' `influences`. Rows with the same
/// number in `groups` may depend on each other. Without groups, none do.
Measured with_interval(double value, std::span<const double> influences,
                       std::span<const std::uint32_t> groups = {});

/// The mean of `values`, whose `groups` are as above.
Measured measured_mean(std::span<const double> values, std::span<const std::uint32_t> groups = {});

/// The share that `count` is of `total`, with Wilson's interval.
Measured measured_share(double count, double total);

/// Adds the fields NAME and NAME_interval to an object. NaN becomes null.
void put_measured(nlohmann::ordered_json& object, const std::string& name, const Measured& figure);
Measured get_measured(const nlohmann::ordered_json& object, const std::string& name);

}  // namespace causalgan
