#pragma once

#include "causalgan/engine/nn/network.h"
#include "causalgan/image/gan/options.h"

namespace causalgan {

/// A mixture of Gaussians over K *scores*, given the F features of the labels.
///
/// The labels fall into the nearest *cell*, which some of the N components share. The first S
/// values of the noise pick one of those, and the next K make a draw from it. Each component takes
/// the noise that points its way, and covariances have symmetric roots, so equal noise gives
/// similar scores in all cells.
struct ScoreMixture {
  static constexpr std::int64_t kMostComponents = 64;
  /// S, for a generator with these options.
  static std::int64_t picking_values(const GanOptions& options) {
    return std::min(options.noise_size / 8, 16);
  }

  // `input` is the generator's: noise, and then the labels.
  at::Tensor components_of(const at::Tensor& input) const;
  at::Tensor scores(const at::Tensor& input, const at::Tensor& components) const;

  at::Tensor metric;     ///< [F]: a factor on each feature, for the distance to a cell
  at::Tensor cells;      ///< [N, F]: the centre of each component's cell, with those factors
  at::Tensor selectors;  ///< [N, S]: the component with the highest selector x noise + offset wins
  at::Tensor offsets;    ///< [N]
  at::Tensor means;      ///< [N, K]
  at::Tensor roots;      ///< [N, K, K]
};

/// Adds a layer that reads a generator's input, and replaces all of its noise but the first S
/// values by a mixture's scores. The layers after it then need not learn the mixture. Training
/// leaves its weights, `mixture.*`, as they are.
void add_score_mixture(Network& network, const GanOptions& options, int label_features);

/// Copies `mixture` into the weights of that layer, if `layout` has one.
void put_score_mixture(const ScoreMixture& mixture, const ParameterLayout& layout,
                       const at::Tensor& weights);

/// For each of `points`, [rows, size], its squared distance to each of `centres`, less a constant.
at::Tensor distances_to(const at::Tensor& centres, const at::Tensor& points);

}  // namespace causalgan
