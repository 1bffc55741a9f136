#include "causalgan/core/text.h"

#include <gtest/gtest.h>

namespace causalgan {
namespace {

TEST(Text, ParsesWholeFiniteNumbersOnly) {
  EXPECT_EQ(parse_number("-1.5e2"), -150);
  EXPECT_EQ(parse_number("+1,25"), 1.25);
  for (const char* text : {"", "1x", "inf", "nan", "1,2,3", "1e999", "+-1"}) {
    EXPECT_EQ(parse_number(text), std::nullopt) << text;
  }
}

TEST(Text, FindsTheNearestName) {
  const std::vector<std::string> names = {"Male", "Mustache", "Mouth"};
  EXPECT_EQ(nearest_name("Mustahce", names), "Mustache");
  EXPECT_EQ(nearest_name("MALE", names), "Male");
}

TEST(Text, FormatsForPeople) {
  EXPECT_EQ(count_of(1, "row"), "1 row");
  EXPECT_EQ(count_of(202599, "row"), "202,599 rows");
  EXPECT_EQ(format_duration(59.99), "1 min 00 s");
  EXPECT_EQ(format_duration(7800), "2 h 10 min");
  EXPECT_EQ(csv_field(R"(a,"b")"), R"("a,""b""")");
}

}  // namespace
}  // namespace causalgan
