#pragma once

#include <memory>
#include <string>

#include "causalgan/data/images/packed_images.h"
#include "causalgan/data/tables/labels.h"
#include "causalgan/engine/towers/towers.h"
#include "causalgan/scm/mechanisms/scm.h"

namespace causalgan {

enum class Task {
  paper_wgan,
  gan,
  began,
  modulated,
  editor,
  discriminators,  ///< one update of the discriminator and the labeler, as a private run has them
};

struct WorkloadOptions {
  Task task = Task::gan;
  int size = 32;   ///< of the images
  int copies = 1;  ///< of the demo data
  bool autograd = false;
  bool is_private = false;
  double noise = 1;
  bool modulated_discriminators = false;  ///< the default model's, and not dcgan's
};

/// A model with its default options, on the demo data. A placement of 0 towers gets as many as
/// training would take.
class Workload {
 public:
  Workload(const WorkloadOptions& options, Placement placement);
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  ~Workload() = default;

  Objective& objective() { return *objective_; }
  Towers& towers() { return *towers_; }

  /// Runs the next step, and returns its number.
  std::int64_t step();

  /// In a mean step of CausalGAN, two for each multiplication of a convolution or a linear layer,
  /// as if computed directly. 0 for the other tasks.
  double operations() const { return operations_; }

 private:
  std::int64_t set_up_scm(const WorkloadOptions& options, at::Device device);
  std::int64_t set_up_images(const WorkloadOptions& options, const Placement& placement);

  Labels labels_;
  Scm scm_;
  std::unique_ptr<PackedImages> images_;
  std::unique_ptr<Objective> objective_;
  std::unique_ptr<Towers> towers_;
  std::int64_t step_ = 0;
  double operations_ = 0;
};

}  // namespace causalgan
