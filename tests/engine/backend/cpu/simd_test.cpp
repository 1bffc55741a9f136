#include "causalgan/engine/backend/cpu/simd.h"
#include <ATen/Parallel.h>
#include <gtest/gtest.h>
#include <hwy/targets.h>
#include "causalgan/engine/backend/cpu/product.h"
#include "causalgan/engine/nn/layers.h"
#include "causalgan/engine/nn/tensors.h"
#include "support/gradients.h"

namespace causalgan {
namespace {

/// Floats take this project's kernels, and doubles take LibTorch's.
void expect_as_in_doubles(const Network& network, at::IntArrayRef shape) {
  const at::Tensor weights = random_tensor({network.layout().size()}, 1);
  const at::Tensor input = random_tensor(shape, 2).add(0.5);
  std::vector<at::Tensor> results;
  for (const at::ScalarType type : {at::kFloat, at::kDouble}) {
    const Pass pass = network.forward(weights.to(type), input.to(type));
    const at::Tensor sums = pass.weights.new_ones(weights.sizes());
    const at::Tensor direction = random_tensor(pass.output.sizes(), 3).to(type);
    results.insert(results.end(),
                   {pass.output, network.backward(pass, direction, {sums, true}), sums});
  }
  for (int i = 0; i < 3; ++i)
    EXPECT_LT(relative_error(results[i], results[i + 3]), 3e-6) << i << " of " << shape;
}

void expect_layers_as_in_doubles(int rows, int side, int inputs, int outputs) {
  for (const int kernel : {3, 4, 5}) {
    Network down;
    kernel == 3 ? add_convolution(down, "same", inputs, outputs, kernel)
                : add_downsample(down, "down", inputs, outputs, kernel);
    expect_as_in_doubles(down, {rows, inputs, side, side});
    if (kernel == 3) continue;
    Network up;
    add_upsample(up, "up", outputs, inputs, side, kernel);
    const int half = (side + kernel % 2) / 2;
    expect_as_in_doubles(up, {rows, outputs, half, half});
  }
  Network norm;
  add_group_norm(norm, "norm", outputs);
  expect_as_in_doubles(norm, {rows, outputs, side, side});
}

// Idle towers cut these loops at moments of chance, and a run must still repeat bit for bit.
TEST(Simd, NoResultDependsOnHowTheWorkIsSharedOut) {
  Network network;
  add_downsample(network, "direct", 3, 16);
  add_group_norm(network, "norm", 16);
  add_downsample(network, "winograd", 16, 48);
  add_upsample(network, "up", 48, 5, 8);
  const at::Tensor weights = random_tensor({network.layout().size()}, 1);
  const at::Tensor input = random_tensor({11, 3, 16, 16}, 2);
  const auto results = [&] {
    const Pass pass = network.forward(weights, input);
    const at::Tensor sums = weights.new_zeros(weights.sizes());
    const at::Tensor by_input = network.backward(pass, pass.output, {sums, true});
    return std::array{values_of(pass.output), values_of(by_input), values_of(sums)};
  };
  at::set_num_threads(1);
  const auto alone = results();
  for (const int threads : {2, 3, 5}) {
    at::set_num_threads(threads);
    EXPECT_TRUE(results() == alone) << threads;
  }
}

TEST(Simd, LayersMatchLibTorchAtOddSizesOnEveryInstructionSet) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target | HWY_STATIC_TARGET);
    for (const int threads : {1, 2}) {
      at::set_num_threads(threads);
      expect_layers_as_in_doubles(1, 2, 1, 1);
      expect_layers_as_in_doubles(2, 37, 3, 8);     // more places than a panel has rows
      expect_layers_as_in_doubles(41, 7, 5, 37);    // several chunks
      expect_layers_as_in_doubles(3, 8, 16, 64);    // Winograd's, with one tile
      expect_layers_as_in_doubles(35, 15, 32, 48);  // and with partial tiles, in unequal chunks
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Simd, MatrixProductsMatchLibTorchInEveryLayout) {
  const auto matrix = [](int rows, int columns, bool is_turned, int seed) {
    return is_turned ? random_tensor({columns, rows}, seed).t()
                     : random_tensor({rows, columns}, seed);
  };
  for (const auto& [rows, depth, columns] :
       {std::tuple(1, 1, 1), {7, 300, 45}, {70, 9, 33}, {800, 130, 37}, {5, 3, 400}}) {
    for (const int layout : {0, 1, 2, 3}) {
      const at::Tensor left = matrix(rows, depth, layout % 2 == 1, 1);
      const at::Tensor right = matrix(depth, columns, layout >= 2, 2);
      const at::Tensor bias = random_tensor({columns}, 3);
      const at::Tensor exact = left.to(at::kDouble).mm(right.to(at::kDouble));
      EXPECT_LT(relative_error(matrix_product(left, right, bias), exact.add(bias)), 2e-6);
      const at::Tensor sums = matrix_product(left, right);
      add_matrix_product(sums, left, right);
      EXPECT_LT(relative_error(sums, exact.mul(2)), 2e-6);
      // These factors have gaps between their values.
      EXPECT_LT(
          relative_error(matrix_product(left.slice(0, 0, rows, 2), right.slice(1, 0, columns, 2)),
                         exact.slice(0, 0, rows, 2).slice(1, 0, columns, 2)),
          2e-6);
    }
  }
}

}  // namespace
}  // namespace causalgan
