#include "stand_in/stand_in.h"

#include <ATen/Context.h>

#include "causalgan/causalgan.h"
#include "causalgan/data/demo/demo.h"
#include "causalgan/engine/backend/cuda/fused.h"
#include "causalgan/engine/nn/layers.h"
#include "causalgan/engine/towers/towers.h"
#include "causalgan/graph/load_graph.h"
#include "causalgan/image/editor/objective.h"
#include "causalgan/image/gan/model_table.h"
#include "causalgan/image/gan/models.h"
#include "causalgan/image/gan/modulated/modulated_gan.h"
#include "causalgan/image/gan/modulated/modulated_networks.h"
#include "causalgan/run/doctor/specimens.h"
#include "support/files.h"
#include "support/gradients.h"
#include "support/stages.h"

namespace causalgan {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// Returns by how much `work` raises one of the stand-in's counts.
std::int64_t added_to(const std::atomic<std::int64_t>& count, const Work& work) {
  const std::int64_t before = count;
  work();
  return count - before;
}

Placement on_gpus(int count) {
  Placement placement{.devices = {}, .towers = count};
  for (int i = 0; i < count; ++i) placement.devices.push_back(gpu::device(i));
  return placement;
}

void run_steps(Towers& towers, std::int64_t first, std::int64_t last) {
  for (std::int64_t step = first; step <= last; ++step) towers.run_step(step, 1000);
}

/// An objective whose only term runs the given code.
class Planted final : public Objective {
 public:
  using Term = std::function<void(const at::Tensor& weights, const Sums& sums)>;

  explicit Planted(Term term) : term_(std::move(term)) {
    ParameterLayout layout;
    layout.add("weights", {3}, 1, 0);
    groups.emplace_back("only", layout, AdamOptions(), Random(1), gpu::device(0));
    phases = {{.groups = {0}, .has_generated_term = false}};
    scalar_names = {"loss"};
  }

  std::unique_ptr<Replica> make_replica(const ReplicaState& state) const override {
    struct Own final : Replica {
      bool is_staged() const override { return true; }
      void add_real_term(const Slice& /*slice*/, const TermInputs& /*inputs*/,
                         Sums& sums) override {
        term(weights, sums);
      }
      void add_generated_term(const Slice& /*slice*/, const TermInputs& /*inputs*/,
                              Sums& /*sums*/) override {}
      Term term;
      at::Tensor weights;
    };
    auto replica = std::make_unique<Own>();
    replica->term = term_;
    replica->weights = state.weights[0];
    return replica;
  }

 private:
  Term term_;
};

TEST(StandIn, CatchesAMisplacedTensor) {
  for (const c10::Device place : {c10::Device(c10::kCPU), gpu::device(0)}) {
    const at::Tensor constant = random_tensor({3}, 1).to(place);
    Planted objective(
        [&](const at::Tensor& /*weights*/, const Sums& sums) { sums.gradients[0].add_(constant); });
    Towers towers(objective, BatchPlan(8, 4, 1), on_gpus(2));
    EXPECT_THAT([&] { run_steps(towers, 1, 1); },
                ThrowsMessage<c10::Error>(HasSubstr("same device")));
  }
}

TEST(StandIn, CatchesAHostWait) {
  Planted objective([](const at::Tensor& weights, const Sums& sums) {
    sums.gradients[0].add_(weights, weights.sum().item<float>());
  });
  Placement placement = on_gpus(2);
  placement.make_recorder = gpu::make_graph_recorder;
  Towers towers(objective, BatchPlan(8, 4, 1), placement);
  EXPECT_EQ(added_to(stand_in::counts().host_waits, [&] { run_steps(towers, 1, 5); }), 2 * 5);
  EXPECT_EQ(towers.replays(), 0);
}

TEST(StandIn, AGpuWhoseWeightsDriftIsNoticed) {
  bool drifts = false;
  Planted objective([&](const at::Tensor& weights, const Sums& /*sums*/) {
    if (drifts && weights.device() == gpu::device(1)) weights[2].add_(1e-3);
  });
  Towers towers(objective, BatchPlan(8, 4, 1), on_gpus(2));
  run_steps(towers, 1, 1);
  towers.require_sound();
  drifts = true;
  run_steps(towers, 2, 2);
  EXPECT_THAT([&] { towers.require_sound(); }, ThrowsMessage<RunError>(HasSubstr("differ")));
}

TEST(StandIn, ARecordingKeepsWhatTheHostKnewAndReadsTensorsAnew) {
  const at::Tensor x = random_tensor({3}, 1).to(gpu::device(1));
  const at::Tensor y = x.clone();
  double factor = 2;
  const Work replay = gpu::make_graph_recorder()([&] { y.copy_(x.mul(factor)); });
  factor = 5;
  x.fill_(7);
  replay();
  EXPECT_EQ(y.sum().item<float>(), 3 * 14);
}

TEST(Kernels, EachBodyAgreesWithLibTorch) {
  EXPECT_EQ(kernels::Family::all().size(), 9);
  const auto check = [](const kernels::Family& family, at::ScalarType format, double limit) {
    const auto compare = [&] {
      EXPECT_LT(family.error_on(gpu::device(1), format), limit) << family.name();
    };
    EXPECT_GT(added_to(stand_in::counts().fused_launches, compare), 0) << family.name();
  };
  for (const kernels::Family* family : kernels::Family::all()) {
    check(*family, at::kFloat, 2e-6);
    check(*family, at::kBFloat16, 0.02);
  }
}

TEST(Kernels, RoundToBfloat16AsLibTorchDoes) {
  for (const float value : {1.00390625F, 1.01171875F, -3.3F, 3.4e38F, HUGE_VALF, NAN}) {
    std::uint16_t bits = 0;
    kernels::Values{&bits, /*is_bf16=*/true}.set(0, value);
    EXPECT_EQ(bits, c10::BFloat16(value).x) << value;
  }
}

class OnStandIns : public testing::Test {
 protected:
  ImageData data_of_size(int side) {
    images = std::make_unique<PackedImages>(*demo_images(kRows), Framing{side, 3},
                                            TemporaryFolder().path(), 1);
    return {labels, *images, scm};
  }

