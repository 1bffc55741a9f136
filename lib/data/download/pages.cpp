#include "causalgan/data/download/pages.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "causalgan/core/encoding.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

/// Parses the attributes in a tag's text between < and >. It reads only values in quotes, which is
/// how Google Drive writes them.
std::map<std::string, std::string> tag_attributes(std::string_view tag) {
  std::map<std::string, std::string> attributes;
  for (std::size_t equals = tag.find('='); equals != kNowhere; equals = tag.find('=')) {
    const std::string_view before = trim(tag.substr(0, equals));
    const std::string_view after = trim(tag.substr(equals + 1));
    const bool quoted = after.starts_with('"') || after.starts_with('\'');
    const std::size_t close = quoted ? after.find(after.front(), 1) : kNowhere;
    tag = after.substr(close + 1);  // if the value has no quotes, this keeps all of `after`
    if (close == kNowhere) continue;
    attributes[to_lower(before.substr(before.find_last_of(" \t\r\n") + 1))] =
        decode_entities(after.substr(1, close - 1));
  }
  return attributes;
}

}  // namespace

bool looks_like_html(std::string_view bytes) {
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
  const std::string start = to_lower(trim(bytes.substr(0, 512)));
  return start.starts_with("<!doctype html") || start.starts_with("<html") ||
         start.starts_with("<head");
}

std::string describe_page(std::string_view html) {
  const std::string lower = to_lower(html);
  const std::size_t open = lower.find('>', lower.find("<title"));
  std::string title;
  if (open != kNowhere)
    title = trim(html.substr(open + 1, lower.find('<', open) - open - 1).substr(0, 100));
  std::ranges::replace_if(title, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');

  const std::string heading = to_lower(title);
  const auto has = [](const std::string& text, const char* part) {
    return text.find(part) != kNowhere;
  };
  const char* kind = "a web page, not the file";
  if (has(heading, "quota") || has(lower, "too many users have viewed or downloaded")) {
    kind = "a page that says the file's download quota is exceeded; that can last a day";
  } else if (has(heading, "sign in") || has(heading, "sign-in") || has(heading, "log in") ||
             has(heading, "login")) {
    kind = "a sign-in page, so the file is not public";
  }
  return title.empty() ? kind : fmt::format(R"({} ("{}"))", kind, title);
}

std::optional<ConfirmationForm> find_confirmation_form(std::string_view html) {
  std::optional<ConfirmationForm> form;
  for (const std::string& piece : split(html, '<')) {
    const std::string_view tag = std::string_view(piece).substr(0, piece.find('>'));
    const std::string kind = to_lower(tag.substr(0, tag.find_first_of(" \t\r\n")));
    if (kind == "/form" && form) break;
    if (kind != "form" && kind != "input") continue;
    auto attributes = tag_attributes(tag);
    if (kind == "form" && attributes["id"] == "download-form") form = {attributes["action"], {}};
    if (kind == "input" && form && to_lower(attributes["type"]) == "hidden") {
      form->fields.emplace_back(attributes["name"], attributes["value"]);
    }
  }
  return form;
}

}  // namespace causalgan
