#include "causalgan/engine/nn/row_gradients.h"
#include <gtest/gtest.h>
#include <torch/csrc/autograd/autograd.h>
#include "causalgan/engine/nn/layers.h"
#include "support/gradients.h"

namespace causalgan {
namespace {

/// Every layer that treats rows on their own. Of each kind of convolution, the small ones take
/// their norms from Gram matrices, and the large ones directly.
Network every_private_layer() {
  Network network;
  add_convolution(network, "same", 2, 3, 3);
  add_elu(network);
  add_downsample(network, "large down", 3, 8);
  add_leaky_relu(network, 0.2);
  add_downsample(network, "small down", 8, 8, 5);
  add_flatten(network, 8, 4);
  add_linear(network, "code", 4 * 4 * 8, 5);
  network.add_side_input(5);
  add_linear(network, "in", 7, 2 * 2 * 8);
  add_unflatten(network, 8, 2);
  add_group_norm(network, "norm", 8);
  add_upsample(network, "small up", 8, 4, 5);
  add_tanh(network);
  add_enlarge(network, 5, 10);
  add_upsample(network, "large up", 4, 2, 19, 5);
  return network;
}

class ClippedNetwork : public testing::Test {
 protected:
  at::Tensor clipped(double clip) const {
    const at::Tensor sums = weights.new_zeros(weights.sizes());
    RowGradients rows;
    network.add_row_gradients(network.forward(weights, input, side), direction, sums, rows);
    rows.add_clipped(static_cast<float>(clip), 0.5F);
    return sums.mul(2);
  }

  at::Tensor autograd_of_row(std::int64_t r) const {
    const auto row = [r](const at::Tensor& x) { return x.narrow(0, r, 1).to(at::kDouble); };
    const at::Tensor leaf = weights.to(at::kDouble).requires_grad_();
    return torch::autograd::grad(
        {network.forward(leaf, row(input), row(side)).output.mul(row(direction)).sum()}, {leaf})[0];
  }

  Network network = every_private_layer();
  at::Tensor weights = random_tensor({network.layout().size()}, 1).mul(0.3);
  at::Tensor input = random_tensor({6, 2, 15, 15}, 2);
  at::Tensor side = random_tensor({6, 2}, 3);
  at::Tensor direction = random_tensor({6, 2, 19, 19}, 4);
};

TEST_F(ClippedNetwork, EachParameterEqualsALoopOverRows) {
  std::vector<at::Tensor> rows;
  rows.reserve(6);
  for (int r = 0; r < 6; ++r) rows.push_back(autograd_of_row(r));
  for (const double clip : {1e-3, median_norm(rows), 1e6}) {
    const at::Tensor actual = clipped(clip);
    const at::Tensor expected = clip_and_sum(rows, clip);
    for (const Parameter& p : network.layout().parameters()) {
      EXPECT_LT(
          relative_error(actual.narrow(0, p.offset, p.size), expected.narrow(0, p.offset, p.size)),
          1e-5)
          << p.name << " at " << clip;
    }
  }
}

TEST_F(ClippedNetwork, ARowThatIsNotFiniteAddsNothing) {
  input[1][0][3][3] = NAN;
  direction[2][1][0][0] = INFINITY;
  direction[4].mul_(1e30);  // its norm overflows
  EXPECT_LT(
      relative_error(clipped(1),
                     clip_and_sum({autograd_of_row(0), autograd_of_row(3), autograd_of_row(5)}, 1)),
      1e-5);
}

TEST(RowGradients, TermsThatCancelCannotHideANorm) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    const at::Tensor left = random_tensor({1, 1, 40}, seed).mul(1e3).repeat({1, 2, 1});
    left[0][1].neg_();
    const at::Tensor right =
        random_tensor({1, 1, 40}, 99).add(random_tensor({1, 2, 40}, seed), 1e-4);
    const at::Tensor sums = left.new_zeros({40L * 40});
    RowGradients rows;
    rows.add_product(left, right, sums);
    rows.add_clipped(0.1F, 1);
    ASSERT_LE(sums.norm().item<float>(), 0.1F) << seed;
  }
}

TEST(RowGradients, BatchNormHasNone) {
  Network network;
  add_batch_norm(network, "norm", 2);
  const at::Tensor weights = random_tensor({network.layout().size()}, 1);
  const at::Tensor input = random_tensor({3, 2, 2, 2}, 2);
  RowGradients rows;
  EXPECT_THROW(network.add_row_gradients(network.forward(weights, input), input, weights, rows),
               std::logic_error);
}

}  // namespace
}  // namespace causalgan
