#include <mpi.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <thread>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/ranks/mpi.h"
#include "causalgan/core/text.h"
#include "causalgan/core/waiting.h"

// MPI's default error handler ends the job with the cause, so no call's result is checked.
namespace causalgan::mpi {
namespace {

constexpr std::chrono::milliseconds kBeat(100);
constexpr std::size_t kMostElements = 1U << 30U;  // MPI counts in ints

// Collectives on one communicator must come in one order, so each purpose has its own.
MPI_Comm failures = MPI_COMM_NULL;
MPI_Comm heartbeats = MPI_COMM_NULL;
// The thread is held by a raw pointer so that it is never joined at exit, which could hang.
std::jthread* watcher = nullptr;
bool spans_machines = false;

bool is_done(MPI_Request& request) {
  int done = 0;
  MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

bool are_done(std::vector<MPI_Request>& requests) {
  int done = 0;
  MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE);
  return done != 0;
}

void wait_for_all(std::vector<MPI_Request> requests) {
  wait_until([&] { return are_done(requests); });
}

/// Starts a non-blocking call with `begin`, and polls until it is complete. MPI's own waits spin,
/// which would take the core from a rank that is packing images or shares that core.
template <typename Begin>
void complete(const Begin& begin) {
  MPI_Request request = MPI_REQUEST_NULL;
  begin(&request);
  wait_until([&] { return is_done(request); });
}

/// Calls begin(data, count, owner, request) for each part, in pieces whose size fits MPI's int
/// counts, and returns the requests.
template <typename Begin>
std::vector<MPI_Request> begin_all(const std::vector<Owned>& parts, const Begin& begin) {
  std::vector<MPI_Request> requests;
  for (const auto& [values, owner] : parts) {
    for (std::size_t first = 0; first < values.size(); first += kMostElements) {
      const auto count = static_cast<int>(std::min(kMostElements, values.size() - first));
      begin(&values[first], count, owner, &requests.emplace_back(MPI_REQUEST_NULL));
    }
  }
  return requests;
}

void begin_sum(float* data, int count, int owner, MPI_Request* request) {
  if (owner == Owned::kEveryRank) {
    MPI_Iallreduce(MPI_IN_PLACE, data, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD, request);
    return;
  }
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Ireduce(rank == owner ? MPI_IN_PLACE : data, rank == owner ? data : nullptr, count, MPI_FLOAT,
              MPI_SUM, owner, MPI_COMM_WORLD, request);
}

void begin_broadcast(float* data, int count, int owner, MPI_Request* request) {
  if (owner != Owned::kEveryRank)
    MPI_Ibcast(data, count, MPI_FLOAT, owner, MPI_COMM_WORLD, request);
}

std::vector<std::string> gather_on(MPI_Comm group, const std::string& text) {
  int count = 0;
  MPI_Comm_size(group, &count);
  const auto size = static_cast<int>(text.size());
  std::vector<int> sizes(count);
  complete([&](MPI_Request* request) {
    MPI_Iallgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, group, request);
  });
  std::vector<int> starts(count + 1);
  std::partial_sum(sizes.begin(), sizes.end(), starts.begin() + 1);
  std::string joined(starts.back(), '\0');
  complete([&](MPI_Request* request) {
    MPI_Iallgatherv(text.data(), size, MPI_CHAR, joined.data(), sizes.data(), starts.data(),
                    MPI_CHAR, group, request);
  });
  std::vector<std::string> texts(count);
  for (int rank = 0; rank < count; ++rank) texts[rank] = joined.substr(starts[rank], sizes[rank]);
  return texts;
}

/// Runs the heartbeat. The ranks form a ring, in which each tells the next that it is alive, until
/// it announces that it is leaving. This is needed because not every launcher ends a job that has
/// lost a rank, and none notices a rank that is frozen or cut off.
///
/// It counts missed beats rather than time, so that a job that is suspended as a whole can go on.
void watch(const std::stop_token& stop, const Ranks& ranks, std::int64_t most_missed,
           const std::function<void(int)>& on_silence) {
  const int previous = (ranks.index + ranks.count - 1) % ranks.count;
  const int next = (ranks.index + 1) % ranks.count;
  MPI_Request sending = MPI_REQUEST_NULL;
  MPI_Request receiving = MPI_REQUEST_NULL;
  int leaving = 0;
  int previous_left = 0;
  int heard = 0;
  MPI_Irecv(&heard, 1, MPI_INT, previous, 0, heartbeats, &receiving);
  for (std::int64_t missed = 0;; std::this_thread::sleep_for(kBeat)) {
    if (is_done(sending) && leaving == 0) {
      leaving = stop.stop_requested() ? 1 : 0;
      MPI_Isend(&leaving, 1, MPI_INT, next, 0, heartbeats, &sending);
    }
    while (previous_left == 0 && is_done(receiving)) {
      missed = 0;
      previous_left = heard;
      if (previous_left == 0) MPI_Irecv(&heard, 1, MPI_INT, previous, 0, heartbeats, &receiving);
    }
    if (previous_left == 0 && ++missed == most_missed) on_silence(previous);
    if (previous_left != 0 && leaving != 0 && is_done(sending)) return;
  }
}

/// MPICH speaks PMIx whenever PMIX_NAMESPACE is set, as it is on many Slurm clusters, and aborts
/// inside MPI_Init unless it was built with a PMIx library.
void avoid_pmix() {
#ifdef MPICH_VERSION
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> build{};
  int length = 0;
  MPI_Get_library_version(build.data(), &length);
  if (!is_set("PMIX_NAMESPACE") || is_set("MPIR_CVAR_PMI_VERSION")) return;
  if (is_set("PMI_FD") || is_set("PMI_PORT")) {
    setenv("MPIR_CVAR_PMI_VERSION", "1", /*replace=*/0);
  } else if (std::string_view(build.data()).find("--with-pmix") == std::string_view::npos) {
    throw InputError(
        "the launcher speaks PMIx (PMIX_NAMESPACE is set), which this program's MPI ({}) does not. "
        "Start it with that MPI's own launcher, which also works in a Slurm job: scripts/env "
        "mpiexec ... If separate runs are what you want, set CAUSALGAN_MPI=off.",
        version());
  }
#endif
}

/// MPICH would first scatter each Owned part over the ranks. That only adds copies, because the
/// parts' different owners spread the load already.
void send_parts_whole() {
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION >= 40000000
  setenv("MPIR_CVAR_IREDUCE_INTRA_ALGORITHM", "sched_binomial", /*replace=*/0);
  setenv("MPIR_CVAR_IBCAST_INTRA_ALGORITHM", "sched_binomial", /*replace=*/0);
#endif
}

}  // namespace

