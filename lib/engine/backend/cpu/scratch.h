#pragma once

#include <hwy/aligned_allocator.h>

#include <cstddef>
#include <new>

namespace causalgan {

using Scratch = hwy::AlignedFreeUniquePtr<float[]>;  // NOLINT(*-avoid-c-arrays)

/// Returns room for `count` values, which is aligned for SIMD and not initialised.
inline Scratch scratch(std::ptrdiff_t count) {
  Scratch values = hwy::AllocateAligned<float>(count);
  if (!values) throw std::bad_alloc();
  return values;
}

}  // namespace causalgan
