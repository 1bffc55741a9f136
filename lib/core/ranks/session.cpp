#include "causalgan/core/ranks/session.h"

#include <algorithm>
#include <cstdlib>

#include "causalgan/causalgan.h"
#include "causalgan/core/ranks/cipher.h"
#include "causalgan/core/ranks/mpi.h"
#include "causalgan/core/text.h"

namespace causalgan {
namespace {

struct Launch {
  // The environment variable in which the launcher says how many processes it started.
  const char* variable;
  const char* launcher;
  const char* remedy;
  int tasks = 1;
};

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Launch find_launch() {
  constexpr const char* kOwnLauncher =
      "Start it with the mpiexec of the MPI that it was built with (scripts/env mpiexec ...)";
  // Slurm is checked last, because mpiexec may use srun to reach the machines. SLURM_NTASKS cannot
  // serve here, because it is also set where a batch script runs the program just once.
  for (Launch launch : {Launch{"OMPI_COMM_WORLD_SIZE", "Open MPI's mpiexec", kOwnLauncher},
                        Launch{"PMI_SIZE", "the launcher", kOwnLauncher},
                        Launch{"SLURM_STEP_NUM_TASKS", "srun",
                               "Start it with scripts/env mpiexec in place of srun, or on one "
                               "machine with srun --mpi=pmi2"}}) {
    if (const auto tasks = parse_number(environment(launch.variable))) {
      launch.tasks = static_cast<int>(std::clamp(*tasks, 1.0, 1e9));
      return launch;
    }
  }
  return {};
}

std::chrono::duration<double> rank_timeout() {
  const std::string text = environment("CAUSALGAN_RANK_TIMEOUT");
  const std::optional<double> seconds = text.empty() ? 30 : parse_number(text);
  if (!seconds || *seconds < 1 || *seconds > 1e9) {
    throw InputError(R"(CAUSALGAN_RANK_TIMEOUT: expected seconds, from 1 up, not "{}")", text);
  }
  return std::chrono::duration<double>(*seconds);
}

}  // namespace

RankSession::RankSession(Report report) : report_(std::move(report)) {
  const Launch launch = find_launch();
  if (launch.tasks == 1 || environment("CAUSALGAN_MPI") == "off") return;

  const std::chrono::duration<double> timeout = rank_timeout();
  ranks_ = mpi::start(
      std::chrono::ceil<std::chrono::milliseconds>(timeout), [report = report_, timeout](int rank) {
        report(fmt::format(
            "rank {} has given no sign of life for {}: it was killed, is frozen, or cannot be "
            "reached. Continue from the last checkpoint with --resume.",
            rank, format_duration(timeout.count())));
        mpi::abort(1);
      });
  if (ranks_.count == launch.tasks) {
    ranks_.key = agree_on_key(ranks_);
    return;
  }

  mpi::stop();
  const bool has_mpi = !mpi_version().empty();
  throw InputError(
      "{} started {} processes ({}), but {}, so they would train separate models. {}. If separate "
      "runs are what you want, set CAUSALGAN_MPI=off.",
      launch.launcher, launch.tasks, launch.variable,
      has_mpi ? fmt::format("MPI ({}) joined {}", mpi_version(), ranks_.count)
              : "this build has no MPI",
      has_mpi ? launch.remedy : "Start one process, or build with -DCAUSALGAN_MPI=ON");
}

RankSession::~RankSession() {
  if (ranks_.count > 1) mpi::stop();
}

void RankSession::fail(const std::string& message, int exit_code) const {
  if (ranks_.count == 1) return report_(message);

  auto messages = mpi::gather_failures(encrypted(message, ranks_.key), std::chrono::seconds(2));
  const std::string with_rank = fmt::format("rank {}: {}", ranks_.index, message);
  if (!messages) {
    report_(with_rank);
    mpi::abort(exit_code);
  }
  for (std::string& each : *messages) each = decrypted(each, ranks_.key);
  if (std::ranges::find(*messages, message) - messages->begin() == ranks_.index) {
    report_(std::ranges::count(*messages, message) == ranks_.count ? message : with_rank);
  }
}

std::string mpi_version() {
  return mpi::version();
}

}  // namespace causalgan
