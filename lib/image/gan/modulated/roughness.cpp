#include "causalgan/image/gan/modulated/roughness.h"

#include <ATen/ops/zeros_like.h>

namespace causalgan {

at::Tensor soft_sign(const at::Tensor& x, double corner) {
  return x.div(corner).clamp_(-1, 1);
}

at::Tensor roughness_gradient(const at::Tensor& images, double corner) {
  at::Tensor gradient = at::zeros_like(images);
  for (const int dimension : {2, 3}) {
    const at::Tensor signs = soft_sign(images.diff(1, dimension), corner);
    gradient.slice(dimension, 1).add_(signs);
    gradient.slice(dimension, 0, -1).sub_(signs);
  }
  return gradient;
}

}  // namespace causalgan
