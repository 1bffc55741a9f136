#pragma once

#include <string>

#include "causalgan/core/ranks/ranks.h"

namespace causalgan::app {

/// Runs the command that a request in JSON names, and then sends the event "end". docs/python.md
/// describes the requests and the events.
void answer_request(const std::string& request, const Ranks& ranks);

}  // namespace causalgan::app
