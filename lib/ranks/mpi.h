#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "ranks/ranks.h"

// All that the program asks of MPI. Ranks and RankSession are the only callers.
// The build takes either mpi_present.cpp or mpi_absent.cpp.
namespace causalgan::mpi {

/// The library's name and version; empty if this build has none.
std::string version();

/// From now until `stop`, calls `on_silence(rank)` on another thread if that rank gives no sign of
/// life for `patience`.
Ranks start(std::chrono::milliseconds patience, std::function<void(int)> on_silence);
/// Waits until the other ranks stop too.
void stop();
/// Ends every rank's process.
[[noreturn]] void abort(int exit_code);

void sum(std::span<float> values);
bool any(bool flag);
std::vector<std::string> gather(const std::string& text);
void broadcast(std::span<float> values);

/// Like `gather`, whatever else the others wait for; nothing unless all call it within `limit`.
std::optional<std::vector<std::string>> gather_failures(const std::string& text,
                                                        std::chrono::milliseconds limit);

}  // namespace causalgan::mpi
