#include "causalgan/image/gan/start/cosine_basis.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>

#include <cmath>
#include <numbers>

namespace causalgan {
namespace {

at::Tensor cosines(std::int64_t frequencies, std::int64_t places) {
  const at::Tensor angles =
      at::arange(frequencies, at::kDouble).outer(at::arange(places, at::kDouble) + 0.5);
  const at::Tensor waves = (angles * (std::numbers::pi / static_cast<double>(places))).cos();
  return waves / waves.norm(2, {1}, /*keepdim=*/true);
}

}  // namespace

CosineBasis::CosineBasis(const GanOptions& shape, std::int64_t count) {
  const auto enough = [&](int side) {
    const double stretch = side / std::sqrt(shape.image_size * shape.height());
    return std::min<std::int64_t>(side, std::llround(1.2 * stretch * std::sqrt(count)) + 1);
  };
  colours_ = cosines(shape.channels, shape.channels);
  down_ = cosines(enough(shape.height()), shape.height());
  across_ = cosines(enough(shape.image_size), shape.image_size);
  const auto squares = [](const at::Tensor& waves) {
    return (at::arange(waves.size(0), at::kDouble) / waves.size(1)).square();
  };
  // Hue varies more smoothly than brightness, so it gets half the frequencies in each direction.
  const at::Tensor by_colour = 1 + 3 * at::arange(shape.channels, at::kDouble).clamp_max(1);
  const at::Tensor roughness =
      by_colour.view({-1, 1, 1}) * (squares(down_).unsqueeze(1) + squares(across_));
  chosen_ = roughness.flatten().argsort(/*stable=*/true, 0, false).slice(0, 0, count);
}

at::Tensor CosineBasis::coefficients(const at::Tensor& images) const {
  const at::ScalarType type = images.scalar_type();
  const at::Tensor planes = down_.to(type).matmul(images.matmul(across_.to(type).t()));
  return colours_.to(type).matmul(planes.flatten(2)).flatten(1).index_select(1, chosen_);
}

at::Tensor CosineBasis::images(const at::Tensor& coefficients) const {
  const at::ScalarType type = coefficients.scalar_type();
  const std::int64_t rows = coefficients.size(0);
  const std::int64_t plane = down_.size(0) * across_.size(0);
  const at::Tensor all = coefficients.new_zeros({rows, colours_.size(0) * plane})
                             .index_copy_(1, chosen_, coefficients)
                             .view({rows, colours_.size(0), plane});
  const at::Tensor planes =
      colours_.to(type).t().matmul(all).unflatten(2, {down_.size(0), across_.size(0)});
  return down_.to(type).t().matmul(planes.matmul(across_.to(type)));
}

}  // namespace causalgan
