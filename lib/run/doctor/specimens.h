#pragma once

#include <functional>

#include "causalgan/data/images/packed_images.h"
#include "causalgan/data/tables/labels.h"
#include "causalgan/engine/towers/objective.h"
#include "causalgan/scm/mechanisms/scm.h"

namespace causalgan {

/// A model with its default sizes, or one of the paper's at a small size, on data that the program
/// makes itself.
struct Specimen {
  std::string name;
  std::int64_t batch_size;  ///< its default
  bool has_precisions;      ///< whether --precision applies to it
  /// Always with the same weights.
  std::function<std::unique_ptr<Objective>(at::Device)> make;
  /// Another implementation of the same step, for the CPU. It may be empty.
  std::function<std::unique_ptr<Objective>()> make_fused;
  bool couples_rows = false;  ///< so that other slices give another gradient
  /// The model as a private run has it. Empty if there is none.
  std::function<std::unique_ptr<Objective>(at::Device)> make_private = nullptr;

  /// The same model, with all of its weights multiplied by `factor`.
  Specimen with_weights_times(double factor) const;
};

/// Every model that can be trained. The default model and the editor come first.
class Specimens {
 public:
  static constexpr std::int64_t kRows = 512;

  /// With `gpu_sizes`, the default model and the editor have their defaults for GPUs.
  explicit Specimens(bool gpu_sizes = false);
  Specimens(const Specimens&) = delete;
  Specimens& operator=(const Specimens&) = delete;

  const std::vector<Specimen>& all() const { return all_; }

 private:
  Labels labels_;
  Scm scm_;
  Labels binary_labels_;
  Scm paper_wgan_;
  std::unique_ptr<PackedImages> images_;
  std::vector<Specimen> all_;
};

}  // namespace causalgan
