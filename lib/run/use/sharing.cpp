#include "causalgan/run/use/sharing.h"
#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/data/demo/demo.h"
#include "causalgan/graph/load_graph.h"
#include "causalgan/privacy/receipt.h"
#include "causalgan/run/store/covered_places.h"
#include "causalgan/run/store/weights.h"
#include "causalgan/run/use/withholding.h"

namespace causalgan {

void attach_statement(const fs::path& output, const std::optional<Ledger>& ledger) {
  if (ledger)
    log_message(ledger->flaw().empty() ? LogLevel::info : LogLevel::warning, ledger->statement());
  if (output.empty()) return;
  const bool is_folder = fs::is_directory(output);
  const fs::path path =
      is_folder ? RunFolder{output}.ledger() : fs::path(output.string() + ".privacy.json");
  if (ledger) {
    write_file_atomically(path, ledger->to_json_text());
  } else if (!is_folder) {
    fs::remove(path);
  }
}

void require_outside_private_run(const TrainedRun& run, const fs::path& out) {
  if (run.ledger && !out.empty() && lies_in(out, run.folder.path)) {
    throw InputError(
        "--out {} lies in the private run's folder, where nothing of real rows may go. Choose "
        "another place.",
        out.string());
  }
  require_true_statements("--out", out, std::nullopt);
  if (run.ledger) log_warning("{}", kNotCovered);
}

void mark_as_not_private(const TrainedRun& run, const fs::path& folder) {
  if (run.ledger)
    write_file_atomically(folder / "NOT-PRIVATE.txt", fmt::format("{}\n", kNotCovered));
}

Export export_run(TrainedRun run, const fs::path& to) {
  run.scm = without_rare_facts(run);
  run.record.schema = run.scm.model.schema;
  auto& [folder, record, scm, generator, ledger, editor] = run;
  Export result{{}, ledger};

  RunOptions& options = record.options;
  options.images = generator.has_value();
  options.has_editor = editor != nullptr;
  record.invocation = {};
  if (options.data != kDemoName) options.data.clear();
  if (!is_built_in_graph(options.graph)) options.graph.clear();
  options.dataset.images.clear();
  options.dataset.joins.clear();
  options.scm_run.clear();
  options.init_run.clear();
  record.labels_hash.clear();
  record.images_hash.clear();
  record.exported = true;

  require_true_statements("--to", to, ledger);
  make_empty_folder(to);
  const std::string receipt = ledger ? receipt_of(*ledger) : "";
  const RunFolder copy{to};
  save_scm(copy.scm(), scm, receipt);
  if (generator)
    save_weights(copy.generator(), generator->network.layout(), generator->weights, receipt);
  if (editor) save_editor(copy.editor(), *editor, receipt);
  attach_statement(to, result.ledger);
  // The record is written last, because its presence makes the folder count as a run.
  write_file_atomically(copy.record(), to_json_text(record));
  for (const fs::path& file : visible_entries(to)) result.files.push_back(file.filename().string());
  return result;
}

}  // namespace causalgan
