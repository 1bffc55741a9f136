#include "causalgan/core/random.h"
#include "causalgan/data/images/image.h"
#include "cli/program.h"

namespace causalgan {
namespace {

using testing::HasSubstr;

class RealColumns : public ProgramTest {
 protected:
  static constexpr const char* kStudy = "pretrain --graph study.txt --data study.csv ";

  RealColumns() {
    scratch.write("study.txt", "t -> rate; t -> spent; t -> visits; t -> height; t -> stars");
    std::string csv = "t,rate,spent,visits,height,stars\n";
    Random random(2);
    for (int r = 0; r < 1000; ++r) {
      const int t = r % 2;
      const float spent = r / 2 % 10 < 8 - 4 * t ? 0 : std::exp(random.normal());
      const float visits = r / 2 % 4 == 0 ? 0 : std::ceil(std::exp(1 + random.normal()));
      const float height = r == 4 || r == 7 ? 9000 : 170 + 10 * t + 5 * random.normal();
      csv += fmt::format("{},{},{},{},{},{}\n", t, 2.5 + 5 * t, spent, visits, height,
                         1 + r / 2 % 3 + 2 * t);
    }
    scratch.write("study.csv", csv);
  }

  nlohmann::json ask(const std::string& question) const {
    return nlohmann::json::parse(succeed("query " + question + " --json"));
  }
};

TEST_F(RealColumns, GiveTheDatasOwnAnswersWithIntervals) {
  const Outcome training = run(kStudy + std::string("--steps 5 --replicates 100 --out r"));
  EXPECT_THAT(training.err, HasSubstr("2 outliers: 9000 on line 6, 9000 on line 9"));
  EXPECT_THAT(training.err, HasSubstr("whole numbers"));

  EXPECT_NEAR(ask("r rate --do t=1 --against t=0")["effect"]["difference"], 5, 0.02);
  const nlohmann::json zeros = ask("r spent=0 --do t=1 --against t=0");
  EXPECT_NEAR(zeros["probability"], 0.4, 0.01);
  EXPECT_NEAR(zeros["against"]["probability"], 0.8, 0.01);
  // Two shares of 500 rows each have a difference with an error of sqrt((0.24 + 0.16) / 500).
  const std::array<double, 2> interval = zeros["effect"]["interval"];
  EXPECT_NEAR(interval[0], -0.4 - 1.96 * 0.0283, 0.02);
  EXPECT_NEAR(interval[1], -0.4 + 1.96 * 0.0283, 0.02);
  EXPECT_EQ(zeros["warnings"], nlohmann::json::array());
  EXPECT_NEAR(ask("r t --given spent=0")["probability"], 1.0 / 3, 0.01);
  EXPECT_EQ(ask("r 'visits>=1'")["probability"], ask("r 'visits>0'")["probability"]);
  EXPECT_NEAR(ask("r visits=0")["probability"], 0.25, 0.01);
  EXPECT_EQ(ask("r visits=1.5")["probability"], 0);
  EXPECT_NEAR(ask("r 'height>175' --do t=1")["probability"], 0.841, 0.03);
  EXPECT_THAT(ask("r height")["warnings"].dump(), HasSubstr("2 outliers"));
  EXPECT_NEAR(ask("r stars --do t=1 --against t=0")["effect"]["difference"], 2, 0.02);
  EXPECT_THAT(succeed("query r spent=0 --do t=1"),
              testing::ContainsRegex(R"(= 0\.[0-9]{3} +\(95% interval: 0\.3[0-9]{2} to 0\.4)"));

  succeed("export r --to shared");
  EXPECT_NEAR(ask("shared spent=0 --do t=1")["probability"], 0.4, 0.01);
  EXPECT_NEAR(ask("shared spent=0 --do t=1 --against t=0")["effect"]["interval"][0], interval[0],
              0.02);
}

TEST_F(RealColumns, ARareTreatmentsLargeEffectIsNotTakenForOutliers) {
  std::string csv = "t,site,y,some\n";
  Random random(5);
  for (int r = 0; r < 600; ++r) {
    // Eight rows are treated. Six of the twenty rows of site B have a far value of "some".
    csv += fmt::format("{},{},{},{}\n", r < 8 ? 1 : 0, r % 30 == 0 ? 'B' : 'A',
                       r == 99 ? 90'000 : random.normal() + (r < 8 ? 100 : 0),
                       random.normal() + (r % 30 == 0 && r < 180 ? 1000 : 0));
  }
  scratch.write("rare.csv", csv);
  scratch.write("rare.txt", "t -> y; site -> some");
  const Outcome training =
      run("pretrain --graph rare.txt --data rare.csv --steps 5 --replicates 0 --out r");
  EXPECT_THAT(training.err, HasSubstr("1 outlier: 90000 on line 101"));
  EXPECT_NEAR(ask("r y --do t=1 --against t=0 --given 'y<1000'")["effect"]["difference"], 100, 1.5);
  EXPECT_NEAR(ask("r 'some>500' --do site=B")["probability"], 0.3, 0.05);
}

TEST_F(RealColumns, AConstantColumnAndImpossibleValuesStayWhatTheyAre) {
  std::string csv = "site,dose,visits\n";
  for (int r = 0; r < 30; ++r) csv += fmt::format("A,{},{}\n", 0.5 + r % 2, r);
  scratch.write("few.csv", csv);
  scratch.write("few.txt", "site -> dose -> visits");
  const std::string command = "pretrain --graph few.txt --data few.csv --steps 2 ";
  succeed(command + "--replicates 0 --out r");
  const std::string sites = succeed("sample r -n 20000");
  EXPECT_EQ(std::ranges::count(sites, 'A'), 20'000);
  EXPECT_NE(run("sample r --given visits=2.5").status, 0);
  succeed("sample r --do visits=2.5");
  scratch.write("new.csv", "site,dose,visits\nA,0.75,3\n");
  succeed("counterfactual r --do visits=4 --rows new.csv");
  expect_refusal(command + "--node visits:continuous:step=2", R"("1" is not a value of "visits")");
}

TEST_F(RealColumns, TooFewGroupsAreSaid) {
  std::string csv = "all,ten,clinic,t,y\n";
  for (int r = 0; r < 90; ++r)
    csv += fmt::format("A,{},{},{},{}\n", r % 10, r % 30, r % 30 < 2 ? 1 : 0, r % 7 < 3 ? 1 : 0);
  scratch.write("few.csv", csv);
  scratch.write("few.txt", "t -> y");
  const std::string command = "pretrain --graph few.txt --data few.csv --steps 2 --group-by ";
  EXPECT_THAT(run(command + "all --out r").err, HasSubstr(R"(all rows have the same "all")"));
  EXPECT_EQ(ask("r y")["interval"], nullptr);
  expect_refusal(command + "all --replicates 9", "needs several groups");
  EXPECT_THAT(run(command + "ten --dry-run").err, HasSubstr("only 10 groups"));
  EXPECT_THAT(run(command + "clinic --dry-run").err, HasSubstr("fewer than 5 groups have t=1,"));

  succeed(kQuick + std::string(" --steps 1 --replicates 9 --out pictures"));
  expect_refusal("train --resume --out pictures --steps 2 --group-by file_name",
                 "--group-by has changed");
}

TEST_F(RealColumns, APrivateRunLearnsDeclaredTraitsWithIntervals) {
  scratch.write("two.txt", "t -> spent; t -> visits");
  const std::string command =
      "pretrain --graph two.txt --data study.csv --node spent:continuous:0,60:mass=0:skewed --node "
      "visits:count:0,200:mass=0 --dp-epsilon 50 --dp-insecure-seed 1 ";
  succeed(command + "--out r");
  const nlohmann::json zeros = ask("r spent=0 --do t=1 --against t=0");
  EXPECT_NEAR(zeros["effect"]["difference"], -0.4, 0.1);
  EXPECT_NEAR(zeros["effect"]["interval"][0], -0.4 - 1.96 * 0.0283, 0.05);
  EXPECT_NEAR(zeros["effect"]["interval"][1], -0.4 + 1.96 * 0.0283, 0.05);
  EXPECT_NEAR(ask("r visits=0")["probability"], 0.25, 0.06);
  expect_refusal(command + "--refit", "a private run must not read its rows again");
  expect_refusal(command + "--missing model", "--missing model reads the real rows");
}

TEST_F(RealColumns, ResumingAddsOrRemovesTheReplicates) {
  const std::string resume = "pretrain --graph graph.dot --data data --steps 5 --resume --out r ";
  succeed(resume + "--no-refit");
  EXPECT_EQ(ask("r bright")["interval"], nullptr);
  succeed(resume + "--replicates 20");
  EXPECT_LT(ask("r bright")["interval"][0], 0.45);
  succeed(resume + "--replicates 0");
  EXPECT_THAT(ask("r bright")["warnings"].dump(), HasSubstr("--replicates"));
  expect_refusal(resume + "--no-refit --replicates 5", "--no-refit is set");
}

TEST_F(RealColumns, RowsAndImagesWithoutLabelsTrain) {
  std::string table = file("data/metadata.csv");
  table.replace(table.find("0.png,0,30,S"), 12, "0.png,0,,NA");
  table.replace(table.find("1.png,1,181,M"), 13, "1.png,,,");
  scratch.write("data/metadata.csv", table);
  scratch.write("data/unlisted.png", encode_png(Image(16, 16, 1, 9)));
  const Outcome outcome =
      run(kQuick + std::string(" --missing model --group-by file_name --steps 4 --out r"));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err,
              HasSubstr("1 picture that the table does not name, such as unlisted.png"));
  EXPECT_THAT(outcome.err, HasSubstr("shade in 3 rows"));
  EXPECT_EQ(json_file("r/run.json")["data"]["rows"], 41);
  EXPECT_NEAR(ask("r shade --do bright=1 --against bright=0")["effect"]["difference"], 151, 4);
  succeed("figures r");
}

TEST_F(RealColumns, StoredNetworksThatTakeMoreStepsBecomeRegressionsAndKeepTheirCharges) {
  shell("cp -r " CAUSALGAN_SOURCE "/tests/cli/format-1/private* .");
  const nlohmann::json before = json_file("private/privacy.json");
  succeed("pretrain --resume --out private --graph private.dot --data data --steps 9");
  const nlohmann::json after = json_file("private/privacy.json");
  std::int64_t steps = 0;
  for (const auto& charge : after["ledger"]) steps += charge["steps"].get<std::int64_t>();
  EXPECT_EQ(steps, 9);
  EXPECT_GT(after["epsilon"], before["epsilon"]);
  EXPECT_TRUE(
      fs::exists(scratch / "private/checkpoints/set-aside-1/controller-00000002.safetensors"));
  EXPECT_THAT(file("private/controller.safetensors"), HasSubstr("bright.regression"));
  succeed("sample private -n 2");
}

TEST_F(RealColumns, ARunFolderOfFormat2OpensWhole) {
  shell("cp -r " CAUSALGAN_SOURCE "/tests/cli/format-2/run r");
  const auto expected = nlohmann::json::parse(
      read_file(fs::path(CAUSALGAN_SOURCE) / "tests/cli/format-2/answer.json"))["effect"];
  const auto effect = [&] { return ask("r spent --do t=1 --against t=0")["effect"]; };
  EXPECT_NEAR(effect()["difference"], expected["difference"], 1e-3);
  EXPECT_NEAR(effect()["interval"][1], expected["interval"][1], 1e-3);
  succeed("pretrain --resume --out r --graph study.txt --data " CAUSALGAN_SOURCE
          "/tests/cli/format-2/study.csv --steps 3");
  // More steps end in a new fit, which keeps its rows.
  EXPECT_EQ(effect()["method"], "doubly robust");
  EXPECT_NEAR(effect()["difference"], expected["difference"], 0.1);
}

}  // namespace
}  // namespace causalgan
