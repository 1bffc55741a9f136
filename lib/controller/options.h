#pragma once

namespace causalgan {

enum class ControllerLoss {
  hybrid,   ///< the critic's loss + each node's likelihood given its real parents
  wgan_gp,  ///< the critic's loss alone, as in the paper
};

/// Two implementations of the same mathematics.
enum class ControllerStep {
  automatic,  ///< fused on the CPU, autograd elsewhere
  fused,
  autograd,
};

struct ControllerOptions {
  ControllerLoss loss = ControllerLoss::hybrid;
  ControllerStep step = ControllerStep::automatic;
  int node_width = 16;  ///< of each mechanism's two hidden layers
  int critic_width = 32;
  double rate = 0;  ///< the mechanisms'; 0 picks what suits the loss
  double critic_rate = 5e-3;
  double penalty_weight = 1;
  double likelihood_weight = 10;  ///< lower lets the critic bend mechanisms to hide a missing edge

  /// Without the likelihood, the mechanisms must move far slower than the critic that guides them.
  double resolved_rate() const {
    if (rate > 0) return rate;
    return loss == ControllerLoss::hybrid ? 3e-3 : 5e-5;
  }
};

}  // namespace causalgan
