#pragma once

#include "causalgan/core/measured.h"
#include "causalgan/data/tables/labels.h"

// The statistics of an audit, which read only labels and scores.
namespace causalgan {

/// A real image that an audit has scored.
struct AuditedImage {
  std::int64_t number = 0;  ///< its place among the scores
  std::uint32_t group = 0;  ///< Images of one person have the same.
};

/// An image that an action changes. Its edits are given by their places among the scores.
struct AuditedPair {
  AuditedImage original;
  std::int64_t direct = 0;                 ///< Only the acted node has changed.
  std::int64_t total = 0;                  ///< Its descendants have followed.
  std::int64_t placebo = 0;                ///< The direct edit has been made and undone.
  std::vector<AuditedImage> matches = {};  ///< real images that have the direct edit's labels
};

/// Means of the scores after an edit, less those before it.
struct ScoreChanges {
  std::int64_t images = 0;
  Measured direct;
  Measured total;
  /// The share of decisions that turn to yes, less the share that turn to no.
  Measured direct_decisions;
  Measured total_decisions;
};

struct Subgroup {
  std::string name;  ///< as in "Young=1" or "age<=52"
  ScoreChanges changes;
};

enum class AuditVerdict { dependence, no_dependence, inconclusive };

const char* verdict_name(AuditVerdict verdict);

/// What one action does to one score.
struct AuditEffect {
  std::string score;
  double threshold = 0;  ///< A score above it is a decision for yes.
  double tolerance = 0;  ///< A smaller change counts as none.
  ScoreChanges changes;
  Measured placebo;
  Measured real_gap;  ///< The matches' scores, less those of the originals that have matches.
  std::vector<Subgroup> subgroups;
  AuditVerdict verdict = AuditVerdict::inconclusive;
  std::string reason = {};  ///< A sentence that explains the verdict.
};

/// Measures the effect, without a verdict. `labels` has a row for each of `pairs`, from before the
/// action. Without a `threshold`, it is 0.5 if all scores lie between 0 and 1, and otherwise 0.
AuditEffect measure_effect(std::span<const AuditedPair> pairs, const Labels& labels,
                           std::span<const double> scores, std::optional<double> threshold);

/// Gives the effect its verdict. `completeness` is that of the direct edits.
void judge_effect(AuditEffect& effect, const Measured& completeness);

}  // namespace causalgan
