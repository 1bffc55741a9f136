#include "causalgan/engine/backend/cpu/bf16.h"

#ifdef __x86_64__

#include <immintrin.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#define CAUSALGAN_BF16 \
  __attribute__((target("avx512f,avx512bw,avx512vl,avx512bf16,amx-tile,amx-bf16")))

// One instruction multiplies *pairs* of bfloat16 numbers that follow each other in the sum, so both
// factors are first rewritten as 32-bit pairs.
namespace causalgan {
namespace {

using Pair = std::int32_t;
constexpr int kLanes = 16;
constexpr int kBlockRows = 8;
constexpr int kWidth = 2 * kLanes;

/// Returns this thread's buffer number `which`, with room for at least `count` pairs.
Pair* pair_buffer(int which, std::size_t count) {
  struct alignas(64) Line {
    std::array<Pair, kLanes> pairs;
  };
  thread_local std::array<std::vector<Line>, 3> buffers;
  std::vector<Line>& lines = buffers.at(which);
  if (lines.size() * kLanes < count + kLanes) lines.resize(count / kLanes + 2);
  return lines.front().pairs.data();
}

CAUSALGAN_BF16 __m512 load_first(const float* from, int count) {
  if (count >= kLanes) return _mm512_loadu_ps(from);
  return _mm512_maskz_loadu_ps((1U << std::max(count, 0)) - 1, from);
}

CAUSALGAN_BF16 __m512i rounded(__m512 low, __m512 high) {
  return __builtin_bit_cast(__m512i, _mm512_cvtne2ps_pbh(high, low));
}

/// Makes a pair of each lane's values in `first` and `second`.
CAUSALGAN_BF16 __m512i paired(__m512 first, __m512 second) {
  const __m512i order = _mm512_set_epi16(31, 15, 30, 14, 29, 13, 28, 12, 27, 11, 26, 10, 25, 9, 24,
                                         8, 23, 7, 22, 6, 21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
  return _mm512_permutexvar_epi16(order, rounded(first, second));
}

/// Pairs up `length` lines of `count` values that lie `stride` apart, into lines `out_stride`
/// apart. An odd line is paired with zeros.
CAUSALGAN_BF16 void pair_lines(const float* from, std::ptrdiff_t stride, int length, int count,
                               Pair* out, int out_stride) {
  for (int j = 0; j < length; j += 2, from += 2 * stride, out += out_stride) {
    for (int c = 0; c < count; c += kLanes) {
      const __m512 second =
          j + 1 < length ? load_first(from + stride + c, count - c) : _mm512_setzero_ps();
      _mm512_storeu_si512(out + c, paired(load_first(from + c, count - c), second));
    }
  }
}

/// Pairs up a row of A, run by run. It may write a vector's worth beyond the row's end.
CAUSALGAN_BF16 void pair_row(const PanelProduct& p, const float* row, Pair* out) {
  for (int run = 0; run < p.runs; ++run, row += p.run_stride, out += (p.run_length + 1) / 2) {
    for (int j = 0; j < p.run_length; j += 2 * kLanes) {
      _mm512_storeu_si512(out + j / 2,
                          rounded(load_first(row + j, p.run_length - j),
                                  load_first(row + j + kLanes, p.run_length - j - kLanes)));
    }
  }
}

/// Writes the sums of one vector of columns in a row of the result.
CAUSALGAN_BF16 inline void deliver(const PanelProduct& p, int row, int column, __m512 sum) {
  float* out = p.out + p.out_rows[row] + column;
  const int count = p.columns - column;
  sum = _mm512_add_ps(sum, load_first(p.start != nullptr ? p.start + column : out, count));
  count >= kLanes ? _mm512_storeu_ps(out, sum) : _mm512_mask_storeu_ps(out, (1U << count) - 1, sum);
}

/// Computes a block of rows from `first` on. Pair k of its row i is a[i * down + k * across].
template <int kVectors>
CAUSALGAN_BF16 void multiply_block(const PanelProduct& p, int first, const Pair* a,
                                   std::ptrdiff_t down, std::ptrdiff_t across, const Pair* panel,
                                   int depth) {
  __m512 sums[kBlockRows][kVectors] = {};  // NOLINT(*-avoid-c-arrays): std::array drops alignment
  for (int k = 0; k < depth; ++k, a += across, panel += kWidth) {
#pragma GCC unroll 8
    for (int i = 0; i < kBlockRows; ++i) {
      const auto factor = __builtin_bit_cast(__m512bh, _mm512_set1_epi32(a[i * down]));
      for (int v = 0; v < kVectors; ++v) {
        const auto pairs = __builtin_bit_cast(__m512bh, _mm512_load_si512(panel + v * kLanes));
        sums[i][v] = _mm512_dpbf16_ps(sums[i][v], factor, pairs);
      }
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < kBlockRows; ++i) {
    if (first + i >= std::ssize(p.a_rows)) break;
    for (int v = 0; v < kVectors; ++v) deliver(p, first + i, v * kLanes, sums[i][v]);
  }
}

void multiply_in_vectors(const PanelProduct& p, const Pair* panel, int depth) {
  const auto rows = static_cast<int>(p.a_rows.size());
  const bool is_transposed = p.step != 1;
  const auto block = p.columns > kLanes ? multiply_block<2> : multiply_block<1>;
  // A is paired up for two blocks at a time, which stay in the first-level cache.
  Pair* a = pair_buffer(1, static_cast<std::size_t>(depth) * kLanes);
  for (int first = 0; first < rows; first += kLanes) {
    const int count = std::min(kLanes, rows - first);
    if (is_transposed) pair_lines(p.a + p.a_rows[first], p.step, p.run_length, count, a, kLanes);
    for (int i = 0; i < count && !is_transposed; ++i)
      pair_row(p, p.a + p.a_rows[first + i], a + i * depth);
    const int down = is_transposed ? 1 : depth;
    for (int i = 0; i < count; i += kBlockRows)
      block(p, first + i, a + i * down, down, is_transposed ? kLanes : 1, panel, depth);
  }
}

/// Transposes 16 x 16 contiguous pairs into lines `stride` apart, by four perfect shuffles.
CAUSALGAN_BF16 void transpose_pairs(const Pair* from, Pair* out, std::ptrdiff_t stride) {
  const __m512i low = _mm512_set_epi32(23, 7, 22, 6, 21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
  const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
  __m512i lines[5][kLanes];  // NOLINT(*-avoid-c-arrays)
  for (int i = 0; i < kLanes; ++i) lines[0][i] = _mm512_load_si512(from + i * kLanes);
#pragma GCC unroll 64
  for (int n = 0; n < 4 * kLanes; ++n) {
    const int round = n / kLanes, i = n % kLanes;
    lines[round + 1][i] = _mm512_permutex2var_epi32(lines[round][i / 2], i % 2 == 0 ? low : high,
                                                    lines[round][i / 2 + 8]);
  }
  for (int i = 0; i < kLanes; ++i) _mm512_store_si512(out + i * stride, lines[4][i]);
}

/// Pairs up at most 16 rows of A from `first` on, and fills each with zeros from `depth` to
/// `padded`.
CAUSALGAN_BF16 void pair_tile_rows(const PanelProduct& p, int first, int depth, int padded,
                                   Pair* out) {
  const int count = std::min(kLanes, static_cast<int>(p.a_rows.size()) - first);
  if (p.step == 1) {
    for (int i = 0; i < count; ++i, out += padded) {
      pair_row(p, p.a + p.a_rows[first + i], out);
      if (depth < padded) _mm512_storeu_si512(out + depth, _mm512_setzero_si512());
    }
  } else if (count > 0) {
    Pair* lines = pair_buffer(2, static_cast<std::size_t>(padded) * kLanes);
    pair_lines(p.a + p.a_rows[first], p.step, p.run_length, count, lines, kLanes);
    std::fill(lines + depth * kLanes, lines + padded * kLanes, 0);
    for (int k = 0; k < padded; k += kLanes) transpose_pairs(lines + k * kLanes, out + k, padded);
  }
}

/// A tile is a register of 16 x 16 pairs or sums. Tiles 0 to 3 hold 32 x 32 sums, 4 and 5 the
/// rows of A, and 6 and 7 the panel.
CAUSALGAN_BF16 void multiply_in_tiles(const PanelProduct& p, const Pair* panel, int depth,
                                      int padded) {
  struct alignas(64) TileShapes {
    std::array<std::uint8_t, 16> palette = {1};
    std::array<std::uint16_t, 16> row_bytes = {64, 64, 64, 64, 64, 64, 64, 64};
    std::array<std::uint8_t, 16> rows = {16, 16, 16, 16, 16, 16, 16, 16};
  };
  static constexpr TileShapes kShapes;
  constexpr int kPanelBytes = kWidth * sizeof(Pair);
  const std::ptrdiff_t row_bytes = padded * std::ptrdiff_t{sizeof(Pair)};
  const auto rows = static_cast<int>(p.a_rows.size());
  const bool is_wide = p.columns > kLanes;
  Pair* upper = pair_buffer(1, static_cast<std::size_t>(padded) * kWidth);
  Pair* lower = upper + padded * kLanes;
  alignas(64) std::array<float, kWidth * kWidth> sums;  // NOLINT(*-member-init)
  _tile_loadconfig(&kShapes);
  for (int first = 0; first < rows; first += kWidth) {
    pair_tile_rows(p, first, depth, padded, upper);
    pair_tile_rows(p, first + kLanes, depth, padded, lower);
    asm volatile("" ::: "memory");  // GCC does not know that loading a tile reads memory.
    _tile_zero(0);
    _tile_zero(1);
    _tile_zero(2);
    _tile_zero(3);
    for (int k = 0; k < padded; k += kLanes) {
      _tile_loadd(4, upper + k, row_bytes);
      _tile_loadd(6, panel + k * kWidth, kPanelBytes);
      _tile_dpbf16ps(0, 4, 6);
      _tile_loadd(5, lower + k, row_bytes);
      _tile_dpbf16ps(2, 5, 6);
      if (!is_wide) continue;
      _tile_loadd(7, panel + k * kWidth + kLanes, kPanelBytes);
      _tile_dpbf16ps(1, 4, 7);
      _tile_dpbf16ps(3, 5, 7);
    }
    _tile_stored(0, sums.data(), kPanelBytes);
    _tile_stored(1, &sums[kLanes], kPanelBytes);
    _tile_stored(2, &sums[kLanes * kWidth], kPanelBytes);
    _tile_stored(3, &sums[kLanes * kWidth + kLanes], kPanelBytes);
    for (int i = 0; i < std::min(kWidth, rows - first); ++i) {
      deliver(p, first + i, 0, _mm512_load_ps(&sums[i * kWidth]));
      if (is_wide) deliver(p, first + i, kLanes, _mm512_load_ps(&sums[i * kWidth + kLanes]));
    }
  }
  _tile_release();
}

}  // namespace

bool has_bf16_products() {
  return __builtin_cpu_supports("avx512bf16") != 0 && panel_width() == kWidth;
}

bool has_bf16_tiles() {
  constexpr int kRequestPermission = 0x1023, kTileData = 18;  // from Linux's "XSTATE features"
  static const bool kHasTiles = __builtin_cpu_supports("amx-bf16") != 0 &&
                                syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
  return kHasTiles;
}

bool multiply_panel_in_bf16(const PanelProduct& product, bool uses_tiles) {
  const PanelProduct p = product;  // the compiler knows that no store changes a local copy
  const auto rows = static_cast<int>(p.a_rows.size());
  if (rows == 0 || (p.step != 1 ? p.runs != 1 || p.a_rows.back() - p.a_rows.front() != rows - 1
                                : p.run_length < (uses_tiles ? kLanes / 2 : kLanes)))
    return false;
  const int per_run = (p.run_length + 1) / 2;
  const int depth = p.runs * per_run;
  const int padded = (depth + kLanes - 1) / kLanes * kLanes;
  Pair* panel = pair_buffer(0, static_cast<std::size_t>(padded) * kWidth);
  for (int run = 0; run < p.runs; ++run) {
    pair_lines(p.panel + run * p.run_length * kWidth, kWidth, p.run_length,
               p.columns > kLanes ? kWidth : kLanes, panel + run * per_run * kWidth, kWidth);
  }
  std::fill(panel + depth * kWidth, panel + padded * kWidth, 0);
  uses_tiles ? multiply_in_tiles(p, panel, depth, padded) : multiply_in_vectors(p, panel, depth);
  return true;
}

}  // namespace causalgan

#else

namespace causalgan {

bool has_bf16_products() {
  return false;
}

bool has_bf16_tiles() {
  return false;
}

bool multiply_panel_in_bf16(const PanelProduct& /*product*/, bool /*uses_tiles*/) {
  return false;
}

}  // namespace causalgan

#endif
