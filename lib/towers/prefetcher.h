#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <optional>
#include <vector>

#include "towers/slice.h"

namespace causalgan {

/// Loads a tower's next batch on another thread while the tower works on this one.
template <typename Inputs>
class Prefetcher {
 public:
  explicit Prefetcher(std::function<Inputs(const Batch&)> load) : load_(std::move(load)) {}

  /// The inputs of `now`. They are ready if it was the last call's `next`.
  Inputs advance(const Batch& now, const Batch& next) {
    const auto start = std::chrono::steady_clock::now();
    std::optional<Inputs> ahead;
    if (pending_.valid()) ahead = pending_.get();
    const bool foreseen =
        ahead && next_.real.step == now.real.step && next_.real.phase == now.real.phase;

    next_ = next;
    next_rows_.assign(next.real.rows.begin(), next.real.rows.end());
    next_keys_.assign(next.real.keys.begin(), next.real.keys.end());
    next_.real.rows = next_rows_;  // the caller's lists do not outlive its step
    next_.real.keys = next_keys_;
    pending_ = std::async(std::launch::async, [this] { return load_(next_); });
    Inputs inputs = foreseen ? *std::move(ahead) : load_(now);
    waited_ += std::chrono::steady_clock::now() - start;
    return inputs;
  }

  /// All the time that `advance` has taken.
  double seconds_waited() const { return waited_.count(); }

 private:
  std::function<Inputs(const Batch&)> load_;
  std::chrono::duration<double> waited_{};
  Batch next_;
  std::vector<std::int64_t> next_rows_;
  std::vector<std::uint64_t> next_keys_;
  std::future<Inputs> pending_;  // last, as its destructor waits for the thread that reads the rest
};

}  // namespace causalgan
