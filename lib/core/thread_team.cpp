#include "causalgan/core/thread_team.h"

#include <sched.h>

#include <algorithm>
#include <numeric>
#include <system_error>

#include "causalgan/causalgan.h"

namespace causalgan {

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

ThreadTeam::ThreadTeam(int size) : errors_(size), barrier_(size) {
  try {
    for (int member = 1; member < size; ++member) {
      threads_.emplace_back([this, member] { serve(member); });
    }
  } catch (const std::system_error& error) {
    // Arrive at the barrier in place of the members that never started, so that the threads that
    // did start wake up and exit.
    closing_ = true;
    (void)barrier_.arrive(size - std::ssize(threads_));
    throw RunError("cannot start {} threads: {}", size, error.what());
  }
}

ThreadTeam::~ThreadTeam() {
  closing_ = true;
  barrier_.arrive_and_wait();
}

void ThreadTeam::run_job() {
  barrier_.arrive_and_wait();
  work(0);
  barrier_.arrive_and_wait();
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
  while (true) {
    barrier_.arrive_and_wait();
    if (closing_) return;
    work(member);
    barrier_.arrive_and_wait();
  }
}

}  // namespace causalgan
