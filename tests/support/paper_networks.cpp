#include "support/paper_networks.h"
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/conv_transpose2d.h>
#include <ATen/ops/eye.h>

namespace causalgan {
namespace {

at::Tensor convolved(const NamedWeights& w, const std::string& name, const at::Tensor& x,
                     int stride) {
  const at::Tensor kernel = w[name + ".weight"];
  return at::conv2d(x, kernel, w[name + ".bias"], stride, kernel.size(2) / 2);
}

at::Tensor normalised(const NamedWeights& w, const std::string& name, const at::Tensor& x) {
  const at::Tensor centred = x - x.mean({0, 2, 3}, true);
  return centred / (centred.square().mean({0, 2, 3}, true) + 1e-5).sqrt() *
             w[name + ".weight"].view({-1, 1, 1}) +
         w[name + ".bias"].view({-1, 1, 1});
}

at::Tensor leaky(const at::Tensor& x) {
  return 0.6 * x + 0.4 * x.abs();
}
at::Tensor exponential_linear(const at::Tensor& x) {
  return x.where(x > 0, x.expm1());
}
at::Tensor flattened(const at::Tensor& x) {
  return x.permute({0, 2, 3, 1}).flatten(1);
}
at::Tensor unflattened(const at::Tensor& x, int side) {
  return x.view({x.size(0), side, side, -1}).permute({0, 3, 1, 2});
}

at::Tensor with_minibatch_features(const NamedWeights& w, const at::Tensor& x) {
  const at::Tensor small =
      convolved(w, "minibatch.down1", leaky(convolved(w, "minibatch.down0", x, 2)), 2);
  const at::Tensor points = w.linear("minibatch.output", flattened(small)).view({-1, 300, 50});
  const at::Tensor distances = (points.unsqueeze(0) - points.unsqueeze(1)).abs().sum(3);
  const at::Tensor features = ((-distances).exp() - at::eye(x.size(0)).unsqueeze(2)).mean(1);
  return at::cat({x, features.view({-1, 300, 1, 1}).expand({-1, -1, x.size(2), x.size(3)})}, 1);
}

at::Tensor two_convolutions(const NamedWeights& w, const std::string& name, const at::Tensor& x) {
  return exponential_linear(
      convolved(w, name + "b", exponential_linear(convolved(w, name + "a", x, 1)), 1));
}

}  // namespace

at::Tensor plain_dcgan_generator(const NamedWeights& w, const at::Tensor& input) {
  at::Tensor x = unflattened(w.linear("input", input), 4);
  for (const std::string i : {"0", "1", "2"}) {
    x = at::conv_transpose2d(normalised(w, "norm" + i, x).relu(), w["up" + i + ".weight"],
                             w["up" + i + ".bias"], /*stride=*/2, /*padding=*/2,
                             /*output_padding=*/1);
  }
  return x.tanh();
}

at::Tensor plain_dcgan_encoder(const NamedWeights& w, const at::Tensor& images,
                               bool minibatch_features) {
  at::Tensor x = leaky(convolved(w, "down0", images, 2));
  x = leaky(normalised(w, "norm1", convolved(w, "down1", x, 2)));
  if (minibatch_features) x = with_minibatch_features(w, x);
  x = leaky(normalised(w, "norm2", convolved(w, "down2", x, 2)));
  return w.linear("output", flattened(x));
}

at::Tensor plain_began_decoder(const NamedWeights& w, const std::string& prefix,
                               const at::Tensor& input) {
  at::Tensor x =
      two_convolutions(w, prefix + "conv0", unflattened(w.linear(prefix + "input", input), 8));
  for (const char* block : {"conv1", "conv2"}) {
    x = two_convolutions(w, prefix + block, x.repeat_interleave(2, 2).repeat_interleave(2, 3));
  }
  return convolved(w, prefix + "output", x, 1);
}

at::Tensor plain_began_encoder(const NamedWeights& w, const std::string& prefix,
                               const at::Tensor& images) {
  at::Tensor x = two_convolutions(w, prefix + "conv0",
                                  exponential_linear(convolved(w, prefix + "input", images, 1)));
  x = two_convolutions(w, prefix + "conv1",
                       exponential_linear(convolved(w, prefix + "down0", x, 2)));
  x = two_convolutions(w, prefix + "conv2",
                       exponential_linear(convolved(w, prefix + "down1", x, 2)));
  return w.linear(prefix + "output", flattened(x));
}

}  // namespace causalgan
