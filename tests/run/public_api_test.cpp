#include <ATen/Context.h>
#include <ATen/Parallel.h>

#include "causalgan/causalgan.h"
#include "causalgan/data/images/image.h"
#include "causalgan/engine/backend/torch_settings.h"
#include "cli/program.h"

namespace causalgan {
namespace {

class PublicApi : public ProgramTest {
 protected:
  causalgan::Run::Flags flags() const {
    return {{"graph", scratch / "graph.dot"},
            {"data", scratch / "data"},
            {"out", scratch / "library"},
            {"cache_dir", scratch / "cache"},
            {"width", "2"},
            {"batch-size", "16"},
            {"controller-steps", "20"},
            {"steps", "2"},
            {"threads", "1"}};
  }
};

TEST_F(PublicApi, GivesWhatTheCommandsGive) {
  const causalgan::Run trained = causalgan::Run::train(flags());
  train("--steps 2 --threads 1 --out r");
  EXPECT_EQ(file("library/generator.safetensors"), file("r/generator.safetensors"));
  EXPECT_THAT(trained.nodes(), testing::ElementsAre("bright", "shade", "size"));
  EXPECT_EQ(trained.privacy_statement(), std::nullopt);

  const auto drawn = trained.sample_pictures(3, {{"bright=1"}, {"size=L,XL"}}, 5);
  succeed("sample r -n 3 --do bright=1 --given size=L,XL --seed 5 --out drawn/");
  EXPECT_EQ(drawn.rows[2][2], "L,XL");
  EXPECT_THAT(file("drawn/metadata.csv"),
              testing::HasSubstr(fmt::format("2.png,1,{},\"L,XL\"", drawn.rows[2][1])));
  EXPECT_EQ(drawn.pictures[2].pixels, decode_image(file("drawn/000002.png")).pixels);

  const auto answer = nlohmann::json::parse(succeed("query r shade --do bright=0 --json"));
  EXPECT_EQ(trained.query({"shade"}, {.actions = {"bright=0"}}).at(0).value, answer["mean"]);
  EXPECT_THAT([&] { trained.sample(0, {}); }, refuses("count"));
  EXPECT_THAT([] { causalgan::Run::pretrain({{"stpes", "1"}}); }, refuses("\"steps\""));
}

TEST_F(PublicApi, LeavesLibTorchsSettingsAsTheyWere) {
  const int threads = at::get_num_threads();
  at::set_num_threads(3);
  causalgan::Run::train(flags());
  EXPECT_EQ(at::get_num_threads(), 3);
  EXPECT_TRUE(at::globalContext().allowTF32CuDNN());
  at::set_num_threads(threads);
}

TEST(TorchSettings, ComeBackWhenTheLastHolderEndsInAnyOrder) {
  const auto convolutions_round = [] {
    return at::globalContext().allowTF32CuDNN(at::Float32Op::CONV);
  };
  auto first = restore_torch_settings_later();
  allow_tf32(false);
  auto second = restore_torch_settings_later();
  first.reset();
  EXPECT_FALSE(convolutions_round());
  second.reset();
  EXPECT_TRUE(convolutions_round());
  EXPECT_FALSE(at::globalContext().allowTF32CuBLAS());
}

}  // namespace
}  // namespace causalgan
