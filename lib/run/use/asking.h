#pragma once

#include "query/estimate.h"
#include "run/use/trained_run.h"

namespace causalgan {

struct Question {
  /// Either conditions whose joint probability is wanted, or a single node's name.
  std::vector<std::string> targets;
  std::vector<std::string> interventions;
  std::vector<std::string> evidence;
  std::vector<std::string> against;  ///< other interventions, to compare `interventions` with
  Sampling sampling;
};

struct Answer {
  std::string subject;  ///< "A=1", or for a mean, the node's name
  bool is_mean = false;
  Estimate estimate;
  std::optional<Estimate> against;
};

struct Answers {
  std::string condition;  ///< the query, as describe_query formats it
  std::string against;
  /// There is one answer, or one for each level if the target is a categorical node's name.
  std::vector<Answer> answers;
};

/// Answers a question from the run's controller. It logs a warning if an answer rests on little
/// data.
Answers ask(const TrainedRun& run, const Question& question);

}  // namespace causalgan
