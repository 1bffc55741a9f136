// A canary audit of the noisy steps and of the statistics that are released once
// (Jagielski, Ullman and Oprea 2020; Nasr et al. 2021).
//
// An attacker sees every noisy sum of a short run, and guesses whether an extreme row was in the
// data. How well that goes gives a lower bound on epsilon, which holds with 95% confidence.

#include <ATen/ops/cat.h>
#include <fmt/format.h>

#include <boost/math/distributions/binomial.hpp>

#include "causalgan/data/demo/demo.h"
#include "causalgan/engine/towers/towers.h"
#include "causalgan/graph/parse_graph.h"
#include "causalgan/image/gan/models.h"
#include "causalgan/image/gan/start/image_release.h"
#include "causalgan/privacy/accountant.h"
#include "causalgan/scm/mechanisms/objective.h"
#include "causalgan/scm/noisy/noisy_tables.h"
#include "causalgan/scm/noisy/round_objective.h"
#include "privacy/watched_release.h"

namespace causalgan {
namespace {

constexpr std::int64_t kRows = 2;  // more would only hide the canary
constexpr std::int64_t kBatch = 1;
constexpr std::int64_t kSteps = 4;
constexpr double kClip = 0.01;
constexpr double kDelta = 1e-5;
constexpr double kClaimed = 2;

using MakeObjective = std::function<std::unique_ptr<Objective>()>;

/// From Clopper and Pearson's bounds on the rates of true and false alarms.
double bound_at(double threshold, const std::vector<double>& with,
                const std::vector<double>& without) {
  using Binomial = boost::math::binomial;
  const auto alarms = [&](const std::vector<double>& scores) {
    return static_cast<double>(
        std::ranges::count_if(scores, [&](double x) { return x > threshold; }));
  };
  const auto trials = static_cast<double>(with.size());
  const double caught = Binomial::find_lower_bound_on_p(trials, alarms(with), 0.025);
  const double accused = Binomial::find_upper_bound_on_p(trials, alarms(without), 0.025);
  return std::log(std::max((caught - kDelta) / accused, 1.0));
}

std::pair<double, double> best_threshold(const std::vector<double>& with,
                                         const std::vector<double>& without) {
  std::pair<double, double> best = {0, -1};
  for (const double threshold : without) {
    if (const double bound = bound_at(threshold, with, without); bound > best.second)
      best = {threshold, bound};
  }
  return best;
}

/// The attacker's score in each of some runs, in which `sabotage` multiplies the noise.
using Attack = std::function<std::vector<double>(bool canary, double sabotage, int trials)>;

double lower_bound(const Attack& attack, double sabotage, int trials) {
  // The threshold is chosen on runs of its own.
  const auto [threshold, rehearsed] =
      best_threshold(attack(true, sabotage, trials / 4), attack(false, sabotage, trials / 4));
  return bound_at(threshold, attack(true, sabotage, trials), attack(false, sabotage, trials));
}

/// Attacks statistics that are released once by their likelihood ratio, which no test can beat.
/// `release` publishes those of some rows, of which row 0 is the canary.
Attack attack_on_release(
    const std::function<void(std::span<const std::int64_t> rows, Release&)>& release) {
  const double noise = noise_for(1, 1, kClaimed, kDelta, Accountant::prv);
  return [=](bool canary, double sabotage, int trials) {
    constexpr std::array<std::int64_t, kRows> kAll = {0, 1};
    std::vector<double> scores(trials);
    for (double& score : scores) {
      WatchedRelease seen(SecureKey::fresh(), noise, sabotage);
      release(std::span(kAll).subspan(canary ? 0 : 1), seen);
      WatchedRelease other(&seen);
      release(std::span(kAll).subspan(canary ? 1 : 0), other);
      score = (canary ? -1 : 1) * other.log_likelihood_ratio();
    }
    return scores;
  };
}

/// Of the groups that real rows reach, in the step's first phase.
at::Tensor released(const Objective& objective, const Sums& sums) {
  std::vector<at::Tensor> parts;
  for (const std::size_t g : objective.phases[0].clipped_groups) parts.push_back(sums.gradients[g]);
  return at::cat(parts);
}

class StepAudit {
 public:
  /// The first value of `labels` is the canary's. NaN stands for its absence, as such a row adds
  /// nothing and leaves the row count as it is.
  StepAudit(Labels& labels, const MakeObjective& make) : labels_(labels), objective_(make()) {
    objective_->phases[0].has_generated_term = false;  // public, so the attacker can subtract it
    const BatchPlan all(kRows, kRows, 0, {kClip, 0, SecureKey::from_seed(0, "attacker")});
    const auto sum_with = [&](bool canary) {
      set_canary(canary);
      Towers towers(*objective_, all, {});
      return released(*objective_, towers.reduce(1, 0));
    };
    direction_ = sum_with(true).sub(sum_with(false));
  }

