#include <set>

#include "causalgan/data/images/image.h"
#include "cli/program.h"

namespace causalgan {
namespace {

using Flags = ProgramTest;
using testing::HasSubstr;

TEST_F(Flags, HelpHasExamplesAndVersionHasANumber) {
  for (const std::string command : {"", "pretrain", "train", "sample"}) {
    EXPECT_THAT(succeed(command + " --help"), HasSubstr("Examples:\n  causalgan " + command));
  }
  EXPECT_THAT(succeed("--version"), testing::MatchesRegex("causalgan [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

// Neither file can read CMakeLists.txt, which declares the version.
TEST_F(Flags, TheCitationAndTheCondaRecipeHaveTheProgramsVersion) {
  for (const char* name : {"CITATION.cff", "scripts/conda/recipe.yaml"}) {
    EXPECT_THAT(read_file(fs::path(CAUSALGAN_SOURCE) / name),
                HasSubstr(fmt::format("version: {}\n", version())));
  }
}

TEST_F(Flags, BadUsageExitsWith2AndNamesTheCause) {
  expect_refusal("", "pretrain");
  expect_refusal("trian", "\"trian\" is not a command");
  expect_refusal("train --batchsize 4", "Did you mean --batch-size?");
  expect_refusal("train --batch-size 0", "--batch-size: expected a number from 1");
  expect_refusal("train --towers 1.5", "--towers");
  expect_refusal("train --image-size 513", "from 16 to 512");
  expect_refusal("train --critic-rate nan", "\"nan\"");
  expect_refusal("train --seed -1", "--seed");
  expect_refusal("train --steps 1 --epochs 1", "excludes");
  expect_refusal("train --controller-loss gan", "wgan-gp");
  expect_refusal("train --resume", "--out");
  expect_refusal("train --graph graph.dot", "--data is missing");
  expect_refusal("train --data data", "--graph is missing");
  expect_refusal("train --node Mael:binary", "Did you mean \"Male\"?");
  EXPECT_FALSE(fs::exists(scratch / "runs"));
}

TEST_F(Flags, DryRunPrintsBothBatchesAndWritesNothing) {
  const std::string plan = succeed("train --dry-run --batch-size 100 --towers 8");
  EXPECT_THAT(plan, HasSubstr("global batch 100 = 12 or 13 per tower on 8 towers"));
  EXPECT_THAT(succeed("pretrain --dry-run --controller-loss wgan-gp"), HasSubstr("fused step"));
  const auto json =
      nlohmann::json::parse(succeed("train --dry-run --json --batch-size 2 --towers 3"));
  EXPECT_EQ(json["stages"]["image"]["tower_batches"], nlohmann::json({1, 1, 0}));
  EXPECT_FALSE(fs::exists(scratch / "runs"));
  EXPECT_FALSE(fs::exists(scratch / "cache"));
}

TEST_F(Flags, AConfigFileYieldsToItsSectionAndToTheCommandLine) {
  scratch.write(
      "c.toml",
      "graph = \"graph.dot\"\ndata = \"data\"\nbatch_size = 7\nsteps = 5\nseed = 1\nflip = true\n"
      "node = [\"shade:continuous:0,255\", \"bright:categorical\"]\n"
      "[train]\nseed = 2\n[sample]\ncount = 3\n");
  const auto plan =
      nlohmann::json::parse(succeed("train --config c.toml --steps 9 --dry-run --json"));
  EXPECT_EQ(plan["options"]["image_stage"]["batch_size"], 7);
  EXPECT_EQ(plan["options"]["image_stage"]["steps"], 9);
  EXPECT_EQ(plan["options"]["seed"], 2);
  EXPECT_EQ(plan["options"]["flip"], true);
  EXPECT_EQ(plan["nodes"][0]["kind"], "categorical");
  EXPECT_EQ(plan["nodes"][1]["range"], nlohmann::json({0, 255}));

  const auto in_epochs =
      nlohmann::json::parse(succeed("train --config c.toml --epochs 2 --dry-run --json"));
  EXPECT_EQ(in_epochs["options"]["image_stage"]["steps"], 12);  // of 40 rows in sevens

  scratch.write("typo.toml", "stpes = 5\n");
  expect_refusal("train --config typo.toml", "Did you mean \"steps\"?");
  expect_refusal("train --config none.toml", "none.toml");
}

TEST_F(Flags, HelpShowsTheCommonFlagsAndHelpAllTheRest) {
  const std::string common = succeed("train --help");
  EXPECT_THAT(common, testing::AllOf(HasSubstr("--dp-epsilon"), HasSubstr("--help-all")));
  EXPECT_THAT(common, testing::Not(HasSubstr("--adam-beta2")));
  EXPECT_THAT(succeed("train --help-all"), HasSubstr("--adam-beta2"));
  EXPECT_THAT(succeed("pretrain --help-all"), testing::Not(HasSubstr("--adam-beta2")));
  EXPECT_THAT(succeed("data --help-all"), HasSubstr("--stall-timeout"));
}

TEST_F(Flags, EveryCommandThatComputesTakesThreads) {
  const std::set<std::string> compute_nothing = {
      "completion",     "data download", "data import", "data list", "describe", "export",
      "graph identify", "graph list",    "graph show",  "reference", "serve",    "status"};
  const auto commands = nlohmann::json::parse(succeed("reference --json"));
  for (const auto& [command, flags] : commands.items())
    EXPECT_NE(flags.contains("threads"), compute_nothing.contains(command)) << command;
  EXPECT_THAT(succeed("reference"), HasSubstr("| `--threads N` | 1 to 1024 |"));
}

TEST_F(Flags, LeadingZerosDoNotMakeANumberOctal) {
  succeed("pretrain --graph graph.dot --data data --steps 0200 --out r");
  const std::string rows = succeed("sample r -n 010 --checkpoint 00000200");
  EXPECT_EQ(std::ranges::count(rows, '\n'), 1 + 10);
}

TEST_F(Flags, AFlagWithoutEffectIsRefused) {
  succeed("pretrain --graph graph.dot --data data --steps 5 --out r");
  expect_refusal("train --controller r --data data --node-width 3",
                 "--node-width applies only to runs that train their own controller");
  scratch.write("c.toml", "critic_rate = 0.1\n");
  expect_refusal("train --controller r --data data --config c.toml", "--critic-rate applies only");
  expect_refusal("pretrain --dp-accountant rdp", "--dp-accountant applies only to private runs");
  expect_refusal("train --dp-controller-share 0.5", "applies only to private runs");
  expect_refusal("pretrain --critic-updates 3", "--controller-loss wgan-gp");
  scratch.write("one.dot", "digraph { bright }");
  for (const std::string flag : {"--labeler-weight 2", "--label-loss squared"}) {
    expect_refusal("train --dp-epsilon 8 " + flag, "applies only to models with a labeler");
    succeed("train --graph one.dot --data data --dry-run --dp-noise 1 --model dcgan " + flag);
  }
  expect_refusal("eval r --labels-only --classifier-steps 5", "excludes");
  expect_refusal("counterfactual r --do bright=1 --full-size", "only to real pictures");
}

TEST_F(Flags, ThoseOfNetworksOnlyWarnWithTheDefaultController) {
  const Outcome outcome =
      run("pretrain --dry-run --critic-rate 0.1 --steps 9 --batch-size 5 --towers 2");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("--critic-rate changes nothing"));
  EXPECT_THAT(outcome.out, HasSubstr("steps, batch size and towers change nothing"));
}

TEST_F(Flags, PrivacyInAConfigFileIsNeverLostInSilence) {
  const std::string labels = "pretrain --graph one.dot --data data --dry-run --json --config ";
  scratch.write("one.dot", "digraph { bright }");
  scratch.write("section.toml", "[privacy]\ndp-epsilon = 3\n");
  expect_refusal(labels + "section.toml", "line 2: \"dp-epsilon\" stands under [privacy]");
  scratch.write("mac.toml", "# for the study\rdp-epsilon = 3\rsteps = 1_000\r");
  const auto options = nlohmann::json::parse(succeed(labels + "mac.toml"))["options"];
  EXPECT_EQ(options["privacy"]["epsilon"], 3);
  EXPECT_EQ(options["controller_stage"]["steps"], 1000);
}

TEST_F(Flags, OnlyCelebaIsCroppedAndFlippedUnasked) {
  scratch.write("celeba/list_attr_celeba.txt", "1\nbright shade size\n0.png 1 2 3\n");
  scratch.write("celeba/img_align_celeba/0.png", encode_png(Image(108, 108, 1)));
  const auto options = [&](const std::string& flags) {
    const auto json =
        nlohmann::json::parse(succeed("train --graph graph.dot --dry-run --json " + flags));
    return std::pair<int, bool>(json["options"]["crop"], json["options"]["flip"]);
  };
  EXPECT_EQ(options("--data celeba"), std::pair(108, true));
  EXPECT_EQ(options("--data celeba --crop 0 --no-flip"), std::pair(0, false));
  EXPECT_EQ(options("--data data"), std::pair(0, false));
}

TEST_F(Flags, AConfigFileMayBeAPipe) {
  const Outcome outcome =
      shell("echo 'steps = 7' | $P pretrain --config /dev/stdin --no-refit --dry-run");
  EXPECT_THAT(outcome.out, HasSubstr(" 7 steps")) << outcome.err;
}

}  // namespace
}  // namespace causalgan
