#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include "causalgan/scm/mechanisms/autograd_replica.h"

namespace causalgan {
namespace {

class PaperAutogradReplica final : public AutogradReplica {
 public:
  PaperAutogradReplica(const ScmObjective& objective, const ReplicaState& state)
      : AutogradReplica(objective, state) {}

  void add_real_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const OnThisThread on_this_thread;
    add_critic_term(slice, inputs[kValues], generate(inputs[kNoise], /*recorded=*/false),
                    inputs[kMixing], sums);
  }

  void add_generated_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const OnThisThread on_this_thread;
    train_mechanisms(-slice.weight * score(generate(inputs[kNoise], /*recorded=*/true)).sum(),
                     sums);
  }

 private:
  at::Tensor generate(const at::Tensor& noise, bool recorded) const {
    const c10::AutoGradMode recording(recorded);
    const std::vector<at::Tensor> own_noise = noise.split(model().wgan_noise, 1);
    std::vector<at::Tensor> outputs;
    for (int n = 0; n < model().nodes(); ++n) {
      std::vector<at::Tensor> inputs = {own_noise[n]};
      for (const int parent : model().schema[n].parents) inputs.push_back(outputs[parent]);
      outputs.push_back(run_mechanism(n, at::cat(inputs, 1)).sigmoid());
    }
    return at::cat(outputs, 1);
  }
};

}  // namespace

std::unique_ptr<Replica> make_paper_autograd_replica(const ScmObjective& objective,
                                                     const ReplicaState& state) {
  return std::make_unique<PaperAutogradReplica>(objective, state);
}

}  // namespace causalgan
