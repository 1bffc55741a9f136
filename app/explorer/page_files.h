#pragma once

#include <string_view>

namespace causalgan::app {

/// The text of the file in explorer/page/ that has this name before its extension, or an empty one.
std::string_view page_file(std::string_view stem);

}  // namespace causalgan::app
