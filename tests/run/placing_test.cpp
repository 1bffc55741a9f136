#include "causalgan/run/plan/placing.h"

#include "causalgan/engine/backend/devices.h"
#include "support/stages.h"

namespace causalgan {
namespace {

using testing::ElementsAre;

class Placing : public testing::Test {
 protected:
  Placing() {
    record.schema = nine_labels(1).schema;
    record.invocation.threads = 8;
    record.options.scm = paper_wgan_options();
  }

  RunRecord record;
  const std::vector<c10::Device> gpus = {{c10::kCUDA, 0}, {c10::kCUDA, 1}};
};

TEST_F(Placing, AutoLeavesOnlyASmallScmOnTheCpu) {
  EXPECT_THAT(device_names(place_scm(record, gpus, {}).devices), ElementsAre("cpu"));
  record.options.scm_stage.batch_size = 100'000;
  EXPECT_THAT(device_names(place_scm(record, gpus, {}).devices), ElementsAre("cuda:0"));
}

TEST_F(Placing, ExplicitDevicesServeImagesAndLibTorchsScmWithATowerEach) {
  record.options.scm.step = ScmStep::autograd;
  record.invocation.devices = "cuda";
  record.invocation.precision = Precision::bf16;
  const Placement scm = place_scm(record, gpus, {});
  const Placement images = place_images(record, gpus, {});
  for (const Placement& placement : {scm, images}) {
    EXPECT_EQ(placement.devices, gpus);
    EXPECT_EQ(placement.towers, 2);
    EXPECT_TRUE(placement.make_recorder);
  }
  EXPECT_EQ(scm.precision, Precision::fp32);
  EXPECT_EQ(images.precision, Precision::bf16);

  record.invocation.capture = false;
  EXPECT_FALSE(place_images(record, gpus, {}).make_recorder);
}

TEST_F(Placing, CpuTowersKeepSixteenRowsOfTheirRanksShare) {
  EXPECT_EQ(place_images(record, {c10::kCPU}, {}).towers, 4);
  EXPECT_EQ(place_images(record, {c10::kCPU}, {.count = 2}).towers, 2);
}

}  // namespace
}  // namespace causalgan
