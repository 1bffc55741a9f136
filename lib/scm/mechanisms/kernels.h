#pragma once

#include <hwy/aligned_allocator.h>
#include <cstddef>

// The SIMD kernels of the fused step. They work on a *tile* of up to kTile batch rows, stored as
// one line of kTile floats for each feature, so that the lanes of a vector are different rows.
// Each call picks the best instruction set that the CPU has.
namespace causalgan {

inline constexpr int kTile = 128;

/// Kernels run on `rows` rounded up to a multiple of this. The padding must be finite.
inline constexpr int kTilePadding = 16;

/// Aligned lines of kTile floats, which start as zeros. Kernels read four lines at a time, so a few
/// spare lines are allocated beyond `count`.
class Lines {
 public:
  explicit Lines(int count)
      : count_(count), values_(static_cast<std::size_t>(count | 3) * kTile + kTile) {}

  int count() const { return count_; }
  float* operator[](int line) { return values_.data() + line * kTile; }
  const float* operator[](int line) const { return values_.data() + line * kTile; }

 private:
  int count_;
  hwy::AlignedVector<float> values_;
};

/// out = matrix * in + bias, times the leaky ReLU's slope at `gate`.
struct TileProduct {
  const float* matrix;  ///< element (o, i) is at o * out_stride + i * in_stride
  int out_stride;
  int in_stride;
  const float* bias;  ///< may be null
  const Lines* in;
  Lines* out;
  const Lines* gate;  ///< null for no activation; equal to `out` to apply the ReLU to the result
};

void tile_product(const TileProduct& product, int rows);

/// Adds the sum over rows of delta[o] * in[i] to weight[o, i]. Unless `bias` is null, it also adds
/// the sum over rows of delta[o] to bias[o]. `delta` must be zero in the padding.
void tile_outer_sum(const Lines& delta, const Lines& in, float* weight, float* bias, int rows);

// Functions of each element of a line. `out` may be `in`.
void tile_log(const float* in, float* out, int rows);
void tile_sigmoid(const float* in, float* out, int rows);
void tile_softplus(const float* in, float* out, int rows);

/// The instruction set that the kernels run on, such as "AVX2".
const char* simd_target_name();

}  // namespace causalgan
