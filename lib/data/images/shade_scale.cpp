#include "causalgan/data/images/shade_scale.h"

#include <algorithm>
#include <cmath>

#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

using ValueList = std::vector<StoredValues>;

/// Flat images are left out, as a placeholder may be white in a format's whole range.
ValueList values_in(const Survey& survey, Units units) {
  ValueList values;
  ValueList flat;
  for (const ImageFacts& facts : survey) {
    if (facts.stored.units == units) (facts.is_flat ? flat : values).push_back(facts.stored);
  }
  return values.empty() ? flat : values;
}

Window span_of(const ValueList& values, double StoredValues::* low, double StoredValues::* high,
               Window::Scope scope) {
  Window window{HUGE_VAL, -HUGE_VAL, scope};
  for (const StoredValues& stored : values) {
    window.low = std::min(window.low, stored.*low);
    window.high = std::max(window.high, stored.*high);
  }
  if (window.high <= window.low) window.high = window.low + std::max(1.0, std::abs(window.low));
  return window;
}

/// A few images with far greater values would leave the others nearly black.
void require_like_ranges(const ValueList& values, const Window& span) {
  constexpr double kDarkShare = 1.0 / 16;
  std::vector<double> peaks;
  peaks.reserve(values.size());
  for (const StoredValues& stored : values) peaks.push_back(stored.most);
  std::ranges::sort(peaks);
  const double quartile = peaks[peaks.size() / 4];
  if (quartile <= span.low || quartile - span.low >= kDarkShare * (span.high - span.low)) return;
  throw InputError(
      "the pictures' values run from {:g} to {:g}, but a quarter of the pictures reach only {:g}, "
      "and would be nearly black. Say which values are black and white with --window LO,HI",
      span.low, span.high, quartile);
}

/// Widens the span of the values to the range that they were evidently stored in.
Window window_of_numbers(const ValueList& values, Window::Scope scope) {
  constexpr double kRounding = 1e-3;
  Window span = span_of(values, &StoredValues::least, &StoredValues::most, scope);
  const double most = std::ranges::max(values, {}, &StoredValues::most).most;
  const bool is_real = scope == Window::Scope::real;
  if (is_real && span.low >= -1 - kRounding && most <= 1 + kRounding)
    return {span.low >= -kRounding ? 0.0 : -1.0, 1, scope};
  require_like_ranges(values, span);
  if (span.low < 0) return span;
  const double bits = std::ceil(std::log2(most + 1));
  if (is_real && bits != 8) return {0, most, scope};
  return {0, std::exp2(bits) - 1, scope};
}

}  // namespace

Window choose_window(const Survey& survey) {
  using enum Window::Scope;
  std::vector<Window> needed;
  if (const ValueList scans = values_in(survey, Units::hounsfield); !scans.empty())
    needed.push_back(span_of(scans, &StoredValues::black, &StoredValues::white, hounsfield));
  if (const ValueList numbers = values_in(survey, Units::whole); !numbers.empty()) {
    needed.push_back(window_of_numbers(numbers, whole));
    // Shades of 8 bits that were saved in a wider type keep their range, unless they are only 0
    // or 1.
    if (Window& window = needed.back(); window.low == 0 && window.high != 1)
      window.high = std::max(window.high, 255.0);
  }
  if (const ValueList numbers = values_in(survey, Units::real); !numbers.empty()) {
    const Window window = window_of_numbers(numbers, real);
    const bool is_usual = window.low == 0 && window.high == 1;
    if (!is_usual || needed.empty()) needed.push_back(window);
  }
  if (needed.size() > 1) {
    throw InputError(
        "the pictures have values of different kinds, some from {:g} to {:g} and others from {:g} "
        "to {:g}. Say which values are black and white with --window LO,HI",
        needed[0].low, needed[0].high, needed[1].low, needed[1].high);
  }
  return needed.empty() ? Window{.scope = none} : needed.front();
}

std::vector<std::string> describe_window(const Window& window, const Survey& survey) {
  using enum Window::Scope;
  std::vector<std::string> lines;
  if (window.scope == whole || window.scope == real || window.scope == hounsfield) {
    lines.push_back(fmt::format(
        "one scale for all pictures: {:g} is black and {:g} is white{} (--window sets another)",
        window.low, window.high, window.scope == hounsfield ? ", in Hounsfield units" : ""));
  }
  const auto count = std::ranges::count_if(
      survey, [](const ImageFacts& facts) { return facts.stored.units == Units::arbitrary; });
  if (count > 0 && !window.covers(Units::arbitrary)) {
    lines.push_back(fmt::format(
        "{} without common units: each gets its own window, or else its own range (--window gives "
        "them one scale)",
        count_of(count, "DICOM picture")));
  }
  return lines;
}

}  // namespace causalgan
