#include "causalgan/core/measured.h"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

namespace causalgan {
namespace {

TEST(Measured, ComesBackFromJsonWithWhateverWasKnown) {
  const auto saved_and_read = [](const Measured& figure) {
    nlohmann::ordered_json object;
    put_measured(object, "share", figure);
    return get_measured(nlohmann::ordered_json::parse(object.dump()), "share");
  };
  EXPECT_EQ(saved_and_read({0.5, 0.25, 0.75}).text(), "0.50 (0.25 to 0.75)");
  EXPECT_EQ(saved_and_read({0.5}).value, 0.5);
  EXPECT_TRUE(std::isnan(saved_and_read({0.5}).low));
  EXPECT_EQ(saved_and_read({}).text(), "unknown");
}

}  // namespace
}  // namespace causalgan
