#include "causalgan/run/store/run_folder.h"

#include <algorithm>
#include <ranges>

#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"
#include "causalgan/privacy/ledger.h"
#include "causalgan/privacy/release.h"
#include "causalgan/run/stages.h"

namespace causalgan {

bool RunFolder::has_begun_after(const std::string& stage) const {
  for (const StageKind& later : std::views::reverse(stage_kinds())) {
    if (later.name == stage) break;
    if (later.fixes_earlier_stages && has_begun(later.name)) return true;
  }
  return false;
}

Checkpoints RunFolder::last_checkpoints() const {
  return checkpoints(std::ranges::find_if(stage_kinds(), [&](const StageKind& stage) {
                       return !has_begun_after(stage.name);
                     })->name);
}

void RunFolder::require_free(bool is_private) const {
  if (holds_run()) {
    throw InputError("{} holds a run already. Continue it with --resume, or choose another --out.",
                     path.string());
  }
  if (fs::exists(path) && !fs::is_directory(path)) {
    throw InputError("--out {} is a file; expected a folder", path.string());
  }
  // A private run that died at its very start has left a ledger with nothing but its count.
  const auto has_only_counted = [&] {
    const Ledger found = Ledger::parse(read_text_file(ledger()), ledger().string());
    return std::ssize(found.mechanisms()) == found.updates_of(kCountCharge);
  };
  if (fs::exists(ledger()) && !(is_private && has_only_counted())) {
    throw InputError(
        "{} has a privacy.json, which would not be true of this run. Choose another --out.",
        path.string());
  }
  for (const fs::path& file :
       is_private&& fs::exists(path) ? visible_entries(path) : std::vector<fs::path>()) {
    const fs::path name = file.filename();
    if (name == "marginals.csv" || name == "pairs.csv" || name == "eval.json" ||
        name.extension() == ".pack") {
      throw InputError(
          "{} is made from real rows, so it cannot lie beside a privacy statement. Choose another "
          "--out.",
          file.string());
    }
  }
  // Other files may stay: a job's log is often there before the program starts.
  for (const fs::path& own : {metrics(), scm(), rows(), start(), generator(), editor(), held_out(),
                              samples(), releases(), path / "checkpoints"}) {
    if (fs::exists(own)) {
      throw InputError(
          "{} has no run.json, and a new run would overwrite its {}. Choose another --out.",
          path.string(), own.filename().string());
    }
  }
}

RunFolder next_numbered_run(const fs::path& parent) {
  double highest = 0;
  if (fs::is_directory(parent)) {
    for (const fs::directory_entry& entry : fs::directory_iterator(parent)) {
      const std::string name = entry.path().filename().string();
      if (name.size() < 7 && name.find_first_not_of("0123456789") == std::string::npos) {
        highest = std::max(highest, parse_number(name).value_or(0));
      }
    }
  }
  return {parent / fmt::format("{:03}", static_cast<int>(highest) + 1)};
}

}  // namespace causalgan
