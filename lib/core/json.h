#pragma once

#include <cstdint>
#include <functional>
#include <nlohmann/json.hpp>
#include <string>

namespace causalgan {

/// Calls `use` with the index of each byte of a JSON text that is not within a string.
void for_each_outside_strings(std::string_view text, const std::function<void(std::size_t)>& use);

/// Throws InputError for text that is not JSON, or is nested so deeply that copying or printing it
/// could overflow the stack.
nlohmann::ordered_json parse_json(const std::string& text);

/// A document as text, on one line if `indent` is -1. Bytes that are not UTF-8, which a path may
/// have, become U+FFFD.
std::string dump_json(const nlohmann::ordered_json& json, int indent = 2);

/// The count that `object` has under `key`. Throws unless it is a whole number from `least` up.
std::int64_t count_in(const nlohmann::ordered_json& object, const char* key, std::int64_t least);

/// An exception's message without the "[json.exception...]" that the JSON library puts first.
std::string plain_message(const std::exception& error);

/// Throws InputError if the text is nested so deeply that walking its values could use up the
/// stack.
void require_shallow(std::string_view text);

}  // namespace causalgan
