#include "causalgan/data/images/image.h"
#include "causalgan/data/tables/table.h"
#include "cli/program.h"

namespace causalgan {
namespace {

using Sample = ProgramTest;

TEST_F(Sample, WritesCsvThatObeysTheQueryAndTheSeed) {
  succeed("pretrain --graph graph.dot --data data --steps 20 --out r");
  const std::string command = "sample r -n 9000 --do bright=1 --given size=L,XL --seed 3";
  succeed(command + " --out deep/labels.csv");
  const std::string text = file("deep/labels.csv");
  EXPECT_EQ(succeed(command), text);
  EXPECT_NE(succeed(command + " --seed 4"), text);

  const Table table(text, "labels.csv");
  ASSERT_THAT(table.header(), testing::ElementsAre("bright", "shade", "size"));
  const std::vector<Column> columns = table.read(table.header());
  EXPECT_EQ(columns[0].cells.size(), 9000);
  EXPECT_THAT(columns[0].spellings, testing::ElementsAre("1"));
  EXPECT_THAT(columns[2].spellings, testing::ElementsAre("L,XL"));
  for (const std::string& shade : columns[1].spellings) {
    ASSERT_THAT(std::stod(shade), testing::AllOf(testing::Ge(30), testing::Le(219)));
  }
}

TEST_F(Sample, WritesAGridAndAFolderThatIsADatasetFromTheWeightsAlone) {
  train("--out r --steps 1");
  shell("mkdir moved; mv r/run.json r/*.safetensors moved; rm -r r data cache");
  succeed("sample moved -n 5 --do size=S --out grid.png");
  EXPECT_EQ(decode_image(file("grid.png")).channels, 1);

  succeed("sample moved -n 300 --out data/");
  EXPECT_EQ(shell("cut -d, -f2- data/metadata.csv").out, succeed("sample moved -n 300"));
  EXPECT_EQ(decode_image(file("data/000299.png")).width, 16);
  EXPECT_NE(file("data/000000.png"), file("data/000256.png"));
  train("--out again --steps 1");
  expect_refusal("sample moved --out data/", "not an empty folder");
}

TEST_F(Sample, NamesWhatIsWrongWithTheRunOrTheOutput) {
  expect_refusal("sample nowhere", "does not exist");
  expect_refusal("sample data", "no run.json");
  succeed("pretrain --graph graph.dot --data data --steps 1 --out r");
  expect_refusal("sample r --out grid.png", "no image generator");
  expect_refusal("sample r --out grid.jpg", ".png");
  expect_refusal("sample r -n 0", "from 1");
  expect_refusal("sample r --do brihgt=1", "Did you mean \"bright\"?");

  scratch.write("r/controller.safetensors", file("r/controller.safetensors").substr(0, 100));
  expect_refusal("sample r --out labels.csv", "not a valid safetensors file");
  EXPECT_FALSE(fs::exists(scratch / "labels.csv"));
  scratch.write("r/run.json", R"({"format_version": 4})");
  expect_refusal("sample r", "format 4");
}

}  // namespace
}  // namespace causalgan
