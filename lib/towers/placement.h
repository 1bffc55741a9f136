#pragma once

#include <optional>

#include "device/gpu.h"
#include "ranks/ranks.h"
#include "towers/precision.h"

namespace causalgan {

/// Where the work of a stage runs. It changes the speed and the rounding, never the mathematics.
struct Placement {
  /// All the CPU, or distinct GPUs. Each entry has its own weights and optimiser, and the towers
  /// are dealt over them in turn.
  std::vector<c10::Device> devices = {c10::kCPU};
  int towers = 1;        ///< in this process
  int threads = 1;       ///< in this process; each tower gets an equal share, and at least one
  int microbatches = 1;  ///< pieces that each tower works through, to bound its memory
  Precision precision = Precision::fp32;
  /// Makes each tower's Recorder. Without one, every step runs eagerly.
  std::function<Recorder()> make_recorder = nullptr;
  /// Whether each device keeps a copy of the bulk data. Unset: a GPU does, if it has room.
  std::optional<bool> resident = std::nullopt;
  Ranks ranks = {};

  int threads_per_tower() const { return threads > towers ? threads / towers : 1; }
  bool on_cpu() const { return devices.front().is_cpu(); }
};

}  // namespace causalgan
