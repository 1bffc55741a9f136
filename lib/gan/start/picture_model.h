#pragma once

#include "gan/start/cosine_basis.h"
#include "nn/safetensors.h"

namespace causalgan {

/// A mixture of Gaussians over pictures, given their labels. Few statistics fix it, so a private
/// run can afford it, and its generator starts by imitating it.
///
/// A picture's coefficients in a CosineBasis are
///   centre + labels x effects + scores x directions.
/// The labels' features fall into one of C *cells*, each of which has M components. The K *scores*
/// are normal, with the mean and the covariance of one component.
///
/// The first S values of the noise pick that component. Each component takes the noise that points
/// its way, and covariances have symmetric roots. So equal noise gives similar pictures in all
/// cells, and a network can learn the map from noise to pictures.
struct PictureModel {
  /// Throws InputError unless `file` holds a model for such a generator.
  static PictureModel from_file(const TensorFile& file, const GanOptions& options, int features);
  TensorFile to_file() const;

  /// The cell of each row of `labels`, [rows, F].
  at::Tensor cells_of(const at::Tensor& labels) const;
  /// The coefficients, [rows, D], for the generator's `input`: noise, and then the labels.
  at::Tensor draw(const at::Tensor& input) const;

  at::Tensor centre;      ///< [D]
  at::Tensor effects;     ///< [F, D]
  at::Tensor directions;  ///< [K, D]
  at::Tensor metric;      ///< [F]: a factor on each feature, for the distance to a cell
  at::Tensor cells;       ///< [C, F]: each cell's centre, with those factors
  at::Tensor selectors;   ///< [C, M, S]: the component with the highest selector x noise + offset
  at::Tensor offsets;     ///< [C, M]
  at::Tensor means;       ///< [C M, K]
  at::Tensor roots;       ///< [C M, K, K]
};

/// For each of `points`, [rows, size], its squared distance to each of `centres`, less a constant.
at::Tensor distances_to(const at::Tensor& centres, const at::Tensor& points);

}  // namespace causalgan
