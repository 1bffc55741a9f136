#pragma once

#include "privacy/ledger.h"
#include "run/run_folder.h"

namespace causalgan {

enum class OutputForm { stream, table, picture, folder };

/// What an `--out` stands for: nothing, a .csv file, a .png file or a folder. Throws InputError for
/// any other ending.
OutputForm output_form(const fs::path& out);

/// Logs a private run's statement, and puts its ledger with `output`: as privacy.json in a folder,
/// and as NAME.privacy.json beside a file. Without a ledger, it removes one that an earlier output
/// of that file's name left. An empty `output` gets no file.
void attach_statement(const fs::path& output, const std::optional<Ledger>& ledger);

struct Export {
  std::vector<std::string> files;
  std::optional<Ledger> ledger;
};

/// Copies what sampling needs into a new or empty folder, without local paths or a hash of the
/// data.
Export export_run(const RunFolder& run, const fs::path& to);

}  // namespace causalgan
