#include "core/json.h"

#include "core/error.h"
#include "core/limits.h"

namespace causalgan {

nlohmann::ordered_json parse_json(const std::string& text) try {
  return nlohmann::ordered_json::parse(text, [](int depth, auto /*event*/, const auto& /*value*/) {
    if (depth > kDeepestNesting) throw InputError("it is nested over {} deep", kDeepestNesting);
    return true;
  });
} catch (const nlohmann::json::exception& error) {
  throw InputError("{}", plain_message(error));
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
