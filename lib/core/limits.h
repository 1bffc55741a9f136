#pragma once

#include <cstddef>
#include <cstdint>

// These limits on input are far above real use. Input beyond them is refused at once, before it can
// use up time or memory.
namespace causalgan {

inline constexpr std::size_t kMostNodes = 10'000;
inline constexpr std::size_t kMostEdges = 1'000'000;
inline constexpr std::size_t kMostGraphBytes = 64'000'000;
inline constexpr std::size_t kLongestName = 1000;
inline constexpr int kDeepestNesting = 64;
inline constexpr std::size_t kMostLevels = 10'000;
inline constexpr std::size_t kMostColumns = 1'000'000;
/// The most bytes in one record of a table, which is usually one line.
inline constexpr std::size_t kLongestRecord = 16'000'000;
inline constexpr std::int64_t kMostPixels = 200'000'000;

}  // namespace causalgan
