#pragma once

#include <chrono>
#include <thread>

namespace causalgan {

/// Asks `done()` until it is true: eagerly at first, and in a long wait, once a millisecond.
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
