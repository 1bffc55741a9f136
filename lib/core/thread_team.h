#pragma once

#include <atomic>
#include <exception>
#include <thread>
#include <vector>

namespace causalgan {

/// Returns the numbers of the cores that this process may run on. The list is never empty.
std::vector<int> allowed_cores();

/// A fixed set of threads that run one job together. Member 0 is the calling thread.
class ThreadTeam {
 public:
  explicit ThreadTeam(int size);
  ThreadTeam(const ThreadTeam&) = delete;
  ThreadTeam& operator=(const ThreadTeam&) = delete;
  ~ThreadTeam();

  int size() const { return static_cast<int>(errors_.size()); }

  /// Calls `job(member)` on every member and waits for all of them, without allocating memory. If
  /// any members throw, it rethrows the exception of the one with the lowest number.
  template <typename Job>
  void run(const Job& job) {
    job_ = &job;
    call_ = [](const void* erased, int member) { (*static_cast<const Job*>(erased))(member); };
    run_job();
  }

 private:
  void close();
  void run_job();
  void work(int member);
  void serve(int member);

  const void* job_ = nullptr;
  void (*call_)(const void*, int) = nullptr;
  bool closing_ = false;
  std::vector<std::exception_ptr> errors_;
  std::atomic<unsigned> round_ = 0;  // It counts the jobs, and may wrap around.
  std::atomic<unsigned> busy_ = 0;   // how many of the other members have not finished the job
  // The threads are declared last, so that they are joined before the other fields are destroyed.
  std::vector<std::jthread> threads_;
};

}  // namespace causalgan
