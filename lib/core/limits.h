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
/// The most bytes in one image's file.
inline constexpr std::uint64_t kMostImageBytes = 4'000'000'000;
/// The most bytes in a JSON file of labels, in a workbook, or in one unpacked part of a workbook.
inline constexpr std::uint64_t kMostLabelFileBytes = 2'000'000'000;
/// The most cells in a sheet or in a JSON file of labels, empty ones included.
inline constexpr std::uint64_t kMostCells = 100'000'000;
/// The most bytes of images in an npz file, which are held in memory.
inline constexpr std::uint64_t kMostArrayBytes = 16'000'000'000;
/// The most files and folders that are searched for images.
inline constexpr std::size_t kMostFiles = 20'000'000;

}  // namespace causalgan
