#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace causalgan {

/// Unpacks those members of a zip file for whose names `is_wanted` returns true, and returns their
/// contents by name. Throws InputError if the file is damaged, if they have more than `most_bytes`
/// together, or if this build lacks libarchive.
std::map<std::string, std::string> read_zip(
    std::string_view bytes, const std::function<bool(const std::string&)>& is_wanted,
    std::uint64_t most_bytes);

}  // namespace causalgan
