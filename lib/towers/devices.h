#pragma once

#include <c10/core/Device.h>

#include <string>
#include <vector>

namespace causalgan {

/// Reads `auto`, `cpu`, `cuda` or a list such as `cuda:0,cuda:1`. `auto` is every GPU, or without
/// one the CPU. Throws InputError, with the devices that exist, for one that does not.
std::vector<c10::Device> parse_devices(const std::string& text);

/// Where the work of a stage runs. It changes the speed and the rounding, never the mathematics.
struct Placement {
  std::vector<c10::Device> devices = {c10::kCPU};  ///< towers are dealt over these in turn
  int towers = 1;
  int threads = 1;       ///< in all; each tower gets an equal share, and at least one
  int microbatches = 1;  ///< pieces that each tower works through, to bound its memory

  int threads_per_tower() const { return threads > towers ? threads / towers : 1; }
};

}  // namespace causalgan
