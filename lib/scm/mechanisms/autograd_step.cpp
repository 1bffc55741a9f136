#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>

#include "causalgan/scm/mechanisms/autograd_replica.h"
#include "causalgan/scm/mechanisms/tensor_heads.h"

namespace causalgan {
namespace {

class HardAutogradReplica final : public AutogradReplica {
  using enum ScmObjective::Scalar;

 public:
  HardAutogradReplica(const ScmObjective& objective, const ReplicaState& state)
      : AutogradReplica(objective, state), baseline_(state.adaptive_state) {}

  void add_real_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const OnThisThread on_this_thread;
    const Rows real = real_rows(inputs[kValues]);
    if (objective().uses_likelihood()) {
      const at::Tensor loss = -slice.weight * real.log_probability.sum();
      train_mechanisms(objective().options.likelihood_weight * loss, sums);
      sums.scalars[kLikelihoodLoss].add_(loss.detach());
    }

    add_critic_term(slice, real.features, generate(inputs[kNoise], /*scored=*/false).features,
                    inputs[kMixing], sums);
  }

  void add_generated_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const OnThisThread on_this_thread;
    const Rows fake = generate(inputs[kNoise], /*scored=*/true);
    const at::Tensor scores = score(fake.features).detach();
    const at::Tensor loss = -slice.weight * ((scores - baseline_) * fake.log_probability).sum();
    train_mechanisms(loss, sums);
    sums.scalars[kFakeScore].add_(scores.sum(), slice.weight);
  }

  void adapt(std::size_t /*phase*/, const at::Tensor& scalars) override {
    baseline_.copy_(scalars[kFakeScore]);
  }

 private:
  struct Rows {
    at::Tensor features;         // [rows, features]
    at::Tensor log_probability;  // [rows, 1]; undefined unless it was asked for
  };

  /// Runs the node's mechanism. `features` holds the features of all nodes before `node`.
  at::Tensor head(int node, const std::vector<at::Tensor>& features, const at::Tensor& like) const {
    std::vector<at::Tensor> inputs = {like.new_empty({like.size(0), 0})};
    for (const int parent : model().schema[node].parents) inputs.push_back(features[parent]);
    return run_mechanism(node, at::cat(inputs, 1));
  }

  static Rows join(const std::vector<at::Tensor>& features, const std::vector<at::Tensor>& logs) {
    return {at::cat(features, 1), logs.empty() ? at::Tensor() : at::cat(logs, 1).sum(1, true)};
  }

  Rows real_rows(const at::Tensor& table) const {
    std::vector<at::Tensor> features;
    std::vector<at::Tensor> logs;
    for (int n = 0; n < model().nodes(); ++n) {
      const at::Tensor values = table.narrow(1, n, 1);
      if (objective().uses_likelihood()) {
        logs.push_back(log_probability(model().schema[n], head(n, features, table), values));
      }
      features.push_back(encode_values(model().schema[n], values));
    }
    return join(features, logs);
  }

  Rows generate(const at::Tensor& noise, bool scored) const {
    const c10::AutoGradMode recording(scored);
    std::vector<at::Tensor> features;
    std::vector<at::Tensor> logs;
    for (int n = 0; n < model().nodes(); ++n) {
      const Variable& node = model().schema[n];
      const at::Tensor outputs = head(n, features, noise);
      at::Tensor values =
          sample_head(node, outputs.detach(), noise.narrow(1, model().offsets[n], node.features()));
      if (scored) logs.push_back(log_probability(node, outputs, values));
      if (has_spline(node)) {
        values = values.clamp(node.standardise(node.range.low), node.standardise(node.range.high));
      }
      features.push_back(encode_values(node, values));
    }
    return join(features, logs);
  }

  at::Tensor baseline_;
};

}  // namespace

std::unique_ptr<Replica> make_autograd_replica(const ScmObjective& objective,
                                               const ReplicaState& state) {
  return std::make_unique<HardAutogradReplica>(objective, state);
}

}  // namespace causalgan
