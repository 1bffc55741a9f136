#include "causalgan/engine/backend/cpu/convolution.h"
#include <ATen/ops/empty.h>
#include <algorithm>
#include "causalgan/engine/backend/cpu/row_start.h"
#include "causalgan/engine/backend/cpu/simd.h"
#include "causalgan/engine/backend/cpu/winograd.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {
namespace {

at::Tensor empty_images(std::int64_t rows, int channels, int height, int width) {
  return at::empty({rows, channels, height, width}, at::kFloat, at::MemoryFormat::ChannelsLast);
}

/// A *chunk* is a buffer for a few large images, each surrounded by its padding. A *patch*, the
/// part of an image that one small pixel depends on, is `kernel` contiguous *runs* of values in it.
class Chunk {
 public:
  Chunk(const CpuConvolution& c, std::int64_t rows)
      : run(c.kernel * c.large_channels),
        line((c.large_side + 2 * c.padding) * c.large_channels),
        places(c.small_height * c.small_side),
        // A chunk has enough patches to make reading the weights worthwhile, and few enough to fit
        // the first-level cache.
        images(static_cast<int>(std::min<std::int64_t>(std::max(kPlaces / places, 1), rows))),
        c_(c),
        // A panel's last columns may reach past a run, but never into another row's image.
        size_(line * (c.large_height + 2 * c.padding) + panel_width()),
        values_(static_cast<std::size_t>(images) * size_) {
    patches_.reserve(static_cast<std::size_t>(images) * places);
    for (int i = 0; i < images; ++i) {
      for (int y = 0; y < c.small_height; ++y) {
        for (int x = 0; x < c.small_side; ++x)
          patches_.push_back(i * size_ + c.stride * (y * line + x * c.large_channels));
      }
    }
  }

  static constexpr int kPlaces = 288;
  const int run;
  const int line;
  const int places;  ///< how many patches one image has
  const int images;  ///< the most images that the chunk holds

  float* values() { return values_.data(); }
  /// Where each patch of the first `count` images starts.
  std::span<const int> patches(int count) const {
    return std::span(patches_).first(count * places);
  }

  /// Calls use(first row, count) for consecutive chunks of rows.
  template <typename Use>
  void for_each(std::int64_t begin, std::int64_t end, const Use& use) const {
    for (; begin < end; begin += images)
      use(begin, static_cast<int>(std::min<std::int64_t>(images, end - begin)));
  }

  void load(const float* large, std::int64_t first, int count) {
    for_each_line(first, count, [&](float* inside, std::int64_t at) {
      std::copy_n(large + at, width(), inside);
    });
  }

  /// Copies the images out to `large`, and clears the chunk. It adds `bias`, which holds the values
  /// for one whole line of an image, to every line.
  void unload(float* large, std::int64_t first, int count, std::span<const float> bias) {
    for_each_line(first, count, [&](const float* inside, std::int64_t at) {
      std::transform(bias.begin(), bias.end(), inside, large + at, std::plus());
    });
    std::ranges::fill(values_, 0.0F);
  }

  int width() const { return c_.large_side * c_.large_channels; }

 private:
  template <typename Use>
  void for_each_line(std::int64_t first, int count, const Use& use) {
    for (int i = 0; i < count; ++i) {
      for (int y = 0; y < c_.large_height; ++y) {
        use(&values_[i * size_ + (y + c_.padding) * line + c_.padding * c_.large_channels],
            ((first + i) * c_.large_height + y) * width());
      }
    }
  }

  const CpuConvolution& c_;
  int size_;
  std::vector<float> values_;
  std::vector<int> patches_;
};

/// The consecutive values of a patch that become the columns of one panel. They lie in one run.
struct PatchColumns {
  int first;   ///< the index of the first value in the patch
  int offset;  ///< how far that value lies from the patch's start in the chunk
  int count;
};

std::vector<PatchColumns> patch_columns(const CpuConvolution& c, const Chunk& chunk) {
  std::vector<PatchColumns> all;
  for (int y = 0; y < c.kernel; ++y) {
    for (int j = 0; j < chunk.run; j += panel_width()) {
      all.push_back(
          {y * chunk.run + j, y * chunk.line + j, std::min(panel_width(), chunk.run - j)});
    }
  }
  return all;
}

/// Reorders a list with an entry for each small pixel, so that it goes down strips of a few lines.
/// The runs of neighbours in a line overlap, and adding to one right after the other would make the
/// processor wait for its stores.
std::vector<int> by_columns(std::span<const int> entries, const CpuConvolution& c) {
  constexpr int kLines = 8;
  std::vector<int> reordered;
  reordered.reserve(entries.size());
  for (; !entries.empty(); entries = entries.subspan(c.small_height * c.small_side)) {
    for (int top = 0; top < c.small_height; top += kLines) {
      for (int x = 0; x < c.small_side; ++x) {
        for (int y = top; y < std::min(top + kLines, c.small_height); ++y)
          reordered.push_back(entries[y * c.small_side + x]);
      }
    }
  }
  return reordered;
}

/// Computes the weights' gradient: the products of each small pixel's channels with its patch of
/// the large image, summed over the small pixels.
class WeightProducts {
 public:
  WeightProducts(const CpuConvolution& c, std::int64_t rows)
      : chunk(c, rows),
        columns(patch_columns(c, chunk)),
        channels_(multiples(c.small_channels, 1)),
        weight_rows_(multiples(c.small_channels, c.kernel * chunk.run)),
        panel_(at::empty({Chunk::kPlaces, panel_width()}, at::kFloat)) {}

