#include "causalgan/engine/backend/cpu/winograd.h"

#include <algorithm>

#include "causalgan/engine/backend/cpu/scratch.h"
#include "causalgan/engine/backend/cpu/simd.h"
#include "causalgan/engine/backend/cpu/winograd_transforms.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {
namespace {

int tiles_along(int side) {
  return (side + kWinogradTile - 1) / kWinogradTile;
}
int tiles_in_image(const CpuConvolution& c) {
  return tiles_along(c.small_side) * tiles_along(c.small_height);
}

/// One matrix for each of Winograd's points. The values are not initialised.
class PointMatrices {
 public:
  /// It leaves `gap` unused values after each row, and some after each matrix, so that no stride is
  /// a power of two. With such a stride, the rows would evict each other from the cache.
  PointMatrices(int rows, int columns, int gap)
      : row_stride(columns + gap),
        row_starts(multiples(rows, row_stride)),
        point_stride_(static_cast<std::ptrdiff_t>(rows * row_stride / 16 | 1) * 16),
        values_(scratch(kWinogradPoints * point_stride_)) {}

  float* at(int point, int row = 0) const {
    return values_.get() + point * point_stride_ + row * row_stride;
  }
  Strides strides() const { return {kWinogradSide * point_stride_, point_stride_, row_stride}; }

  const int row_stride;
  const std::vector<int> row_starts;

 private:
  std::ptrdiff_t point_stride_;
  Scratch values_;
};

/// The large or the small images of a few rows, lifted to Winograd's points. Each point's matrix
/// has a row for each tile.
class LiftedImages : public PointMatrices {
 public:
  LiftedImages(const CpuConvolution& c, WinogradPart part, int rows)
      : PointMatrices(rows * tiles_in_image(c),
                      part == WinogradPart::input ? 4 * c.large_channels : c.small_channels, 16),
        part_(part),
        block_(part == WinogradPart::input ? 2 : 1),
        side_(block_ == 2 ? c.large_side : c.small_side),
        height_(block_ == 2 ? c.large_height : c.small_height),
        channels_(block_ == 2 ? c.large_channels : c.small_channels),
        across_(tiles_along(c.small_side)),
        down_(tiles_along(c.small_height)) {}

  /// Lifts `count` rows of `images`, from `first` on, into the matrices.
  void lift(const float* images, std::int64_t first, int count) const {
    in_parallel(count, [&](std::int64_t begin, std::int64_t end) {
      std::vector<float> padded(padded_side(down_) * line());
      for (std::int64_t i = begin; i < end; ++i) {
        for (int y = 0; y < height_; ++y)
          std::copy_n(images + ((first + i) * height_ + y) * width(), width(), &padded[inside(y)]);
        for_each_tile(i, [&](std::ptrdiff_t corner, float* points) {
          winograd_lift(part_, {&padded[corner], of_pixels(), points, of_points(), run(), block_});
        });
      }
    });
  }

  /// Lowers the matrices into those rows of `images`. It adds `bias`, unless that is null.
  void lower(const float* bias, float* images, std::int64_t first, int count) const {
    std::vector<float> start(padded_side(down_) * line());
    for (std::size_t at = 0; at < start.size() && bias != nullptr; at += channels_)
      std::copy_n(bias, channels_, &start[at]);
    in_parallel(count, [&](std::int64_t begin, std::int64_t end) {
      std::vector<float> padded;
      for (std::int64_t i = begin; i < end; ++i) {
        padded = start;
        for_each_tile(i, [&](std::ptrdiff_t corner, const float* points) {
          winograd_lower(part_, {points, of_points(), &padded[corner], of_pixels(), run(), block_});
        });
        for (int y = 0; y < height_; ++y)
          std::copy_n(&padded[inside(y)], width(), images + ((first + i) * height_ + y) * width());
      }
    });
  }

  /// Where the tiles of the first `count` images start.
  std::span<const int> tiles(int count) const {
    return std::span(row_starts).first(count * across_ * down_);
  }

 private:
  int run() const { return block_ * channels_; }  // the values in one line of a block
  std::ptrdiff_t width() const { return side_ * channels_; }
  int padded_side(int tiles) const { return block_ * (tiles * kWinogradTile + block_ - 1); }
  std::ptrdiff_t line() const { return padded_side(across_) * channels_; }
  std::ptrdiff_t inside(int y) const { return y * line() + (block_ - 1) * (line() + channels_); }
  Strides of_pixels() const { return {block_ * line(), run(), line()}; }
  Strides of_points() const { return {strides().down, strides().across, run()}; }

  template <typename Use>
  void for_each_tile(std::int64_t image, const Use& use) const {
    auto tile = static_cast<int>(image) * across_ * down_;
    for (int y = 0; y < down_; ++y) {
      for (int x = 0; x < across_; ++x)
        use(kWinogradTile * (y * of_pixels().down + x * run()), at(0, tile++));
    }
  }

