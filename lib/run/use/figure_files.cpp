#include "causalgan/run/use/figure_files.h"
#include "causalgan/causalgan.h"
#include "causalgan/core/file_tree.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/demo/demo.h"
#include "causalgan/run/plan/loading.h"
#include "causalgan/run/store/covered_places.h"
#include "causalgan/run/use/sharing.h"
#include "causalgan/scm/query/twin_network.h"

namespace causalgan {
namespace {

std::vector<int> find_nodes(const Schema& schema, const std::vector<std::string>& names) {
  std::vector<int> nodes;
  nodes.reserve(names.size());
  for (const std::string& name : names) nodes.push_back(find_node(schema, "--of", name));
  return names.empty() ? all_nodes(schema) : nodes;
}

}  // namespace

LabelFit write_label_tables(const fs::path& folder, const Scm& scm,
                            const LabelComparison& comparison, std::uint64_t seed) {
  LabelFit fit = comparison.measure(scm, comparison.ample_samples(), seed);
  make_folder(folder);
  write_file_atomically(folder / "marginals.csv", comparison.marginals_csv(fit));
  write_file_atomically(folder / "pairs.csv", comparison.pairs_csv(fit));
  return fit;
}

std::vector<std::string> write_paper_figures(const fs::path& folder, const Scm& scm,
                                             const Generator& generator, std::span<const int> nodes,
                                             std::uint64_t seed, bool allows_unidentified) {
  make_folder(folder);
  std::vector<std::string> names;
  const auto write = [&](const Figure& figure) {
    write_file_atomically(folder / figure.file_name, encode_png(figure.image));
    names.push_back(figure.file_name);
  };
  const PaperFigures figures(scm, generator, seed, allows_unidentified);
  write(figures.diversity());
  for (const int node : nodes) std::ranges::for_each(figures.of_node(node), write);
  return names;
}

FigureResult write_run_figures(const FigureOptions& options) {
  const auto [run, record, scm, generator, ledger, editor] = open_run(options.run);
  const std::vector<int> nodes = find_nodes(record.schema, options.nodes);
  std::vector<std::string> open_nodes;
  for (const int n : generator ? nodes : std::vector<int>()) {
    const std::string obstacle = obstacle_to_images(record.schema, n);
    if (obstacle.empty()) continue;
    if (!options.nodes.empty() && !options.allows_unidentified)
      refuse_unidentified(record.schema, {{{n, 0, "..."}}, {}}, obstacle);
    open_nodes.push_back(record.schema[n].name);
  }
  if (!open_nodes.empty()) {
    log_warning(
        "hidden causes leave open what an action on {} does to the pictures, so those figures are "
        "{}",
        list_some(open_nodes),
        options.allows_unidentified ? "marked NOT IDENTIFIABLE"
                                    : "left out (--allow-unidentified draws them)");
  }
  FigureResult result{options.out.empty() ? run.path / "figures" : fs::path(options.out), {}, {}};
  const bool is_own_folder = lies_in(result.folder, run.path) && lies_in(run.path, result.folder);
  if (!is_own_folder) require_folder_for_statement("--out", result.folder, ledger);

  const std::string& data = record.options.data;
  if (ledger) {
    const std::string reason = fmt::format(
        "the tables read real rows, so a private run has none. To compare it with its data: "
        "causalgan eval {}",
        shell_word(options.run.folder));
    if (!generator) throw InputError("{}", reason);
    log_warning("{}", reason);
  } else if (generator && options.data.empty() && data != kDemoName && !path_exists(data)) {
    log_warning(
        "the tables are left out, as the run's data {} is gone. --data names its new place.", data);
  } else {
    result.fit = write_label_tables(
        result.folder, scm,
        LabelComparison(load_run_data(run, record, {.data = options.data}).labels), options.seed);
    result.files = {"marginals.csv", "pairs.csv"};
  }
  if (generator) {
    make_folder(result.folder);
    // The statement comes first, so that figures which were cut short can be made again.
    if (!is_own_folder) attach_statement(result.folder, ledger);
    std::ranges::move(write_paper_figures(result.folder, scm, *generator, nodes, options.seed,
                                          options.allows_unidentified),
                      std::back_inserter(result.files));
  }
  return result;
}

}  // namespace causalgan
