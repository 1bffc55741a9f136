#pragma once

#include <c10/util/FunctionRef.h>
#include <atomic>
#include <cstdint>
#include <mutex>

namespace causalgan {

using RangeWork = c10::function_ref<void(std::int64_t begin, std::int64_t end)>;

/// Lets threads that have finished their own job take over parts of the others' loops. Cores differ
/// in speed, on a shared host from second to second, and a step lasts as long as its slowest tower.
///
/// Who helps when is a matter of chance, so no result may depend on where a loop is cut.
class MutualHelp {
 public:
  /// For one round of that many threads, which each call `run` once.
  explicit MutualHelp(int members) : working_(members) {}

  /// Runs `job`, and then helps for as long as other jobs have loops to share.
  void run(c10::function_ref<void()> job);

  /// Inside a job, with helpers at hand: shares 0 .. count - 1 out, as ranges. Otherwise it returns
  /// false, and does nothing.
  static bool share(std::int64_t count, RangeWork work);

 private:
  struct Loop;

  /// Returns false if there was none.
  bool take_part(const Loop* only);

  std::atomic<int> working_;
  std::atomic<int> helping_ = 0;
  std::mutex mutex_;
  std::atomic<Loop*> open_ = nullptr;  // the one loop that has parts left; changed under the mutex
};

}  // namespace causalgan
