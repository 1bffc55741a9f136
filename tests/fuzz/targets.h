#pragma once

#include <functional>
#include <string>
#include <vector>

namespace causalgan {

/// A parser, for libFuzzer and for the seeded test. On any input it must return or throw
/// InputError.
struct FuzzTarget {
  std::string name;
  std::function<void(const std::string&)> parse;
  std::vector<std::string> seeds;  ///< valid inputs
};

const std::vector<FuzzTarget>& fuzz_targets();

}  // namespace causalgan
