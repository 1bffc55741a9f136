#include "causalgan/engine/nn/safetensors.h"

#include <cstring>
#include <nlohmann/json.hpp>

#include "causalgan/engine/nn/tensors.h"
#include "support/files.h"

namespace causalgan {
namespace {

TEST(Safetensors, WritesThePublishedFormatInPyTorchsOrder) {
  const Scratch scratch;
  ParameterLayout layout;
  layout.add("conv", {1, 2, 1, 2}, 0, 0);
  const at::Tensor flat =
      to_tensor(std::array{0.F, 1.F, 2.F, 3.F}, {4}, at::kCPU);  // channels-last
  TensorFile file;
  file.put("net.", layout, flat);
  file.metadata["note"] = "é";
  file.save(scratch / "f");

  const std::string bytes = read_file(scratch / "f");
  std::uint64_t length = 0;
  std::memcpy(&length, bytes.data(), 8);
  ASSERT_EQ(bytes.size(), 8 + length + 16);
  EXPECT_EQ(nlohmann::json::parse(bytes.substr(8, length)), nlohmann::json::parse(R"({
      "__metadata__": {"note": "é", "checksum": "b36a8d9763f30cefdab379be974e9d73"},
      "net.conv": {"dtype": "F32", "shape": [1, 2, 1, 2], "data_offsets": [0, 16]}})"));
  std::array<float, 4> values{};
  std::memcpy(values.data(), &bytes[8 + length], 16);
  EXPECT_THAT(values, testing::ElementsAre(0, 2, 1, 3));
  EXPECT_TRUE(TensorFile::load(scratch / "f").get("net.", layout).equal(flat));
}

TEST(Safetensors, RefusesEveryTruncationAndAnotherShape) {
  const Scratch scratch;
  TensorFile file;
  file.tensors["w"] = to_tensor(std::array{1.F, 2.F}, {2}, at::kCPU);
  file.save(scratch / "f");
  const std::string bytes = read_file(scratch / "f");
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THAT([&] { TensorFile::load(scratch.write("cut", bytes.substr(0, size))); },
                refuses("not a valid safetensors file"));
  }
  ParameterLayout layout;
  layout.add("w", {3}, 0, 0);
  EXPECT_THAT([&] { file.get("", layout); }, refuses("shape [2]; expected [3]"));
  EXPECT_THAT([&] { file.get("x", layout); }, refuses("no tensor \"xw\""));
}

}  // namespace
}  // namespace causalgan
