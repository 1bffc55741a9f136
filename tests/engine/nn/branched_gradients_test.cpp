// Each pass of a network with branches, against autograd on the same function in doubles.

#include <gtest/gtest.h>
#include <torch/csrc/autograd/autograd.h>

#include "causalgan/engine/nn/tensors.h"
#include "engine/nn/branched_networks.h"
#include "support/gradients.h"

namespace causalgan {
namespace {

using BranchedCase = std::tuple<BranchedNetwork, at::ScalarType>;

/// In float32 the network takes this project's SIMD kernels, and otherwise LibTorch's.
class Branched : public testing::TestWithParam<BranchedCase> {
 protected:
  /// A value that every type holds exactly, as a leaf for autograd.
  static at::Tensor leaf(const at::Tensor& values) {
    return values.to(at::kBFloat16).to(at::kDouble).requires_grad_();
  }

  /// As a tower holds it: with bfloat16 weights, inputs and sums are still float32.
  at::Tensor given(const at::Tensor& x) const {
    return x.detach().to(type == at::kDouble ? type : at::kFloat).clone();
  }

  at::Tensor typed(const at::Tensor& x) const { return x.detach().to(type).clone(); }
  at::Tensor new_sums() const { return given(weights).zero_(); }
  Pass forward() const { return network.forward(typed(weights), given(input), given(condition)); }

  static at::Tensor gradient(const at::Tensor& loss, const at::Tensor& by,
                             bool differentiable = false) {
    return torch::autograd::grad({loss}, {by}, {}, /*retain_graph=*/true, differentiable)[0];
  }

  /// The error is relative to the expected values' norm, or to `least_norm` if that is larger.
  /// Where both are zero, the actual values must be too.
  void expect_close(const at::Tensor& actual, const at::Tensor& expected, const std::string& what,
                    double least_norm = 0) const {
    const double tolerance = type == at::kDouble ? 1e-11 : type == at::kFloat ? 1e-5 : 0.15;
    ASSERT_EQ(actual.sizes(), expected.sizes()) << what;
    EXPECT_LE(actual.to(at::kDouble).sub(expected).norm().item<double>(),
              tolerance * std::max(expected.norm().item<double>(), least_norm))
        << what;
  }

  void expect_each_parameter_close(const at::Tensor& actual, const at::Tensor& expected) const {
    // With 8 bits, a parameter of a few values can be far off where its terms cancel.
    if (type == at::kBFloat16) return expect_close(actual, expected, "all parameters");
    // Such a parameter keeps its terms' rounding errors in float32 too, so it is measured against
    // at least one value of the usual size. The doubles need no such allowance.
    const double usual = type == at::kFloat ? expected.square().mean().sqrt().item<double>() : 0;
    for (const Parameter& parameter : network.layout().parameters())
      expect_close(view_of(actual, parameter), view_of(expected, parameter), parameter.name, usual);
  }