  /// Adds the columns `part` of the gradient for the first `count` images of the chunk. `small`
  /// points to the small images that belong to them.
  void multiply(const float* small, int count, const PatchColumns& part, float* out) {
    const auto step = static_cast<int>(channels_.size());
    for (std::span<const int> left = chunk.patches(count); !left.empty();) {
      const auto places = static_cast<int>(std::min<std::size_t>(left.size(), Chunk::kPlaces));
      gather_panel(chunk.values() + part.offset, left.first(places), part.count,
                   panel_.data_ptr<float>());
      multiply_panel({small, channels_, 1, places, 0, step, panel_.data_ptr<float>(), part.count,
                      out + part.first, weight_rows_.data(), nullptr});
      left = left.subspan(places);
      small += places * step;
    }
  }

  Chunk chunk;
  const std::vector<PatchColumns> columns;

 private:
  std::vector<int> channels_;
  std::vector<int> weight_rows_;
  at::Tensor panel_;
};

}  // namespace

at::Tensor CpuConvolution::gather(const at::Tensor& large, const float* weights,
                                  const float* bias) const {
  const at::Tensor input = large.contiguous(at::MemoryFormat::ChannelsLast);
  at::Tensor small = empty_images(large.size(0), small_channels, small_height, small_side);
  if (suits_winograd(*this)) {
    winograd_gather(*this, large.size(0), input.data_ptr<float>(), weights, bias,
                    small.data_ptr<float>());
    return small;
  }

  const int width = panel_width();
  const int depth = kernel * kernel * large_channels;
  const int count = (small_channels + width - 1) / width;
  const at::Tensor panels = at::empty({count, depth, width}, at::kFloat);
  auto* packed = panels.data_ptr<float>();
  for (int first = 0; first < small_channels; first += width) {
    transpose_to_panel(weights + static_cast<std::int64_t>(first) * depth,
                       std::min(width, small_channels - first), depth,
                       packed + static_cast<std::int64_t>(first) * depth);
  }
  std::vector<float> start(static_cast<std::size_t>(count) * width);
  if (bias != nullptr) std::copy_n(bias, small_channels, start.begin());

  in_parallel(large.size(0), [&](std::int64_t begin, std::int64_t end) {
    Chunk chunk(*this, end - begin);
    const std::vector<int> pixels = multiples(chunk.images * chunk.places, small_channels);
    chunk.for_each(begin, end, [&](std::int64_t first, int images) {
      chunk.load(input.data_ptr<float>(), first, images);
      for (int c = 0; c < small_channels; c += width) {
        multiply_panel({chunk.values(), chunk.patches(images), kernel, chunk.run, chunk.line, 1,
                        packed + static_cast<std::int64_t>(c) * depth,
                        std::min(width, small_channels - c),
                        small.data_ptr<float>() + first * chunk.places * small_channels + c,
                        pixels.data(), &start[c]});
      }
    });
  });
  return small;
}

