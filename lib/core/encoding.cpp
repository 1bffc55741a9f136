#include "core/encoding.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <memory>

#include "core/error.h"
#include "core/log.h"
#include "core/text.h"

namespace causalgan {
namespace {

bool is_surrogate(char32_t code) {
  return code >= 0xd800 && code < 0xe000;
}

std::string from_utf16(std::string_view bytes, bool big_endian, const std::string& source) {
  if (bytes.size() % 2 != 0) throw InputError("{} is UTF-16 text that was cut short", source);
  const auto unit = [&](std::size_t i) -> char32_t {
    const auto first = static_cast<unsigned char>(bytes[i]);
    const auto second = static_cast<unsigned char>(bytes[i + 1]);
    return big_endian ? first * 256U + second : second * 256U + first;
  };
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); i += 2) {
    char32_t code = unit(i);
    if (code >> 10U == 0x36 && i + 2 < bytes.size() && unit(i + 2) >> 10U == 0x37) {
      code = 0x10000 + (code - 0xd800) * 1024 + (unit(i += 2) - 0xdc00);
    }
    append_utf8(code, text);
  }
  return text;
}

const utf8proc_uint8_t* as_unsigned(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

bool is_utf8(std::string_view bytes) {
  while (!bytes.empty()) {
    utf8proc_int32_t code = 0;
    const bool is_ascii = static_cast<unsigned char>(bytes.front()) < 0x80;
    const auto length =
        is_ascii ? 1 : utf8proc_iterate(as_unsigned(bytes), std::ssize(bytes), &code);
    if (length < 0) return false;
    bytes.remove_prefix(length);
  }
  return true;
}

std::string from_windows_1252(std::string_view bytes) {
  // Bytes 0x80 to 0x9f. All others are their own code points.
  constexpr std::u32string_view kExtras =
      U"€\ufffd‚ƒ„…†‡ˆ‰Š‹Œ\ufffdŽ\ufffd\ufffd‘’“”•–—˜™š›œ\ufffdžŸ";
  std::string text;
  for (const unsigned char byte : bytes) {
    append_utf8(byte >= 0x80 && byte < 0xa0 ? kExtras[byte - 0x80] : byte, text);
  }
  return text;
}

}  // namespace

void append_utf8(char32_t code, std::string& text) {
  if (code > 0x10ffff || is_surrogate(code)) code = 0xfffd;
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto length = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code), bytes.data());
  text.append(bytes.begin(), bytes.begin() + length);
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
  // Without its mark, UTF-16 shows by the zero bytes of the ASCII that it starts with.
  const auto has_zeros = [&](std::size_t at) {
    return bytes.size() >= 4 && bytes[at] == 0 && bytes[at + 2] == 0 && bytes[1 - at] != 0 &&
           bytes[3 - at] != 0;
  };
  const bool big_endian = bytes.starts_with("\xfe\xff") || has_zeros(0);
  if (big_endian || bytes.starts_with("\xff\xfe") || has_zeros(1)) {
    bytes = from_utf16(bytes, big_endian, source);
  }
  if (bytes.find('\0') != std::string::npos) {
    throw InputError("{} is not a text file: it holds zero bytes.", source);
  }
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
  if (is_utf8(bytes)) return bytes;
  log_warning(
      "{} is not UTF-8, so it is read as Windows-1252. If names look wrong, save it as UTF-8.",
      source);
  return from_windows_1252(bytes);
}

}  // namespace causalgan
