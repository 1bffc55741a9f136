#pragma once

#include <ATen/core/Tensor.h>
#include "causalgan/data/images/image.h"
#include "causalgan/data/tables/labels.h"

namespace causalgan {

/// Labelled pictures in memory.
struct PictureSet {
  std::vector<Image> pictures;
  Labels labels;

  std::int64_t size() const { return std::ssize(pictures); }
  PictureSet select(std::span<const std::int64_t> rows) const;
  PictureSet first(std::int64_t count) const { return range(0, std::min(count, size())); }
  PictureSet last(std::int64_t count) const { return range(size() - count, count); }
  PictureSet range(std::int64_t begin, std::int64_t count) const;
  /// The pictures that have all of their labels.
  PictureSet whole_rows() const;

  /// Converts the pictures to the networks' input format, applies `function` to a few at a time,
  /// and concatenates the results.
  at::Tensor map(const std::function<at::Tensor(const at::Tensor&)>& function) const;
};

}  // namespace causalgan
