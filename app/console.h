#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "train/progress.h"

// Results go to stdout. Logs and progress go to stderr.
namespace causalgan::app {

/// Sends the library's log to stderr.
void start_console();

/// A document as `--json` prints it.
std::string json_text(const nlohmann::ordered_json& json);

void print_result(std::string_view text);
void print_error(std::string_view message);

/// A bar on a terminal; elsewhere, a line for each logged step.
void show_progress(const Progress& progress);

}  // namespace causalgan::app
