#pragma once

#include <cstdint>
#include <span>
#include <vector>

// The image layers' kernels on the CPU. Each call picks the best instruction set that the CPU has.

namespace causalgan {

/// How many columns a panel has, which is the number of floats in two SIMD vectors.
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
  int columns;  ///< how many of the result's columns are written
  float* out;   ///< row i goes to out[out_rows[i]]; rows may overlap if `start` is null
  const int* out_rows;
  /// A row of `panel_width()` values that each row of the result starts from. If it is null, the
  /// result is added to `out`.
  const float* start;
};

void multiply_panel(const PanelProduct& product);

/// Returns 0, step, 2 step, ..., which are the offsets of the rows of a plain matrix.
inline std::vector<int> multiples(int count, int step) {
  std::vector<int> values(count);
  for (int i = 0; i < count; ++i) values[i] = i * step;
  return values;
}

// These two fill a panel's first `columns` columns, and make the rest zero.

/// Row i of the panel gets the values that start at from[rows[i]].
void gather_panel(const float* from, std::span<const int> rows, int columns, float* panel);
/// The panel's columns get the rows of `from`, which is [columns, depth].
void transpose_to_panel(const float* from, int columns, int depth, float* panel);

/// sum += each row times its factor. The rows are contiguous, and as long as `sum`.
void add_weighted_rows(const float* rows, std::span<const float> factors, std::span<float> sum);

// The rest work on [pixels, channels]. `a`, `b` and `c` have a value for each channel.

/// sums += the sum over pixels of x.
void add_channel_sums(const float* x, std::int64_t pixels, int channels, float* sums);
/// sums += the sum over pixels of (x - a) (y - b).
void add_channel_products(const float* x, const float* a, const float* y, const float* b,
                          std::int64_t pixels, int channels, float* sums);
/// out = a x + b y + c. If y is null, the term b y is left out.
void mix_channels(const float* x, const float* a, const float* y, const float* b, const float* c,
                  std::int64_t pixels, int channels, float* out);

/// One image and its gains, which are followed by a leaky ReLU of slope `leak`.
struct ModulatedImage {
  const float* x;
  const float* gains;
  std::int64_t pixels;
  int channels;
  float leak;
};

/// out = leaky_relu(gains x + shifts).
void modulate_channels(const ModulatedImage& image, const float* shifts, float* out);
/// Takes the `gradient` by that `out` back to `by_x`, and to `by_amounts`, which gets the gradients
/// by the gains and then those by the shifts.
void modulate_channels_backward(const ModulatedImage& image, const float* out,
                                const float* gradient, float* by_x, float* by_amounts);

}  // namespace causalgan
