#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "core/random.h"

namespace causalgan {

/// Consecutive rows of one term's global batch. All shapes come from `count`, which may be 0.
struct Slice {
  std::uint64_t seed = 0;
  std::int64_t step = 0;
  std::size_t phase = 0;
  std::int64_t first = 0;  ///< the place of its first row in the global batch
  std::int64_t count = 0;
  std::span<const std::int64_t> rows;  ///< their rows in the dataset; empty if they are generated
  float weight = 0;                    ///< 1 / the global row count, so that sums add up to means
  float clip = 0;  ///< in a private stage, the largest norm of a row's gradient; otherwise 0
  std::span<const std::uint64_t> keys = {};  ///< of real rows in a private stage (see RealBatch)

  /// The random values of row `i`. They are the same however the batch is cut.
  Random random(Purpose purpose, std::int64_t i) const {
    if (!keys.empty()) return Random(keys[i]).at(static_cast<std::uint64_t>(purpose));
    return Random(seed, purpose, step, first + i).at(phase);
  }

  /// Up to `length` rows from row `offset` on.
  Slice cut(std::int64_t offset, std::int64_t length) const {
    Slice slice = *this;
    slice.first = first + offset;
    slice.count = std::min(length, count - offset);
    if (!rows.empty()) slice.rows = rows.subspan(offset, slice.count);
    if (!keys.empty()) slice.keys = keys.subspan(offset, slice.count);
    return slice;
  }

  /// One of `parts` slices that cover this one and differ by a row at most, the longer ones first.
  Slice part(std::int64_t index, std::int64_t parts) const {
    const std::int64_t shorter = count / parts;
    const std::int64_t longer_ones = count % parts;
    return cut(index * shorter + std::min(index, longer_ones),
               shorter + (index < longer_ones ? 1 : 0));
  }
};

/// The rows of both terms of a phase, or one tower's part of them.
struct Batch {
  Slice real;
  Slice generated;

  Batch part(std::int64_t index, std::int64_t parts) const {
    return {real.part(index, parts), generated.part(index, parts)};
  }
};

}  // namespace causalgan