at::Tensor CpuConvolution::spread(const at::Tensor& small, const float* weights,
                                  const float* bias) const {
  const at::Tensor input = small.contiguous(at::MemoryFormat::ChannelsLast);
  at::Tensor large = empty_images(small.size(0), large_channels, large_height, large_side);
  if (suits_winograd(*this)) {
    winograd_spread(*this, small.size(0), input.data_ptr<float>(), weights, bias,
                    large.data_ptr<float>());
    return large;
  }

  const int width = panel_width();
  const std::vector<PatchColumns> columns = patch_columns(*this, Chunk(*this, 0));
  const at::Tensor panels = at::empty({std::ssize(columns), small_channels, width}, at::kFloat);
  const std::vector<int> weight_rows = multiples(small_channels, kernel * kernel * large_channels);
  for (auto* out = panels.data_ptr<float>(); const PatchColumns& part : columns) {
    gather_panel(weights + part.first, weight_rows, part.count, out);
    out += panels.stride(0);
  }
  std::vector<float> bias_line(static_cast<std::size_t>(large_side) * large_channels);
  for (std::size_t i = 0; i < bias_line.size() && bias != nullptr; ++i)
    bias_line[i] = bias[i % large_channels];

  in_parallel(small.size(0), [&](std::int64_t begin, std::int64_t end) {
    Chunk chunk(*this, end - begin);
    const std::vector<int> pixels =
        by_columns(multiples(chunk.images * chunk.places, small_channels), *this);
    const std::vector<int> patches = by_columns(chunk.patches(chunk.images), *this);
    chunk.for_each(begin, end, [&](std::int64_t first, int images) {
      for (const auto* panel = panels.data_ptr<float>(); const PatchColumns& part : columns) {
        // The columns are rounded up to whole vectors, which are faster to add. That is harmless,
        // because the panel is zero beyond the run.
        multiply_panel({row_start(input, first), std::span(pixels).first(images * chunk.places), 1,
                        small_channels, 0, 1, panel, part.count > width / 2 ? width : width / 2,
                        chunk.values() + part.offset, patches.data(), nullptr});
        panel += panels.stride(0);
      }
      chunk.unload(large.data_ptr<float>(), first, images, bias_line);
    });
  });
  return large;
}

// Threads divide the weights' columns among them, and not the rows, so no two write to one sum.
void CpuConvolution::add_weight_gradient(const at::Tensor& large, const at::Tensor& small,
                                         float* sums) const {
  const at::Tensor wide = large.contiguous(at::MemoryFormat::ChannelsLast);
  const at::Tensor narrow = small.contiguous(at::MemoryFormat::ChannelsLast);
  if (suits_winograd(*this)) {
    return winograd_add_weight_gradient(*this, large.size(0), wide.data_ptr<float>(),
                                        narrow.data_ptr<float>(), sums);
  }
  in_parallel(std::ssize(patch_columns(*this, Chunk(*this, 0))),
              [&](std::int64_t begin, std::int64_t end) {
                WeightProducts products(*this, large.size(0));
                products.chunk.for_each(0, large.size(0), [&](std::int64_t first, int images) {
                  products.chunk.load(wide.data_ptr<float>(), first, images);
                  for (std::int64_t i = begin; i < end; ++i) {
                    products.multiply(row_start(narrow, first), images, products.columns[i], sums);
                  }
                });
              });
}

// The small image is the panel here, so that the patches, which are far larger, are not copied.
at::Tensor CpuConvolution::turned_row_gradients(const at::Tensor& large,
                                                const at::Tensor& small) const {
  const at::Tensor wide = large.contiguous(at::MemoryFormat::ChannelsLast);
  const at::Tensor narrow = small.contiguous(at::MemoryFormat::ChannelsLast);
  const int depth = kernel * kernel * large_channels;
  const int width = panel_width();
  at::Tensor gradients = at::empty({large.size(0), depth, small_channels}, at::kFloat);
  in_parallel(large.size(0), [&](std::int64_t begin, std::int64_t end) {
    Chunk chunk(*this, 1);
    std::vector<int> in_patch(depth);
    for (int j = 0; j < depth; ++j) in_patch[j] = j / chunk.run * chunk.line + j % chunk.run;
    const std::vector<int> starts = multiples(std::max(depth, chunk.places), small_channels);
    const std::vector<float> zeros(width);
    const at::Tensor panel = at::empty({chunk.places, width}, at::kFloat);
    for (std::int64_t row = begin; row < end; ++row) {
      chunk.load(wide.data_ptr<float>(), row, 1);
      for (int c = 0; c < small_channels; c += width) {
        const int columns = std::min(width, small_channels - c);
        gather_panel(narrow.data_ptr<float>() + row * chunk.places * small_channels + c,
                     std::span(starts).first(chunk.places), columns, panel.data_ptr<float>());
        multiply_panel({chunk.values(), in_patch, small_height, small_side, stride * chunk.line,
                        stride * large_channels, panel.data_ptr<float>(), columns,
                        gradients.data_ptr<float>() + row * depth * small_channels + c,
                        starts.data(), zeros.data()});
      }
    }
  });
  return gradients;
}

at::Tensor CpuConvolution::patches(const at::Tensor& large) const {
  const at::Tensor wide = large.contiguous(at::MemoryFormat::ChannelsLast);
  Chunk chunk(*this, 1);
  at::Tensor all = at::empty({large.size(0), chunk.places, kernel * chunk.run}, at::kFloat);
  auto* out = all.data_ptr<float>();
  for (std::int64_t row = 0; row < large.size(0); ++row) {
    chunk.load(wide.data_ptr<float>(), row, 1);
    for (const int start : chunk.patches(1)) {
      for (int y = 0; y < kernel; ++y)
        out = std::copy_n(chunk.values() + start + y * chunk.line, chunk.run, out);
    }
  }
  return all;
}

}  // namespace causalgan
