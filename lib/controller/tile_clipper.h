#pragma once

#include <array>
#include "controller/tile_mlp.h"
#include "towers/clipped_sums.h"

namespace causalgan {

/// Clips each row of a tile over all the layers that it watches. No row's gradient is formed: its
/// norm comes from the dot products between a layer's terms.
class TileClipper {
 public:
  /// The layer's gradient is the sum of `terms`. All must outlive this.
  void watch(std::size_t group, const Dense& dense, std::vector<TileTerm> terms);

  /// Adds the terms as they are now, as Replica::add_clipped_term does, and spoils them.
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
