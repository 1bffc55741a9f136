#pragma once

#include <memory>
#include "causalgan/core/ranks/ranks.h"
#include "causalgan/data/dataset.h"
#include "causalgan/data/images/packed_images.h"
#include "causalgan/data/tables/labels.h"
#include "causalgan/run/store/record.h"

namespace causalgan {

/// The rows that a run's options choose.
struct LoadedData {
  Labels labels;
  std::unique_ptr<ImageSource> images;   ///< null without an image stage
  std::vector<std::int64_t> rows;        ///< the table's row of each row of `labels`
  std::shared_ptr<PackedImages> packed;  ///< only if --skip-bad-images has built the pack
  std::vector<std::uint32_t> groups;     ///< of each row, numbered from 0; empty without --group-by
  std::int64_t held_out_rows = 0;
  std::int64_t dropped_rows = 0;              ///< for a missing value or a bad image
  std::vector<std::int64_t> other_rows = {};  ///< the table's rows on the other side of the holdout
  /// The names of the held-out images that no training row shares, if the table names images.
  std::optional<std::vector<std::string>> held_out_names = std::nullopt;
  std::vector<std::string> origins = {};     ///< where the labels and the images were found
  std::string held_out_by = {};              ///< what divides the rows if --holdout does not
  std::vector<std::string> id_columns = {};  ///< unused columns that are named like people's ids
  std::vector<float> weights = {};           ///< of each row; empty without --weights
};

/// Reads the graph and the data, and sets the options that depend on them. A `fixed` schema, such
/// as a trained SCM's, takes the graph's place. A run that `is_new` also chooses its groups and
/// what to hold out.
LoadedData load_data(RunOptions& options, const Invocation& invocation, const Schema* fixed,
                     const Ranks& ranks = {}, bool is_new = true);

/// Which rows to read for a trained run.
struct DataChoice {
  std::string data;  ///< empty for the run's own
  bool images = false;
  bool held_out = false;  ///< those that the run's options hold out, in place of the others
  bool all_rows = false;  ///< ignores those options
};

/// The options with which the run reads `data`, which is its own dataset if it is empty.
DataOptions dataset_options_for(const RunRecord& record, const std::string& data);

/// Opens `data`, or the run's own dataset if that is empty. The rows of its own that its --where
/// leaves out have no values for its nodes.
Dataset open_run_dataset(const RunFolder& folder, const RunRecord& record, const std::string& data);

/// Reads rows in the run's own kinds, levels and framing. It does so even if the run is private.
LoadedData load_run_data(const RunFolder& folder, const RunRecord& record,
                         const DataChoice& choice);

}  // namespace causalgan
