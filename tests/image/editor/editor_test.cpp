#include "causalgan/image/editor/editor.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>
#include <ATen/ops/log_sigmoid.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/autograd/autograd.h>

#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/editor/objective.h"
#include "causalgan/image/editor/warp.h"
#include "causalgan/scm/query/query.h"
#include "support/gradients.h"
#include "support/stages.h"

namespace causalgan {
namespace {

/// The absolute value, as a parabola within `corner` of zero.
at::Tensor rounded_abs(const at::Tensor& x, double corner) {
  return (x.square() / (2 * corner)).where(x.abs() < corner, x.abs() - corner / 2);
}

/// Has the value of `value` and the gradient of `source`.
at::Tensor in_place_of(const at::Tensor& source, const at::Tensor& value) {
  return source + (value - source).detach();
}

/// Each node's readings on the scale of its targets.
at::Tensor read_values(const Schema& schema, const at::Tensor& readings) {
  const std::vector<int> offsets = feature_offsets(schema);
  std::vector<at::Tensor> parts;
  for (std::size_t n = 0; n < schema.size(); ++n) {
    const at::Tensor own = readings.slice(1, offsets[n], offsets[n + 1]);
    if (!schema[n].is_discrete()) parts.push_back(own);
    if (schema[n].kind == NodeKind::binary) parts.push_back(own.sigmoid());
    if (schema[n].kind == NodeKind::categorical) parts.push_back(own.softmax(1));
  }
  return at::cat(parts, 1).detach();
}

/// The label loss S of each feature.
at::Tensor misread(const Schema& schema, const at::Tensor& readings, const at::Tensor& goals) {
  const std::vector<int> offsets = feature_offsets(schema);
  std::vector<at::Tensor> parts;
  for (std::size_t n = 0; n < schema.size(); ++n) {
    const at::Tensor own = readings.slice(1, offsets[n], offsets[n + 1]);
    const at::Tensor goal = goals.slice(1, offsets[n], offsets[n + 1]);
    if (!schema[n].is_discrete()) parts.push_back(rounded_abs(own - goal, 0.1));
    if (schema[n].kind == NodeKind::binary)
      parts.push_back(-goal * at::log_sigmoid(own) - (1 - goal) * at::log_sigmoid(-own));
    if (schema[n].kind == NodeKind::categorical) parts.push_back(-goal * own.log_softmax(1));
  }
  return at::cat(parts, 1);
}

/// Nodes of all kinds. y follows x closely, so most actions on y give a pair that no row has.
Labels labels_with_close_pair(int rows) {
  std::string csv = "x,y,colour,flag\n";
  Random random(7);
  for (int r = 0; r < rows; ++r) {
    const float x = random.normal();
    csv += fmt::format("{},{},c{},{}\n", x, x + random.normal() / 10, r % 3, r % 2);
  }
  return labels_from("digraph { x -> y; colour; flag }", csv);
}

class EditorGradient : public testing::TestWithParam<int> {};

TEST_P(EditorGradient, IsThatOfTheLossesInItsHeader) {
  using enum EditorObjective::OwnInput;
  constexpr int kRows = 24;
  constexpr double kSlope = 0.75;
  const int step = GetParam();
  TinyImageData tiny(labels_with_close_pair(120));
  tiny.scm = fitted_scm(tiny.labels);
  tiny.use(ImageModel::modulated, false);
  const Schema& schema = tiny.labels.schema;
  EditorObjective objective(tiny.data(), tiny.options, {.width = 3, .blocks = 1, .size_weight = 3},
                            1, at::kCPU);
  objective.adaptive_state.fill_(1).chunk(2)[0].fill_(kSlope);
  std::vector<at::Tensor> weights;
  ReplicaState state{{}, objective.adaptive_state, {}};
  for (const ParameterGroup& group : objective.groups) {
    // Layers that start at zero would hide faults in all that comes before them.
    group.weights.add_(random_tensor(group.weights.sizes(), 7), 0.02);
    state.weights.push_back(group.weights);
    weights.push_back(group.weights.to(at::kDouble).requires_grad_());
  }
  const BatchPlan plan(120, kRows, 1);
  const std::vector<at::Tensor> actual = reduced_sums(objective, plan, step, 3);

  std::vector<std::int64_t> rows;
  plan.real_rows(step, rows);
  const TermInputs loaded =
      objective.make_replica(state)->load({{1, step, 0, 0, kRows, rows, 0}, {}}).real;
  const auto given = [&](std::size_t input) { return loaded[input].to(at::kDouble); };
  const at::Tensor usual = given(kUsual);
  ASSERT_THAT(usual.sum().item<double>(), testing::AllOf(testing::Gt(0), testing::Lt(kRows)));
  const auto discriminator = [&](const at::Tensor& seen, std::size_t labels) {
    const at::Tensor output = objective.discriminator.infer(weights[1], seen, given(labels));
    return std::pair(output.slice(1, 0, 1), output.slice(1, 1));
  };
  const auto size = [](const at::Tensor& x) { return rounded_abs(x, 0.01).mean(); };

  const at::Tensor x = real_images(objective.data, loaded, {}).to(at::kDouble);
  const auto [on_unedited, read_real] =
      discriminator(augment(x, given(kAugmentation)), kNewFeatures);
  const at::Tensor example =
      real_images(objective.data, {loaded[kExamples], loaded[kMirrored]}, {});
  const at::Tensor seen = augment(example.to(at::kDouble), given(kAugmentation)).requires_grad_();
  const at::Tensor on_real = discriminator(seen, kExampleFeatures).first;
  const at::Tensor output = objective.editor.infer(weights[0], x, given(kForward));
  const at::Tensor cut = output.detach().requires_grad_();
  const at::Tensor edited = in_place_of(cut, finish_edit(x, cut));
  const auto [on_edit, read_edit] =
      discriminator(augment(edited, given(kAugmentation)), kNewFeatures);
  const at::Tensor back = objective.editor.infer(weights[0], edited.detach(), given(kBack));

  const at::Tensor is_continuous = at::zeros({feature_offsets(schema).back()}, at::kBool);
  for (std::size_t n = 0; n < schema.size(); ++n)
    is_continuous[feature_offsets(schema)[n]].fill_(!schema[n].is_discrete());
  const at::Tensor changed = given(kChanged) > 0;
  const at::Tensor old = read_values(schema, read_real);
  const at::Tensor goals =
      (old + kSlope * given(kMoves))
          .where(is_continuous, given(kNewTargets).select(1, 0).where(changed, old));
  const at::Tensor label_weights = (changed & ~is_continuous) * (1 - 0.85 * usual) +
                                   (~changed & ~is_continuous) * 0.3 * usual +
                                   2 * is_continuous * (changed | (usual > 0));
  const at::Tensor change = in_place_of(cut, cut.clamp(-1, 1)) - x;
  const at::Tensor roughness =
      (rounded_abs(change.diff(1, 2), 0.05).sum() + rounded_abs(change.diff(1, 3), 0.05).sum()) /
      change.numel();
  const at::Tensor editor_loss = (-at::log_sigmoid(on_edit) * (0.1 + 0.9 * usual)).mean() +
                                 (misread(schema, read_edit, goals) * label_weights).sum(1).mean() +
                                 0.5 * roughness + 3 * size(change) +
                                 20 * size(in_place_of(back, back.clamp(-1, 1)) - x);
  const std::vector<at::Tensor> direct =
      torch::autograd::grad({editor_loss}, {weights[0], cut}, {}, true);
  // Beyond the range of images, only a gradient that leads back counts.
  const at::Tensor leads_out = (output.abs() > 1) & (direct[1] * output < 0);
  const at::Tensor by_first_edit =
      torch::autograd::grad({output}, {weights[0]}, {direct[1] * ~leads_out})[0];
  EXPECT_LT(relative_error(actual[0], direct[0] + by_first_edit), 2e-3);

  // The penalty has four steps' weight, on a quarter of 32 x 32 pixels.
  const at::Tensor slope = torch::autograd::grad({on_real.sum()}, {seen}, {}, true, true)[0];
  const at::Tensor targets = given(kRealTargets);
  const at::Tensor discriminator_loss =
      (step == 4 ? 0.1 : 0) * slope.square().sum() +
      4 * (misread(schema, read_real, targets.select(1, 0)) * targets.select(1, 1)).sum() -
      ((at::log_sigmoid(on_real) +
        (2 * at::log_sigmoid(-on_edit) + at::log_sigmoid(-on_unedited)) / 3) *
       usual)
          .sum();
  EXPECT_LT(relative_error(actual[1],
                           torch::autograd::grad({discriminator_loss / kRows}, {weights[1]})[0]),
            2e-3);
}

INSTANTIATE_TEST_SUITE_P(WithAndWithoutPenalty, EditorGradient, testing::Values(3, 4));

/// Its input is an image, and its condition the flow.
Network warp_alone() {
  Network network;
  add_warp(network, Network::condition());
  return network;
}

TEST(Warp, TakesEachPixelFromWhereTheFlowPoints) {
  constexpr int kHeight = 4;
  constexpr int kWidth = 6;
  const at::Tensor x = random_tensor({1, 1, kHeight, kWidth}, 1).to(at::kDouble);
  const at::Tensor flow = at::zeros({1, 2, kHeight, kWidth}, at::kDouble);
  flow.select(1, 0).fill_(0.25 * 2 / kWidth);  // The source is a quarter of a pixel to the right,
  flow.select(1, 1).fill_(-2.0 / kHeight);     // and one pixel up.
  const at::Tensor moved = warp_alone().infer(at::zeros({0}, at::kDouble), x, flow);
  const auto source = [&](int row, int column) {
    return x[0][0][std::max(row, 0)][std::min(column, kWidth - 1)].item<double>();
  };
  for (int row = 0; row < kHeight; ++row) {
    for (int column = 0; column < kWidth; ++column) {
      EXPECT_NEAR(moved[0][0][row][column].item<double>(),
                  0.75 * source(row - 1, column) + 0.25 * source(row - 1, column + 1), 1e-12);
    }
  }
}

TEST(Warp, HasTheGradientsOfFiniteDifferences) {
  const Network warp = warp_alone();
  const at::Tensor none = at::zeros({0}, at::kDouble);
  const at::Tensor x = random_tensor({2, 3, 4, 5}, 1).to(at::kDouble);
  const at::Tensor flow = random_tensor({2, 2, 4, 5}, 2).to(at::kDouble) / 2;
  const at::Tensor by_output = random_tensor(x.sizes(), 3).to(at::kDouble);
  const auto loss = [&](const at::Tensor& image, const at::Tensor& moves) {
    const at::Tensor moved = warp.infer(none, image.view_as(x), moves.view_as(flow));
    return (moved * by_output).sum().item<double>();
  };
  at::Tensor by_flow;
  const at::Tensor by_x =
      warp.backward(warp.forward(none, x, flow), by_output, {{}, true}, nullptr, &by_flow);
  const auto of_x = [&](const at::Tensor& at) { return loss(at, flow); };
  const auto of_flow = [&](const at::Tensor& at) { return loss(x, at); };
  EXPECT_LT(relative_error(by_x.flatten(), finite_differences(of_x, x.flatten())), 1e-6);
  EXPECT_LT(relative_error(by_flow.flatten(), finite_differences(of_flow, flow.flatten())), 1e-6);
}

TEST(FinishEdit, DropsFaintChangesAndKeepsLargeOnesWithinTheRange) {
  const at::Tensor originals = at::full({1, 4}, 0.25, at::kFloat);
  const at::Tensor changes = to_tensor(std::vector{0.0F, 0.01F, -1.0F, 2.0F}, {1, 4}, at::kCPU);
  constexpr float kGreyLevel = 2.0F / 255;
  EXPECT_THAT(values_of(finish_edit(originals, originals + changes)),
              testing::Pointwise(testing::FloatNear(kGreyLevel / 2), {0.25F, 0.25F, -0.75F, 1.0F}));
}

TEST(EditTargets, FollowTheGraphKeepGapsAndTakeEachDirectionAlike) {
  // b copies a, c is 1 in a tenth of the rows, and d is unknown in a third.
  std::string csv = "a,b,c,d\n";
  for (int r = 0; r < 1200; ++r) {
    csv += fmt::format("{0},{0},{1:d},{2}\n", r % 2, r / 2 % 10 == 0, r / 20 % 2);
  }
  Labels labels = labels_from("digraph { a -> b; c; d }", csv);
  const Scm scm = fitted_scm(labels);
  const auto node = [&](const char* name) { return find_node(labels.schema, "", name); };
  for (int r = 0; r < 1200; r += 3) labels.values[r * 4 + node("d")] = NAN;
  const EditTargets targets(scm, labels, 1);
  constexpr int kDraws = 2000;
  std::array<double, 2> moves_of_c{};
  int examples = 0;
  double followed = 0;
  double direct = 0;
  for (int i = 0; i < kDraws; ++i) {
    const auto [row, after, example] = targets.draw(Random(i));
    const std::span<const float> before = labels.row(row);
    const auto changes = [&](const char* name) { return after[node(name)] != before[node(name)]; };
    EXPECT_EQ(std::isnan(after[node("d")]), std::isnan(before[node("d")]));
    if (changes("a")) ++(changes("b") ? followed : direct);
    if (changes("c")) moves_of_c[static_cast<int>(after[node("c")])] += 1.0 / kDraws;
    if (!example) continue;
    ++examples;
    for (const char* name : {"a", "b", "c"})
      EXPECT_EQ(labels.row(*example)[node(name)], after[node(name)]);
  }
  EXPECT_GT(examples, kDraws / 2);
  EXPECT_NEAR(direct / (direct + followed), 0.4, 0.15);
  // Each of the four nodes is picked alike, and then each of its levels.
  for (const double share : moves_of_c) EXPECT_NEAR(share, 0.15, 0.06);
}

}  // namespace
}  // namespace causalgan
