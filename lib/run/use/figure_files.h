#pragma once

#include <string>
#include <vector>
#include "report/label_fit.h"
#include "report/paper_figures.h"
#include "run/use/trained_run.h"

namespace causalgan {

/// Writes marginals.csv and pairs.csv, and returns what they were made from.
LabelFit write_label_tables(const fs::path& folder, const Controller& controller,
                            const LabelComparison& comparison, std::uint64_t seed);

/// Writes the diversity sheet and the figures of each of `nodes`. Returns the files' names.
std::vector<std::string> write_paper_figures(const fs::path& folder, const Controller& controller,
                                             const Generator& generator, std::span<const int> nodes,
                                             std::uint64_t seed);

struct FigureOptions {
  RunChoice run;
  std::string out;                 ///< empty for the run's own figures/
  std::string data;                ///< empty for what the run trained on
  std::vector<std::string> nodes;  ///< empty for all
  std::uint64_t seed = 0;
};

struct FigureResult {
  fs::path folder;
  std::vector<std::string> files;
  LabelFit fit;  ///< empty if the run's data is gone
};

/// Writes the tables, and if the run has a generator, the pictures.
FigureResult write_run_figures(const FigureOptions& options);

}  // namespace causalgan
