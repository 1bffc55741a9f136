#pragma once

#include <cstdint>
#include <optional>

namespace causalgan {

enum class ScmLoss {
  hybrid,   ///< Each node gets a regression.
  wgan_gp,  ///< Networks learn from a critic, as in the paper.
};

/// Two implementations of the same mathematics.
enum class ScmStep {
  automatic,  ///< fused on the CPU, autograd elsewhere
  fused,
  autograd,
};

/// `paper_wgan_options` has the other set of defaults. The sizes also describe the networks of a
/// stored run.
struct ScmOptions {
  ScmLoss loss = ScmLoss::hybrid;
  ScmStep step = ScmStep::automatic;
  int node_width = 16;  ///< of each mechanism's hidden layers
  int critic_width = 15;
  double rate = 8e-5;  ///< the mechanisms'
  double critic_rate = 8e-5;
  double penalty_weight = 0.1;

  int node_layers = 2;  ///< hidden ones
  int critic_layers = 5;

  bool paper_wgan = false;  ///< the paper WGAN (see ScmModel)
  int critic_updates = 0;   ///< in the paper WGAN: of the critic alone, before each update of both
  double stop_tvd = 0;      ///< in the paper WGAN: stop once the TVD from the data is below this
  std::int64_t stop_after = 5000;  ///< but not before this step

  /// Whether the regressions are fitted exactly (scm/regression), and not in rounds (scm/noisy).
  /// If this or the number of replicates for intervals is unset, the plan decides.
  std::optional<bool> fits_exactly = std::nullopt;
  std::optional<int> replicates = std::nullopt;

  /// The largest family whose counts a private run releases (see TablePlan). If unset, the plan
  /// decides.
  std::optional<int> table_cells = std::nullopt;
  /// The plan sets this if a private run learns every node from one release of statistics.
  bool is_released = false;

  bool takes_steps() const { return fits_exactly != true && !is_released; }
};

constexpr ScmOptions paper_wgan_options() {
  return {.loss = ScmLoss::wgan_gp,
          .node_width = 10,
          .node_layers = 5,
          .paper_wgan = true,
          .critic_updates = 20,
          .stop_tvd = 0.02};
}

}  // namespace causalgan
