#pragma once

#include <optional>

#include "causalgan/core/files.h"
#include "causalgan/privacy/ledger.h"

// A privacy.json speaks for its whole folder. These checks keep that true, whatever is written
// next. Each throws InputError before anything is written. `flag` names the option that gave the
// path.
namespace causalgan {

/// Refuses a path in a folder whose statement would not be true of it. `ledger` is the statement of
/// what is to be written there, and is empty if no guarantee covers that.
void require_true_statements(std::string_view flag, const fs::path& path,
                             const std::optional<Ledger>& ledger);

/// The same for an output folder that may hold files already, and that will get `ledger` as its
/// statement. It also refuses if that statement would not be true of those files.
void require_folder_for_statement(std::string_view flag, const fs::path& folder,
                                  const std::optional<Ledger>& ledger);

/// Whether `path` is `folder` or lies in it, once links are followed. Neither need exist.
bool lies_in(const fs::path& path, const fs::path& folder);

}  // namespace causalgan
