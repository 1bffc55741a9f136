#include "causalgan/run/store/covered_places.h"

#include "causalgan/causalgan.h"
#include "causalgan/privacy/receipt.h"
#include "causalgan/run/store/run_folder.h"

namespace causalgan {
namespace {

fs::path resolved_path(const fs::path& path) {
  std::error_code unreadable;
  const fs::path found = fs::weakly_canonical(fs::absolute(path), unreadable);
  const fs::path whole = unreadable ? fs::absolute(path).lexically_normal() : found;
  return whole.has_filename() ? whole : whole.parent_path();
}

std::optional<Ledger> statement_in(const fs::path& folder) try {
  return Ledger::parse(read_text_file(RunFolder{folder}.ledger()), "");
} catch (const InputError&) {
  return std::nullopt;  // There is no such file, or it is another program's.
}

}  // namespace

bool lies_in(const fs::path& path, const fs::path& folder) {
  return *resolved_path(path).lexically_relative(resolved_path(folder)).begin() != "..";
}

void require_true_statements(std::string_view flag, const fs::path& path,
                             const std::optional<Ledger>& ledger) {
  if (path.empty()) return;
  for (fs::path folder = resolved_path(path); folder.has_relative_path();
       folder = folder.parent_path()) {
    const std::optional<Ledger> stated = statement_in(folder);
    // A statement that says NOT PRIVATE is true of anything.
    if (!stated || !stated->flaw().empty() || (ledger && covers(*stated, receipt_of(*ledger))))
      continue;
    throw InputError(
        "{} {}: {} states a privacy guarantee for its folder, which would not be true of this "
        "output. Choose another place.",
        flag, path.string(), RunFolder{folder}.ledger().string());
  }
}

void require_folder_for_statement(std::string_view flag, const fs::path& folder,
                                  const std::optional<Ledger>& ledger) {
  if (!ledger) return require_true_statements(flag, folder, ledger);
  require_true_statements(flag, resolved_path(folder).parent_path(), ledger);
  if (!fs::is_directory(folder) || visible_entries(folder).empty()) return;
  if (RunFolder{folder}.holds_run()) {
    throw InputError("{} {} holds another run, whose files this would change. Choose a new folder.",
                     flag, folder.string());
  }
  // The run may have trained further since it wrote here, and its statement then still holds.
  if (const auto stated = statement_in(folder); stated && covers(*ledger, receipt_of(*stated)))
    return;
  throw InputError(
      "{} {} holds files that this run's privacy statement does not cover. Choose a new or empty "
      "folder.",
      flag, folder.string());
}

}  // namespace causalgan
