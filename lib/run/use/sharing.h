#pragma once

#include "causalgan/run/use/trained_run.h"

namespace causalgan {

/// Logs a private run's privacy statement, and saves its ledger with `output`: as privacy.json
/// inside a folder, or as NAME.privacy.json beside a file. If there is no ledger, it removes any
/// NAME.privacy.json that an earlier output left beside the file. An empty `output` gets no file.
void attach_statement(const fs::path& output, const std::optional<Ledger>& ledger);

/// Call this before writing output that is made from real rows. It throws InputError if `out` lies
/// in any folder that has a privacy statement. If the run is private, it warns that no guarantee
/// covers the output.
void require_outside_private_run(const TrainedRun& run, const fs::path& out);

/// If the run is private, this leaves a file in `folder` which says that no guarantee covers it.
void mark_as_not_private(const TrainedRun& run, const fs::path& folder);

struct Export {
  std::vector<std::string> files;
  std::optional<Ledger> ledger;
};

/// Copies what sampling and editing need into a new or empty folder. The copy holds no local paths
/// and no hash of the data.
Export export_run(TrainedRun run, const fs::path& to);

}  // namespace causalgan
