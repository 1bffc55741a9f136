#pragma once

#include "causalgan/run/use/trained_run.h"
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
};

/// Answers a question from the run's SCM. It logs a warning if an answer rests on little
/// data, and throws InputError if the question is not identifiable and does not allow that.
Answers ask(const TrainedRun& run, const Question& question);

}  // namespace causalgan
