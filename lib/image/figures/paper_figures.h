#pragma once

#include <optional>
#include <string>
#include "causalgan/image/figures/grid.h"
#include "causalgan/image/gan/generator.h"
#include "causalgan/scm/mechanisms/scm.h"
#include "causalgan/scm/query/query.h"

namespace causalgan {

struct Figure {
  std::string file_name;
  Image image;
};

/// Draws the paper's sheets of samples. With the same seed, they always start from the same noise.
class PaperFigures {
 public:
  /// About how many images the generator draws for the diversity sheet, and for one node.
  static constexpr std::int64_t kDiversityImages = 256;
  static constexpr std::int64_t kNodeImages = 4 * 36 + 64;

  /// `scm` and `generator` must outlive this object. Figures of an action that is not
  /// identifiable are left out, or with `allows_unidentified`, marked in their captions.
  PaperFigures(const Scm& scm, const Generator& generator, std::uint64_t seed,
               bool allows_unidentified = false);

  Figure diversity() const;

  /// Draws the figures that contrast two values of a node. One sets `do` of each value side by
  /// side, one sets `given` of each side by side, and one for each value sets `do` beside `given`.
  /// The last figure sweeps the node through its values, with its descendants following.
  ///
  /// The two values are 1 and 0 for a binary node, the two most common levels for a categorical
  /// node, and 1.5 standard deviations above and below the mean for a continuous node. `given` is
  /// left out for a continuous node, and for a value rarer than 1 in 4,000.
  std::vector<Figure> of_node(int node) const;

 private:
  std::vector<Assignment> contrasted_values(int node) const;
  /// Counts how often each level of a discrete node occurs in `observed_`.
  std::vector<std::int64_t> level_counts(int node) const;
  Panel panel(const Query& query) const;
  Query action(const Assignment& set) const;
  Panel sweep(int node) const;

  const Scm& scm_;
  const Generator& generator_;
  const Schema& schema_;
  std::uint64_t seed_;
  bool allows_unidentified_;
  std::vector<float> observed_;  // samples of the SCM, [rows, nodes]
};

}  // namespace causalgan
