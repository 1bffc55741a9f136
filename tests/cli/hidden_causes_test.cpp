#include "causalgan/core/random.h"
#include "causalgan/core/text.h"
#include "cli/program.h"

namespace causalgan {
namespace {

using testing::HasSubstr;

class HiddenCauseRuns : public ProgramTest {
 protected:
  void pretrain(const std::string& graph, std::string table,
                const std::function<std::string(Random&)>& row) const {
    Random random(3);
    for (int i = 0; i < 5000; ++i) table += row(random) + '\n';
    scratch.write("t.csv", table);
    scratch.write("g.txt", graph);
    succeed("pretrain --graph g.txt --data t.csv --replicates 20 --out r");
  }

  nlohmann::json ask(const std::string& question) const {
    return nlohmann::json::parse(succeed("query r --samples 20000 --json " + question));
  }

  void expect_effect(const std::string& question, double truth, double tolerance) const {
    const nlohmann::json effect = ask(question)["effect"];
    EXPECT_NEAR(effect["difference"], truth, tolerance) << question;
    EXPECT_NEAR(effect["interval"][1].get<double>() - effect["interval"][0].get<double>(),
                tolerance, tolerance)
        << question;
  }
};

TEST_F(HiddenCauseRuns, AContinuousFrontDoorGivesTheTrueEffect) {
  pretrain("x -> m -> y; x <-> y", "x,m,y\n", [](Random& random) {
    const double hidden = random.normal();
    const double x = hidden + random.normal();
    const double m = x + random.normal();
    return fmt::format("{},{},{}", x, m, 0.5 * m - 2 * hidden + 0.5 * random.normal());
  });
  // Observed, a higher x goes with a lower y.
  expect_effect("y --do x=1 --against x=-1", 1, 0.2);
  expect_effect("y --do x+=1 --against x+=0", 0.5, 0.1);
  scratch.write("one.csv", "x,m,y\n0,0.5,1\n");
  const std::string twin = succeed("counterfactual r --rows one.csv --do x+=1");
  EXPECT_THAT(twin, HasSubstr("\n1,"));
  EXPECT_NEAR(parse_number(trim(split(twin, ',').back())).value_or(0), 1.5, 0.15);
  EXPECT_EQ(json_file("r/run.json")["format_version"], 3);
}

TEST_F(HiddenCauseRuns, RicherActionsMatchClosedFormsUnderAnInteraction) {
  pretrain("z -> t -> m -> y; t -> y <- z", "z,t,m,y\n", [](Random& random) {
    const int z = random.uniform() < 0.5 ? 1 : 0;
    const int t = random.uniform() < 0.2 + 0.6 * z ? 1 : 0;
    const double m = 1 + 2 * t + random.normal();
    return fmt::format("{},{},{},{}", z, t, m, t + m + t * m + 2 * t * z + 0.3 * random.normal());
  });
  // Treating adds 1 + m + 2 z at a fixed m, and 2 to m. The mean of z is 0.5, and 0.8 among the
  // treated.
  expect_effect("y --do t=1 --against t=0", 7, 0.3);
  expect_effect("y --do t=1 --against t=0 --before t=1", 7.6, 0.3);
  expect_effect("y --do t=1 --against t=0 --keep m", 3, 0.3);
  expect_effect("y --do t=0 --against t=1 --keep m", -5, 0.3);
  expect_effect("y --do m+=0.5 --against m+=0", 0.75, 0.1);
  EXPECT_NEAR(ask("y --do t=1 --keep m")["mean"], 6, 0.2);
  EXPECT_NEAR(ask("z=1 t=1 --do t~uniform")["probability"], 0.25, 0.02);
  EXPECT_THAT(ask("y --do t=1 --before 'y<1'")["warnings"].dump(),
              HasSubstr("both with and without the action"));
}

TEST_F(HiddenCauseRuns, EveryCommandRefusesWhatTheDataCannotDecide) {
  scratch.write("graph.dot",
                "dag { U [latent] size -> shade  bright -> shade  bright <- U -> shade }");
  train("--steps 2 --replicates 5 --towers 2 --editor-steps 1 --editor-width 2 --out r");
  for (const char* command :
       {"query r shade", "sample r", "sample r --out a.png", "counterfactual r",
        "counterfactual r --rows data/metadata.csv", "counterfactual r --data data --out e/"})
    expect_refusal(command + std::string(" --do bright=1"), "common causes of bright and shade");
  expect_refusal("query r shade --do size=S --against bright=1", "not identifiable");
  expect_refusal("figures r --of bright", "not identifiable");
  EXPECT_EQ(ask("shade --do size=S")["identifiable"], true);
  EXPECT_EQ(ask("size=S --do bright=1")["identifiable"], true);
  EXPECT_THAT(succeed("figures r --json"),
              testing::AllOf(HasSubstr("size-do.png"), testing::Not(HasSubstr("bright-do"))));

  EXPECT_EQ(ask("shade --do bright=1 --allow-unidentified")["identifiable"], false);
  succeed("sample r --do bright=1 --allow-unidentified --out a.csv");
  succeed("counterfactual r -n 2 --do bright=1 --allow-unidentified --out pairs/");
  EXPECT_THAT(file("a.csv.NOT-IDENTIFIABLE.txt") + file("pairs/NOT-IDENTIFIABLE.txt"),
              HasSubstr("may be far off"));
  succeed("sample r --out a.csv");
  EXPECT_FALSE(fs::exists(scratch / "a.csv.NOT-IDENTIFIABLE.txt"));

  EXPECT_EQ(nlohmann::json::parse(
                succeed("graph identify graph.dot shade --do bright --json"))["identifiable"],
            false);
  succeed("train --resume --out r --steps 3");
  scratch.write("graph.dot", "size -> shade <- bright");
  expect_refusal("train --resume --out r --steps 4", "share a hidden cause");
}

TEST_F(HiddenCauseRuns, WorkUnderPrivacyAndNotWithThePapersScm) {
  scratch.write("graph.dot", R"(dag { shade [kind=continuous, range="0,255"] bright <-> shade })");
  succeed("pretrain --graph graph.dot --data data --dp-epsilon 5 --steps 3 --out r");
  EXPECT_EQ(ask("shade --do bright=1 --against bright=0")["effect"]["difference"], 0);
  scratch.write("g.txt", "Male <-> Young");
  expect_refusal("pretrain --graph g.txt --data demo --preset paper",
                 "hidden causes need a likelihood");
}

TEST_F(HiddenCauseRuns, ARunOfFormat2KeepsItsHiddenCause) {
  shell("cp -r " CAUSALGAN_SOURCE "/tests/cli/format-2/hidden r");
  // In its rows, half have x, and P(m | x) is 0.8. P(y) is 0.25 and 0.1 without m, and 0.8 and 0.4
  // with it.
  EXPECT_NEAR(ask("y=1 --do x=1")["probability"], 0.2 * (0.25 + 0.1) / 2 + 0.8 * (0.8 + 0.4) / 2,
              0.01);
}

TEST_F(HiddenCauseRuns, TheGraphCheckTestsWhatIsMSeparated) {
  std::string table = "a,b,c,d\n";
  Random random(4);
  for (int i = 0; i < 2000; ++i) {
    const double u = random.normal();
    const double v = random.normal();
    table += fmt::format("{},{},{},{}\n", u + random.normal(), u + v, v + random.normal(),
                         u + random.normal());
  }
  scratch.write("t.csv", table);
  scratch.write("right.txt", "a <-> b <-> c");
  scratch.write("wrong.txt", "a <-> b <-> d");
  EXPECT_THAT(succeed("graph check right.txt --data t.csv --strict --level 0.001"),
              HasSubstr("Of 1 independence"));
  EXPECT_THAT(succeed("graph check wrong.txt --data t.csv"),
              HasSubstr("a and d are dependent (size"));
}

}  // namespace
}  // namespace causalgan
