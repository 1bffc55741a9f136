#pragma once

#include <c10/core/thread_pool.h>

#include <chrono>
#include <functional>
#include <future>
#include <optional>
#include <vector>

#include "causalgan/engine/towers/slice.h"

namespace causalgan {

/// Loads a tower's next batch on another thread while the tower works on this one.
template <typename Inputs>
class Prefetcher {
 public:
  explicit Prefetcher(std::function<Inputs(const Batch&)> load) : load_(std::move(load)) {}

  /// Returns the inputs of `now`, and starts to load `next`. If `now` was the previous call's
  /// `next`, its inputs have been loaded in the background.
  Inputs advance(const Batch& now, const Batch& next) {
    const auto start = std::chrono::steady_clock::now();
    std::optional<Inputs> ahead;
    if (pending_.valid()) ahead = pending_.get();
    const bool foreseen =
        ahead && next_.real.step == now.real.step && next_.real.phase == now.real.phase;

    next_ = next;
    next_rows_.assign(next.real.rows.begin(), next.real.rows.end());
    next_keys_.assign(next.real.keys.begin(), next.real.keys.end());
    // The lists are copied, because the caller's lists do not outlive its step.
    next_.real.rows = next_rows_;
    next_.real.keys = next_keys_;
    const auto task =
        std::make_shared<std::packaged_task<Inputs()>>([this] { return load_(next_); });
    pending_ = task->get_future();
    if (!thread_) thread_.emplace(1);
    thread_->run([task] { (*task)(); });
    Inputs inputs = foreseen ? *std::move(ahead) : load_(now);
    waited_ += std::chrono::steady_clock::now() - start;
    return inputs;
  }

  /// Returns the total time that calls to `advance` have taken.
  double seconds_waited() const { return waited_.count(); }

 private:
  std::function<Inputs(const Batch&)> load_;
  std::chrono::duration<double> waited_{};
  Batch next_;
  std::vector<std::int64_t> next_rows_;
  std::vector<std::uint64_t> next_keys_;
  std::future<Inputs> pending_;
  // This is declared last, because its destructor waits for the thread that reads the other fields.
  std::optional<c10::ThreadPool> thread_;
};

}  // namespace causalgan
