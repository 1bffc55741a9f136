#include "causalgan/engine/nn/eigenbases.h"

#include <ATen/ATen.h>
#include <gtest/gtest.h>

#include <ranges>

#include "causalgan/engine/nn/parameter_group.h"
#include "causalgan/engine/nn/tensors.h"
#include "support/gradients.h"

namespace causalgan {
namespace {

ParameterLayout layout_of(const std::vector<std::vector<std::int64_t>>& shapes) {
  ParameterLayout layout;
  for (const std::vector<std::int64_t>& shape : shapes)
    layout.add("p" + std::to_string(layout.parameters().size()), shape, 0, 1);
  return layout;
}

at::Tensor basis_named(const Eigenbases& bases, const std::string& name) {
  const std::vector<Parameter>& all = bases.layout.parameters();
  return view_of(bases.bases, *std::ranges::find(all, name, &Parameter::name));
}

at::Tensor random_rotation(std::int64_t size, std::uint64_t seed) {
  return std::get<0>(at::linalg_qr(random_tensor({size, size}, seed)));
}

TEST(Eigenbases, TurnAGradientIntoItsSingularValues) {
  const at::Tensor singular = at::pow(0.5, at::arange(5, at::kFloat));
  const at::Tensor gradient =
      random_rotation(9, 1).slice(1, 0, 5).mul(singular).mm(random_rotation(5, 2)).flatten();
  for (const bool in_libtorch : {false, true}) {
    const Eigenbases bases(layout_of({{9, 5}}), at::kCPU);
    bases.observe(0, gradient);
    for (int i = 0; i < 20; ++i) in_libtorch ? bases.refine_in_libtorch() : bases.refine(0);
    EXPECT_LT(relative_error(bases.turn(0, gradient).view({9, 5}).abs(), at::eye(9, 5) * singular),
              1e-4);
  }
}

TEST(Eigenbases, TurnEachAxisOfAKernelByItsOwnBasis) {
  const Eigenbases bases(layout_of({{5, 3, 2, 2}}), at::kCPU);
  const at::Tensor values = random_tensor({5, 4, 3}, 1);  // Outputs, places and inputs.
  bases.observe(0, values.flatten());
  bases.refine(0);
  const at::Tensor expected = at::einsum(
      "opi,oa,pb,ic->abc", {values, basis_named(bases, "p0.axis0"), basis_named(bases, "p0.axis1"),
                            basis_named(bases, "p0.axis2")});
  EXPECT_LT(relative_error(bases.turn(0, values.flatten()), expected.flatten()), 1e-5);
  EXPECT_GT(relative_error(expected, values), 0.5);
}

TEST(Eigenbases, StayOrthonormalForAnyShapeAndGradient) {
  // 197 is a prime that is too long for a basis.
  const ParameterLayout layout = layout_of({{7}, {1, 1}, {1, 256}, {197, 3}, {2, 394}, {40, 40}});
  for (const double scale : {0.0, 1e-25, 1.0, 1e15}) {
    const Eigenbases bases(layout, at::kCPU);
    for (std::size_t p = 0; const Parameter& parameter : layout.parameters()) {
      for (int i = 0; i < 3; ++i) {
        bases.observe(p, at::full({parameter.size}, scale, at::kFloat));
        bases.refine(p);
      }
      const at::Tensor values = random_tensor({parameter.size}, p);
      EXPECT_LT(relative_error(bases.turn_back(p, bases.turn(p, values)), values), 1e-5)
          << parameter.name << " at " << scale;
      ++p;
    }
  }
}

ParameterGroup soap_group() {
  ParameterLayout layout = layout_of({{6, 4, 3, 3}, {6}, {200, 5}, {3, 3}});
  layout.set_rate("p2", 0.5);
  layout.set_rate("p3", 0);
  return {"group", layout, {0.01, 0.5, 0.99, 1e-5, 0.8, /*soap=*/true}, Random(1), at::kCPU};
}

TEST(Soap, TheCpuMatchesTheKernelsOfAGpuHoweverItsThreadsShareTheWork) {
  ParameterGroup alone = soap_group();
  ParameterGroup shared = soap_group();
  ParameterGroup kernels = soap_group();
  const at::Tensor start = alone.weights.clone();
  for (int step = 0; step < 30; ++step) {
    const at::Tensor gradient = random_tensor({start.numel()}, step);
    alone.step(gradient, 1);
    kernels.step_in_kernels(gradient, 1);
    ++shared.updates;
    for (const Piece& piece : std::views::reverse(shared.pieces))
      shared.step_piece(piece, gradient, 1);
  }
  EXPECT_TRUE(shared.weights.equal(alone.weights));
  EXPECT_LT(relative_error(kernels.weights - start, alone.weights - start), 1e-2);
  EXPECT_LT(relative_error(kernels.ema - start, alone.ema - start), 1e-2);
  EXPECT_TRUE(alone.weights.slice(0, -9).equal(start.slice(0, -9)));
}

TEST(Soap, MatchesAPlainLoopWithLibTorchsQr) {
  ParameterGroup group("group", layout_of({{5, 4}}), {0.1, 0, 0.99, 1e-9, 0, /*soap=*/true},
                       Random(1), at::kCPU);
  const at::Tensor start = group.weights.clone();
  at::Tensor left = at::eye(5, at::kDouble);
  at::Tensor right = at::eye(4, at::kDouble);
  at::Tensor of_rows = at::zeros_like(left);
  at::Tensor of_columns = at::zeros_like(right);
  at::Tensor squares = at::zeros({5, 4}, at::kDouble);
  at::Tensor change = at::zeros_like(squares);
  const auto refined = [](const at::Tensor& basis, const at::Tensor& covariance) {
    return std::get<0>(at::linalg_qr(covariance.mm(basis) / covariance.trace() + 1e-6 * basis));
  };
  for (int step = 1; step <= 150; ++step) {
    const at::Tensor gradient = random_tensor({5, 4}, step).to(at::kDouble);
    group.step(gradient.flatten().to(at::kFloat), 1);
    const at::Tensor turned = left.t().mm(gradient).mm(right);
    squares = 0.99 * squares + 0.01 * turned.square();
    const at::Tensor scaled = turned / (squares / (1 - std::pow(0.99, step))).sqrt();
    change -= 0.1 * std::min(step / 50.0, 1.0) * left.mm(scaled).mm(right.t());
    if (step % 4 == 1) {
      of_rows = 0.96 * of_rows + gradient.mm(gradient.t());
      of_columns = 0.96 * of_columns + gradient.t().mm(gradient);
    }
    if (step % (step < 100 ? 4 : 20) != 0) continue;
    left = refined(left, of_rows);
    right = refined(right, of_columns);
  }
  EXPECT_LT(relative_error(group.weights - start, change.flatten().to(at::kFloat)), 1e-3);
}

}  // namespace
}  // namespace causalgan
