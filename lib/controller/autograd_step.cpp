#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/linear.h>
#include <c10/core/GradMode.h>
#include <torch/csrc/autograd/autograd.h>

#include "controller/objective.h"
#include "controller/tensor_heads.h"
#include "nn/tensors.h"

namespace causalgan {
namespace {

/// A group's parameters as autograd leaves that share its memory. Each is a leaf of its own, as the
/// gradient of a slice of one flat leaf would be a buffer of the whole size.
class Leaves {
 public:
  Leaves(const ParameterLayout& layout, const at::Tensor& flat) {
    for (const Parameter& parameter : layout.parameters()) {
      leaves_.push_back(view_of(flat, parameter).detach().requires_grad_());
    }
  }

  /// The MLP whose first parameter is the layout's `first`.
  at::Tensor run(const Mlp& mlp, std::size_t first, at::Tensor x) const {
    for (const Dense& dense : mlp) {
      const at::Tensor& weight = leaves_[first++];
      x = at::linear(x, weight, dense.bias ? leaves_[first++] : at::Tensor());
      if (&dense != &mlp.back()) x = at::leaky_relu(x, kLeakySlope);
    }
    return x;
  }

  void add_gradient(const at::Tensor& loss, const at::Tensor& sums) const {
    std::vector<at::Tensor> gradients = torch::autograd::grad({loss}, leaves_);
    for (at::Tensor& gradient : gradients) gradient = gradient.flatten();
    sums.add_(at::cat(gradients));
  }

 private:
  std::vector<at::Tensor> leaves_;
};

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

class AutogradReplica final : public Replica {
  using enum ControllerObjective::Group;
  using enum ControllerObjective::Scalar;

 public:
  AutogradReplica(const ControllerObjective& objective, const ReplicaState& state)
      : objective_(objective),
        model_(objective.model),
        baseline_(state.steering),
        mechanisms_(model_.layout, state.weights[kMechanisms]),
        critic_(objective.critic.layout, state.weights[kCritic]) {}

  bool is_staged() const override { return true; }

  Inputs load(const Batch& batch) const override {
    const Slice& real = batch.real;
    return {{draw_noise(real, Purpose::paired_labels),
             to_tensor(objective_.labels.gather(real.rows), {real.count, model_.nodes()}, at::kCPU),
             mixing_weights(real)},
            {draw_noise(batch.generated, Purpose::generated_labels)}};
  }

  void add_real_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const OnThisThread on_this_thread;
    const Rows real = real_rows(inputs[kValues]);
    if (objective_.uses_likelihood()) {
      const at::Tensor loss = -slice.weight * real.log_probability.sum();
      mechanisms_.add_gradient(objective_.options.likelihood_weight * loss,
                               sums.gradients[kMechanisms]);
      sums.scalars[kLikelihoodLoss].add_(loss.detach());
    }

    const at::Tensor fake = generate(inputs[kNoise], /*scored=*/false).features;
    const at::Tensor between = fake.lerp(real.features, inputs[kMixing]).requires_grad_();
    const at::Tensor slope = torch::autograd::grad({score(between).sum()}, {between}, {},
                                                   /*retain_graph=*/true, /*create_graph=*/true)[0];
    const at::Tensor penalty = slice.weight * slope.square().sum();
    const at::Tensor distance = slice.weight * (score(fake) - score(real.features)).sum();
    critic_.add_gradient(distance + objective_.options.penalty_weight * penalty,
                         sums.gradients[kCritic]);
    sums.scalars[kCriticLoss].add_(distance.detach());
    sums.scalars[kPenalty].add_(penalty.detach());
  }

  void add_generated_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const OnThisThread on_this_thread;
    const Rows fake = generate(inputs[kNoise], /*scored=*/true);
    const at::Tensor scores = score(fake.features).detach();
    const at::Tensor loss = -slice.weight * ((scores - baseline_) * fake.log_probability).sum();
    mechanisms_.add_gradient(loss, sums.gradients[kMechanisms]);
    sums.scalars[kFakeScore].add_(scores.sum(), slice.weight);
  }

