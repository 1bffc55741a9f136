#pragma once

#include <ATen/core/Tensor.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "causalgan/engine/nn/parameter_group.h"
#include "causalgan/engine/towers/slice.h"

namespace causalgan {

/// A scalar that training must compute from real rows even in a private stage, where it therefore
/// gets noise.
struct Statistic {
  std::size_t scalar;
  float bound;  ///< each row's value is clamped to the range from 0 to `bound`
};

/// One update within a step. Phases run in order, and each sees the weights that the phase before
/// it left.
struct Phase {
  std::vector<std::size_t> groups;  ///< the parameter groups that it updates
  bool has_real_term = true;
  bool has_generated_term = true;
  /// In a private stage, the real term can add only to these groups and statistics, and exactly
  /// these get noise.
  std::vector<std::size_t> clipped_groups = {};
  std::vector<Statistic> statistics = {};
  /// Whether the phase's last term ends with Sums::add_last. The other sums are then added up
  /// between devices and ranks while that work runs.
  bool ends_with_first_group = false;
};

/// The buffers in which a tower adds up its rows' gradients and scalars.
struct Sums {
  std::vector<at::Tensor> gradients;  ///< one for each parameter group, flat
  at::Tensor scalars;                 ///< one for each of the objective's scalar names
  /// Where the tower collects the work of `add_last`. If it is null, that work is done at once.
  std::function<void()>* last_work = nullptr;

  /// Ends a term with work that adds only to the first group's gradient, and that may run after
  /// the term has returned.
  void add_last(std::function<void()> work) const {
    if (last_work == nullptr) return work();
    if (*last_work) (*last_work)();  // Only the last term's work is held back.
    *last_work = std::move(work);
  }
};

class ClippedSums;

/// The tensors that one term feeds to the networks. The first dimension of each is the row.
using TermInputs = std::vector<at::Tensor>;

struct Inputs {
  TermInputs real;
  TermInputs generated;
};

/// The tensors that a replica computes with. They lie on the tower's device and are updated in
/// place, so a replica may keep them.
struct ReplicaState {
  /// One flat tensor for each parameter group. They are bfloat16 under Precision::bf16.
  std::vector<at::Tensor> weights;
  at::Tensor adaptive_state;
  at::Tensor resident;  ///< the objective's bulk data; undefined if it stays on the host
  /// Copies of the weights in bfloat16 that the device's optimiser keeps, if it does.
  std::vector<at::Tensor> rounded = {};
};

/// An objective's networks on one tower.
///
/// A *staged* replica does all of its host work, such as drawing random values, in `load`. Its
/// terms are then tensor operations that never wait for the device. They may use the slice's count
/// and weight, but may depend on its step only through Objective::variant, so that they can be
/// recorded once and replayed on other inputs. A replica that is not staged runs only on the CPU.
class Replica {
 public:
  virtual ~Replica() = default;

  virtual bool is_staged() const { return false; }
  /// The most rows that a term should get at a time.
  virtual std::int64_t most_rows(bool /*clips*/) const {
    return std::numeric_limits<std::int64_t>::max();
  }

  /// Prepares the inputs of a tower's rows on the CPU. It runs a step ahead, on another thread.
  virtual Inputs load(const Batch& /*batch*/) const { return {}; }

  /// Adds `slice.weight` times each row's gradient and scalars to `sums`, for both slices of
  /// `batch`. One of them may be empty, and `inputs` holds their rows on the device.
  ///
  /// A replica overrides either the terms that it has, or this, if it takes real and generated rows
  /// through a network together.
  virtual void add_terms(const Batch& batch, const Inputs& inputs, Sums& sums) {
    if (batch.real.count > 0) add_real_term(batch.real, inputs.real, sums);
    if (batch.generated.count > 0) add_generated_term(batch.generated, inputs.generated, sums);
  }

  /// The slice of a term is never empty. Only the real term may read real data.
  virtual void add_real_term(const Slice& /*slice*/, const TermInputs& /*inputs*/, Sums& /*sums*/) {
    throw std::logic_error("this model has no separate real term");
  }
  virtual void add_generated_term(const Slice& /*slice*/, const TermInputs& /*inputs*/,
                                  Sums& /*sums*/) {
    throw std::logic_error("this model has no separate generated term");
  }

  /// Takes the real rows in a private stage, where add_terms gets none. Each row's gradient, over
  /// all groups together, is first clipped to a norm of `slice.clip`. A gradient that is not finite
  /// counts as zero.
  virtual void add_clipped_term(const Slice& /*slice*/, const TermInputs& /*inputs*/,
                                const ClippedSums& /*sums*/) {
    throw std::logic_error("this model cannot clip its rows");
  }

  /// Updates the objective's adaptive state after a phase, from the scalars' means over the
  /// global batch. It may also fill in scalars that are derived from those means. It is called on
  /// one replica of each device.
  virtual void adapt(std::size_t /*phase*/, const at::Tensor& /*scalars*/) {}
};

/// A factor for the rates that is 1 in the first half of a run, and then falls to zero.
inline double falling_rate(std::int64_t step, std::int64_t steps) {
  return std::min(2 * static_cast<double>(steps - step + 1) / static_cast<double>(steps), 1.0);
}

/// What a stage trains, and how. It does not know how many towers there are.
class Objective {
 public:
  Objective() = default;
  Objective(const Objective&) = delete;
  Objective& operator=(const Objective&) = delete;
  virtual ~Objective() = default;

  virtual std::unique_ptr<Replica> make_replica(const ReplicaState& state) const = 0;

  /// Whether `phase` runs in `step`. Every step must run at least one phase.
  virtual bool runs(std::int64_t /*step*/, std::size_t /*phase*/) const { return true; }

  /// Returns the number, from 1, of the plan's batch that a phase's real term reads in `step`. No
  /// two real terms may read the same batch.
  virtual std::int64_t real_batch(std::int64_t step, std::size_t /*phase*/) const { return step; }

  /// Returns a number for the kind of step. Steps with the same number must run the same
  /// operations, because they share a recording.
  virtual int variant(std::int64_t /*step*/) const { return 0; }

  /// Returns large data on the host, such as the images, that a device with enough room should
  /// keep, so that it need not be copied at each step.
  virtual at::Tensor bulk_data() const { return {}; }

  /// Returns the factor that scales the learning rates at `step`, which runs from 1 to `steps`.
  virtual double rate_factor(std::int64_t /*step*/, std::int64_t /*steps*/) const { return 1; }

  std::vector<ParameterGroup> groups;
  std::vector<Phase> phases;
  /// The name under which each scalar is logged. It is empty for a scalar that is not a loss to
  /// log.
  std::vector<std::string> scalar_names;
  /// The names that replace `scalar_names` in a private stage, where real rows add only to the
  /// scalars that are a Statistic.
  std::vector<std::string> private_scalar_names;
  /// Statistics that training adapts to, which carry over to the next step. The tensor is flat, or
  /// undefined if the objective has none.
  at::Tensor adaptive_state;
};

}  // namespace causalgan
