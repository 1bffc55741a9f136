#pragma once

#include "run/use/trained_run.h"

namespace causalgan {

/// Logs a private run's statement, and puts its ledger with `output`: as privacy.json in a folder,
/// and as NAME.privacy.json beside a file. Without a ledger, it removes one that an earlier output
/// of that file's name left. An empty `output` gets no file.
void attach_statement(const fs::path& output, const std::optional<Ledger>& ledger);

/// For output that is made from real rows. If the run is private, it warns that no guarantee covers
/// this output, and throws InputError if `out` lies in the run's folder.
void require_outside_private_run(const TrainedRun& run, const fs::path& out);

struct Export {
  std::vector<std::string> files;
  std::optional<Ledger> ledger;
};

/// Copies what sampling needs into a new or empty folder, without local paths or a hash of the
/// data.
Export export_run(TrainedRun run, const fs::path& to);

}  // namespace causalgan
