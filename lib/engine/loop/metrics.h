#pragma once

#include <string>

#include "causalgan/core/files.h"
#include "causalgan/engine/loop/progress.h"

namespace causalgan {

/// Appends a line of JSON to a file for each logged step.
class MetricsLog {
 public:
  /// Opens the log, and drops the stage's lines after `resumed_step`. No checkpoint holds those
  /// steps, so they will be taken again.
  MetricsLog(const fs::path& path, const std::string& stage, std::int64_t resumed_step);

  void write(const Progress& progress);
  /// Flushes the log to disk. Call it before saving a checkpoint, so that a power cut cannot lose
  /// the lines of steps that the checkpoint holds.
  void sync() { file_.sync(); }

 private:
  File file_;
};

}  // namespace causalgan
