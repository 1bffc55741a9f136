#pragma once

#include <map>
#include <string>

namespace causalgan {

/// The bytes of a "zip" or "tar.gz" archive. A content that starts with "->" makes a link.
std::string archive_of(const std::string& format, const std::map<std::string, std::string>& files);

}  // namespace causalgan
