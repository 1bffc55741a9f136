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

class AutogradReplica final : public Replica {
  using enum ControllerObjective::Group;
  using enum ControllerObjective::Scalar;

 public:
  AutogradReplica(const ControllerObjective& objective, const std::vector<at::Tensor>& weights)
      : objective_(objective),
        model_(objective.model),
        device_(weights.front().device()),
        mechanisms_(model_.layout, weights[kMechanisms]),
        critic_(objective.critic.layout, weights[kCritic]) {}

  void add_real_term(const Slice& slice, Sums& sums) override {
    const Rows real = real_rows(slice);
    if (objective_.uses_likelihood()) {
      const at::Tensor loss = -slice.weight * real.log_probability.sum();
      mechanisms_.add_gradient(objective_.options.likelihood_weight * loss,
                               sums.gradients[kMechanisms]);
      sums.scalars[kLikelihoodLoss].add_(loss.detach());
    }

    const at::Tensor fake = generate(slice, Purpose::paired_labels, /*scored=*/false).features;
    const at::Tensor between = fake.lerp(real.features, mixing_weights(slice)).requires_grad_();
    const at::Tensor slope = torch::autograd::grad({score(between).sum()}, {between}, {},
                                                   /*retain_graph=*/true, /*create_graph=*/true)[0];
    const at::Tensor penalty = slice.weight * slope.square().sum();
    const at::Tensor distance = slice.weight * (score(fake) - score(real.features)).sum();
    critic_.add_gradient(distance + objective_.options.penalty_weight * penalty,
                         sums.gradients[kCritic]);
    sums.scalars[kCriticLoss].add_(distance.detach());
    sums.scalars[kPenalty].add_(penalty.detach());
  }

  void add_generated_term(const Slice& slice, Sums& sums) override {
    const Rows fake = generate(slice, Purpose::generated_labels, /*scored=*/true);
    const at::Tensor scores = score(fake.features).detach();
    const at::Tensor loss =
        -slice.weight * ((scores - objective_.baseline()) * fake.log_probability).sum();
    mechanisms_.add_gradient(loss, sums.gradients[kMechanisms]);
    sums.scalars[kFakeScore].add_(scores.sum(), slice.weight);
  }

 private:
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

  Rows real_rows(const Slice& slice) const {
    const at::Tensor table =
        to_tensor(objective_.labels.gather(slice.rows), {slice.count, -1}, device_);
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

  Rows generate(const Slice& slice, Purpose purpose, bool scored) const {
    const c10::AutoGradMode recording(scored);
    std::vector<float> host(slice.count * model_.features());
    for (std::int64_t r = 0; r < slice.count; ++r) {
      model_.draw_noise(slice.random(purpose, r), &host[r * model_.features()], 1);
    }
    const at::Tensor noise = to_tensor(host, {slice.count, -1}, device_);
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

  /// One weight for each row of the slice in hand, [rows, 1].
  at::Tensor mixing_weights(const Slice& slice) const {
    std::vector<float> host(slice.count);
    for (std::int64_t r = 0; r < slice.count; ++r) {
      host[r] = slice.random(Purpose::interpolation, r).uniform();
    }
    return to_tensor(host, {slice.count, 1}, device_);
  }

  const ControllerObjective& objective_;
  const ControllerModel& model_;
  at::Device device_;
  Leaves mechanisms_;
  Leaves critic_;
};

}  // namespace

std::unique_ptr<Replica> make_autograd_replica(const ControllerObjective& objective,
                                               const std::vector<at::Tensor>& weights) {
  return std::make_unique<AutogradReplica>(objective, weights);
}

}  // namespace causalgan
