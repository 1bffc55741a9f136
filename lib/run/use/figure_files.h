#pragma once

#include <string>
#include <vector>
#include "causalgan/image/figures/paper_figures.h"
#include "causalgan/run/use/trained_run.h"
#include "causalgan/scm/checks/label_fit.h"

namespace causalgan {

/// Writes marginals.csv and pairs.csv, and returns the comparison that they show.
LabelFit write_label_tables(const fs::path& folder, const Scm& scm,
                            const LabelComparison& comparison, std::uint64_t seed);

/// Writes the diversity sheet and the figures of each of `nodes`. Returns the files' names.
std::vector<std::string> write_paper_figures(const fs::path& folder, const Scm& scm,
                                             const Generator& generator, std::span<const int> nodes,
                                             std::uint64_t seed, bool allows_unidentified = false);

struct FigureOptions {
  RunChoice run;
  std::string out;                 ///< the output folder; empty means figures/ in the run's folder
  std::string data;                ///< the dataset; empty means the one that the run trained on
  std::vector<std::string> nodes;  ///< the nodes to draw figures of; empty means all
  std::uint64_t seed = 0;
  bool allows_unidentified = false;
};

struct FigureResult {
  fs::path folder;
  std::vector<std::string> files;
  LabelFit fit;  ///< empty if the tables were left out, as for a private run or missing data
};

/// Writes the tables, and if the run has a generator, the images.
FigureResult write_run_figures(const FigureOptions& options);

}  // namespace causalgan
