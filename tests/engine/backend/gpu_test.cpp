#include "causalgan/engine/backend/gpu.h"

#include "causalgan/engine/backend/devices.h"
#include "causalgan/engine/towers/faults.h"
#include "causalgan/run/doctor/comparisons.h"
#include "causalgan/run/doctor/doctor.h"
#include "support/files.h"
#include "support/gradients.h"

namespace causalgan {
namespace {

class Gpu : public testing::Test {
 protected:
  void SetUp() override {
    if (gpu::count() == 0) GTEST_SKIP() << "no GPU: " << gpu::why_none();
  }

  const c10::Device first{c10::kCUDA, 0};
};

TEST_F(Gpu, PassesEveryCheckOfTheDoctorThatOneRankCanRun) {
  const auto on_check = [](const Check& check) {
    const bool needs_ranks = check.name.find("MPI") != std::string::npos;
    EXPECT_EQ(check.status, needs_ranks ? Check::Status::skipped : Check::Status::passed)
        << check.name << ": " << check.detail;
  };
  run_doctor({.devices = "cuda", .seconds = 0}, {}, {on_check, nullptr});
}

TEST_F(Gpu, AFailedCaptureLeavesTheStreamUsable) {
  const Stream stream(first);
  const auto guard = stream.enter();
  const at::Tensor values = random_tensor({5}, 1).to(first);
  EXPECT_ANY_THROW(gpu::make_graph_recorder()([&] { values.mul(2).sum().item<float>(); }));
  EXPECT_LT(relative_error(values.mul(2).cpu(), random_tensor({5}, 1).mul(2)), 1e-6);
}

TEST_F(Gpu, ALackOfMemorySuggestsMoreMicrobatches) {
  const auto allocate = [&] {
    try {
      random_tensor({1}, 1).to(first).new_empty({gpu::describe(first).bytes});
    } catch (...) {
      rethrow_with_remedy(1);
    }
  };
  EXPECT_THAT(allocate, testing::ThrowsMessage<RunError>(testing::HasSubstr("--microbatches 2")));
}

TEST_F(Gpu, IsNeitherListedTwiceNorMixedWithTheCpu) {
  EXPECT_THAT([] { parse_devices("cuda:0,cuda:0"); }, refuses("twice", "--towers"));
  EXPECT_THAT([] { parse_devices("cpu,cuda:0"); }, refuses("not both"));
}

}  // namespace
}  // namespace causalgan
