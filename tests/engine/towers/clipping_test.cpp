#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/softplus.h>
#include <torch/csrc/autograd/autograd.h>
#include <numbers>
#include <numeric>
#include "causalgan/image/gan/causal_began.h"
#include "causalgan/image/gan/models.h"
#include "support/gradients.h"
#include "support/stages.h"

namespace causalgan {
namespace {

/// A replica's terms in phase 0, on rows that each keep their own random values.
class Terms {
 public:
  explicit Terms(const Objective& objective) : objective_(objective) {
    ReplicaState state{{}, objective.adaptive_state, {}};
    for (const ParameterGroup& group : objective.groups) state.weights.push_back(group.weights);
    replica_ = objective.make_replica(state);
  }

  /// Of all groups, end to end. Without a `clip`, it is the plain term.
  at::Tensor real(const std::vector<std::int64_t>& rows, double clip = 0) {
    const Slice slice = slice_of(rows, clip);
    Sums sums = zeros();
    if (clip > 0) {
      replica_->add_clipped_term(slice, inputs(rows), ClippedSums(objective_.phases[0], sums));
    } else {
      replica_->add_real_term(slice, inputs(rows), sums);
    }
    scalars = sums.scalars;
    return at::cat(sums.gradients);
  }

  at::Tensor generated(std::int64_t first, std::int64_t count, double clip) {
    const Slice slice{1, 1, 0, first, count, {}, 1, static_cast<float>(clip)};
    Sums sums = zeros();
    replica_->add_generated_term(slice, replica_->load({{}, slice}).generated, sums);
    return at::cat(sums.gradients);
  }

  TermInputs inputs(const std::vector<std::int64_t>& rows) {
    return replica_->load({slice_of(rows, 0), {}}).real;
  }

  at::Tensor scalars;  // of the last real term

 private:
  Slice slice_of(const std::vector<std::int64_t>& rows, double clip) {
    keys_.assign(rows.begin(), rows.end());
    return {1, 1, 0, 0, std::ssize(rows), rows, 1, static_cast<float>(clip), keys_};
  }

  Sums zeros() const {
    Sums sums;
    for (const ParameterGroup& group : objective_.groups)
      sums.gradients.push_back(group.weights.mul(0));
    sums.scalars = sums.gradients[0].new_zeros({std::ssize(objective_.scalar_names)});
    return sums;
  }

