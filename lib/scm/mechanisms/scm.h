#pragma once

#include <memory>
#include <vector>

#include "causalgan/scm/mechanisms/model.h"
#include "causalgan/scm/mechanisms/tile_scm.h"

namespace causalgan {

/// The label that the paper WGAN's output stands for.
inline float rounded_output(float output) {
  return output > 0.5F ? 1 : 0;
}

class TwinMechanisms;
struct Regression;
using Regressions = std::vector<Regression>;

/// A trained SCM: all that generating labels needs.
struct Scm {
  /// Returns the values of generated rows, [rows, nodes]. Row r takes its noise from `random(r)`.
  /// An intervention may set a binary node to a value between 0 and 1.
  std::vector<float> generate(std::int64_t rows, const RandomOfRow& random,
                              Interventions interventions = {}) const;

  /// Like `generate`, but it does not round the paper WGAN's outputs to 0 or 1.
  std::vector<float> generate_unrounded(std::int64_t rows, const RandomOfRow& random,
                                        Interventions interventions = {}) const;

  ScmModel model;
  std::vector<float>
      weights;  ///< They have the model's layout, or are empty if nothing reads them.
  /// One for each node, unless the mechanisms are networks.
  std::shared_ptr<const Regressions> regressions = nullptr;
  int replicate = 0;  ///< Which of the regressions' fits answers. 0 is the fit to the data itself.
  /// Set in an SCM that was made for one query (see scm/query/twin_mechanisms.h). It then has
  /// neither weights nor regressions, and can only be sampled by a Weighting.
  std::shared_ptr<const TwinMechanisms> twin_mechanisms = nullptr;
};

}  // namespace causalgan
