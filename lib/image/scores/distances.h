#pragma once

#include "causalgan/image/scores/image_set.h"

namespace causalgan {

// Each tensor argument below is [rows, features], and must have at least 2 rows.

/// Returns the squared Frechet distance between two normal distributions that have the means and
/// covariances of `a` and `b`.
double frechet_distance(const at::Tensor& a, const at::Tensor& b);

/// Returns the share of `points` that lie as near to some row of `set` as that row's third nearest
/// neighbour does (Kynkaanniemi et al. 2019). This is the precision if `points` are generated and
/// `set` is real, and the recall the other way round.
double share_within(const at::Tensor& points, const at::Tensor& set);

struct Neighbours {
  std::vector<float> distances;  ///< root mean squares, where black is 0 and white 1
  std::vector<std::int64_t> rows;
};

/// Finds the nearest image in `among` for each of `images`.
Neighbours nearest_images(const ImageSet& images, const ImageSet& among);

/// Returns the share of `images` that copy one of `training`, which needs at least 2. A copy lies
/// less than half as far from a training image as that image's nearest different one does. With
/// `mirrors`, a mirrored copy counts too.
double share_of_copies(std::span<const Image> images, std::span<const Image> training,
                       bool mirrors);

/// Returns the mean of pixel_distance(a[i], b[i]) over all i.
double mean_distance(std::span<const Image> a, std::span<const Image> b);

/// Returns the mean pixel_distance between images with similar labels. It sorts the images by
/// their labels and compares neighbours, using only pairs with equal discrete labels if there are
/// any.
double distance_within_labels(const ImageSet& set);

}  // namespace causalgan
