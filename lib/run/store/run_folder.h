#pragma once

#include <string>

#include "causalgan/core/files.h"
#include "causalgan/engine/loop/checkpoints.h"
#include "causalgan/run/options/run_options.h"

namespace causalgan {

/// The names of a run's files.
struct RunFolder {
  fs::path path;

  fs::path record() const { return path / "run.json"; }
  /// The graph of a run that was not trained from a file of its user's, as one from Python may be.
  fs::path graph() const { return path / "graph.dot"; }
  fs::path metrics() const { return path / "metrics.jsonl"; }
  fs::path scm() const { return path / "controller.safetensors"; }
  fs::path rows() const { return path / "rows.safetensors"; }
  fs::path generator() const { return path / "generator.safetensors"; }
  fs::path start() const { return path / "start.safetensors"; }
  fs::path releases() const { return path / "statistics"; }
  fs::path editor() const { return path / "editor.safetensors"; }
  fs::path held_out() const { return path / "held_out.txt"; }
  fs::path holdout_key() const { return path / "holdout.key"; }
  fs::path ledger() const { return path / "privacy.json"; }
  fs::path overlap() const { return path / "coverage.json"; }
  fs::path report() const { return path / "report.html"; }
  fs::path samples() const { return path / "samples"; }
  fs::path fit() const { return samples() / "fit.json"; }
  fs::path edit_scores() const { return samples() / "edits.json"; }
  fs::path edit_sheet() const { return samples() / "edits.png"; }
  fs::path events(const std::string& name) const { return path / "tensorboard" / name; }
  fs::path lock() const { return path / ".lock"; }
  Checkpoints checkpoints(const std::string& stage) const { return {path / "checkpoints", stage}; }

  /// A stage has begun once it has a checkpoint.
  bool has_begun(const std::string& stage) const { return checkpoints(stage).newest_step() > 0; }
  bool has_begun_images() const { return has_begun(kImageStage); }
  /// Whether a later stage has begun that relies on this one's result. The editor does not.
  bool has_begun_after(const std::string& stage) const;
  /// The checkpoints of the image stage if it has begun, and otherwise of the SCM.
  Checkpoints last_checkpoints() const;
  bool holds_run() const { return fs::exists(record()); }

  /// Throws InputError unless a new run can start here without overwriting anything.
  void require_free(bool is_private) const;
};

/// The folder under `parent` whose number follows the highest one there. It is not created.
RunFolder next_numbered_run(const fs::path& parent);

}  // namespace causalgan
