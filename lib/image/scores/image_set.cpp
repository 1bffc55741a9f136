#include "causalgan/image/scores/image_set.h"
#include <ATen/ops/cat.h>
#include <numeric>
#include "causalgan/image/gan/generator.h"

namespace causalgan {

ImageSet ImageSet::select(std::span<const std::int64_t> rows) const {
  ImageSet chosen{{}, {labels.schema, labels.gather(rows)}};
  for (const std::int64_t row : rows) chosen.images.push_back(images[row]);
  return chosen;
}

ImageSet ImageSet::range(std::int64_t begin, std::int64_t count) const {
  std::vector<std::int64_t> rows(count);
  std::iota(rows.begin(), rows.end(), begin);
  return select(rows);
}

ImageSet ImageSet::split_off(std::int64_t count) {
  ImageSet part = last(count);
  *this = first(size() - count);
  return part;
}

ImageSet ImageSet::whole_rows() const {
  std::vector<std::int64_t> rows;
  for (std::int64_t r = 0; r < size(); ++r) {
    if (std::ranges::none_of(labels.row(r), [](float value) { return std::isnan(value); }))
      rows.push_back(r);
  }
  return select(rows);
}

at::Tensor ImageSet::map(const std::function<at::Tensor(const at::Tensor&)>& function) const {
  constexpr std::int64_t kAtOnce = 64;
  std::vector<at::Tensor> parts;
  for (std::int64_t row = 0; row < size(); row += kAtOnce) {
    parts.push_back(function(
        images_to_tensor(std::span(images).subspan(row, std::min(kAtOnce, size() - row)))));
  }
  return at::cat(parts);
}

}  // namespace causalgan
