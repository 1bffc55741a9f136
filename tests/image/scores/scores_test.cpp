#include <torch/csrc/jit/api/module.h>
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/scores/distances.h"
#include "causalgan/image/scores/image_scores.h"
#include "causalgan/scm/checks/label_scores.h"
#include "scm/mechanisms/untrained_scm.h"
#include "support/gradients.h"
#include "support/stages.h"

namespace causalgan {
namespace {

TEST(Distances, FrechetsMatchesItsClosedFormForAShiftAndAStretch) {
  const at::Tensor a = random_tensor({50, 3}, 1).mm(random_tensor({3, 3}, 2));
  const at::Tensor centred = a.sub(a.mean(0));
  EXPECT_NEAR(frechet_distance(centred, centred.mul(3).add(2)),
              3 * 4 + 4 * a.var(at::IntArrayRef{0}).sum().item<double>(), 1e-5);
  EXPECT_NEAR(frechet_distance(a, a), 0, 1e-9);
}

TEST(Distances, APointCountsWithinTheThirdNeighboursRadius) {
  const at::Tensor set = to_tensor(std::array{0.0F, 1.0F, 2.0F, 3.0F, 4.0F}, {5, 1}, at::kCPU);
  EXPECT_EQ(share_within(to_tensor(std::array{-2.9F, -3.1F, 6.9F, 7.1F}, {4, 1}, at::kCPU), set),
            0.5);
}

TEST(LabelScores, AWrongModelIsFarAboveItsFloorAndARightOneAtIt) {
  const Labels data = nine_labels(5000);
  const LabelScores trained = score_labels(fitted_scm(data), data, 0);
  Labels coins = data;
  std::ranges::generate(coins.values, [random = Random(1)]() mutable {
    return random.uniform() < 0.5F ? 1.0F : 0.0F;
  });
  const LabelScores untrained = score_labels(fitted_scm(coins), data, 0);
  const Distance joint = trained.joint.value_or(Distance());
  EXPECT_NEAR(joint.distance / joint.floor, 1, 0.3);
  EXPECT_GT(untrained.joint.value_or(Distance()).distance, 0.5);
  for (std::size_t n = 0; n < 9; ++n) {
    EXPECT_LT(trained.mechanisms[n].distance, 0.025);
    EXPECT_GT(untrained.mechanisms[n].distance, 0.03);
  }
}

/// Real images are drawn by one random generator, so others can be ranked against it.
class KnownGenerator : public testing::Test {
 protected:
  Generator generator_from(std::uint64_t seed) const {
    Generator generator(labels.schema,
                        {.image_size = 16, .channels = 1, .width = 4, .noise_size = 3});
    generator.weights = random_tensor({generator.network.layout().size()}, seed).mul(0.4);
    return generator;
  }
  ImageSet real_set(std::uint64_t seed) const {
    std::vector<float> values =
        scm.generate(200, [&](std::int64_t r) { return Random(seed).at(r); });
    return {truth.draw(values, seed, 0), {labels.schema, values}};
  }
  ImageScores scores_of(const Generator& generator) const {
    return score_images(scm, generator, real_set(11), real_set(12),
                        {.count = 200, .classifier_steps = 60});
  }

  Labels labels = labels_from("digraph { a; b }", "a,b\n0,0\n1,1\n");
  Scm scm = untrained_scm(labels.schema, 16, 0);
  Generator truth = generator_from(1);
};

TEST_F(KnownGenerator, RanksRealOverNearOverFar) {
  Generator near = generator_from(2);
  near.weights = truth.weights.lerp(near.weights, 0.3);
  const ImageScores good = scores_of(near);
  const ImageScores bad = scores_of(generator_from(2));
  EXPECT_LT(good.real.frechet, good.generated.frechet);
  EXPECT_LT(good.generated.frechet, bad.generated.frechet);
  EXPECT_GT(good.real.recall, bad.generated.recall);
  EXPECT_GT(mean_score(good.real.agreement), 0.95);
  EXPECT_GT(mean_score(good.generated.agreement), mean_score(bad.generated.agreement) + 0.1);
  EXPECT_GT(mean_score(good.generated.teaching), mean_score(bad.generated.teaching) + 0.1);

  const ImageScores perfect = scores_of(truth);
  EXPECT_NEAR(perfect.generated.variety / perfect.real.variety, 1, 0.15);
  EXPECT_THAT(perfect.warnings, testing::ElementsAre(testing::HasSubstr("rough")));
  for (const EditScores& edit : perfect.edits) EXPECT_GT(std::min(edit.done, edit.kept), 0.9);
}

TEST_F(KnownGenerator, FlagsOneImageForEachLabel) {
  Generator deaf = generator_from(1);
  view_of(deaf.weights, deaf.network.layout().parameters().front()).slice(1, 0, 3).zero_();
  const ImageScores scores = scores_of(deaf);
  EXPECT_EQ(scores.generated.variety, 0);
  EXPECT_THAT(scores.warnings, testing::Contains(testing::HasSubstr("collapsed")));
}

TEST_F(KnownGenerator, FindsCopiesAndTheirOriginals) {
  const ImageSet set = real_set(11);
  const std::vector<std::int64_t> rows = {150, 3, 77};
  const Neighbours nearest = nearest_images(set.select(rows), set);
  EXPECT_EQ(nearest.rows, rows);
  EXPECT_THAT(nearest.distances, testing::Each(0));
}

TEST(ScriptFeatures, GetColourFrom0To1AndNameWhatIsWrong) {
  const Scratch scratch;
  const auto script = [&](const std::string& body) {
    torch::jit::Module model("features");
    model.define("def forward(self, x):\n  return " + body + "\n");
    model.save((scratch / "model.pt").string());
    return load_script_features(scratch / "model.pt");
  };
  const at::Tensor grey = images_to_tensor(std::array{Image(4, 4, 1, 51)});
  EXPECT_THAT(
      values_of(script("x.mean([2, 3])")(grey)),
      testing::ElementsAre(testing::FloatEq(0.2), testing::FloatEq(0.2), testing::FloatEq(0.2)));
  EXPECT_THAT([&] { script("x.view([5, 5])")(grey); },
              refuses("fails on pictures of 4 x 4", "shape"));
  EXPECT_THAT([&] { load_script_features(scratch.write("text.pt", "no")); },
              refuses("not a TorchScript file"));
}

}  // namespace
}  // namespace causalgan
