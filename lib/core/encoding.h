#pragma once

#include <span>
#include <string>

namespace causalgan {

/// Appends a code point, or U+FFFD if it is not one.
void append_utf8(char32_t code, std::string& text);

/// Splits UTF-8 into code points. Each byte that is not UTF-8 becomes U+FFFD.
std::u32string code_points(std::string_view text);

/// A form of a name that is equal for names that differ only in padding, case, or how Unicode
/// spells the same letters.
std::string fold_name(std::string_view text);

/// Appends underscores to `name` until it differs from all that are `taken`, even in folded form.
std::string unused_name(std::string name, std::span<const std::string> taken);

/// Replaces &amp;, &#233; and their like, as HTML and GML have them. Others stay.
std::string decode_entities(std::string_view text);

/// Turns UTF-8, UTF-16 or, with a warning, Windows-1252 into UTF-8 without a byte order mark.
/// Each line is UTF-8 or Windows-1252 on its own, so that no row of a table changes how another is
/// read. Throws InputError if the bytes are not text. `source` names them in messages.
std::string decode_text(std::string bytes, const std::string& source);

}  // namespace causalgan
