#include "causalgan/core/option.h"

#include <fmt/ranges.h>

#include <charconv>

#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

template <typename Whole>
OptionValue parse_whole(std::string text) {
  if (text.starts_with('+')) text.erase(0, 1);
  std::erase(text, '_');
  Whole value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc() && stop == end ? OptionValue(value) : OptionValue();
}

/// A comma is refused, because 1,000 means one to some users and a thousand to others.
OptionValue parse_real(std::string text) {
  std::erase(text, '_');
  const std::optional<double> value = parse_number(text);
  return value && text.find(',') == std::string::npos ? OptionValue(*value) : OptionValue();
}

OptionValue parse_on_off(const std::string& text) {
  const auto is_among = [word = to_lower(text)](std::string_view words) {
    return std::ranges::count(split(words, ' '), word) > 0;
  };
  if (is_among("true yes on 1")) return true;
  if (is_among("false no off 0")) return false;
  return {};
}

OptionValue parse_as(Option::Kind kind, const std::string& text) {
  if (kind == Option::Kind::on_off) return parse_on_off(text);
  if (kind == Option::Kind::whole) return parse_whole<std::int64_t>(text);
  if (kind == Option::Kind::seed) return parse_whole<std::uint64_t>(text);
  if (kind == Option::Kind::real) return parse_real(text);
  return kind == Option::Kind::list ? OptionValue(std::vector{text}) : OptionValue(text);
}

bool is_allowed(const Option& option, const OptionValue& value, bool zero_is_unset) {
  const auto within = [&](const auto* number) {
    return number != nullptr && ((zero_is_unset && *number == 0) ||
                                 (*number >= option.bounds.low && *number <= option.bounds.high));
  };
  switch (option.kind) {
    case Option::Kind::on_off:
      return std::holds_alternative<bool>(value);
    case Option::Kind::whole:
      return within(std::get_if<std::int64_t>(&value));
    case Option::Kind::seed:
      return std::holds_alternative<std::uint64_t>(value);
    case Option::Kind::real:
      return within(std::get_if<double>(&value));
    case Option::Kind::text:
      return std::holds_alternative<std::string>(value);
    case Option::Kind::choice:
      return std::holds_alternative<std::string>(value) &&
             std::ranges::count(option.choices, to_text(value)) > 0;
    case Option::Kind::list:
      return std::holds_alternative<std::vector<std::string>>(value);
  }
  return false;
}

}  // namespace

std::string to_text(const OptionValue& value) {
  return std::visit(
      []<typename T>(const T& held) -> std::string {
        if constexpr (std::same_as<T, std::monostate>) {
          return "";
        } else if constexpr (std::same_as<T, std::vector<std::string>>) {
          return fmt::to_string(fmt::join(held, " "));
        } else {
          return fmt::to_string(held);
        }
      },
      value);
}

OptionValue Option::parse(const std::string& text) const {
  OptionValue value = parse_as(kind, text);
  if (kind == Kind::whole && value == OptionValue() && parse_number(text))
    throw InputError(R"(expected a whole number in plain digits, not "{}")", text);
  if (!is_allowed(*this, value, /*zero_is_unset=*/false))
    throw InputError(R"(expected {}, not "{}")", expected(), text);
  if (require) require(value);
  return value;
}

void Option::check(const OptionValue& value) const {
  if (may_be_unset && value == OptionValue()) return;
  if (!is_allowed(*this, value, bounds.zero_is_unset))
    throw InputError(R"(expected {}, not "{}")", expected(), to_text(value));
  if (require) require(value);
}

std::string Option::expected() const {
  switch (kind) {
    case Kind::on_off:
      return "true or false";
    case Kind::whole:
    case Kind::real:
      return fmt::format("a number from {:g} to {:g}", bounds.low, bounds.high);
    case Kind::seed:
      return "a whole number from 0 to 2^64 - 1";
    case Kind::choice:
      return "one of " + list_some(choices, choices.size());
    case Kind::list:
      return "a list of texts";
    case Kind::text:
      break;
  }
  return "text";
}

std::string Option::name() const {
  if (flag.empty()) return key;
  return positional ? flag : "--" + flag;
}

void OptionSection::add(Option option) const {
  option.group = group;
  option.stage = stage;
  option.is_offered = is_offered && !option.flag.empty();
  if (!option.key.empty()) option.key = key_prefix + option.key;
  option.only_for.insert(option.only_for.begin(), only_for.begin(), only_for.end());
  options.push_back(std::move(option));
}

OptionSection OptionSection::only(Condition condition) const {
  OptionSection narrower = *this;
  narrower.only_for.push_back(std::move(condition));
  return narrower;
}

std::string shown_default(const Option& option) {
  const std::string text = to_text(option.get());
  if (option.kind == Option::Kind::on_off && !text.empty())
    return !option.negatable ? "" : text == "true" ? "on" : "off";
  return option.required || (option.bounds.zero_is_unset && text == "0") ? "" : text;
}

void require_valid(const OptionList& options) {
  for (const Option& option : options) {
    try {
      option.check(option.get());
    } catch (const InputError& error) {
      throw InputError("{}: {}", option.name(), error.what());
    }
  }
}

}  // namespace causalgan