std::string version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string_view all(text.data());
  std::string name;
  for (const std::string& word : split(all.substr(0, all.find_first_of(",\n")), ' ')) {
    if (!word.empty()) name += (name.empty() ? "" : " ") + word;
  }
  return name;
}

Ranks start(std::chrono::milliseconds patience, std::function<void(int)> on_silence) {
  avoid_pmix();
  send_parts_whole();
  int threading = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &threading);
  Ranks ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &ranks.index);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks.count);
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Allreduce(&ranks.index, &ranks.machine, 1, MPI_INT, MPI_MIN, machine);
  MPI_Comm_free(&machine);
  MPI_Comm_dup(MPI_COMM_WORLD, &failures);
  MPI_Comm_dup(MPI_COMM_WORLD, &heartbeats);
  spans_machines = ranks.any(ranks.machine != 0);

  if (ranks.any(threading < MPI_THREAD_MULTIPLE)) {
    if (ranks.leads()) {
      log_warning("{} allows no second thread, so only the launcher can notice a lost rank",
                  version());
    }
  } else if (ranks.count > 1) {
    watcher = new std::jthread(watch, ranks, patience / kBeat + 2, std::move(on_silence));
  }
  return ranks;
}

void stop() {
  delete std::exchange(watcher, nullptr);
  MPI_Finalize();
}

void abort(int exit_code) {
  // The pause lets the launcher pass on the error message, which it would drop at the abort.
  std::this_thread::sleep_for(kBeat);
  MPI_Abort(MPI_COMM_WORLD, exit_code);
  std::_Exit(exit_code);
}

void sum(const std::vector<Owned>& parts) {
  wait_for_all(begin_all(parts, begin_sum));
}

std::function<void()> start_sum(const std::vector<Owned>& parts) {
  struct Started {
    std::vector<MPI_Request> requests;
    std::jthread poller;
  };
  const auto started = std::make_shared<Started>();
  started->requests = begin_all(parts, begin_sum);
  // MPI moves data only while some thread calls it. On one machine there is no network to keep busy
  // meanwhile, and the calls would only take time from the work.
  if (watcher != nullptr && spans_machines) {
    started->poller = std::jthread([requests = &started->requests](const std::stop_token& stop) {
      while (!stop.stop_requested() && !are_done(*requests))
        std::this_thread::sleep_for(std::chrono::microseconds(100));
    });
  }
  return [started] {
    started->poller = {};
    wait_for_all(std::move(started->requests));
  };
}

bool any(bool flag) {
  int value = flag ? 1 : 0;
  complete([&](MPI_Request* request) {
    MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, request);
  });
  return value != 0;
}

std::vector<std::string> gather(const std::string& text) {
  return gather_on(MPI_COMM_WORLD, text);
}

void broadcast(const std::vector<Owned>& parts) {
  wait_for_all(begin_all(parts, begin_broadcast));
}

std::optional<std::vector<std::string>> gather_failures(const std::string& text,
                                                        std::chrono::milliseconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(failures, &request);
  wait_until([&] { return is_done(request) || std::chrono::steady_clock::now() > deadline; });
  if (!is_done(request)) return std::nullopt;
  return gather_on(failures, text);
}

}  // namespace causalgan::mpi
