#include "causalgan/engine/nn/network.h"

#include <gtest/gtest.h>

#include "causalgan/engine/nn/layers.h"
#include "support/gradients.h"

namespace causalgan {
namespace {

/// Every kind of layer, through an odd side and back.
Network every_layer() {
  Network network;
  add_linear(network, "in", 3, 2 * 2 * 12);
  add_unflatten(network, 12, 2);
  add_group_norm(network, "norm", 12);
  add_leaky_relu(network, 0);
  add_upsample(network, "up", 12, 2, 5);
  add_tanh(network);
  add_downsample(network, "down", 2, 3);
  add_leaky_relu(network, 0.2);
  add_flatten(network, 3, 2);
  add_linear(network, "out", 2 * 2 * 3, 2);
  return network;
}

TEST(Network, BackwardMatchesFiniteDifferences) {
  const Network network = every_layer();
  const at::Tensor weights = random_tensor({network.layout().size()}, 1).mul(0.4);
  const at::Tensor input = random_tensor({4, 3}, 2);
  const at::Tensor direction = random_tensor({4, 2}, 3);
  const auto loss = [&](const at::Tensor& w, const at::Tensor& x) {
    return network.infer(w.to(at::kDouble), x.to(at::kDouble).view({4, 3}))
        .mul(direction)
        .sum()
        .item<double>();
  };

  const at::Tensor sums = weights.new_ones(weights.sizes());  // it must add, not overwrite
  const at::Tensor by_input =
      network.backward(network.forward(weights, input), direction, {sums, true});
  EXPECT_LT(
      relative_error(sums.sub(1),
                     finite_differences([&](const auto& w) { return loss(w, input); }, weights)),
      1e-5);
  EXPECT_LT(relative_error(by_input, finite_differences(
                                         [&](const auto& x) { return loss(weights, x); }, input)),
            1e-5);
}

TEST(Network, TreatsEachRowOnItsOwn) {
  const Network network = every_layer();
  const at::Tensor weights = random_tensor({network.layout().size()}, 1).mul(0.4);
  const at::Tensor input = random_tensor({5, 3}, 2);
  EXPECT_LT(relative_error(network.infer(weights, input.narrow(0, 3, 1)),
                           network.infer(weights, input).narrow(0, 3, 1)),
            1e-5);
}

}  // namespace
}  // namespace causalgan
