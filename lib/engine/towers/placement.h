#pragma once

#include <optional>

#include "causalgan/core/ranks/ranks.h"
#include "causalgan/engine/backend/gpu.h"
#include "causalgan/engine/towers/precision.h"

namespace causalgan {

/// Where the work of a stage runs. It changes the speed and the rounding, never the mathematics.
struct Placement {
  /// The entries are either all the CPU, or distinct GPUs. Each entry has its own weights and
  /// optimiser, and the towers are dealt to the entries in turn.
  std::vector<c10::Device> devices = {c10::kCPU};
  /// The number of towers in this process.
  int towers = 1;
  /// The number of threads in this process. Each tower gets an equal share, and at least one.
  int threads = 1;
  /// The number of pieces into which each tower cuts its rows, to bound its memory.
  int microbatches = 1;
  Precision precision = Precision::fp32;
  /// Makes each tower's Recorder. If it is null, nothing is recorded and every step runs eagerly.
  std::function<Recorder()> make_recorder = nullptr;
  /// Whether each device keeps a copy of the objective's bulk data. If this is unset, a GPU keeps
  /// one if it has room.
  std::optional<bool> resident = std::nullopt;
  Ranks ranks = {};
  /// Whether cuDNN may use only algorithms whose results can be repeated. Otherwise it times all of
  /// them, and takes the fastest.
  bool deterministic = false;
  bool fuses = true;  ///< whether fused kernels replace LibTorch's operations where they can

  int threads_per_tower() const { return threads > towers ? threads / towers : 1; }
  bool on_cpu() const { return devices.front().is_cpu(); }
};

}  // namespace causalgan
