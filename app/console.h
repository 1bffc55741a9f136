#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "causalgan/engine/loop/progress.h"
#include "causalgan/privacy/ledger.h"

// Results go to stdout. Logs and progress go to stderr.
namespace causalgan::app {

/// Sends the library's log to stderr.
void start_console();
using EventSink = std::function<void(const nlohmann::ordered_json& event)>;
/// From now on, results, the log and progress become the events that docs/python.md lists.
void start_events(EventSink sink);
/// Sends an event, if `start_events` has been called.
void send_event(const nlohmann::ordered_json& event);
/// Sends an event to the client of `serve`, and returns the "text" of the line that it answers
/// with. Throws InputError if there is no client.
std::string ask_client(const nlohmann::ordered_json& event);
/// On any rank but 0, drops results, progress and the log from now on. Errors still show.
void set_console_rank(int rank);
/// From now on, the log shows only warnings.
void drop_information();
/// Lets every rank log its warnings. Before training starts, they would only repeat rank 0's.
void show_warnings_of_every_rank();

/// The warnings that have been logged so far.
const std::vector<std::string>& logged_warnings();

/// Lets the next command give the same warnings again.
void forget_warnings();

/// A document as `--json` prints it.
std::string json_text(const nlohmann::ordered_json& json);

/// Adds "privacy" to a result, if it comes from a private run.
void add_statement(nlohmann::ordered_json& json, const std::optional<Ledger>& ledger);

/// Adds a "privacy" that says that no guarantee covers the result, for one that a private run
/// makes from real rows.
void add_lack_of_cover(nlohmann::ordered_json& json, const std::optional<Ledger>& ledger);

/// The program's name as the user typed it, so that a suggested command can be pasted.
std::string program_name();

void print_result(std::string_view text);

/// Prints a summary of work that is already saved, so it is no error if the reader has gone.
void print_summary(std::string_view text);
void print_error(std::string_view message);

/// Shows a bar on a terminal, and elsewhere a line for each logged step.
void show_progress(const Progress& progress);
/// Shows a bar on a terminal, and elsewhere a line every ten seconds.
void show_transfer(const std::string& name, std::uint64_t bytes, std::uint64_t total);

}  // namespace causalgan::app
