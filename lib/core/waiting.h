#pragma once

#include <chrono>
#include <thread>

namespace causalgan {

/// Polls `done()` until it returns true. It only yields between polls for the first 200 ms, and
/// after that sleeps for a millisecond between them.
template <typename Done>
void wait_until(const Done& done) {
  using namespace std::chrono_literals;
  const auto patient_from = std::chrono::steady_clock::now() + 200ms;
  while (!done()) {
    if (std::chrono::steady_clock::now() < patient_from) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(1ms);
    }
  }
}

}  // namespace causalgan