  static GanOptions default_model(int side) {
    GanOptions gan;
    gan.model = ImageModel::modulated;
    gan = recipe_of(gan).defaults;
    gan.image_size = side;
    gan.channels = 3;
    return gan;
  }

  static constexpr std::int64_t kRows = 32;
  const CausalGraph graph = load_graph("big_causal_graph");
  const Labels labels = read_labels(Table(demo_csv(kRows), "demo"), graph);
  // Its women have no mustaches, so the steps alter rows and draw their guides.
  const Scm scm = fitted_scm(read_labels(Table(demo_csv(1000), "demo"), graph));
  std::unique_ptr<PackedImages> images;
};

TEST_F(OnStandIns, NoStepOfAnyModelMakesTheHostWait) {
  const auto expect_none = [](const std::string& name, Objective& objective,
                              const BatchPlan& plan) {
    Towers towers(objective, plan, on_gpus(2));
    EXPECT_EQ(added_to(stand_in::counts().host_waits, [&] { run_steps(towers, 3, 4); }), 0) << name;
  };
  const Specimens specimens;
  for (const Specimen& specimen : specimens.all()) {
    expect_none(specimen.name, *specimen.make(gpu::device(0)), BatchPlan(kRows, 4, 1));
    if (!specimen.make_private) continue;
    expect_none("private " + specimen.name, *specimen.make_private(gpu::device(0)),
                BatchPlan(kRows, 4, 1, {1, 1, SecureKey::from_seed(1, "test")}));
  }
}

TEST_F(OnStandIns, FusedKernelsHalveTheDefaultModelsLaunches) {
  GanOptions gan = default_model(64);
  std::int64_t batch = 0;
  recipe_of(gan).use_gpu_defaults(gan, batch);
  gan.width = 4;  // The count depends neither on this nor on the number of rows.
  const GanOptions as_trained = gan;
  const ImageData data = data_of_size(64);
  for (const Precision precision : {Precision::tf32, Precision::bf16}) {
    const auto launches_in_a_step = [&](bool fuses) {
      Placement placement = on_gpus(1);
      placement.precision = precision;
      placement.fuses = fuses;
      const auto objective = make_image_objective(data, gan, 1, gpu::device(0));
      Towers towers(*objective, BatchPlan(kRows, 8, 1), placement);
      return added_to(stand_in::counts().launches, [&] { run_steps(towers, 1, 4); }) / 4;
    };
    gan = as_trained;
    std::cout << "as trained: " << launches_in_a_step(true) << " launches\n";
    // SOAP's products and the pull towards an altered row's guide have no fused kernels.
    gan.soap = false;
    gan.altered_share = 0;
    const std::int64_t fused = launches_in_a_step(true);
    const std::int64_t plain = launches_in_a_step(false);
    std::cout << precision_name(precision) << ": " << fused << " launches against " << plain
              << '\n';
    EXPECT_LE(2 * fused, plain);
  }
}

TEST_F(OnStandIns, TheHostStartsLittleOfARecordedStepAndTheWeightsAreTheEagerOnes) {
  const ImageData data = data_of_size(32);
  GanOptions gan = default_model(32);
  gan.width = 4;
  gan.own<ModulatedOptions>().blocks = 1;
  ASSERT_EQ(ModulatedGan(data, gan, 1, at::kCPU).altered_every, 4);
  const auto make = [&](bool edits) -> std::unique_ptr<Objective> {
    if (!edits) return make_image_objective(data, gan, 1, gpu::device(0));
    return std::make_unique<EditorObjective>(data, gan, EditorOptions{.width = 4, .blocks = 1}, 1,
                                             gpu::device(0));
  };
  for (const bool edits : {false, true}) {
    const auto recorded = make(edits);
    const auto eager = make(edits);
    Placement placement = on_gpus(1);
    Towers eager_towers(*eager, BatchPlan(kRows, 4, 1), placement);
    placement.make_recorder = gpu::make_graph_recorder;
    Towers towers(*recorded, BatchPlan(kRows, 4, 1), placement);
    run_steps(eager_towers, 1, 16);
    run_steps(towers, 1, 12);
    const std::int64_t waits = stand_in::counts().host_waits;
    const std::int64_t kernels = stand_in::counts().launches;
    const std::int64_t started =
        added_to(stand_in::counts().host_launches, [&] { run_steps(towers, 13, 16); }) / 4;
    std::cout << recorded->groups[0].name << ": the host starts " << started << " of "
              << (stand_in::counts().launches - kernels) / 4 << " launches\n";
    EXPECT_LE(started, 300);
    EXPECT_EQ(stand_in::counts().host_waits, waits);
    for (std::size_t g = 0; g < eager->groups.size(); ++g)
      EXPECT_TRUE(recorded->groups[g].weights.equal(eager->groups[g].weights)) << edits << g;
  }
}

TEST_F(OnStandIns, TheRoundedWeightsFollowEachStepAndAnyOtherChange) {
  const auto objective =
      make_image_objective(data_of_size(16), default_model(16), 1, gpu::device(0));
  Placement placement = on_gpus(1);
  placement.precision = Precision::bf16;
  Towers towers(*objective, BatchPlan(kRows, 4, 1), placement);
  const ParameterGroup& group = objective->groups[0];
  run_steps(towers, 1, 2);
  EXPECT_TRUE(group.rounded.equal(group.weights.to(at::kBFloat16)));
  group.weights.mul_(0.5);
  towers.reduce(3, 0);
  EXPECT_TRUE(group.rounded.equal(group.weights.to(at::kBFloat16)));
}

TEST_F(OnStandIns, CuDnnIsTimedUnlessTheRunIsDeterministicOrPrivate) {
  const auto settings_under = [&](bool deterministic, const BatchPlan& plan) {
    GanOptions gan = default_model(16);
    gan.discriminator_updates = 1;
    const auto objective = make_image_objective(data_of_size(16), gan, 1, gpu::device(0));
    Placement placement = on_gpus(1);
    placement.deterministic = deterministic;
    const Towers towers(*objective, plan, placement);
    return std::pair(at::globalContext().deterministicCuDNN(),
                     at::globalContext().benchmarkCuDNN());
  };
  EXPECT_EQ(settings_under(true, BatchPlan(kRows, 4, 1)), std::pair(true, false));
  EXPECT_EQ(settings_under(false, BatchPlan(kRows, 4, 1, {1, 1, SecureKey::fresh()})),
            std::pair(false, false));
  EXPECT_EQ(settings_under(false, BatchPlan(kRows, 4, 1)), std::pair(false, true));
  EXPECT_FALSE(at::globalContext().benchmarkCuDNN());
}

TEST(MinibatchFeatures, TheBackwardPassNeedsABoundedBufferAndKeepsItsResult) {
  constexpr int kFeatures = 6;
  Network branch;
  add_flatten(branch, 2, 1);
  add_linear(branch, "points", 2, kFeatures * 50);
  Network network;
  add_minibatch_features(network, branch, kFeatures);
  const at::Tensor weights = random_tensor({network.layout().size()}, 1).mul(0.02);
  const at::Tensor input = random_tensor({512, 2, 1, 1}, 2);
  const at::Tensor gradient = random_tensor({512, 2 + kFeatures, 1, 1}, 3);
  gradient.slice(1, 0, 2).zero_();
  const c10::Device device = gpu::device(0);
  const at::Tensor found = network.backward(network.forward(weights.to(device), input.to(device)),
                                            gradient.to(device), {{}, /*input=*/true});
  EXPECT_LE(stand_in::counts().cdist_bytes, 1 << 28);  // All features at once would take 315 MB.
  const at::Tensor leaf = input.clone().requires_grad_();
  network.infer(weights, leaf).mul(gradient).sum().backward();
  EXPECT_LT(relative_error(found.cpu(), leaf.grad()), 1e-4);
}

}  // namespace
}  // namespace causalgan
