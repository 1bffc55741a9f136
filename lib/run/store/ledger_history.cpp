#include "causalgan/run/store/ledger_history.h"

#include "causalgan/causalgan.h"
#include "causalgan/core/files.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/demo/demo.h"

namespace causalgan {
namespace {

bool is_remembered(const RunOptions& options, const Ledger& ledger) {
  return !ledger.run.empty() && ledger.flaw().empty() && options.data != kDemoName;
}

fs::path history_of(const RunOptions& options) {
  return user_cache_folder() / "ledgers" / hash_hex(fs::canonical(options.data).string());
}

/// A borrowed controller's charges are in the history of the run that trained it.
Ledger own_part(const RunOptions& options, Ledger ledger) {
  std::erase_if(ledger.charges, [&](const Charge& charge) {
    return !options.scm_run.empty() && charge.is_of_scm();
  });
  return ledger;
}

}  // namespace

void remember_spending(const RunOptions& options, const Ledger& planned) try {
  if (!is_remembered(options, planned)) return;
  make_folder(history_of(options));
  write_file_atomically(history_of(options) / (planned.run + ".json"),
                        own_part(options, planned).to_json_text());
} catch (const std::exception& error) {
  log_warning("later runs will not know what this one has cost: {}", error.what());
}

void warn_of_other_runs(const RunOptions& options, const Ledger& planned) try {
  if (!is_remembered(options, planned) || !fs::is_directory(history_of(options))) return;
  Ledger all = own_part(options, planned);
  std::int64_t others = 0;
  bool have_one_unit = true;
  for (const fs::path& file : visible_entries(history_of(options))) {
    if (file.extension() != ".json" || file.stem() == planned.run) continue;
    const Ledger other = Ledger::parse(read_file(file), file.string());
    all.charges.insert(all.charges.end(), other.charges.begin(), other.charges.end());
    have_one_unit = have_one_unit && other.group_by == planned.group_by;
    ++others;
  }
  if (others == 0) return;
  const std::string runs =
      fmt::format("you have started {} on {}", count_of(others, "other private run"), options.data);
  if (!have_one_unit)
    return log_warning("{}. Their costs add up, but they protect different units.", runs);
  const double total = all.epsilon().value_or(0);
  if (total > 1.001 * planned.epsilon().value_or(0)) {
    log_warning("{}. With this one, their plans together cost epsilon {} at delta {}.", runs,
                format_epsilon(total), all.delta);
  }
} catch (const std::exception& error) {
  log_warning("the cost of your other private runs on this data is unknown: {}", error.what());
}

}  // namespace causalgan
