#include "run/sharing.h"
#include "core/error.h"
#include "core/log.h"
#include "core/text.h"
#include "data/demo.h"
#include "graph/load_graph.h"
#include "nn/tensors.h"
#include "run/trained_run.h"
#include "run/weights.h"

namespace causalgan {

OutputForm output_form(const fs::path& out) {
  if (out.empty()) return OutputForm::stream;
  const std::string extension = fs::is_directory(out) ? "" : to_lower(out.extension().string());
  if (extension.empty()) return OutputForm::folder;
  if (extension == ".csv") return OutputForm::table;
  if (extension == ".png") return OutputForm::picture;
  throw InputError(R"(--out {}: expected a .csv file, a .png file, or a folder (end it with "/"))",
                   out.string());
}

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

Export export_run(const RunFolder& run, const fs::path& to) {
  auto [folder, record, controller, generator, ledger] = open_run(run);
  Export result{{}, ledger};

  RunOptions& options = record.options;
  options.images = generator.has_value();
  if (options.data != kDemoName) options.data.clear();
  if (!is_built_in_graph(options.graph)) options.graph.clear();
  options.controller_run.clear();
  record.labels_hash.clear();
  record.exported = true;

  make_empty_folder(to);
  const RunFolder copy{to};
  save_weights(copy.controller(), controller.model.layout,
               to_tensor(controller.weights, {-1}, at::kCPU));
  if (generator) save_weights(copy.generator(), generator->network.layout(), generator->weights);
  attach_statement(to, result.ledger);
  write_file_atomically(copy.record(), to_json_text(record));  // last, as it makes the folder a run
  for (const fs::path& file : visible_entries(to)) result.files.push_back(file.filename().string());
  return result;
}

}  // namespace causalgan
