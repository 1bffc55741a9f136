#include "run/use/sharing.h"
#include "core/error.h"
#include "core/log.h"
#include "data/demo/demo.h"
#include "graph/load_graph.h"
#include "run/store/weights.h"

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
  if (!run.ledger) return;
  if (!out.empty()) {
    const fs::path way =
        fs::weakly_canonical(fs::absolute(out)).lexically_relative(fs::canonical(run.folder.path));
    if (*way.begin() != "..")
      throw InputError(
          "--out {} lies in the private run's folder, where nothing of real rows may go. Choose "
          "another place.",
          out.string());
  }
  log_warning("{}", kNotCovered);
}

Export export_run(TrainedRun run, const fs::path& to) {
  auto& [folder, record, controller, generator, ledger, editor] = run;
  Export result{{}, ledger};

  RunOptions& options = record.options;
  options.images = generator.has_value();
  options.has_editor = editor != nullptr;
  record.invocation = {};
  if (options.data != kDemoName) options.data.clear();
  if (!is_built_in_graph(options.graph)) options.graph.clear();
  options.controller_run.clear();
  options.init_run.clear();
  record.labels_hash.clear();
  record.pictures_hash.clear();
  record.exported = true;

  make_empty_folder(to);
  const RunFolder copy{to};
  save_controller(copy.controller(), controller);
  if (generator) save_weights(copy.generator(), generator->network.layout(), generator->weights);
  if (editor) save_editor(copy.editor(), *editor);
  attach_statement(to, result.ledger);
  // The record is written last, because its presence makes the folder count as a run.
  write_file_atomically(copy.record(), to_json_text(record));
  for (const fs::path& file : visible_entries(to)) result.files.push_back(file.filename().string());
  return result;
}

}  // namespace causalgan
