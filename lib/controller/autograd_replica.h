#pragma once

#include <c10/core/GradMode.h>
#include "controller/objective.h"

namespace causalgan {

/// Keeps backward passes on the tower's thread. Autograd would hand those on a GPU to one thread
/// for all of its towers, outside a capture's own.
class OnThisThread {
 public:
  OnThisThread() { state_.set_multithreading_enabled(false); }
  OnThisThread(const OnThisThread&) = delete;
  OnThisThread& operator=(const OnThisThread&) = delete;
  ~OnThisThread() { state_.set_multithreading_enabled(before_); }

 private:
  c10::AutogradState& state_ = c10::AutogradState::get_tls_state();
  bool before_ = state_.get_multithreading_enabled();
};

/// A group's parameters as autograd leaves that share its memory. Each is a leaf of its own, as the
/// gradient of a slice of one flat leaf would be a buffer of the whole size.
class Leaves {
 public:
  Leaves(const ParameterLayout& layout, const at::Tensor& flat);

  /// The MLP whose first parameter is the layout's `first`.
  at::Tensor run(const Mlp& mlp, std::size_t first, at::Tensor x) const;
  void add_gradient(const at::Tensor& loss, const at::Tensor& sums) const;

  /// From now on each of `rows` rows has leaves of its own, which still share that memory. So
  /// `add_gradient` gives each row's gradient, and takes `sums` of [rows, size]. 0 undoes it.
  void spread(std::int64_t rows);

 private:
  std::vector<at::Tensor> shared_;
  std::vector<at::Tensor> leaves_;
};

/// What the hard and the soft step share in autograd: the inputs, and the critic.
class AutogradReplica : public Replica {
 public:
  bool is_staged() const override { return true; }
  std::int64_t most_rows(bool clips) const override;
  Inputs load(const Batch& batch) const override;

  /// The real term itself, on leaves that are spread over the rows.
  void add_clipped_term(const Slice& slice, const TermInputs& inputs,
                        const ClippedSums& sums) override;

 protected:
  enum Input : std::size_t { kNoise, kValues, kMixing };  // generated rows have only the first

  AutogradReplica(const ControllerObjective& objective, const ReplicaState& state);

  const ControllerObjective& objective() const { return objective_; }
  const ControllerModel& model() const { return objective_.model; }

  at::Tensor score(const at::Tensor& features) const;
  at::Tensor run_mechanism(int node, const at::Tensor& input) const;
  void train_mechanisms(const at::Tensor& loss, Sums& sums) const;
  void add_critic_term(const Slice& slice, const at::Tensor& real, const at::Tensor& fake,
                       const at::Tensor& mixing, Sums& sums) const;

 private:
  const ControllerObjective& objective_;
  Leaves mechanisms_;
  Leaves critic_;
};

}  // namespace causalgan
