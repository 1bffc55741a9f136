#include "causalgan/scm/query/spelling.h"
#include <fmt/format.h>
#include <cmath>

namespace causalgan {

std::string spell_within(const Variable& node, float value, float low, float high) {
  constexpr int kMostDigits = 15;
  const double x = node.mean + node.scale * value;
  if (node.traits.is_date) return node.spell(node.traits.step > 0 ? std::round(x) : x);
  if (x == 0 || node.standardise(0) == value) return "0";
  if (!std::isfinite(x)) return fmt::to_string(x);
  const int leading = static_cast<int>(std::floor(std::log10(std::abs(x))));
  for (int digits = 1; digits <= kMostDigits; ++digits) {
    const int decimals = digits - 1 - leading;
    const double unit = std::pow(10.0, std::abs(decimals));
    const double rounded =
        decimals >= 0 ? std::round(x * unit) / unit : std::round(x / unit) * unit;
    const float read = node.standardise(rounded);
    if (read == value || (digits >= 3 && read >= low && read < high))
      return fmt::to_string(rounded);
  }
  return fmt::to_string(x);
}

}  // namespace causalgan
