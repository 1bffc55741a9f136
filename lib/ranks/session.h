#pragma once

#include <functional>

#include "ranks/ranks.h"

namespace causalgan {

/// Joins the processes that mpiexec or srun started with this one. Without a launcher, MPI is
/// never touched. A process has one session at most, made in `main`.
class RankSession {
 public:
  /// Shows an error to the user. It may be called on another thread.
  using Report = std::function<void(const std::string&)>;

  /// Throws InputError if the launcher started more processes than MPI can join.
  /// If a rank falls silent later, that is reported and every process ends with exit code 1.
  explicit RankSession(Report report);
  RankSession(const RankSession&) = delete;
  RankSession& operator=(const RankSession&) = delete;
  /// Waits for the other ranks.
  ~RankSession();

  const Ranks& ranks() const { return ranks_; }

  /// Reports this rank's failure. If all ranks fail at about the same time, each message is
  /// reported once and this returns. Otherwise it ends every process with `exit_code`, as the
  /// others would wait for this one for ever.
  void fail(const std::string& message, int exit_code) const;

 private:
  Report report_;
  Ranks ranks_;
};

/// The MPI library's name and version; empty if this build has none.
std::string mpi_version();

}  // namespace causalgan
