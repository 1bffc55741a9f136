#include <numeric>

#include "causalgan/data/images/image.h"
#include "cli/program.h"

namespace causalgan {
namespace {

using testing::HasSubstr;

/// Runs the program of tests/extension/toy_model.cpp.
class Extension : public ProgramTest {
 protected:
  static constexpr const char* kToy =
      "train --graph graph.dot --data data --controller-steps 20 --model toy ";

  Extension() { program = CAUSALGAN_TOY_PROGRAM; }
};

TEST_F(Extension, AToyModelTrainsSamplesAndResumesWithItsOwnOption) {
  scratch.write("toy.toml", "toy_shade = 0.8\n");
  succeed(kToy + std::string("--config toy.toml --out r --towers 2"));
  const nlohmann::json options = json_file("r/run.json")["options"];
  EXPECT_EQ(options["gan"]["model"], "toy");
  EXPECT_EQ(options["gan"]["toy"]["shade"], 0.8);
  EXPECT_EQ(options["image_stage"]["batch_size"], 24);
  EXPECT_THAT(file("r/report.html"), HasSubstr("ToyGAN"));

  succeed("train --resume --out r --steps 400");
  EXPECT_EQ(metrics("r", "image").back()["step"], 400);
  succeed("sample r -n 1 --out drawn/");
  const Image image = decode_image(file("drawn/000000.png"));
  EXPECT_NEAR(std::reduce(image.pixels.begin(), image.pixels.end(), 0.0) / 256, 0.8 * 255, 3);

  expect_refusal("train --resume --out r --toy-shade 0.1", "--toy-shade was 0.8 and is now 0.1");
  nlohmann::json record = json_file("r/run.json");
  record["options"]["gan"]["toy"]["shade"] = 7;
  scratch.write("r/run.json", record.dump());
  expect_refusal("sample r", "options.gan.toy.shade: expected a number from 0 to 1");
}

TEST_F(Extension, TheToyOptionHasHelpARangeAndAScope) {
  EXPECT_THAT(succeed("reference"),
              HasSubstr("The grey that the toy learns to draw (default: 0.5). It applies only to "
                        "--model toy. A resumed run cannot change it."));
  EXPECT_THAT(succeed("train --help-all"), HasSubstr("--toy-shade"));
  EXPECT_THAT(succeed(kToy + std::string("--dry-run")), HasSubstr("ToyGAN of width"));
  expect_refusal(kToy + std::string("--toy-shade 2"), "--toy-shade: expected a number from 0 to 1");
  expect_refusal("train --toy-shade 0.1", "--toy-shade applies only to --model toy");
  expect_refusal(kToy + std::string("--code-size 4"), "applies only to --model began");
  expect_refusal(kToy + std::string("--preset paper"), "--model toy cannot go with --preset paper");
  expect_refusal(kToy + std::string("--dp-epsilon 1"), "ToyGAN cannot be trained privately");
}

}  // namespace
}  // namespace causalgan
