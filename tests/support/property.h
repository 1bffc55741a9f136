#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <sstream>

namespace causalgan {

/// Tries a RapidCheck property on the same cases every time.
template <typename Property>
void expect_property(int cases, const Property& property) {
  rc::detail::TestParams seeded;
  seeded.seed = 1;
  seeded.maxSuccess = cases;
  const rc::detail::TestResult result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata(), seeded);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << report.str();
}

/// Within a property: from 1 to `most`.
inline int up_to(int most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(1, most + 1));
}

template <typename Items>
auto one_of(const Items& items) {
  return items[up_to(static_cast<int>(items.size())) - 1];
}

}  // namespace causalgan
