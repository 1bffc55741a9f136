#pragma once

#include "causalgan/image/scores/edit_judge.h"
#include "causalgan/run/audit/effects.h"
#include "causalgan/run/audit/score_book.h"
#include "causalgan/run/use/pair_folder.h"
#include "causalgan/run/use/trained_run.h"

namespace causalgan {

struct AuditOptions {
  std::vector<std::string> actions;   ///< Each is audited alone.
  std::vector<std::string> evidence;  ///< what an image must have to be edited
  std::string data;                   ///< empty for the images that the run held out
  bool held_out = false;
  std::int64_t count = 0;  ///< the most images to edit for an action; 0 for all
  bool full_size = true;
  std::optional<double> threshold;
  std::string group_by;
  bool allows_unidentified = false;
  std::uint64_t seed = 0;
  std::string out;  ///< the folder for the report and the pairs' scores; may be empty
};

struct AuditedAction {
  std::string action;       ///< as in "Male=1"
  std::int64_t unsure = 0;  ///< how many images were left out, because their label was a guess
  EditQuality quality = {};
  std::vector<AuditEffect> effects = {};     ///< one for each score
  std::vector<PairSheet> most_changed = {};  ///< one for each of the first few scores
};

struct Audit {
  std::vector<AuditedAction> actions;
  std::string group_by;  ///< the column whose groups the intervals respect, if any
  std::vector<std::string> caveats;
};

/// Measures how the classifier's scores change when real images are edited. If `options.out` is
/// set, it writes report.html and pairs.csv there.
Audit audit_classifier(const TrainedRun& run, const AuditOptions& options,
                       const UsersClassifier& classifier);

/// Returns the report as one HTML page.
std::string audit_page(const Audit& audit);

/// The rows of an effect's summary: a name, the figure with its interval, and what it means.
std::vector<std::vector<std::string>> summary_of(const AuditedAction& action,
                                                 const AuditEffect& effect);

}  // namespace causalgan