  void steer(std::size_t /*phase*/, const at::Tensor& scalars) override {
    baseline_.copy_(scalars[kFakeScore]);
  }

 private:
  enum Input : std::size_t { kNoise, kValues, kMixing };  // generated rows have only the first

  struct Rows {
    at::Tensor features;         // [rows, features]
    at::Tensor log_probability;  // [rows, 1]; undefined unless it was asked for
  };

  at::Tensor score(const at::Tensor& features) const {
    return critic_.run(objective_.critic.mlp, 0, features);
  }

  /// `features` holds those of the nodes before `node`.
  at::Tensor head(int node, const std::vector<at::Tensor>& features, const at::Tensor& like) const {
    std::vector<at::Tensor> inputs = {like.new_empty({like.size(0), 0})};
    for (const int parent : model_.schema[node].parents) inputs.push_back(features[parent]);
    const Mlp& mlp = model_.mechanisms[node];
    return mechanisms_.run(mlp, 2 * mlp.size() * node, at::cat(inputs, 1));
  }

  static Rows join(const std::vector<at::Tensor>& features, const std::vector<at::Tensor>& logs) {
    return {at::cat(features, 1), logs.empty() ? at::Tensor() : at::cat(logs, 1).sum(1, true)};
  }

  Rows real_rows(const at::Tensor& table) const {
    std::vector<at::Tensor> features;
    std::vector<at::Tensor> logs;
    for (int n = 0; n < model_.nodes(); ++n) {
      const at::Tensor values = table.narrow(1, n, 1);
      if (objective_.uses_likelihood()) {
        logs.push_back(log_probability(model_.schema[n], head(n, features, table), values));
      }
      features.push_back(encode_values(model_.schema[n], values));
    }
    return join(features, logs);
  }

  Rows generate(const at::Tensor& noise, bool scored) const {
    const c10::AutoGradMode recording(scored);
    std::vector<at::Tensor> features;
    std::vector<at::Tensor> logs;
    for (int n = 0; n < model_.nodes(); ++n) {
      const Variable& node = model_.schema[n];
      const at::Tensor outputs = head(n, features, noise);
      at::Tensor values =
          sample_head(node, outputs.detach(), noise.narrow(1, model_.offsets[n], node.features()));
      if (scored) logs.push_back(log_probability(node, outputs, values));
      if (!node.is_discrete()) {
        values = values.clamp(node.standardise(node.range.low), node.standardise(node.range.high));
      }
      features.push_back(encode_values(node, values));
    }
    return join(features, logs);
  }

  at::Tensor draw_noise(const Slice& slice, Purpose purpose) const {
    std::vector<float> host(slice.count * model_.features());
    for (std::int64_t r = 0; r < slice.count; ++r) {
      model_.draw_noise(slice.random(purpose, r), &host[r * model_.features()], 1);
    }
    return to_tensor(host, {slice.count, model_.features()}, at::kCPU);
  }

  /// One weight for each row of the slice in hand, [rows, 1].
  static at::Tensor mixing_weights(const Slice& slice) {
    std::vector<float> host(slice.count);
    for (std::int64_t r = 0; r < slice.count; ++r) {
      host[r] = slice.random(Purpose::interpolation, r).uniform();
    }
    return to_tensor(host, {slice.count, 1}, at::kCPU);
  }

  const ControllerObjective& objective_;
  const ControllerModel& model_;
  at::Tensor baseline_;
  Leaves mechanisms_;
  Leaves critic_;
};

}  // namespace

std::unique_ptr<Replica> make_autograd_replica(const ControllerObjective& objective,
                                               const ReplicaState& state) {
  return std::make_unique<AutogradReplica>(objective, state);
}

}  // namespace causalgan
