#include "causalgan/data/tables/person_id.h"

#include <fmt/format.h>

#include <cctype>
#include <regex>

#include "causalgan/core/text.h"

namespace causalgan {

bool is_named_like_person_id(std::string_view name) {
  static const std::string person =
      "(patient|person|subject|subj|participant|individual|respondent|donor|user|customer|client|"
      "member|student|pupil|child|employee|worker)s?";
  static const std::string tag = "(id|uid|uuid|identifier|number|num|no|nr|code|key|name)";
  static const std::regex pattern(
      fmt::format("{0}|.*{0}{1}|(id|uid|uuid){0}|(p|pt|pat|u)?id|identity|mrn|medicalrecord{1}|ssn",
                  person, tag));
  constexpr std::size_t kLongest = 100;  // The matcher recurses for each letter.
  std::string letters = to_lower(name.substr(0, kLongest));
  std::erase_if(letters, [](unsigned char c) { return std::isalpha(c) == 0; });
  return std::regex_match(letters, pattern);
}

}  // namespace causalgan
