#pragma once

#include "causalgan/image/gan/generator.h"
#include "causalgan/privacy/ledger.h"
#include "causalgan/run/store/record.h"
#include "causalgan/scm/mechanisms/scm.h"
#include "causalgan/scm/query/query.h"

namespace causalgan {

struct Editor;

/// A run's saved models and records, loaded to answer queries. The run may still be training.
struct TrainedRun {
  RunFolder folder;
  RunRecord record;
  Scm scm;
  std::optional<Generator> generator;  ///< set once the image stage has saved a generator
  std::optional<Ledger> ledger;        ///< set for a private run; it covers these weights
  std::shared_ptr<const Editor> editor = nullptr;  ///< set once its stage has saved one

  /// Returns the generator. Throws InputError, with the remedy, if the run has none.
  const Generator& images() const;

  /// Logs the warnings for a query: that its evidence is nearly impossible, that a mechanism which
  /// it uses fits poorly, and that its action takes a mechanism outside the data. `wanted` lists
  /// the nodes of interest, and is empty for all nodes. Private and exported runs keep no record
  /// of the data, so they judge the last of these by the model's own samples.
  void warn_about(const Query& query, std::span<const int> wanted = {}) const;
  /// Does the same for two queries that are compared, and gives each warning once. If the answer
  /// `starts_from_rows`, it uses only the mechanisms that the actions reach.
  void warn_about(const Query& query, const std::optional<Query>& against,
                  std::span<const int> wanted, bool starts_from_rows = false) const;
  /// Logs the warnings for the rows `changed`, [rows, nodes], that `action` made of other rows. If
  /// those were observed, only the mechanisms that the action moves were used.
  void warn_about_counterfactuals(const Query& action, std::span<const float> changed,
                                  bool were_observed) const;
};

struct RunChoice {
  std::string folder;
  /// The step whose checkpoint is loaded, of the image stage or else of the SCM. 0 means the
  /// newest weights. The editor's weights are always the newest.
  std::int64_t checkpoint = 0;
  /// Where the generator and the editor compute, as --devices spells it. They use the first device.
  std::string devices = "cpu";
  int threads = 0;  ///< LibTorch's threads, for the whole process; 0 leaves their number as it is
};

/// Loads a run from its folder. It reads the generator and the editor only if `with_images` is
/// true. Throws InputError if a file is missing or damaged.
TrainedRun open_run(const RunChoice& choice, bool with_images = true);

}  // namespace causalgan
