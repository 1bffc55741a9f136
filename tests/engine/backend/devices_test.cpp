#include "causalgan/engine/backend/devices.h"

#include "causalgan/engine/backend/gpu.h"
#include "causalgan/run/doctor/comparisons.h"
#include "support/files.h"

namespace causalgan {
namespace {

using testing::ElementsAre;

std::vector<std::string> dealt(int gpus, Share share) {
  std::vector<c10::Device> devices;
  devices.reserve(gpus);
  for (int i = 0; i < gpus; ++i) devices.emplace_back(c10::kCUDA, i);
  return device_names(deal_devices(devices, share));
}

TEST(Devices, AMissingOneIsRefusedWithThoseThatExist) {
  EXPECT_THAT(parse_devices("cpu"), ElementsAre(c10::Device(c10::kCPU)));
  EXPECT_THAT([] { parse_devices("cuda:99"); }, refuses("\"cuda:99\"", "devices are: cpu"));
}

TEST(Devices, RanksThatSeeTheSameGpusDealThemOut) {
  EXPECT_THAT(dealt(4, {0, 1}), ElementsAre("cuda:0", "cuda:1", "cuda:2", "cuda:3"));
  EXPECT_THAT(dealt(4, {1, 2}), ElementsAre("cuda:1", "cuda:3"));
  EXPECT_THAT(dealt(4, {3, 4}), ElementsAre("cuda:3"));
  EXPECT_THAT(dealt(4, {0, 3}), ElementsAre("cuda:0", "cuda:3"));
  EXPECT_THAT(dealt(2, {3, 4}), ElementsAre("cuda:1"));
}

TEST(Reducer, AddsSeveralBuffersExactlyOnTheHost) {
  EXPECT_EQ(reduction_error({c10::kCPU, c10::kCPU, c10::kCPU}, {}, /*nccl=*/false), 0);
}

}  // namespace
}  // namespace causalgan
