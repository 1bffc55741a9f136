#pragma once

#include <span>
#include <vector>

#include "causalgan/core/random.h"
#include "causalgan/data/tables/schema.h"

namespace causalgan {

/// Finds combinations of labels that `do` can ask for and the data all but lacks, such as a woman
/// with a mustache. The *novelty* of a pair of values is 1 if it
/// never occurs, and 0 if it is as common as it would be between independent nodes.
class RareLabels {
 public:
  /// `samples` is [rows, nodes], from the SCM.
  RareLabels(Schema schema, std::vector<float> samples);

  /// Whether changing one node can give a novel combination at all.
  bool exist() const { return exist_; }

  struct Alteration {
    /// For each node, the novelty of its pair with the changed one. The changed one has the
    /// highest.
    std::vector<float> novelties;
    /// Two rows that are not novel and differ by the same change, or two empty ones.
    std::vector<float> example_before = {};
    std::vector<float> example_after = {};
  };

  /// Changes one node of `row`, to the most novel of a few random choices. Only a discrete node's
  /// change can have an example.
  Alteration alter(std::span<float> row, Random& random) const;

  /// The highest novelty among the pairs of values that `after` has and `before` lacks.
  float novelty(std::span<const float> before, std::span<const float> after) const;

 private:
  /// A node that conditions the image. Its levels, or ranges of its values, are its *bins*.
  struct Shown {
    std::size_t node;
    int first_bin;
    std::vector<float> edges = {};  // Between the bins of a continuous node.
  };

  std::span<const float> sample(std::int64_t row) const {
    return std::span(samples_).subspan(row * schema_.size(), schema_.size());
  }
  /// A sample that is like `row`, has `value`, and would not be novel with the value of `row`. It
  /// is empty if none is found.
  std::span<const float> find_example(std::span<const float> row, const Shown& changed, float value,
                                      Random& random) const;
  int bin_of(const Shown& shown, float value) const;
  std::vector<float> novelties(std::span<const float> row, const Shown& changed, float value) const;

  Schema schema_;
  std::vector<float> samples_;
  std::int64_t rows_;
  std::vector<Shown> shown_;
  int bins_ = 0;
  std::vector<float> together_;  // [bins, bins]: how many samples have both.
  std::vector<std::vector<std::int64_t>> samples_of_bins_;
  bool exist_ = false;
};

}  // namespace causalgan
