#pragma once

#include "causalgan/data/tables/schema.h"
#include "causalgan/scm/mechanisms/kernels.h"
#include "causalgan/scm/mechanisms/spline.h"

namespace causalgan {

/// The three kinds of head (see ScmModel) on one tile. `head` is a mechanism's output.
class TileHeads {
 public:
  /// Turns the node's lines of noise, which it may overwrite, into a line of values.
  void sample(const Variable& node, const Lines& head, float* noise, float* values, int rows);

  /// Sets `gradient` to the derivative by `head` of the sum over rows of weight * log p(value).
  /// Returns the unweighted sum of log p(value).
  float score(const Variable& node, const Lines& head, const float* values, const float* weights,
              Lines& gradient, int rows);

 private:
  void sample_categorical(const Lines& logits, float* noise, float* values, int rows);
  float score_binary(const float* logits, const float* values, const float* weights,
                     float* gradient, int rows);
  float score_categorical(const Lines& logits, const float* values, const float* weights,
                          Lines& gradient, int rows);
  float score_continuous(const Lines& head, const float* values, const float* weights,
                         Lines& gradient, int rows);
  void compute_slopes(const Lines& head, int rows);
  Spline spline(const Lines& head, int row) const;

  Lines scratch_{Spline::kKnots};
};

}  // namespace causalgan
