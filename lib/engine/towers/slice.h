#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "causalgan/core/random.h"

namespace causalgan {

/// Consecutive rows of one term's global batch. All shapes come from `count`, which may be 0.
struct Slice {
  std::uint64_t seed = 0;
  std::int64_t step = 0;
  std::size_t phase = 0;
  std::int64_t first = 0;  ///< the place of its first row in the global batch
  std::int64_t count = 0;
  /// The dataset row of each of the slice's rows. It is empty if the rows are generated.
  std::span<const std::int64_t> rows;
  float weight = 0;  ///< 1 / the global row count, so that sums add up to means
  float clip = 0;    ///< in a private stage, the largest norm of a row's gradient; otherwise 0
  /// The secret key of each real row in a private stage (see RealBatch), and otherwise empty.
  std::span<const std::uint64_t> keys = {};

  /// Returns the random stream of the slice's row `i`, which is the same however the batch is cut.
  Random random(Purpose purpose, std::int64_t i) const {
    if (!keys.empty()) return Random(keys[i]).at(static_cast<std::uint64_t>(purpose));
    return Random(seed, purpose, step, first + i).at(phase);
  }

  /// Returns the slice of up to `length` rows that starts at this slice's row `offset`.
  Slice cut(std::int64_t offset, std::int64_t length) const {
    Slice slice = *this;
    slice.first = first + offset;
    slice.count = std::min(length, count - offset);
    if (!rows.empty()) slice.rows = rows.subspan(offset, slice.count);
    if (!keys.empty()) slice.keys = keys.subspan(offset, slice.count);
    return slice;
  }

  /// Divides this slice into `parts` slices, and returns number `index`. Their lengths differ by at
  /// most one row, and the longer ones come first.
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
