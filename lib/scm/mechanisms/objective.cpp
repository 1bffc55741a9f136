#include "causalgan/scm/mechanisms/objective.h"

#include "causalgan/causalgan.h"
#include "causalgan/scm/mechanisms/noisy_tables.h"

namespace causalgan {

ScmObjective::ScmObjective(const Labels& labels, const ScmOptions& options, std::uint64_t seed,
                           at::Device device)
    : labels(labels),
      options(options),
      model(labels.schema, options),
      critic(model.features(), options),
      is_counted(TablePlan(labels.schema, options.table_cells.value_or(0)).is_counted) {
  // Some of the critic's biases have a true gradient of zero. A smaller epsilon would turn its
  // rounding noise, which differs between tower counts, into full steps.
  const auto adam = [&](double rate) {
    return options.paper_wgan ? AdamOptions{rate} : AdamOptions{rate, 0, 0.99, 1e-5};
  };
  const Random random(seed, Purpose::initial_weights, 0, 0);
  ParameterLayout layout = model.layout;
  for (int n = 0; n < model.nodes(); ++n) {
    if (!is_counted[n]) continue;
    for (const Dense& dense : model.mechanisms[n]) {
      layout.set_rate(dense.weight.name, 0);
      if (dense.bias) layout.set_rate(dense.bias->name, 0);
    }
  }
  groups.emplace_back("controller", layout, adam(options.resolved_rate()), random.at(kMechanisms),
                      device);
  groups.emplace_back("critic", critic.layout, adam(options.critic_rate), random.at(kCritic),
                      device);
  if (options.paper_wgan)
    phases.assign(options.critic_updates,
                  Phase{{kCritic}, true, /*has_generated_term=*/false, {kCritic}});
  phases.push_back({.groups = {kMechanisms, kCritic}, .clipped_groups = {kCritic}});
  if (uses_likelihood()) phases.back().clipped_groups.push_back(kMechanisms);
  scalar_names = {"critic", "penalty", "", uses_likelihood() ? "likelihood" : ""};
  private_scalar_names = {"", "", options.paper_wgan ? "" : "fake_score", ""};
  if (!options.paper_wgan) adaptive_state = groups.front().weights.new_zeros({1});
}

std::unique_ptr<Replica> ScmObjective::make_replica(const ReplicaState& state) const {
  if (uses_fused_step(options, state.weights.front().device())) {
    return options.paper_wgan ? make_paper_fused_replica(*this, state)
                              : make_fused_replica(*this, state);
  }
  return options.paper_wgan ? make_paper_autograd_replica(*this, state)
                            : make_autograd_replica(*this, state);
}

double ScmObjective::rate_factor(std::int64_t step, std::int64_t steps) const {
  if (options.paper_wgan) return 1;
  return static_cast<double>(steps - step + 1) / static_cast<double>(steps);
}

bool uses_fused_step(const ScmOptions& options, at::Device device) {
  if (options.step == ScmStep::fused && !device.is_cpu()) {
    throw InputError("the controller's fused step runs on the CPU only, not on {}", device.str());
  }
  return options.step != ScmStep::autograd && device.is_cpu();
}

}  // namespace causalgan
