#pragma once

#include <span>
#include <vector>

#include "core/random.h"
#include "data/tables/schema.h"

namespace causalgan {

/// Finds combinations of labels that `do` can ask for and the data all but lacks, such as a woman
/// with a mustache. The *novelty* of a pair of values is 1 if it
/// never occurs, and 0 if it is as common as it would be between independent nodes.
class RareLabels {
 public:
  /// `samples` is [rows, nodes], from the controller.
  RareLabels(Schema schema, std::vector<float> samples);

  /// Whether changing one node can give a novel combination at all.
  bool exist() const { return exist_; }

  /// Changes one node of `row`, to the most novel of a few random choices. Returns for each node
  /// the novelty of its pair with the changed one, and for the changed one the highest of those.
  std::vector<float> alter(std::span<float> row, Random& random) const;

 private:
  /// A node that conditions the image. Its levels, or ranges of its values, are its *bins*.
  struct Shown {
    std::size_t node;
    int first_bin;
    std::vector<float> edges = {};  // Between the bins of a continuous node.
  };

  int bin_of(const Shown& shown, float value) const;
  std::vector<float> novelties(std::span<const float> row, const Shown& changed, float value) const;

  Schema schema_;
  std::vector<float> samples_;
  std::int64_t rows_;
  std::vector<Shown> shown_;
  int bins_ = 0;
  std::vector<float> together_;  // [bins, bins]: how many samples have both.
  bool exist_ = false;
};

}  // namespace causalgan
