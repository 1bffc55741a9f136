#pragma once

#include <memory>
#include "data/labels.h"
#include "data/packed_images.h"
#include "ranks/ranks.h"
#include "run/options.h"

namespace causalgan {

/// The rows that a run's options choose.
struct LoadedData {
  Labels labels;
  std::unique_ptr<ImageSource> images;   ///< null without an image stage
  std::vector<std::int64_t> rows;        ///< the table's row of each row of `labels`
  std::shared_ptr<PackedImages> packed;  ///< only if choosing those took the pack
  std::vector<std::uint32_t> groups;     ///< of each row, numbered from 0; empty without --group-by
  std::int64_t held_out_rows = 0;
};

/// Reads the graph and the data, and sets the options that depend on them. A `fixed` schema, such
/// as a trained controller's, takes the graph's place.
LoadedData load_data(RunOptions& options, const Invocation& invocation, const Schema* fixed,
                     const Ranks& ranks = {});

}  // namespace causalgan
