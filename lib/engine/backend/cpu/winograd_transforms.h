#pragma once

#include <cstddef>

// Winograd's F(4 x 4, 2 x 2) (Lavin and Gray 2016). A *tile* of 4 x 4 outputs of a 2 x 2 kernel
// reads 5 x 5 inputs. Once inputs and kernel are each *lifted* to 5 x 5 *points*, the tile is the
// *lowered* product of those, point by point: 25 multiplications in place of 64.

namespace causalgan {

inline constexpr int kWinogradTile = 4;
inline constexpr int kWinogradSide = 5;
inline constexpr int kWinogradPoints = kWinogradSide * kWinogradSide;
/// The length of a run must be a multiple of this. No SIMD vector in the transforms is longer.
inline constexpr int kWinogradRun = 16;

/// What is lifted or lowered: a tile's input (5 x 5), its output (4 x 4), or the kernel (2 x 2).
/// Lowering is the transpose of lifting, so these two operations also give the gradients of the
/// input and of the kernel.
enum class WinogradPart { input, output, kernel };

/// The memory layout of a grid in which each cell holds *runs* of contiguous values. Run r of cell
/// (y, x) starts at y * down + x * across + r * next.
struct Strides {
  std::ptrdiff_t down;
  std::ptrdiff_t across;
  std::ptrdiff_t next = 0;
};

/// One call's work. Each cell has `runs` runs of `length` values, and each of those positions forms
/// a grid that is transformed on its own.
struct WinogradTransform {
  const float* from;
  Strides from_strides;
  float* to;
  Strides to_strides;
  int length;
  int runs = 1;
};

void winograd_lift(WinogradPart part, const WinogradTransform& transform);
/// Unlike lifting, lowering adds its result to `to`.
void winograd_lower(WinogradPart part, const WinogradTransform& transform);

}  // namespace causalgan