  std::vector<double> scores(bool canary, double noise, int trials) {
    set_canary(canary);
    Towers towers(*objective_, BatchPlan(kRows, kBatch, 0, {kClip, noise, SecureKey::fresh()}),
                  {.towers = 2, .threads = 2});
    std::vector<double> totals(trials);
    for (std::int64_t i = 0; i < trials * kSteps; ++i) {
      totals[i / kSteps] +=
          released(*objective_, towers.reduce(i + 1, 0)).dot(direction_).item<double>();
    }
    return totals;
  }

 private:
  void set_canary(bool present) { labels_.values[0] = present ? 1000 : NAN; }

  Labels& labels_;
  std::unique_ptr<Objective> objective_;
  at::Tensor direction_;
};

int audit_all() {
  Labels labels = read_labels(Table("a,b\n0.1,0\n0.2,1\n", "audit"),
                              parse_graph("digraph { a -> b }", "audit"));
  const TemporaryFolder cache;
  const PackedImages images(*demo_images(kRows), {16, 3}, cache.path(), 1);
  const ScmModel model(labels.schema, {.node_width = 4});
  const Scm scm{model, model.layout.initial_values(Random(1))};
  const auto small_options = [](ImageModel kind) {
    GanOptions options = gan_defaults(kind, /*paper=*/false);
    options.image_size = 16;
    options.channels = 3;
    options.width = 2;
    options.discriminator_updates = 1;
    return options;
  };
  fmt::print("claimed: epsilon {} at delta {}\n", kClaimed, kDelta);
  bool sound = true;
  const auto audit = [&](const char* name, int trials, const Attack& attack) {
    const double honest = lower_bound(attack, 1, trials);
    const double sabotaged = lower_bound(attack, 0.1, trials);
    fmt::print("{:20} {:6} runs each way: at least {:.2f}; with a tenth of the noise, {:.2f}\n",
               name, trials, honest, sabotaged);
    sound &= honest < kClaimed && sabotaged > kClaimed;
  };

  const Labels discrete = read_labels(Table("a,b,c\n0,0,1\n1,1,0\n", "audit"),
                                      parse_graph("digraph { a -> b -> c }", "audit"));
  audit("tables", 100'000, attack_on_release([&](auto rows, Release& release) {
          release_tables(TablePlan(discrete.schema, 4), discrete, rows, release);
        }));
  labels.values[0] = 1000;
  audit("pictures' statistics", 1000, attack_on_release([&](auto rows, Release& release) {
          release_image_model({labels, images, scm}, rows, kRows,
                              small_options(ImageModel::modulated), 0, release);
        }));

  const double noise =
      noise_for(sample_rate(kBatch, kRows), kSteps, kClaimed, kDelta, Accountant::prv);
  const auto audit_steps = [&](const char* name, int trials, const MakeObjective& make) {
    StepAudit steps(labels, make);
    audit(name, trials, [&](bool canary, double sabotage, int count) {
      return steps.scores(canary, noise * sabotage, count);
    });
  };
  audit_steps("controller", 2000, [&] {
    return std::make_unique<RoundObjective>(labels, RoundFit::Setting{labels.schema, {}, kRows},
                                            RoundObjective::Steps{1, kBatch, noise, kClip});
  });
  for (const auto& [name, kind] : {std::pair("modulated CausalGAN", ImageModel::modulated),
                                   {"CausalGAN", ImageModel::dcgan},
                                   {"CausalBEGAN", ImageModel::began}}) {
    const GanOptions options = small_options(kind);
    audit_steps(name, 1000,
                [&] { return make_image_objective({labels, images, scm}, options, 0, at::kCPU); });
  }
  return sound ? 0 : 1;
}

}  // namespace
}  // namespace causalgan

int main() try {  // Indirectly, or clang-tidy follows every call from here through Boost.Math, and
                  // never ends.
  return std::function(causalgan::audit_all)();
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
