#pragma once

#include <string_view>

namespace causalgan {

/// Such as "0.1.0".
std::string_view version();

}  // namespace causalgan
