#include "causalgan/image/gan/start/start_objective.h"

#include <ATen/TensorOperators.h>

#include "causalgan/image/gan/generator.h"
#include "causalgan/image/gan/networks.h"

namespace causalgan {
namespace {

class StartReplica final : public Replica {
  enum Input : std::size_t { kNoiseAndLabels, kWanted };

 public:
  StartReplica(const StartObjective& objective, const ReplicaState& state)
      : objective_(objective), weights_(state.weights.front()) {}

  bool is_staged() const override { return true; }

  Inputs load(const Batch& batch) const override {
    const Slice& slice = batch.generated;
    const Scm& scm = objective_.scm;
    const std::vector<float> values = scm.generate(
        slice.count, [&](std::int64_t r) { return slice.random(Purpose::generated_labels, r); });
    const at::Tensor input =
        generator_input(scm.model.schema, values, objective_.options,
                        [&](std::int64_t r) { return slice.random(Purpose::start_noise, r); });
    return {{}, {input, objective_.teacher(input)}};
  }

  void add_generated_term(const Slice& slice, const TermInputs& inputs, Sums& sums) override {
    const Pass drawn = objective_.generator.forward(weights_, inputs[kNoiseAndLabels]);
    const at::Tensor error = drawn.output.clamp(-1, 1) - inputs[kWanted];
    const double weight = slice.weight / static_cast<double>(error[0].numel());
    sums.scalars[0].add_(error.square().sum(), weight);
    objective_.generator.backward(drawn, through_clamp(drawn.output, error) * (2 * weight),
                                  {sums.gradients.front()});
  }

 private:
  const StartObjective& objective_;
  at::Tensor weights_;
};

}  // namespace

StartObjective::StartObjective(const Scm& scm, const GanOptions& options, Teacher teacher,
                               std::uint64_t seed, at::Device device)
    : scm(scm),
      options(options),
      teacher(std::move(teacher)),
      generator(make_generator(options, scm.model.features())) {
  groups.emplace_back(
      "generator", generator.layout(),
      AdamOptions{.rate = 3e-3 * std::min(16.0 / options.width, 1.0), .beta2 = 0.99},
      Random(seed, Purpose::initial_weights, 1, 0), device);
  phases.push_back({.groups = {0}, .has_real_term = false});
  private_scalar_names = scalar_names = {"imitation"};
}

std::unique_ptr<Replica> StartObjective::make_replica(const ReplicaState& state) const {
  return std::make_unique<StartReplica>(*this, state);
}

double StartObjective::rate_factor(std::int64_t step, std::int64_t steps) const {
  return std::min(static_cast<double>(step) / 50, falling_rate(step, steps));
}

at::Tensor through_clamp(const at::Tensor& images, const at::Tensor& gradient) {
  return gradient.masked_fill((images - images.clamp(-1, 1)) * gradient < 0, 0);
}

}  // namespace causalgan
