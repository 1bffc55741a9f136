#include <numbers>

#include "causalgan/data/images/image.h"
#include "causalgan/privacy/ledger.h"
#include "cli/private_fixture.h"

// Private runs that release statistics once.
namespace causalgan {
namespace {

using PrivateStatistics = PrivateRun;
using testing::HasSubstr;
using testing::Not;

TEST_F(PrivateStatistics, ShareOneLedgerWithTheNoisyStepsAndAreNeverReleasedAgain) {
  const std::string command = kQuick + std::string(kImages) + "--dp-epsilon 3 --resume --out r ";
  succeed(command + "--minutes 1e-9");
  const std::string tables = file("r/statistics/controller.tables.safetensors");
  succeed(command);
  EXPECT_EQ(json_file("r/run.json")["options"]["gan"]["model"], "modulated");
  expect_ledger("r",
                {{"count", 1}, {"controller.tables", 1}, {"image.statistics", 1}, {"image", 6}});
  EXPECT_NEAR(epsilon("r"), 2.985, 0.015);

  const std::string images = file("r/statistics/image.statistics.safetensors");
  succeed("train --resume --out r --steps 4 --dp-epsilon 4 --editor-steps 2");
  EXPECT_EQ(charged("r", /*once=*/true), 3);
  EXPECT_EQ(file("r/statistics/controller.tables.safetensors"), tables);
  EXPECT_EQ(file("r/statistics/image.statistics.safetensors"), images);
  shell("rm r/statistics/image.*");
  expect_refusal("train --resume --out r --steps 5 --dp-epsilon 5", "would exceed the budget");
}

TEST_F(PrivateStatistics, OutliveAKillBetweenTheirChargeAndTheirRenaming) {
  succeed(kLabels + std::string("--steps 5 --dp-epsilon 3 --minutes 1e-9 --out r"));
  const std::string tables = file("r/statistics/controller.tables.safetensors");
  shell(
      "rm -r r/checkpoints r/controller.safetensors r/metrics.jsonl; cd r/statistics; mv "
      "controller.tables.safetensors .controller.tables.waiting; cd ../..");
  succeed("pretrain --resume --out r");
  EXPECT_EQ(file("r/statistics/controller.tables.safetensors"), tables);
  EXPECT_EQ(charged("r", /*once=*/true), 2);
}

TEST_F(PrivateStatistics, ASecondRunTellsTheCostOfBothAndCannotLendItsLedger) {
  scratch.write("graph.dot", "digraph { bright }");
  const std::string command = "pretrain --graph graph.dot --dp-epsilon 1 --data ";
  EXPECT_THAT(run(command + "data --out a").err, Not(HasSubstr("other private run")));
  EXPECT_THAT(run("pretrain --resume --out a").err, Not(HasSubstr("other private run")));
  // Gaussian releases are as private as one whose precision is the sum of theirs.
  const nlohmann::json charges = json_file("a/privacy.json")["ledger"];
  const double noise =
      1 / std::hypot(1 / charges[0]["noise"].get<double>(), 1 / charges[1]["noise"].get<double>());
  const double both =
      epsilon_of(std::array{Mechanism{1, noise / std::numbers::sqrt2, 1}}, 1e-5, Accountant::prv);
  EXPECT_THAT(run(command + "./data/ --out b").err,
              HasSubstr("together cost epsilon " + format_epsilon(both)));
  shell("cp -r data other");
  EXPECT_THAT(run(command + "other --out c").err, Not(HasSubstr("other private run")));

  shell("cp a/privacy.json b/");
  expect_refusal("sample b", "another run's");
}

TEST_F(PrivateStatistics, AreReleasedOnceByTwoRanks) {
  if (std::string_view(CAUSALGAN_MPIEXEC).empty()) GTEST_SKIP() << "this build has no MPI";
  const Outcome outcome = shell(
      fmt::format("'{}' -n 2 $P {}{}--dp-epsilon 3 --out r", CAUSALGAN_MPIEXEC, kQuick, kImages));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(charged("r", /*once=*/true), 3);
  succeed("sample r -n 2 --out a.png");
}

TEST_F(PrivateStatistics, GiveRightAnswersAtEpsilon1AndThePlanWarnsOfTooFewRows) {
  // Nobody who is not male has a moustache, and a fifth of the others do.
  const auto command = [&](int rows) {
    std::string table = "male,moustache\n";
    for (int r = 0; r < rows; ++r) table += r % 2 == 0 ? "0,0\n" : r % 10 == 1 ? "1,1\n" : "1,0\n";
    scratch.write("rows.csv", table);
    scratch.write("pair.dot", "digraph { male -> moustache }");
    return std::string("pretrain --graph pair.dot --data rows.csv --dp-epsilon 1 --out r");
  };
  EXPECT_THAT(run(command(50) + " --dry-run --dp-insecure-seed 1").err,
              HasSubstr("the privacy budget is too small for about "));
  const auto plan =
      nlohmann::json::parse(succeed(command(50) + " --dry-run --json --dp-insecure-seed 1"));
  EXPECT_EQ(plan["budget_warnings"].size(), 1);
  EXPECT_THAT(run(command(2000) + " --dp-insecure-seed 1").err, Not(HasSubstr("too small")));
  const auto answer = [&](const char* given) {
    const std::string query = fmt::format("query r moustache=1 --given male={} --json", given);
    return nlohmann::json::parse(succeed(query))["probability"].get<double>();
  };
  EXPECT_LT(answer("0"), 0.012);
  EXPECT_NEAR(answer("1"), 0.2, 0.012);
}

TEST_F(PrivateStatistics, ARunOfFormat2OpensWhole) {
  shell("cp -r " CAUSALGAN_SOURCE "/tests/cli/format-2/private fixture; mv fixture/run r");
  const auto distance_of_sample_from = [&](const std::string& name) {
    succeed("sample r -n 4 --do shade=100 --out " + name + "-now/");
    return pixel_distance(decode_image(file(name + "-now/000003.png")),
                          decode_image(file("fixture/" + name + ".png")));
  };
  EXPECT_LT(distance_of_sample_from("step-2"), 0.002);
  succeed(
      "train --resume --out r --graph graph.dot --data data --steps 3 --dp-epsilon 9 --towers 1");
  EXPECT_LT(distance_of_sample_from("step-3"), 0.002);
  EXPECT_EQ(charged("r", /*once=*/true), 2);
}

}  // namespace
}  // namespace causalgan
