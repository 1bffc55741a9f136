#include "causalgan/image/editor/objective.h"
#include "causalgan/image/gan/models.h"
#include "causalgan/run/doctor/comparisons.h"
#include "support/gradients.h"
#include "support/stages.h"

namespace causalgan {
namespace {

/// What a CUDA graph does, on the CPU: the work runs again with the slices of the step at which it
/// was recorded, and only the contents of its tensors are new.
Recorder repeat_as_recorded() {
  return [](const Work& work) { return work; };
}

/// Two devices of two towers each.
Placement like_gpus(std::function<Recorder()> make_recorder) {
  return {.devices = {c10::kCPU, c10::kCPU},
          .towers = 4,
          .microbatches = 2,
          .make_recorder = std::move(make_recorder),
          .resident = true};
}

class Recording : public testing::Test {
 protected:
  Recording() { tiny.options.anti_labeler_decay = 5; }  // so that a stale weight would show

  std::unique_ptr<Objective> gan() const {
    return std::make_unique<CausalGan>(tiny.data(), tiny.options, 1, at::kCPU);
  }

  Specimen specimen(bool images) const {
    const auto make = [this, images](at::Device device) -> std::unique_ptr<Objective> {
      if (images) return gan();
      return std::make_unique<ScmObjective>(binary_labels, small_wgan(ScmStep::autograd), 1,
                                            device);
    };
    return {"", 0, false, make, nullptr};
  }

  TinyImageData tiny{mixed_labels(30)};
  Labels binary_labels = nine_labels(30);
};

TEST_F(Recording, ReplayedStepsOnSeveralDevicesEqualEagerOnesOnOneTower) {
  for (const bool images : {false, true}) {
    EXPECT_LT(training_error(specimen(images), like_gpus(repeat_as_recorded), {}), 1e-5) << images;
  }
}

TEST_F(Recording, SoDoThoseOfTheEditor) {
  const auto make = [this](at::Device device) {
    return std::make_unique<EditorObjective>(tiny.data(), tiny.options, EditorOptions{.width = 2},
                                             1, device);
  };
  EXPECT_LT(training_error({"", 0, false, make, nullptr}, like_gpus(repeat_as_recorded), {}), 1e-4);
}

TEST_F(Recording, SoDoThoseOfCausalBeganAndOfThePapersModels) {
  TinyImageData binary(nine_labels(30));
  Specimen specimen{"", 0, false, nullptr, nullptr};
  const auto error = [&] {
    return training_error(specimen, like_gpus(repeat_as_recorded),
                          {.towers = 4, .microbatches = 2});
  };
  specimen.make = [&](at::Device device) {
    return make_image_objective(binary.data(), binary.options, 1, device);
  };
  binary.use(ImageModel::began, /*paper=*/false);
  binary.options.image_margin = binary.options.label_margin = {.ratio = 2, .rate = 0.05};
  EXPECT_LT(error(), 1e-5);
  binary.use(ImageModel::dcgan, /*paper=*/true);
  binary.options.anti_labeler_decay = 5;
  EXPECT_LT(error(), 1e-5);

  ScmOptions paper_wgan = paper_wgan_options();
  paper_wgan.step = ScmStep::autograd;
  paper_wgan.critic_updates = 1;
  specimen.make = [&](at::Device device) {
    return std::make_unique<ScmObjective>(binary.labels, paper_wgan, 1, device);
  };
  EXPECT_LT(error(), 1e-5);
}

TEST_F(Recording, TheComparisonNoticesAReplayThatDoesNothing) {
  const auto broken = []() -> Recorder { return [](const Work& /*work*/) { return [] {}; }; };
  EXPECT_GT(training_error(specimen(true), like_gpus(broken), {}), 0.5);
}

TEST_F(Recording, EachShapeIsReplayedFromItsThirdRun) {
  const auto objective = gan();
  Towers towers(*objective, BatchPlan(30, 10, 1), like_gpus(repeat_as_recorded));
  for (int step = 1; step <= 16; ++step) towers.run_step(step, 16);
  EXPECT_EQ(towers.replays(), (12 - 2) + (4 - 2));  // without the penalty, and with it
}

TEST_F(Recording, AFailureWarnsOnceAndTrainingGoesOnEagerly) {
  const auto failing = []() -> Recorder {
    return [](const Work& /*work*/) -> Work { throw std::runtime_error("not allowed\ntrace"); };
  };
  const auto fallen_back = gan();
  const auto eager = gan();
  const CapturedLog log;
  Towers towers(*fallen_back, BatchPlan(30, 10, 1), like_gpus(failing));
  Towers twin(*eager, BatchPlan(30, 10, 1), like_gpus(nullptr));
  for (int step = 1; step <= 13; ++step) {
    towers.run_step(step, 13);
    twin.run_step(step, 13);
  }
  EXPECT_TRUE(fallen_back->groups[0].weights.equal(eager->groups[0].weights));
  EXPECT_THAT(log.text, testing::MatchesRegex("[^\n]*eagerly[^\n]*: not allowed\n"));
}

TEST(RecordingPlan, GivesUpOnBatchesOfVaryingSize) {
  const CapturedLog log;
  RecordingPlan plan;
  for (const int rows : {10, 4, 10, 0}) EXPECT_FALSE(plan.is_due({.real_rows = rows}));
  EXPECT_TRUE(plan.is_due({.real_rows = 10}));
  EXPECT_EQ(log.text, "");
  for (const int rows : {9, 4, 4, 8}) EXPECT_FALSE(plan.is_due({.real_rows = rows}));
  EXPECT_THAT(log.text, testing::MatchesRegex("[^\n]*batch size varies[^\n]*\n"));
}

TEST_F(Recording, Bfloat16IsNearFloat32AndFollowsTheWeights) {
  Placement rounded = like_gpus(repeat_as_recorded);
  rounded.precision = Precision::bf16;
  tiny.options.generator_rate = tiny.options.discriminator_rate = 0.01;
  EXPECT_THAT(training_error(specimen(true), rounded, {}),
              testing::AllOf(testing::Gt(1e-4), testing::Lt(0.3)));
}

}  // namespace
}  // namespace causalgan
