#pragma once

#include <functional>

#include "causalgan/core/ranks/ranks.h"

namespace causalgan {

/// Connects this process to the others that mpiexec or srun started with it. Without a launcher,
/// MPI is never started. A process has at most one RankSession, which `main` creates.
class RankSession {
 public:
  /// Shows an error to the user. It may be called on another thread.
  using Report = std::function<void(const std::string&)>;

  /// Throws InputError if the launcher started more processes than MPI can join.
  /// If a rank falls silent later, that is reported and every process ends with exit code 1.
  explicit RankSession(Report report);
  RankSession(const RankSession&) = delete;
  RankSession& operator=(const RankSession&) = delete;
  /// Waits for the other ranks to finish, and shuts MPI down.
  ~RankSession();

  const Ranks& ranks() const { return ranks_; }

  /// Reports this rank's failure. If all ranks fail at about the same time, each distinct message
  /// is reported once and the call returns. Otherwise it ends every process with `exit_code`,
  /// because the other ranks would wait for this one for ever.
  void fail(const std::string& message, int exit_code) const;

 private:
  Report report_;
  Ranks ranks_;
};

/// Returns the MPI library's name and version, or an empty string if this build has no MPI.
std::string mpi_version();

}  // namespace causalgan
