#pragma once

#include <string>

#include "core/files.h"
#include "train/checkpoints.h"

namespace causalgan {

inline constexpr const char* kControllerStage = "controller";
inline constexpr const char* kImageStage = "image";

/// The names of a run's files.
struct RunFolder {
  fs::path path;

  fs::path record() const { return path / "run.json"; }
  fs::path metrics() const { return path / "metrics.jsonl"; }
  fs::path controller() const { return path / "controller.safetensors"; }
  fs::path generator() const { return path / "generator.safetensors"; }
  fs::path ledger() const { return path / "privacy.json"; }
  fs::path coverage() const { return path / "coverage.json"; }
  fs::path report() const { return path / "report.html"; }
  fs::path samples() const { return path / "samples"; }
  fs::path fit() const { return samples() / "fit.json"; }
  fs::path events(const std::string& name) const { return path / "tensorboard" / name; }
  fs::path lock() const { return path / ".lock"; }
  Checkpoints checkpoints(const std::string& stage) const { return {path / "checkpoints", stage}; }

  /// Of the last stage that has any.
  Checkpoints last_checkpoints() const {
    return checkpoints(has_begun_images() ? kImageStage : kControllerStage);
  }
  bool has_begun_images() const { return checkpoints(kImageStage).newest_step() > 0; }
  bool holds_run() const { return fs::exists(record()); }

  /// Throws InputError unless a new run can start here without overwriting anything.
  void require_free(bool is_private) const;
};

/// The folder under `parent` whose number follows the highest one there. It is not created.
RunFolder next_numbered_run(const fs::path& parent);

}  // namespace causalgan
