#pragma once

#include "causalgan/run/use/trained_run.h"
#include "causalgan/scm/effects/arm_weights.h"
#include "causalgan/scm/query/estimate.h"
#include "causalgan/scm/query/scenario_flags.h"

namespace causalgan {

struct Question {
  /// Either conditions whose joint probability is wanted, or a single node's name.
  std::vector<std::string> targets;
  std::vector<std::string> interventions;
  std::vector<std::string> evidence;
  std::vector<std::string> against;  ///< other interventions, to compare `interventions` with
  Sampling sampling;
  ScenarioFlags scenario = {};
  std::string rows = {};  ///< a table for whose rows the effect is wanted
  std::string out = {};   ///< where that goes; empty for a stream
};

/// The ratio of two probabilities, or of their odds.
struct Ratio {
  double value = 1;
  std::optional<Range> interval;
};

struct Answer {
  std::string subject;  ///< "A=1", or for a mean, the node's name
  bool is_mean = false;
  Estimate estimate;
  std::optional<Estimate> against;
  /// The 95% intervals of `estimate`, of `against` and of their difference. They cover the error of
  /// the fit, and are unset if the run has no replicates.
  std::optional<Range> interval = std::nullopt;
  std::optional<Range> against_interval = std::nullopt;
  std::optional<Range> effect_interval = std::nullopt;
  /// They compare two probabilities, and are unset if one of those rules the ratio out.
  std::optional<Ratio> ratio = std::nullopt;
  std::optional<Ratio> odds_ratio = std::nullopt;
};

/// What a doubly robust effect rests on.
struct Adjustment {
  std::vector<std::string> covariates;
  std::array<ArmOverlap, 2> overlap;  ///< of the action, and of the one that it is set against
  std::vector<Balance> balance;
};

struct Answers {
  std::string condition;  ///< the query, as describe_query formats it
  std::string against;
  /// There is one answer, or one for each level if the target is a categorical node's name.
  std::vector<Answer> answers;
  /// For a categorical node whose levels are all numbers, such as a small count: their mean.
  std::optional<Answer> mean = std::nullopt;
  std::string why_no_intervals = {};  ///< A phrase that follows "because". Empty if there are some.
  bool is_identified =
      true;  ///< It is false if the answers ignore hidden causes that are in the way.
  std::optional<Adjustment> adjustment = std::nullopt;  ///< It is unset if the model answers alone.
};

/// Reads conditions, or a node's name. That of a categorical node gives a target for each level.
std::vector<Target> parse_targets(const Schema& schema, const std::vector<std::string>& texts);

/// Answers a question from the run's SCM, or for a doubly robust effect, from its rows. It logs a
/// warning if an answer rests on little data, and throws InputError if the question is not
/// identifiable and does not allow that.
Answers ask(const TrainedRun& run, const Question& question);

}  // namespace causalgan
