#include "causalgan/core/json.h"

#include "causalgan/causalgan.h"
#include "causalgan/core/limits.h"

namespace causalgan {

void for_each_outside_strings(std::string_view text, const std::function<void(std::size_t)>& use) {
  bool is_quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"') is_quoted = !is_quoted;
    if (!is_quoted) use(i);
    if (is_quoted && text[i] == '\\') ++i;
  }
}

void require_shallow(std::string_view text) {
  // The parser's own callback would make a long list of objects take quadratic time.
  int depth = 0;
  for_each_outside_strings(text, [&](std::size_t i) {
    depth += text[i] == '[' || text[i] == '{' ? 1 : text[i] == ']' || text[i] == '}' ? -1 : 0;
    if (depth > kDeepestNesting) throw InputError("it is nested over {} deep", kDeepestNesting);
  });
}

nlohmann::ordered_json parse_json(const std::string& text) try {
  require_shallow(text);
  return nlohmann::ordered_json::parse(text);
} catch (const nlohmann::json::exception& error) {
  throw InputError("{:.300}", plain_message(error));
}

std::string dump_json(const nlohmann::ordered_json& json, int indent) {
  return json.dump(indent, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

std::int64_t count_in(const nlohmann::ordered_json& object, const char* key, std::int64_t least) {
  const nlohmann::ordered_json& value = object.at(key);
  if (!value.is_number_integer() || value.get<std::int64_t>() < least)
    throw InputError("{}: expected a whole number from {} up, not {}", key, least, value.dump());
  return value.get<std::int64_t>();
}

std::string plain_message(const std::exception& error) {
  const std::string message = error.what();
  return message.starts_with("[json.exception") ? message.substr(message.find(' ') + 1) : message;
}

}  // namespace causalgan
