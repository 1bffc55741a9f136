#include "causalgan/scm/mechanisms/objective.h"

#include "causalgan/causalgan.h"

namespace causalgan {

ScmObjective::ScmObjective(const Labels& labels, const ScmOptions& options, std::uint64_t seed,
                           at::Device device)
    : labels(labels),
      options(options),
      model(labels.schema, options),
      critic(model.features(), options) {
  if (!options.paper_wgan) throw std::logic_error("only the paper's controller has a critic");
  const Random random(seed, Purpose::initial_weights, 0, 0);
  groups.emplace_back("controller", model.layout, AdamOptions{options.rate}, random.at(kMechanisms),
                      device);
  groups.emplace_back("critic", critic.layout, AdamOptions{options.critic_rate}, random.at(kCritic),
                      device);
  phases.assign(options.critic_updates,
                Phase{{kCritic}, true, /*has_generated_term=*/false, {kCritic}});
  phases.push_back({.groups = {kMechanisms, kCritic}, .clipped_groups = {kCritic}});
  scalar_names = {"critic", "penalty"};
  private_scalar_names = {"", ""};
}

std::unique_ptr<Replica> ScmObjective::make_replica(const ReplicaState& state) const {
  return uses_fused_step(options, state.weights.front().device())
             ? make_paper_fused_replica(*this, state)
             : make_paper_autograd_replica(*this, state);
}

bool uses_fused_step(const ScmOptions& options, at::Device device) {
  if (options.step == ScmStep::fused && !device.is_cpu()) {
    throw InputError("the controller's fused step runs on the CPU only, not on {}", device.str());
  }
  return options.step != ScmStep::autograd && device.is_cpu();
}

}  // namespace causalgan
