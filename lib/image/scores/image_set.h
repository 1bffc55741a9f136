#pragma once

#include <ATen/core/Tensor.h>
#include "causalgan/data/images/image.h"
#include "causalgan/data/tables/labels.h"

namespace causalgan {

/// Labelled images in memory.
struct ImageSet {
  std::vector<Image> images;
  Labels labels;

  std::int64_t size() const { return std::ssize(images); }
  ImageSet select(std::span<const std::int64_t> rows) const;
  ImageSet first(std::int64_t count) const { return range(0, std::min(count, size())); }
  ImageSet last(std::int64_t count) const { return range(size() - count, count); }
  ImageSet range(std::int64_t begin, std::int64_t count) const;
  /// Moves the last `count` images into a set of their own.
  ImageSet split_off(std::int64_t count);
  /// The images that have all of their labels.
  ImageSet whole_rows() const;

  /// Converts the images to the networks' input format, applies `function` to a few at a time,
  /// and concatenates the results.
  at::Tensor map(const std::function<at::Tensor(const at::Tensor&)>& function) const;
};

}  // namespace causalgan
