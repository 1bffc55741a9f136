#pragma once

#include <cstdint>
#include <optional>

namespace causalgan {

enum class ScmLoss {
  hybrid,   ///< the critic's loss + each node's likelihood given its real parents
  wgan_gp,  ///< the critic's loss alone, as in the paper
};

/// Two implementations of the same mathematics.
enum class ScmStep {
  automatic,  ///< fused on the CPU, autograd elsewhere
  fused,
  autograd,
};

/// `paper_wgan_options` has the other set of defaults.
struct ScmOptions {
  ScmLoss loss = ScmLoss::hybrid;
  ScmStep step = ScmStep::automatic;
  int node_width = 16;  ///< of each mechanism's hidden layers
  int critic_width = 32;
  double rate = 0;  ///< the mechanisms'; 0 picks what suits the loss
  double critic_rate = 5e-3;
  double penalty_weight = 1;
  double likelihood_weight = 10;  ///< lower lets the critic bend mechanisms to hide a missing edge

  int node_layers = 2;  ///< hidden ones
  int critic_layers = 2;

  bool paper_wgan = false;  ///< the paper WGAN (see ScmModel)
  int critic_updates = 0;   ///< in the paper WGAN: of the critic alone, before each update of both
  double stop_tvd = 0;      ///< in the paper WGAN: stop once the TVD from the data is below this
  std::int64_t stop_after = 5000;  ///< but not before this step

  /// Whether regressions replace the networks' heads after training (scm/regression), and how often
  /// they are fitted again for intervals. If unset, the plan decides by what that would cost.
  std::optional<bool> fits_regressions = std::nullopt;
  std::optional<int> replicates = std::nullopt;

  /// The largest family whose counts a private run releases (see TablePlan). If unset, the plan
  /// decides.
  std::optional<int> table_cells = std::nullopt;
  bool counts_every_node = false;  ///< The plan sets this if no node is left for DP-SGD.

  /// Without the likelihood, the mechanisms must move far slower than the critic that guides them.
  double resolved_rate() const {
    if (rate > 0) return rate;
    return loss == ScmLoss::hybrid ? 3e-3 : 5e-5;
  }
};

constexpr ScmOptions paper_wgan_options() {
  return {.loss = ScmLoss::wgan_gp,
          .node_width = 10,
          .critic_width = 15,
          .rate = 8e-5,
          .critic_rate = 8e-5,
          .penalty_weight = 0.1,
          .node_layers = 5,
          .critic_layers = 5,
          .paper_wgan = true,
          .critic_updates = 20,
          .stop_tvd = 0.02};
}

}  // namespace causalgan
