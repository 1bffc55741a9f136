#pragma once

#include <array>
#include "causalgan/engine/towers/clipped_sums.h"
#include "causalgan/scm/mechanisms/tile_mlp.h"

namespace causalgan {

/// Clips each row of a tile over all the layers that it watches. No row's gradient is formed: its
/// norm comes from the dot products between a layer's terms.
class TileClipper {
 public:
  /// Includes a layer, whose gradient is the sum of `terms`, in the clipping. `dense` and the lines
  /// that the terms point to must outlive this.
  void watch(std::size_t group, const Dense& dense, std::vector<TileTerm> terms);

  /// Clips the gradient that the terms hold and adds it to `sums`, as Replica::add_clipped_term
  /// requires. It overwrites the terms.
  void add_clipped(const Slice& tile, const ClippedSums& sums) const;

 private:
  using Line = std::array<float, kTile>;
  struct Watched {
    std::size_t group;
    const Dense* dense;
    std::vector<TileTerm> terms;
  };

  Line squared_norms(int rows) const;
  void erase_row(int row) const;

  std::vector<Watched> layers_;
};

}  // namespace causalgan
