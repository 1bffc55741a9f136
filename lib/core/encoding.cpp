#include "causalgan/core/encoding.h"

#include <iconv.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <memory>
#include <optional>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

const utf8proc_uint8_t* as_unsigned(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

/// Returns `bytes` as UTF-8, or nothing if they are not text in `encoding`.
std::optional<std::string> to_utf8(std::string_view bytes, const char* encoding) {
  const iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw RunError("this system's iconv cannot read {}", encoding);
  std::string text(3 * bytes.size(), '\0');
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  std::size_t left = bytes.size();
  std::size_t room = text.size();
  iconv(converter, &in, &left, &out, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  return left == 0 ? std::optional(std::move(text)) : std::nullopt;
}

bool is_utf8(std::string_view text) {
  return utf8proc_decompose(as_unsigned(text), std::ssize(text), nullptr, 0, UTF8PROC_STABLE) >= 0;
}

}  // namespace

void append_utf8(char32_t code, std::string& text) {
  if (!utf8proc_codepoint_valid(static_cast<utf8proc_int32_t>(code))) code = 0xfffd;
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto length = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), bytes.data());
  text.append(bytes.begin(), bytes.begin() + length);
}

std::u32string code_points(std::string_view text) {
  std::u32string codes;
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const auto length = utf8proc_iterate(as_unsigned(text), std::ssize(text), &code);
    codes += length > 0 ? static_cast<char32_t>(code) : U'\ufffd';
    text.remove_prefix(length > 0 ? length : 1);
  }
  return codes;
}

std::string fold_name(std::string_view text) {
  text = trim(text);
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return to_lower(text);
  utf8proc_uint8_t* folded = nullptr;
  const auto length = utf8proc_map(
      as_unsigned(text), std::ssize(text), &folded,
      static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT |
                                     UTF8PROC_CASEFOLD | UTF8PROC_IGNORE));
  const std::unique_ptr<void, void (*)(void*)> owner(folded, std::free);
  return length < 0 ? to_lower(text) : std::string(folded, folded + length);
}

std::string unused_name(std::string name, std::span<const std::string> taken) {
  while (std::ranges::find(taken, fold_name(name), fold_name) != taken.end()) name += '_';
  return name;
}

std::string decode_entities(std::string_view text) {
  static const std::map<std::string_view, char32_t> named = {
      {"amp", '&'}, {"quot", '"'}, {"lt", '<'}, {"gt", '>'}, {"apos", '\''}};
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::size_t length = text[i] == '&' ? text.substr(i, 12).find(';') : 0;
    const std::string_view name = length > 1 && length < 12 ? text.substr(i + 1, length - 1) : "";
    std::uint32_t code = named.contains(name) ? named.at(name) : 0;
    if (name.starts_with('#')) {
      const bool hex = name.starts_with("#x");
      std::from_chars(name.data() + (hex ? 2 : 1), name.data() + name.size(), code, hex ? 16 : 10);
    }
    if (code == 0) {
      decoded += text[i];
    } else {
      append_utf8(code, decoded);
      i += length;
    }
  }
  return decoded;
}

std::string decode_text(std::string bytes, const std::string& source) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\x1f\x8b")) {
    throw InputError("{} is a spreadsheet or a compressed file. Save or unpack it as plain text.",
                     source);
  }
  if (bytes.starts_with("\xfe\xff") || bytes.starts_with("\xff\xfe")) {
    std::optional<std::string> text = to_utf8(bytes, "UTF-16");
    if (!text) throw InputError("{} is UTF-16 text that is damaged or was cut short", source);
    bytes = *std::move(text);
  }
  if (bytes.find('\0') != std::string::npos) {
    throw InputError(
        "{} is not a text file: it holds zero bytes. If it is UTF-16, save it as UTF-8.", source);
  }
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
  if (is_utf8(bytes)) return bytes;
  std::string text;
  for (std::size_t start = 0, end = 0; start < bytes.size(); start = end) {
    end = std::min(bytes.find_first_of("\r\n", start + 1), bytes.size());
    const std::string line = bytes.substr(start, end - start);
    const std::optional<std::string> decoded = is_utf8(line) ? line : to_utf8(line, "CP1252");
    if (!decoded) {
      throw InputError(
          "{}, line {}: this is neither UTF-8 nor Windows-1252. Save the file as UTF-8.", source,
          1 + std::ranges::count(bytes.substr(0, end), '\n'));
    }
    text += *decoded;
  }
  log_warning(
      "{} is not UTF-8, so it is read as Windows-1252. If names look wrong, save it as UTF-8.",
      source);
  return text;
}

}  // namespace causalgan
