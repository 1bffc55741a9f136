#pragma once

#include <optional>
#include <string>
#include <vector>

// These functions recognise the web pages that servers send instead of a requested file.
namespace causalgan {

/// Whether the first bytes of a body look like the start of an HTML page.
bool looks_like_html(std::string_view bytes);

/// Describes a page for an error message: as a quota notice, a sign-in page or some other page,
/// with its title.
std::string describe_page(std::string_view html);

struct ConfirmationForm {
  std::string action;
  std::vector<std::pair<std::string, std::string>> fields;
};

/// Finds the form by which Google Drive asks whether to send a file that it has not scanned for
/// viruses.
std::optional<ConfirmationForm> find_confirmation_form(std::string_view html);

}  // namespace causalgan
