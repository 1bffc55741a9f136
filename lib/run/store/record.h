#pragma once

#include <string>

#include "causalgan/data/tables/schema.h"
#include "causalgan/run/options/run_options.h"
#include "causalgan/run/store/run_folder.h"

namespace causalgan {

inline constexpr std::int64_t kUncounted = -1;

/// The newest format. A run is written in the oldest format that holds it, so that older programs
/// can read it.
inline constexpr int kRunFormat = 3;

/// The content of run.json.
struct RunRecord {
  RunOptions options;
  Invocation invocation;  ///< the latest one; only its `cache_dir` is read back
  Schema schema;
  std::int64_t rows = 0;           ///< that it trains on
  std::string labels_hash;         ///< empty in a private run, and in an export
  std::int64_t held_out_rows = 0;  ///< It is kUncounted if a private run holds rows out.
  bool exported = false;
  /// A hash of the training images as the networks see them. It is empty where `labels_hash` is.
  std::string images_hash = {};
};

std::string to_json_text(const RunRecord& record);

/// Throws InputError unless the options are valid, and leave nothing open that a plan must choose.
void require_complete(const RunOptions& options);

/// Reads the text of a run.json, whose options get the same checks as flags. Throws InputError,
/// which names `source`.
RunRecord parse_record(const std::string& text, const std::string& source);

/// Throws InputError if the folder has no run.json, or a damaged or newer one.
/// Rank 0 reads it for all.
RunRecord read_record(const RunFolder& folder, const Ranks& ranks = {});

/// The size of the data in words. A private run knows only a noisy count of its units.
std::string describe_rows(const RunRecord& record);

}  // namespace causalgan
