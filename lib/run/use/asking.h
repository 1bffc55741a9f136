#pragma once

#include "query/estimate.h"
#include "run/use/trained_run.h"

namespace causalgan {

struct Question {
  std::vector<std::string> targets;  ///< conditions that are to hold together, or one node's name
  std::vector<std::string> interventions;
  std::vector<std::string> evidence;
  std::vector<std::string> against;  ///< other interventions, to compare those with
  Sampling sampling;
};

struct Answer {
  std::string subject;  ///< "A=1", or for a mean, the node's name
  bool is_mean = false;
  Estimate estimate;
  std::optional<Estimate> against;
};

struct Answers {
  std::string condition;  ///< as describe_query has it
  std::string against;
  std::vector<Answer> answers;  ///< one, or for a categorical node's name, one for each level
};

/// Logs warnings about answers that rest on little data.
Answers ask(const TrainedRun& run, const Question& question);

}  // namespace causalgan