  WinogradPart part_;
  int block_;
  int side_;
  int height_;
  int channels_;
  int across_;
  int down_;
};

/// Cuts the rows into nearly equal chunks, and calls use(large, small, first row, count) for each.
/// `large` and `small` are buffers for the chunk's lifted images.
template <typename Use>
void for_each_chunk(const CpuConvolution& c, std::int64_t rows, const Use& use) {
  // The weights are lifted again for each chunk. With this many tiles, that cost is small.
  constexpr int kTiles = 128;
  if (rows == 0) return;
  const int most = std::max(kTiles / tiles_in_image(c), 1);
  const auto size = static_cast<int>((rows - 1) / ((rows - 1) / most + 1) + 1);
  const LiftedImages large(c, WinogradPart::input, size);
  const LiftedImages small(c, WinogradPart::output, size);
  for (std::int64_t first = 0; first < rows; first += size)
    use(large, small, first, static_cast<int>(std::min<std::int64_t>(size, rows - first)));
}

/// The strides that show the 4 x 4 weights as 2 x 2 kernels over blocks of pixels. Each small
/// channel is one run.
Strides kernel_strides(const CpuConvolution& c) {
  return {8 * c.large_channels, 2 * c.large_channels, 16 * c.large_channels};
}

/// The offset in the weights of the kernels that multiply this column of the lifted large images.
std::ptrdiff_t kernel_start(const CpuConvolution& c, std::int64_t column) {
  const int run = 2 * c.large_channels;
  return column / run * 2 * run + column % run;
}

}  // namespace

bool suits_winograd(const CpuConvolution& shape) {
  const auto fills_tiles = [](int side) {
    return 4 * tiles_along(side) * kWinogradTile < 5 * side;
  };
  return shape.kernel == 4 && shape.stride == 2 && shape.padding == 1 &&
         shape.large_channels % kWinogradRun == 0 && shape.small_channels % kWinogradRun == 0 &&
         fills_tiles(shape.small_side) && fills_tiles(shape.small_height);
}

void winograd_gather(const CpuConvolution& shape, std::int64_t rows, const float* large,
                     const float* weights, const float* bias, float* small) {
  const int width = panel_width();
  const int depth = 4 * shape.large_channels;
  const Strides kernels = kernel_strides(shape);
  const std::vector<float> zeros(width);
  for_each_chunk(shape, rows, [&](auto& from, auto& to, std::int64_t first, int count) {
    from.lift(large, first, count);
    in_parallel((shape.small_channels - 1) / width + 1, [&](std::int64_t begin, std::int64_t end) {
      const Scratch transposed = scratch(kernels.next * width);
      const PointMatrices panels(depth, width, 0);
      for (auto c = static_cast<int>(begin) * width; c < end * width; c += width) {
        const int columns = std::min(width, shape.small_channels - c);
        transpose_to_panel(weights + c * kernels.next, columns, 4 * depth, transposed.get());
        const int run = depth / 2 * width;
        winograd_lift(WinogradPart::kernel, {transposed.get(),
                                             {4 * run, run, 2 * run},
                                             panels.at(0),
                                             {panels.strides().down, panels.strides().across, run},
                                             run,
                                             2});
        for (int p = 0; p < kWinogradPoints; ++p) {
          multiply_panel({from.at(p), from.tiles(count), 1, depth, 0, 1, panels.at(p), columns,
                          to.at(p) + c, to.row_starts.data(), zeros.data()});
        }
      }
    });
    to.lower(bias, small, first, count);
  });
}

void winograd_spread(const CpuConvolution& shape, std::int64_t rows, const float* small,
                     const float* weights, const float* bias, float* large) {
  const int width = panel_width();
  const int depth = shape.small_channels;
  const std::vector<float> zeros(width);
  for_each_chunk(shape, rows, [&](auto& to, auto& from, std::int64_t first, int count) {
    from.lift(small, first, count);
    in_parallel(4 * shape.large_channels / width, [&](std::int64_t begin, std::int64_t end) {
      const PointMatrices panels(depth, width, 0);
      for (std::int64_t c = begin * width; c < end * width; c += width) {
        winograd_lift(WinogradPart::kernel,
                      {weights + kernel_start(shape, c), kernel_strides(shape), panels.at(0),
                       panels.strides(), width, depth});
        for (int p = 0; p < kWinogradPoints; ++p) {
          multiply_panel({from.at(p), from.tiles(count), 1, depth, 0, 1, panels.at(p), width,
                          to.at(p) + c, to.row_starts.data(), zeros.data()});
        }
      }
    });
    to.lower(bias, large, first, count);
  });
}

void winograd_add_weight_gradient(const CpuConvolution& shape, std::int64_t rows,
                                  const float* large, const float* small, float* sums) {
  const int width = panel_width();
  const std::vector<int> channels = multiples(shape.small_channels, 1);
  const std::vector<float> zeros(width);
  for_each_chunk(shape, rows, [&](auto& wide, auto& narrow, std::int64_t first, int count) {
    wide.lift(large, first, count);
    narrow.lift(small, first, count);
    const std::span<const int> tiles = wide.tiles(count);
    in_parallel(4 * shape.large_channels / width, [&](std::int64_t begin, std::int64_t end) {
      const Scratch panel = scratch(std::ssize(tiles) * width);
      const PointMatrices products(shape.small_channels, width, 0);
      for (std::int64_t c = begin * width; c < end * width; c += width) {
        for (int p = 0; p < kWinogradPoints; ++p) {
          gather_panel(wide.at(p) + c, tiles, width, panel.get());
          multiply_panel({narrow.at(p), channels, 1, static_cast<int>(tiles.size()), 0,
                          narrow.row_stride, panel.get(), width, products.at(p),
                          products.row_starts.data(), zeros.data()});
        }
        winograd_lower(WinogradPart::kernel,
                       {products.at(0), products.strides(), sums + kernel_start(shape, c),
                        kernel_strides(shape), width, shape.small_channels});
      }
    });
  });
}

}  // namespace causalgan
