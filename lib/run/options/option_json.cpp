#include "causalgan/run/options/option_json.h"

#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

using Json = nlohmann::ordered_json;

const Json* find_key(const Json& json, const std::string& key) {
  const Json* place = &json;
  for (const std::string& part : split(key, '.')) {
    if (!place->is_object())
      throw InputError(R"(expected an object around "{}", not {})", part, place->dump());
    if (!place->contains(part)) return nullptr;
    place = &place->at(part);
  }
  return place;
}

OptionValue value_in(const Json& json, const Option& option) {
  using enum Option::Kind;
  const Option::Kind kind = option.kind;
  if (json.is_null() && option.may_be_unset) return {};
  if (json.is_boolean() && kind == on_off) return json.get<bool>();
  if (json.is_number_integer() && kind == whole) return json.get<std::int64_t>();
  if (json.is_number_unsigned() && kind == seed) return json.get<std::uint64_t>();
  if (json.is_number() && kind == real) return json.get<double>();
  if (json.is_string() && (kind == text || kind == choice)) return json.get<std::string>();
  if (json.is_array() && kind == list && std::ranges::all_of(json, &Json::is_string))
    return json.get<std::vector<std::string>>();
  throw InputError("expected {}, not {}", kind == whole ? "a whole number" : option.expected(),
                   json.dump());
}

}  // namespace

void write_options(const OptionList& options, Json& json) {
  for (const Option& option : options) {
    if (option.key.empty()) continue;
    Json* place = &json;
    for (const std::string& part : split(option.key, '.')) place = &(*place)[part];
    std::visit(
        [place]<typename T>(const T& value) {
          if constexpr (!std::same_as<T, std::monostate>) *place = value;
        },
        option.get());
  }
}

void read_options(const OptionList& options, const Json& json) {
  for (const Option& option : options) {
    try {
      const Json* place = option.key.empty() ? nullptr : find_key(json, option.key);
      if (place == nullptr) continue;
      const OptionValue value = value_in(*place, option);
      option.check(value);
      option.set(value);
    } catch (const InputError& error) {
      throw InputError("{}: {}", option.key, error.what());
    }
  }
}

}  // namespace causalgan
