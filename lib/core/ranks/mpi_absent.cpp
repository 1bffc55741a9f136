// Implements mpi.h for a build without MPI, where every process is on its own.

#include <cstdlib>

#include "causalgan/core/ranks/mpi.h"

namespace causalgan::mpi {

std::string version() {
  return "";
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one keeps it
Ranks start(std::chrono::milliseconds /*patience*/, std::function<void(int)> /*on_silence*/) {
  return {};
}

void stop() {}

void abort(int exit_code) {
  std::_Exit(exit_code);
}

void sum(const std::vector<Owned>& /*parts*/) {}

std::function<void()> start_sum(const std::vector<Owned>& /*parts*/) {
  return [] {};
}

bool any(bool flag) {
  return flag;
}

std::vector<std::string> gather(const std::string& text) {
  return {text};
}

void broadcast(const std::vector<Owned>& /*parts*/) {}

std::optional<std::vector<std::string>> gather_failures(const std::string& text,
                                                        std::chrono::milliseconds /*limit*/) {
  return gather(text);
}

}  // namespace causalgan::mpi