  const BranchedNetwork& branched = std::get<0>(GetParam());
  const at::ScalarType type = std::get<1>(GetParam());
  const Network& network = branched.network;
  // The noise keeps the layers that start at zero from hiding those before them.
  const at::Tensor weights =
      leaf(to_tensor(network.layout().initial_values(Random(1)), {-1}, at::kCPU)
               .add(random_tensor({network.layout().size()}, 2), 0.2));
  const at::Tensor input = leaf(random_tensor(branched.input_shape, 3));
  const at::Tensor condition = leaf(random_tensor({kBranchedRows, kConditionWidth}, 4));
  const at::Tensor output = branched.expected(weights, input, condition);
  const at::Tensor direction = leaf(random_tensor(output.sizes(), 5)).detach();
  const at::Tensor row_losses = output.mul(direction).flatten(1).sum(1);
  const at::Tensor loss = row_losses.sum();
};

TEST_P(Branched, ForwardAndInferGiveTheOutput) {
  const Pass pass = forward();
  expect_close(pass.output, output, "forward");
  EXPECT_EQ(pass.output.scalar_type(), given(input).scalar_type());
  expect_close(network.infer(typed(weights), typed(input), typed(condition)), output, "infer");
}

TEST_P(Branched, BackwardGivesEveryGradient) {
  const Pass pass = forward();
  const at::Tensor sums = new_sums();
  at::Tensor by_condition;
  const at::Tensor by_input =
      network.backward(pass, given(direction), {sums, true}, nullptr, &by_condition);
  expect_close(by_input, gradient(loss, input), "input");
  expect_close(by_condition, gradient(loss, condition), "condition");
  EXPECT_EQ(by_condition.scalar_type(), sums.scalar_type());

  EXPECT_FALSE(network.backward(pass, given(direction), {sums}).defined());
  expect_each_parameter_close(sums, gradient(loss, weights).mul(2));  // both passes have added
}

TEST_P(Branched, BackwardGivesTheInputsOrTheConditionsGradientAlone) {
  const Pass pass = forward();
  expect_close(network.backward(pass, given(direction), {{}, /*input=*/true}),
               gradient(loss, input), "input");
  at::Tensor by_condition;
  EXPECT_FALSE(network.backward(pass, given(direction), {}, nullptr, &by_condition).defined());
  expect_close(by_condition, gradient(loss, condition), "condition");
}

TEST_P(Branched, AutogradDifferentiatesInfer) {
  // One at a time, because a tensor that requires no gradient may take the SIMD kernels.
  const std::array leaves = {weights, input, condition};
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    std::array arguments = {typed(weights), typed(input), typed(condition)};
    arguments[i].requires_grad_();
    const at::Tensor inferred = network.infer(arguments[0], arguments[1], arguments[2]);
    expect_close(gradient(inferred.mul(direction).sum(), arguments[i]), gradient(loss, leaves[i]),
                 "argument " + std::to_string(i));
  }
}

TEST_P(Branched, ATrailServesAnyRowWeights) {
  const Pass pass = forward();
  std::vector<at::Tensor> trail;
  network.backward(pass, given(direction), {}, &trail);
  for (const std::uint64_t seed : {6, 7}) {
    const at::Tensor row_weights = random_tensor({kBranchedRows}, seed);
    const at::Tensor sums = new_sums();
    network.add_weighted_gradient(pass, trail, row_weights, sums);
    expect_each_parameter_close(sums, gradient(row_losses.mul(row_weights).sum(), weights));
  }
}

TEST_P(Branched, ThePenaltyEqualsADoubleBackwardPassOrIsRefused) {
  const Pass pass = forward();
  std::vector<at::Tensor> trail;
  const at::Tensor slope = network.backward(pass, given(direction), {{}, /*input=*/true}, &trail);
  const at::Tensor sums = new_sums();
  const auto add_penalty = [&] { network.add_penalty_gradient(pass, trail, slope.mul(2), sums); };
  if (!branched.is_piecewise_linear) {
    EXPECT_THROW(add_penalty(), std::logic_error);
    return;
  }
  add_penalty();
  add_penalty();  // the first sweep must have left the pass and the trail as they were
  const at::Tensor penalty = gradient(loss, input, /*differentiable=*/true).square().sum();
  expect_each_parameter_close(sums, gradient(penalty, weights).mul(2));
}

TEST_P(Branched, ClippedSumsEqualALoopOverRows) {
  std::vector<at::Tensor> each_row;
  each_row.reserve(kBranchedRows);
  for (int r = 0; r < kBranchedRows; ++r) each_row.push_back(gradient(row_losses[r], weights));
  const Pass pass = forward();
  for (const double rough_clip : {1e-3, median_norm(each_row), 1e6}) {
    const auto clip = static_cast<float>(rough_clip);
    const at::Tensor sums = new_sums();
    RowGradients rows;
    network.add_row_gradients(pass, given(direction), sums, rows);
    rows.add_clipped(clip, 1);
    // Clipping leaves a small margin for rounding, so doubles cannot be held to their own accuracy.
    const at::Tensor expected = clip_and_sum(each_row, clip);
    if (type != at::kDouble) {
      expect_each_parameter_close(sums, expected);
    } else {
      EXPECT_LT(relative_error(sums, expected), 1e-5) << clip;
    }
  }
}

TEST_P(Branched, NoPassChangesWhatItIsGiven) {
  const std::array originals = {weights, input, condition, direction};
  const std::array copies = {typed(weights), typed(input), typed(condition), typed(direction)};
  const auto& [w, x, c, by_output] = copies;
  network.infer(w, x, c);
  network.calibrate(w, x, c);
  network.backward(network.forward(w, x, c), by_output, {new_sums(), true});
  for (std::size_t i = 0; i < copies.size(); ++i)
    EXPECT_TRUE(copies[i].equal(typed(originals[i]))) << i;
}

INSTANTIATE_TEST_SUITE_P(Network, Branched,
                         testing::Combine(testing::ValuesIn(branched_networks()),
                                          testing::Values(at::kDouble, at::kFloat, at::kBFloat16)),
                         [](const testing::TestParamInfo<BranchedCase>& info) {
                           return std::get<0>(info.param).name + "In" +
                                  c10::toString(std::get<1>(info.param));
                         });

}  // namespace
}  // namespace causalgan
