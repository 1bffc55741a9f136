#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

// Writers of small files, made from the formats' specifications and from none of the library's
// code.
namespace causalgan {

/// The lowest `size` bytes of a number, the lowest first.
std::string little_endian(std::uint64_t number, int size);

/// An npy file. `shape` is spelled as Python does, as in "(2, 3)".
std::string npy_file(const std::string& type, const std::string& shape, const std::string& data,
                     bool first_is_fastest = false);

/// A BMP file with the common header. `table` is its palette or its masks.
std::string bmp_file(int width, int height, int bits, int method, const std::string& table,
                     const std::string& pixels);

/// The parts of a workbook, whose sheets are given by their names and the XML of their rows.
std::map<std::string, std::string> xlsx_parts(const std::map<std::string, std::string>& sheets,
                                              const std::string& shared_strings = "");

/// The XML of rows whose cells are all inline strings.
std::string xlsx_rows(const std::vector<std::vector<std::string>>& rows);

}  // namespace causalgan
