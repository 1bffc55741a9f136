#include "core/thread_team.h"

#include <sched.h>

#include <algorithm>
#include <system_error>

#include "core/error.h"

namespace causalgan {

int available_cores() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
#endif
  return static_cast<int>(std::max(1U, std::thread::hardware_concurrency()));
}

ThreadTeam::ThreadTeam(int size) : errors_(size), barrier_(size) {
  try {
    for (int member = 1; member < size; ++member) {
      threads_.emplace_back([this, member] { serve(member); });
    }
  } catch (const std::system_error& error) {
    // Arrive for the members that never started, so that the others wake and leave.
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
