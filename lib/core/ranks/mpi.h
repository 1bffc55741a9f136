#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "causalgan/core/ranks/ranks.h"

// Declares everything that the program asks of MPI. Ranks and RankSession are the only callers. The
// build implements it with either mpi_present.cpp or mpi_absent.cpp.
namespace causalgan::mpi {

/// Returns the MPI library's name and version, or an empty string if this build has no MPI.
std::string version();

/// Starts MPI, and returns this process's place among the ranks. Until `stop`, it calls
/// `on_silence(rank)` on another thread if the rank that it watches gives no sign of life for
/// `patience`.
Ranks start(std::chrono::milliseconds patience, std::function<void(int)> on_silence);
/// Shuts MPI down, and waits until the other ranks do so too.
void stop();
/// Ends every rank's process.
[[noreturn]] void abort(int exit_code);

void sum(const std::vector<Owned>& parts);
std::function<void()> start_sum(const std::vector<Owned>& parts);
bool any(bool flag);
std::vector<std::string> gather(const std::string& text);
void broadcast(const std::vector<Owned>& parts);

/// Gathers the ranks' failure messages on a communicator of its own, so it works whatever other
/// collective is pending. Returns nothing unless all ranks call it within `limit`.
std::optional<std::vector<std::string>> gather_failures(const std::string& text,
                                                        std::chrono::milliseconds limit);

}  // namespace causalgan::mpi
