#include "causalgan/core/thread_team.h"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <system_error>

#include "causalgan/causalgan.h"

namespace causalgan {
namespace {

/// Waits until `counter` has the value `wanted`. Waking a thread that sleeps can take longer than
/// the pause between two jobs, so this polls for a while before it sleeps.
void await(const std::atomic<unsigned>& counter, unsigned wanted) {
  const auto sleep_from = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
  for (unsigned seen = counter; seen != wanted; seen = counter)
    std::chrono::steady_clock::now() < sleep_from ? std::this_thread::yield() : counter.wait(seen);
}

}  // namespace

std::vector<int> allowed_cores() {
  std::vector<int> cores;
#ifdef __linux__
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof(allowed), &allowed) == 0) {
    for (int core = 0; core < CPU_SETSIZE; ++core) {
      if (CPU_ISSET(core, &allowed)) cores.push_back(core);
    }
    return cores;
  }
#endif
  cores.resize(std::max(1U, std::thread::hardware_concurrency()));
  std::iota(cores.begin(), cores.end(), 0);
  return cores;
}

ThreadTeam::ThreadTeam(int size) : errors_(size) {
  try {
    for (int member = 1; member < size; ++member) {
      threads_.emplace_back([this, member] { serve(member); });
    }
  } catch (const std::system_error& error) {
    close();
    throw RunError("cannot start {} threads: {}", size, error.what());
  }
}

ThreadTeam::~ThreadTeam() {
  close();
}

void ThreadTeam::close() {
  closing_ = true;
  ++round_;
  round_.notify_all();
}

void ThreadTeam::run_job() {
  busy_ = threads_.size();
  ++round_;
  round_.notify_all();
  work(0);
  await(busy_, 0);
  for (const std::exception_ptr& error : errors_) {
    if (error) std::rethrow_exception(error);
  }
}

void ThreadTeam::work(int member) {
  errors_[member] = nullptr;
  try {
    call_(job_, member);
  } catch (...) {
    errors_[member] = std::current_exception();
  }
}

void ThreadTeam::serve(int member) {
  for (unsigned round = 1;; ++round) {
    await(round_, round);
    if (closing_) return;
    work(member);
    if (--busy_ == 0) busy_.notify_one();
  }
}

}  // namespace causalgan
