#pragma once

#include "causalgan/data/images/survey.h"

namespace causalgan {

/// Returns one scale for all images whose values can be compared. Throws InputError, which asks for
/// --window, if no scale suits them all.
Window choose_window(const Survey& survey);

/// Returns lines for the plan, which say how values of more than 8 bits become shades.
std::vector<std::string> describe_window(const Window& window, const Survey& survey);

}  // namespace causalgan
