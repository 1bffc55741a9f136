#pragma once

#include <optional>
#include <string>
#include <vector>

// The web pages that servers send in the place of a file.
namespace causalgan {

/// By the first bytes.
bool looks_like_html(std::string_view bytes);

/// What the page is, for a message: a quota notice, a sign-in page, or one with some title.
std::string describe_page(std::string_view html);

struct ConfirmationForm {
  std::string action;
  std::vector<std::pair<std::string, std::string>> fields;
};

/// The form by which Google Drive asks whether to send a file that it has not scanned for viruses.
std::optional<ConfirmationForm> find_confirmation_form(std::string_view html);

}  // namespace causalgan
