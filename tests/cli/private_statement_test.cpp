#include "cli/private_fixture.h"

// Nothing that a user does by accident may make a privacy statement false.
namespace causalgan {
namespace {

using PrivateStatement = PrivateRun;
using testing::HasSubstr;

TEST_F(PrivateStatement, IsNeitherOverwrittenNorJoinedByExactOutput) {
  train(std::string(kImages) + "--dp-epsilon 1 --out cheap");
  train(std::string(kImages) + "--dp-epsilon 7 --out dear");
  train("--steps 1 --replicates 0 --figures-every 0 --out plain");
  succeed("export cheap --to shared");
  succeed("figures cheap --out figures");
  const std::string files = "find cheap shared figures -type f | sort | xargs sha256sum";
  const std::string before = shell(files).out;
  for (const char* place : {"cheap", "shared"})
    expect_refusal(fmt::format("figures dear --out {}", place), "holds another run");
  expect_refusal("figures dear --out figures", "does not cover");
  for (const char* command :
       {"figures plain --out figures", "figures plain --out shared/more",
        "sample dear --out shared/a.csv", "sample plain --out figures/a.png",
        "eval plain --out cheap/eval.json", "report plain --out shared/a.html",
        "export plain --to shared/plain", "pretrain --steps 1 --out shared/inner",
        "counterfactual plain --do bright=1 --out shared/a.png",
        "train --dry-run --preview shared/real.png"})
    expect_refusal(command, "states a privacy guarantee for its folder");
  EXPECT_EQ(shell(files).out, before);

  succeed("figures cheap --out figures");
  succeed("figures plain --out exact");
  expect_refusal("figures cheap --out exact", "does not cover");
  expect_refusal(kLabels + std::string("--dp-epsilon 1 --out exact"), "made from real rows");
}

TEST_F(PrivateStatement, IsCheckedAgainstTheWeightsWhereverTheyAreOpened) {
  succeed(kSteppedLabels + std::string("--steps 4 --dp-epsilon 1 --out r"));
  shell("cp r/privacy.json early.json");
  succeed("pretrain --resume --out r --steps 40 --dp-epsilon 7");
  succeed("export r --to shared");
  succeed(kLabels +
          std::string("--steps 2 --replicates 0 --node shade:continuous:0,255:plain --out plain"));
  shell("rm -r r/checkpoints; cp early.json r/privacy.json; cp early.json shared/privacy.json");
  for (const char* run : {"r", "shared"}) {
    for (const char* command : {"export {} --to copy", "sample {}", "query {} bright=1",
                                "report {}", "train --data data --dp-epsilon 9 --controller {}"})
      expect_refusal(fmt::format(fmt::runtime(command), run), "has cost privacy that");
  }
  shell("cp plain/controller.safetensors shared");
  expect_refusal("sample shared", "does not say what privacy it has cost");
}

TEST_F(PrivateStatement, DoesNotTellHowManyRowsOrGroupsWereDropped) {
  shell(R"(mkdir gaps; sed 's/png,[01],\([0-9]*\),S/png,NA,\1,S/' data/metadata.csv >gaps/a.csv)");
  for (const char* unit : {"", "--group-by size"}) {
    const std::string flags =
        fmt::format("{} --steps 3 --dp-epsilon 2 --missing drop {} --out ", kLabels, unit);
    shell("rm -rf a b");
    succeed(flags + "a");
    EXPECT_THAT(run(flags + "b --data gaps").err, HasSubstr("dropped 14 of 40 rows"));
    EXPECT_EQ(json_file("a/privacy.json")["ledger"], json_file("b/privacy.json")["ledger"]);
    EXPECT_EQ(record_of("a"), record_of("b"));
  }
}

TEST_F(PrivateStatement, HasNoCacheOfRealImagesInItsFolder) {
  const std::string command = kQuick + std::string(kImages) + "--dp-epsilon 1 ";
  shell("ln -s r link");
  expect_refusal(command + "--out r --cache-dir r/cache", "holds real pictures");
  expect_refusal(command + "--out .", "holds real pictures");
  EXPECT_FALSE(fs::exists(scratch / "r"));
  succeed(command + "--out r");
  expect_refusal("train --resume --out r --cache-dir link/cache", "holds real pictures");
  expect_refusal(kQuick + std::string(" --out other --cache-dir r/cache"),
                 "states a privacy guarantee");
  EXPECT_EQ(shell("find r -name '*.pack'").out, "");
}

}  // namespace
}  // namespace causalgan
