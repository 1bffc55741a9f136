#pragma once

#include "causalgan/scm/mechanisms/scm.h"

namespace causalgan {

/// Returns `rows` samples, [rows, nodes], that depend only on the SCM and on `seed`.
/// Training takes the shares of levels from them, so that it need not read real rows for that.
inline std::vector<float> reference_labels(const Scm& scm, std::int64_t rows, std::uint64_t seed) {
  return scm.generate(
      rows, [&](std::int64_t r) { return Random(seed, Purpose::generated_labels, 0, r); });
}

}  // namespace causalgan
