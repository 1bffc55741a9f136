#pragma once

#include "eval/picture_set.h"

namespace causalgan {

// Each tensor is [rows, features], with 2 rows at least.

/// The squared Frechet distance between normal distributions with the two sets' moments.
double frechet_distance(const at::Tensor& a, const at::Tensor& b);

/// The share of `points` that lie as near to some row of `set` as its third neighbour does
/// (Kynkaanniemi et al. 2019). Precision is that of generated points, and recall that of real ones.
double share_within(const at::Tensor& points, const at::Tensor& set);

struct Neighbours {
  std::vector<float> distances;  ///< root mean squares, where black is 0 and white 1
  std::vector<std::int64_t> rows;
};

/// For each of `pictures`, the nearest in `among`.
Neighbours nearest_pictures(const PictureSet& pictures, const PictureSet& among);

/// The mean of that distance between a[i] and b[i].
double mean_distance(std::span<const Image> a, std::span<const Image> b);

/// The same between pictures whose labels are equal, or next to each other in sorted order.
double distance_within_labels(const PictureSet& set);

}  // namespace causalgan
