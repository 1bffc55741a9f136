#include "causalgan/engine/backend/cpu/work_stealing.h"
#include <algorithm>
#include <chrono>
#include <exception>
#include <thread>

namespace causalgan {
namespace {

thread_local WorkStealing* help_at_hand = nullptr;

}  // namespace

struct WorkStealing::Loop {
  RangeWork work;
  std::int64_t count;
  std::int64_t parts;
  std::int64_t taken = 0;
  std::atomic<std::int64_t> done = 0;
  std::exception_ptr error = nullptr;
};

void WorkStealing::run(c10::function_ref<void()> job) {
  const auto leave = [&] {
    help_at_hand = nullptr;
    --working_;
  };
  help_at_hand = this;
  try {
    job();
  } catch (...) {
    leave();
    throw;
  }
  leave();
  // If no loop is offered for this long, the other threads are probably waiting for a core, so this
  // one stops polling and frees its own.
  constexpr std::chrono::milliseconds kPatience(2);
  using Clock = std::chrono::steady_clock;
  ++helping_;
  for (auto last = Clock::now(); working_ > 0 && Clock::now() - last < kPatience;) {
    if (open_ != nullptr && take_part(nullptr)) {
      last = Clock::now();
    } else {
      std::this_thread::yield();
    }
  }
  --helping_;
}

bool WorkStealing::take_part(const Loop* only) {
  std::unique_lock lock(mutex_);
  Loop* loop = open_;
  if (loop == nullptr || (only != nullptr && loop != only)) return false;
  const std::int64_t part = loop->taken++;
  if (loop->taken == loop->parts) open_ = nullptr;
  lock.unlock();
  try {
    loop->work(loop->count * part / loop->parts, loop->count * (part + 1) / loop->parts);
  } catch (...) {
    lock.lock();
    loop->error = std::current_exception();
  }
  ++loop->done;  // This must come last, because the loop's owner may then destroy it.
  return true;
}

bool WorkStealing::share(std::int64_t count, RangeWork work) {
  WorkStealing* help = help_at_hand;
  if (help == nullptr) return false;
  Loop loop{work, count, std::min<std::int64_t>(count, 1 + help->helping_ / help->working_)};
  if (loop.parts < 2) return false;
  {
    const std::scoped_lock lock(help->mutex_);
    if (help->open_ != nullptr) return false;
    help->open_ = &loop;
  }
  while (loop.done < loop.parts) {
    if (!help->take_part(&loop)) std::this_thread::yield();
  }
  if (loop.error) std::rethrow_exception(loop.error);
  return true;
}

}  // namespace causalgan