  const Objective& objective_;
  std::unique_ptr<Replica> replica_;
  std::vector<std::uint64_t> keys_;
};

std::vector<std::int64_t> rows_from(std::int64_t first, std::int64_t end) {
  std::vector<std::int64_t> rows(end - first);
  std::iota(rows.begin(), rows.end(), first);
  return rows;
}

void expect_clipped_sum(Terms& terms, const std::vector<at::Tensor>& by_row) {
  for (const double clip : {1e-3, median_norm(by_row), 1e6}) {
    EXPECT_LT(relative_error(terms.real(rows_from(0, std::ssize(by_row)), clip),
                             clip_and_sum(by_row, clip)),
              1e-5)
        << "clip " << clip;
  }
}

TEST(Clipping, BothStepsOfThePapersScmEqualAnAutogradLoopOverRows) {
  constexpr int kRows = 140;  // more than a tile
  const Labels labels = nine_labels(kRows);
  ScmOptions odd = small_wgan();
  odd.critic_width = 7;
  odd.penalty_weight = 30;
  for (ScmOptions options : {odd, paper_wgan_options()}) {
    options.step = ScmStep::autograd;
    const ScmObjective autograd(labels, options, 3, at::kCPU);
    options.step = ScmStep::fused;
    const ScmObjective fused(labels, options, 3, at::kCPU);
    Terms autograd_terms(autograd);
    Terms fused_terms(fused);
    std::vector<at::Tensor> by_row;
    by_row.reserve(kRows);
    for (int r = 0; r < kRows; ++r) by_row.push_back(autograd_terms.real({r}));
    for (Terms* terms : {&autograd_terms, &fused_terms}) {
      expect_clipped_sum(*terms, by_row);
      EXPECT_EQ(terms->scalars.abs().sum().item<float>(), 0);
    }
  }
}

/// The discriminators' losses on one real row, and their gradient by all groups.
std::pair<at::Tensor, at::Tensor> autograd_of_discriminators(const ImageObjective& gan,
                                                             const TermInputs& row) {
  std::vector<at::Tensor> weights;
  weights.reserve(gan.groups.size());
  for (const ParameterGroup& group : gan.groups)
    weights.push_back(group.weights.to(at::kDouble).requires_grad_());
  at::Tensor image = real_images(gan.data, row, {}).to(at::kDouble);
  const at::Tensor targets = row[kRealTargets].to(at::kDouble);
  const at::Tensor scored =
      gan.networks[1].forward(weights[1], image, 6 * targets.select(1, 0) - 3).output;
  const bool began = gan.options.model == ImageModel::began;
  const at::Tensor loss = began ? (scored - image).abs().mean() : at::softplus(-scored).sum();
  if (began)
    image = image + (row.back().permute({0, 3, 1, 2}) - 127.5) * (0.5 * std::numbers::sqrt3 / 128);
  const at::Tensor misread =
      gan.label_loss(gan.networks[2].infer(weights[2], image), targets, 1).loss;
  at::Tensor total = loss + misread;
  for (const at::Tensor& unused : weights) total = total + 0 * unused.sum();
  return {at::cat({loss.view(1), misread.view(1)}).detach(),
          at::cat(torch::autograd::grad({total}, weights))};
}

std::unique_ptr<ImageObjective> private_model(TinyImageData& tiny, ImageModel model) {
  tiny.use(model, /*paper=*/false);
  tiny.options.discriminator_updates = 1;
  return make_image_objective(tiny.data(), tiny.options, 1, at::kCPU);
}

TEST(Clipping, BothImageModelsEqualAnAutogradLoopOverRows) {
  TinyImageData tiny(mixed_labels(9));
  for (const ImageModel model : {ImageModel::dcgan, ImageModel::began}) {
    const auto gan = private_model(tiny, model);
    Terms terms(*gan);
    std::vector<at::Tensor> by_row;
    at::Tensor losses = random_tensor({2}, 0).mul(0);
    for (int r = 0; r < 9; ++r) {
      const auto [own, gradient] = autograd_of_discriminators(*gan, terms.inputs({r}));
      by_row.push_back(gradient);
      losses += own;
    }
    expect_clipped_sum(terms, by_row);
    if (model == ImageModel::dcgan) {
      EXPECT_EQ(terms.scalars.abs().sum().item<float>(), 0);
    } else {
      EXPECT_LT(relative_error(terms.scalars.slice(0, 1, 3), losses), 1e-5);
    }
  }
}

TEST(Clipping, TheModulatedModelEqualsAnAutogradLoopOverRows) {
  TinyImageData tiny(mixed_labels(9));
  const auto gan = private_model(tiny, ImageModel::modulated);
  // Some of its layers start at zero, which would hide the gradients of those before them.
  gan->groups[1].weights.add_(random_tensor({gan->groups[1].weights.numel()}, 1), 0.1);
  Terms terms(*gan);
  std::vector<at::Tensor> by_row;
  for (int r = 0; r < 9; ++r) {
    const TermInputs row = terms.inputs({r});
    const at::Tensor weights = gan->groups[1].weights.to(at::kDouble).requires_grad_();
    const at::Tensor scored = gan->networks[1].infer(
        weights, real_images(gan->data, row, {}).to(at::kDouble), row.back().to(at::kDouble));
    by_row.push_back(at::cat({gan->groups[0].weights.mul(0),
                              torch::autograd::grad({at::softplus(-scored[0][0])}, {weights})[0]}));
  }
  expect_clipped_sum(terms, by_row);
  EXPECT_EQ(terms.scalars.abs().sum().item<float>(), 0);
}

TEST(Clipping, FakesAreClippedLikeRealRows) {
  TinyImageData tiny(mixed_labels(9));
  for (const ImageModel model : {ImageModel::dcgan, ImageModel::began, ImageModel::modulated}) {
    const auto gan = private_model(tiny, model);
    if (model == ImageModel::began) gan->adaptive_state[0] = 1;
    Terms terms(*gan);
    std::vector<at::Tensor> by_row;
    by_row.reserve(7);
    for (int r = 0; r < 7; ++r) by_row.push_back(terms.generated(r, 1, /*clip=*/0));
    const double clip = median_norm(by_row);
    EXPECT_LT(relative_error(terms.generated(0, 7, clip), clip_and_sum(by_row, clip)), 1e-5);
  }
}

TEST(Clipping, WithoutItTheJudgesPhaseHasTheSimultaneousStepsGradients) {
  TinyImageData tiny(mixed_labels(9));
  for (const ImageModel model : {ImageModel::dcgan, ImageModel::began}) {
    tiny.use(model, /*paper=*/false);
    tiny.options.altered_share = 0;
    const auto together = make_image_objective(tiny.data(), tiny.options, 1, at::kCPU);
    tiny.options.discriminator_updates = 1;
    const auto apart = make_image_objective(tiny.data(), tiny.options, 1, at::kCPU);
    for (const Objective* objective : {together.get(), apart.get()}) {
      if (objective->adaptive_state.defined()) objective->adaptive_state.fill_(0.4);
    }
    const BatchPlan plan(9, 9, 1);
    const auto expected = reduced_sums(*together, plan, 1);
    const auto discriminators = reduced_sums(*apart, plan, 1);
    for (const std::size_t g : {1, 2})
      EXPECT_LT(relative_error(discriminators[g], expected[g]), 1e-5);
  }
}

/// Row 0 gets each of some extreme values. The others move up a place when it is left out.
void expect_bounded_change(const Objective& objective, Labels& labels) {
  constexpr double kClip = 0.25;
  Terms terms(objective);
  const at::Tensor without = terms.real(rows_from(1, 20), kClip);
  const at::Tensor statistics = terms.scalars;
  for (const float value : {0.0F, 50.0F, -1e4F, 1e9F, 1e18F, 3e38F, INFINITY, NAN}) {
    labels.values[0] = value;
    const auto change = terms.real(rows_from(0, 20), kClip).sub(without).norm().item<double>();
    EXPECT_LE(change, kClip * (1 + 1e-5)) << value;
    EXPECT_LE(terms.scalars.sub(statistics).abs().max().item<float>(), 4.0001) << value;
    EXPECT_TRUE(value != 50 || change > kClip * 0.999) << change;
    // An image whose label is missing still trains. To the SCM, that row is not finite.
    const bool is_dropped = dynamic_cast<const ScmObjective*>(&objective) != nullptr;
    EXPECT_TRUE(!std::isnan(value) || (change < kClip * 1e-4) == is_dropped) << change;
  }
  EXPECT_LT(relative_error(terms.real(rows_from(1, 20), kClip), without), 1e-6)
      << "a row left a trace";
}

TEST(Clipping, OneRowMovesTheSumByTheNormAtMost) {
  TinyImageData tiny(mixed_labels(20));
  Labels binary = nine_labels(20);
  for (const ScmStep step : {ScmStep::fused, ScmStep::autograd})
    expect_bounded_change(ScmObjective(binary, small_wgan(step), 3, at::kCPU), binary);
  for (const ImageModel model : {ImageModel::dcgan, ImageModel::began, ImageModel::modulated}) {
    expect_bounded_change(*private_model(tiny, model), tiny.labels);
  }
}

}  // namespace
}  // namespace causalgan
