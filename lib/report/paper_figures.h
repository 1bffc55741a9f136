#pragma once

#include <optional>
#include <string>
#include "controller/controller.h"
#include "gan/generator.h"
#include "query/query.h"
#include "report/grid.h"

namespace causalgan {

struct Figure {
  std::string file_name;
  Image image;
};

/// The paper's sheets of samples. For one seed they always start from the same noise.
class PaperFigures {
 public:
  /// About how many pictures the generator draws for the diversity sheet, and for one node.
  static constexpr std::int64_t kDiversityPictures = 256;
  static constexpr std::int64_t kNodePictures = 4 * 36 + 64;

  /// Both must outlive this.
  PaperFigures(const Controller& controller, const Generator& generator, std::uint64_t seed);

  Figure diversity() const;

  /// For two values of the node: `do` of one against `do` of the other, the same for `given`, and
  /// for each `do` against `given`. Then a sweep of the node, with its descendants following.
  ///
  /// The values are 1 and 0, the two most common levels, or 1.5 deviations above and below the
  /// mean. `given` is left out for a continuous node, and for a value rarer than 1 in 4,000.
  std::vector<Figure> of_node(int node) const;

 private:
  std::vector<Assignment> contrasted_values(int node) const;
  /// Of a discrete node, in `observed_`.
  std::vector<std::int64_t> level_counts(int node) const;
  Panel panel(const Query& query) const;
  Panel sweep(int node) const;

  const Controller& controller_;
  const Generator& generator_;
  const Schema& schema_;
  std::uint64_t seed_;
  std::vector<float> observed_;  // samples of the controller, [rows, nodes]
};

}  // namespace causalgan
