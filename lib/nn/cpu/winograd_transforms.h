#pragma once

#include <cstddef>

// Winograd's F(4 x 4, 2 x 2) (Lavin and Gray 2016). A *tile* of 4 x 4 outputs of a 2 x 2 kernel
// reads 5 x 5 inputs. Once inputs and kernel are each *lifted* to 5 x 5 *points*, the tile is the
// *lowered* product of those, point by point: 25 multiplications in place of 64.

namespace causalgan {

inline constexpr int kWinogradTile = 4;
inline constexpr int kWinogradSide = 5;
inline constexpr int kWinogradPoints = kWinogradSide * kWinogradSide;
/// A run's length is a multiple of this, which no vector exceeds.
inline constexpr int kWinogradRun = 16;

/// What is lifted or lowered: a grid with a side of 5, 4 or 2. Lowering is lifting's transpose, so
/// the same two also give both gradients.
enum class WinogradPart { input, output, kernel };

/// The places of a grid of runs. Run r of cell (y, x) starts at y * down + x * across + r * next.
struct Strides {
  std::ptrdiff_t down;
  std::ptrdiff_t across;
  std::ptrdiff_t next = 0;
};

/// Transforms `runs` x `length` grids, which are independent.
struct WinogradTransform {
  const float* from;
  Strides from_strides;
  float* to;
  Strides to_strides;
  int length;
  int runs = 1;
};

void winograd_lift(WinogradPart part, const WinogradTransform& transform);
/// This one adds to `to`.
void winograd_lower(WinogradPart part, const WinogradTransform& transform);

}  // namespace causalgan
