#include "explorer/page_files.h"

#include <map>

namespace causalgan::app {

std::string_view page_file(std::string_view stem) {
  static const std::map<std::string_view, std::string_view> files = {
#include "embedded_page.inc"
  };
  const auto found = files.find(stem);
  return found == files.end() ? "" : found->second;
}

}  // namespace causalgan::app
