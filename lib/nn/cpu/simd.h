#pragma once

#include <cstdint>
#include <span>
#include <vector>

// The image layers' kernels on the CPU. Each call picks the best instruction set that it has.

namespace causalgan {

/// How many columns a panel has: two vectors' worth.
int panel_width();

/// Rows of a matrix A times a *panel*, a matrix that is `panel_width()` wide and contiguous.
///
/// A is never copied. Its row i is `runs` runs of `run_length` values, and value j of run r lies at
/// a[a_rows[i] + r * run_stride + j * step]. So a row can be a patch of an image, or a column.
struct PanelProduct {
  const float* a;
  std::span<const int> a_rows;
  int runs;
  int run_length;
  int run_stride;
  int step;
  const float* panel;
  int columns;  ///< of the panel, that are written
  float* out;   ///< row i goes to out[out_rows[i]]; such rows may overlap if it adds
  const int* out_rows;
  const float*
      start;  ///< a row of `panel_width()` values that each result starts from; null adds to `out`
};

void multiply_panel(const PanelProduct& product);

/// 0, step, 2 step, ...: the rows of a plain matrix.
inline std::vector<int> multiples(int count, int step) {
  std::vector<int> values(count);
  for (int i = 0; i < count; ++i) values[i] = i * step;
  return values;
}

// These two fill a panel's first `columns` columns, and make the rest zero.

/// Row i of the panel is from[rows[i]] on.
void gather_panel(const float* from, std::span<const int> rows, int columns, float* panel);
/// Its columns are the rows of `from`, [columns, depth].
void transpose_to_panel(const float* from, int columns, int depth, float* panel);

// The rest work on [pixels, channels]. `a`, `b` and `c` have a value for each channel.

/// sums += the sum over pixels of x.
void add_channel_sums(const float* x, std::int64_t pixels, int channels, float* sums);
/// sums += the sum over pixels of (x - a) (y - b).
void add_channel_products(const float* x, const float* a, const float* y, const float* b,
                          std::int64_t pixels, int channels, float* sums);
/// out = a x + c, and + b y unless y is null.
void mix_channels(const float* x, const float* a, const float* y, const float* b, const float* c,
                  std::int64_t pixels, int channels, float* out);

}  // namespace causalgan
