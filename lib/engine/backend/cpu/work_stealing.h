#pragma once

#include <c10/util/FunctionRef.h>
#include <atomic>
#include <cstdint>
#include <mutex>

namespace causalgan {

using RangeWork = c10::function_ref<void(std::int64_t begin, std::int64_t end)>;

/// Lets threads that have finished their own job take over parts of the others' loops. This matters
/// because a step lasts as long as its slowest tower, and cores differ in speed. On a shared host,
/// their speed even changes from second to second.
///
/// Who helps when is a matter of chance, so no result may depend on where a loop is cut.
class WorkStealing {
 public:
  /// The object serves one round, in which each of `members` threads calls `run` once.
  explicit WorkStealing(int members) : working_(members) {}

  /// Runs `job`, and then helps for as long as other jobs have loops to share.
  void run(c10::function_ref<void()> job);

  /// If it is called inside a job while other threads are waiting to help, it cuts 0 .. count - 1
  /// into ranges and runs `work` on them together with those threads. Otherwise it does nothing and
  /// returns false.
  static bool share(std::int64_t count, RangeWork work);

 private:
  struct Loop;

  /// Runs one part of the open loop. Returns false if no loop is open, or if `only` is not null and
  /// another loop is open.
  bool take_part(const Loop* only);

  std::atomic<int> working_;
  std::atomic<int> helping_ = 0;
  std::mutex mutex_;
  std::atomic<Loop*> open_ = nullptr;  // the one loop that has parts left; changed under the mutex
};

}  // namespace causalgan
