#include <cmath>
#include <functional>

#include "causalgan/core/random.h"
#include "causalgan/core/text.h"
#include "causalgan/engine/nn/safetensors.h"
#include "cli/program.h"

namespace causalgan {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kAgainst = " --do t=1 --against t=0";

/// The treatments of small and large kidney stones (Charig et al. 1986), in which t=1 is open
/// surgery. It cures more of either size, and fewer overall.
constexpr const char* kStones =
    "large,t,y,n\n0,1,1,81\n0,1,0,6\n0,0,1,234\n0,0,0,36\n1,1,1,192\n1,1,0,71\n1,0,1,55\n1,0,0,"
    "25\n";
constexpr std::array kCuredOpen = {81.0 / 87, 192.0 / 263};
constexpr std::array kCuredOther = {234.0 / 270, 55.0 / 80};

double width_of(const json& estimate) {
  return estimate["interval"][1].get<double>() - estimate["interval"][0].get<double>();
}

class Effects : public ProgramTest {
 protected:
  /// Writes d.csv, and g.txt, in which each of `causes` confounds the effect of t on y.
  void write_study(const std::string& header, const std::vector<std::string>& causes, int rows,
                   const std::function<std::string(int)>& row) {
    std::string csv = header + '\n';
    for (int r = 0; r < rows; ++r) csv += row(r) + '\n';
    scratch.write("d.csv", csv);
    std::string graph = "t -> y\n";
    for (const std::string& cause : causes) graph += fmt::format("{0} -> t\n{0} -> y\n", cause);
    scratch.write("g.txt", graph);
  }
  void write_stones() {
    write_study("", {"large"}, 0, {});
    scratch.write("d.csv", kStones);
  }
  /// Two related confounders a and b, and an effect of 1 + 2b. Returns that on the treated.
  double write_related_roots() {
    double sum = 0;
    double treated = 0;
    write_study("a,b,t,y", {"a", "b"}, 2000, [&](int) {
      const double a = random.normal();
      const double b = 0.8 * a + 0.6 * random.normal();
      const int t = coin(a);
      sum += t * (1 + 2 * b);
      treated += t;
      return fmt::format("{},{},{},{}", a, b, t, a + t * (1 + 2 * b) + 0.5 * random.normal());
    });
    return sum / treated;
  }

  int coin(double logit) { return random.uniform(0, 1) < 1 / (1 + std::exp(-logit)) ? 1 : 0; }
  Outcome fit(const std::string& flags) const {
    const Outcome outcome = run("pretrain --graph g.txt --data d.csv " + flags);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome;
  }
  json ask(const std::string& question) const {
    return json::parse(succeed("query " + question + " --json"));
  }
  json effect(const std::string& question) const { return ask(question + kAgainst)["effect"]; }

  Random random{7};
};

TEST_F(Effects, AFrequencyTableGivesTheStandardisedRisksAndTheirRatios) {
  write_stones();
  fit("--counts n --out r");
  const std::array shares = {357.0 / 700, 343.0 / 700};
  const double open = shares[0] * kCuredOpen[0] + shares[1] * kCuredOpen[1];
  const double other = shares[0] * kCuredOther[0] + shares[1] * kCuredOther[1];
  const auto variance = [&](int size, double cured, double rows) {
    return shares[size] * shares[size] * cured * (1 - cured) / rows;
  };
  const double error =
      std::sqrt(variance(0, kCuredOpen[0], 87) + variance(1, kCuredOpen[1], 263) +
                variance(0, kCuredOther[0], 270) + variance(1, kCuredOther[1], 80));
  const json found = effect("r y=1");
  EXPECT_EQ(found["method"], "doubly robust");
  EXPECT_NEAR(found["difference"], open - other, 0.001);
  EXPECT_NEAR(width_of(found) / (2 * 1.96 * error), 1.04, 0.06);
  EXPECT_NEAR(found["ratio"]["value"], open / other, 0.002);
  EXPECT_NEAR(found["odds_ratio"]["value"], open / (1 - open) / (other / (1 - other)), 0.01);
  EXPECT_LT(found["ratio"]["interval"][0], 1);
  EXPECT_EQ(found["overlap"]["rows"], json({350, 350}));
  EXPECT_NEAR(found["overlap"]["effective_rows"][0],
              1 / (shares[0] * shares[0] / 87 + shares[1] * shares[1] / 263), 3);
  EXPECT_GT(found["balance"][0]["before"], 1);
  EXPECT_NEAR(found["balance"][0]["after"], 0, 0.01);

  EXPECT_NEAR(
      effect("r y=1 --before t=1")["difference"],
      (87 * (kCuredOpen[0] - kCuredOther[0]) + 263 * (kCuredOpen[1] - kCuredOther[1])) / 350,
      0.001);
  EXPECT_THAT(succeed(std::string("query r y=1") + kAgainst), HasSubstr("risk ratio = 1.07"));
  EXPECT_THAT(file("r/report.html"), HasSubstr("Overlap and balance of t"));
}

TEST_F(Effects, CountsAndWeightsThatMakeNoSenseAreRefused) {
  write_stones();
  const std::string command = "pretrain --graph g.txt --data d.csv --out r ";
  expect_refusal(command + "--counts n --dp-epsilon 1", "neither --counts nor --weights");
  expect_refusal(command + "--weights m", "\"m\"");
  for (const std::string cell : {"-1", "2.5", "many", ""}) {
    scratch.write("d.csv", kStones + ("1,0,0," + cell + '\n'));
    expect_refusal(command + "--counts n", "line 10");
  }
  scratch.write("d.csv", kStones + std::string("1,0,0,1e9\n"));
  expect_refusal(command + "--counts n", "the limit is 10,000,000");
}

TEST_F(Effects, ACountMayHaveAThousandsSeparator) {
  scratch.write("g.txt", "t -> y");
  const std::string command = "pretrain --graph g.txt --data d.csv --counts n --dry-run --json";
  for (const std::string count : {"2,000", "2.000", "2 000"}) {
    scratch.write("d.csv", "t;y;n\n0;1;7\n1;0;" + count + '\n');
    EXPECT_EQ(json::parse(succeed(command))["data"]["rows"], 2007) << count;
  }
  scratch.write("d.csv", "t;y;n\n0;1;7.000\n1;0;2.000\n");
  expect_refusal(command, "may be decimals or thousands");
}

TEST_F(Effects, WeightsChangeThePopulationAndNotTheEvidence) {
  // Half of the rows are old, and a tenth of the population. Only the old respond.
  write_study("old,t,y,w,thousands", {"old"}, 1200, [&](int r) {
    const int old = r % 2;
    const int t = coin(old - 0.5);
    return fmt::format("{0},{1},{2},{3},{3}000", old, t, 3 * t * old + 0.5 * random.normal(),
                       9 - 8 * old);
  });
  fit("--weights w --out r");
  fit("--weights thousands --out scaled");
  EXPECT_NEAR(ask("r old=1")["probability"], 0.1, 0.002);
  const json found = effect("r y");
  EXPECT_NEAR(found["difference"], 0.3, 0.1);
  EXPECT_NEAR(width_of(effect("scaled y")), width_of(found), 1e-4);
  succeed("export r --to shared");
  EXPECT_NEAR(effect("shared y")["difference"], found["difference"], 0.02);
}

TEST_F(Effects, ConfoundersThatActByAProductOrAStepAreAdjustedForUnderAnyName) {
  std::vector<std::string> causes;
  for (const char name : std::string("abcdefghijklmn")) causes.emplace_back(1, name);
  write_study("a,b,c,d,e,f,g,h,i,j,k,l,m,n,t,y", causes, 1500, [&](int) {
    std::array<double, 14> x{};
    std::string row;
    for (double& value : x) row += fmt::format("{:.4f},", value = random.normal());
    const double risk = x[12] * x[13] + (x[0] > 0.5 ? 2 : 0);
    const int t = coin(0.7 * risk - 0.5);
    return row + fmt::format("{},{}", t, risk + random.normal());
  });
  fit("--out r");
  const json found = effect("r y");
  EXPECT_NEAR(found["difference"], 0, width_of(found) / 2);
  EXPECT_LT(width_of(found), 0.35);
  shell(R"(sed -i '1s/^a,b,\(.*\),m,n,/n,m,\1,b,a,/' d.csv)");
  ASSERT_THAT(file("d.csv"), testing::StartsWith("n,m,c"));
  fit("--out renamed");
  EXPECT_NEAR(effect("renamed y")["difference"], found["difference"], width_of(found) / 50);
}

TEST_F(Effects, ASiteThatIsWrittenAsANumberIsReadAsLevels) {
  write_study("site,t,y", {"site"}, 3000, [&](int r) {
    const double quality = std::sin(r % 40 * (r % 40));
    const int t = coin(1.5 * quality);
    return fmt::format("{},{},{}", 101 + r % 40, t, t + 2 * quality + random.normal());
  });
  fit("--out r");
  succeed("export r --to shared");
  shell("sed -i '2,$s/^[0-9]*/&,&/; 1s/.*/clinic,site,t,y/' d.csv");
  fit("--group-by clinic --out grouped");
  for (const std::string folder : {"r", "shared", "grouped"})
    EXPECT_NEAR(effect(folder + " y")["difference"], 1, 0.12) << folder;
}

TEST_F(Effects, AMeasurementOfEachPatientIsNotTakenForACode) {
  double x = 0;
  double frailty = 0;
  int t = 0;
  write_study("patient,x,t,y", {"x"}, 1600, [&](int r) {
    if (r % 16 == 0) {
      x = random.normal();
      frailty = random.normal();
      t = coin(0.5 * x);
    }
    return fmt::format("{},{},{},{}", r / 16, x, t, t + x + frailty + 0.3 * random.normal());
  });
  fit("--group-by patient --out r");
  // Two sides of 50 patients each differ with an error of 0.2.
  EXPECT_NEAR(width_of(effect("r y")), 2 * 1.96 * 0.2, 0.3);
}

TEST_F(Effects, RelatedRootsStayTogetherUnlessOneIsSet) {
  const double on_treated = write_related_roots();
  EXPECT_THAT(fit("--out r").err, HasSubstr("roots that are drawn together"));
  succeed("export r --to shared");
  EXPECT_EQ(effect("shared y")["method"], "model");
  for (const std::string folder : {"r", "shared"}) {
    EXPECT_NEAR(effect(folder + " y --before t=1")["difference"], on_treated, 0.1) << folder;
    EXPECT_NEAR(ask(folder + " b --given a=1")["mean"], 0.8, 0.07);
    EXPECT_NEAR(ask(folder + " a --given b=1")["mean"], 0.8, 0.07);
    EXPECT_NEAR(ask(folder + " b --do a=1")["mean"], 0, 0.07);
    EXPECT_NEAR(ask(folder + " a --do b=1")["mean"], 0, 0.07);
  }
}

TEST_F(Effects, EachRowGetsItsOwnEffectBesideItsColumns) {
  write_related_roots();
  fit("--out r");
  scratch.write("people.csv", "name,b,a,effect\n=Ann,1,0.5,x\nBo,-0.5,0,z\n");
  const std::string command = std::string("query r y") + kAgainst + " --rows people.csv";
  succeed(command + " --out effects.csv");
  const std::vector<std::string> lines = split(trim(file("effects.csv")), '\n');
  ASSERT_EQ(lines.size(), 3);
  EXPECT_EQ(lines[0], "name,b,a,input_effect,effect,low,high");
  EXPECT_THAT(lines[1], testing::StartsWith("'=Ann,1,0.5,x,"));
  for (const auto& [line, truth] : {std::pair(1, 3.0), std::pair(2, 0.0)}) {
    const std::vector<std::string> cells = split(lines[line], ',');
    EXPECT_LT(std::stod(cells[5]), truth);
    EXPECT_GT(std::stod(cells[6]), truth);
    EXPECT_NEAR(std::stod(cells[4]), truth, 0.1);
  }
  expect_refusal(command + " --out people.csv", "overwrite");
  scratch.write("people.csv", "a\n1\n");
  expect_refusal(command, "\"b\"");
}

TEST_F(Effects, RowsIntervalsWidenWhereTheTermsOnlyApproachTheEffect) {
  const auto effect_of = [](double a, double b) { return 2 * std::sin(2 * a) * std::tanh(2 * b); };
  std::vector<double> truths;
  write_study("a,b,t,y", {"a", "b"}, 600, [&](int) {
    const double a = random.normal();
    const double b = random.normal();
    const int t = coin(0.5 * a);
    truths.push_back(effect_of(a, b));
    return fmt::format("{},{},{},{}", a, b, t, a + t * truths.back() + 0.5 * random.normal());
  });
  fit("--out r");
  const auto share_covered = [&] {
    const std::vector<std::string> lines =
        split(trim(succeed(std::string("query r y") + kAgainst + " --rows d.csv")), '\n');
    double covered = 0;
    for (std::size_t r = 0; r < truths.size(); ++r) {
      const std::vector<std::string> cells = split(lines.at(r + 1), ',');
      covered += std::stod(cells[5]) < truths[r] && truths[r] < std::stod(cells[6]) ? 1 : 0;
    }
    return covered / 600;
  };
  const double with_halves = share_covered();
  fs::remove(scratch / "r/rows.safetensors");
  EXPECT_GT(with_halves, share_covered() + 0.1);
}

TEST_F(Effects, PoorOverlapWidensTheIntervalAndIsTold) {
  std::vector<double> widths;
  for (const int slope : {0, 8}) {
    write_study("x,t,y", {"x"}, 1000, [&](int) {
      const double x = random.normal();
      const int t = coin(slope * x);
      return fmt::format("{},{},{}", x, t, t + x + random.normal());
    });
    const std::string folder = fmt::format("r{}", slope);
    fit("--out " + folder);
    widths.push_back(width_of(effect(folder + " y")));
    EXPECT_EQ(succeed("query " + folder + " y" + kAgainst).find("too few") != std::string::npos,
              slope > 0);
  }
  EXPECT_NEAR(widths[0], 2 * 1.96 * 2 / std::sqrt(1000), 0.03);
  EXPECT_GT(widths[1], 3 * widths[0]);
}

TEST_F(Effects, APrivateIntervalCoversTheRowsAndTheNoise) {
  // Each side of a trial has 2,000 rows, and a risk of 0.25 or 0.5.
  write_study("t,y", {}, 4000,
              [](int r) { return fmt::format("{},{}", r % 2, r / 2 % 4 <= r % 2 ? 1 : 0); });
  for (const std::string budget : {"0.1", "8"}) {
    fit(fmt::format("--dp-insecure-seed 1 --dp-epsilon {0} --out {0}", budget));
    const double noise = json_file(budget + "/privacy.json")["ledger"][1]["noise"];
    double variance = 0;
    for (const double p : {0.25, 0.5})
      variance += p * (1 - p) / 2000 + std::pow(noise / 2000, 2) * (p * p + (1 - p) * (1 - p));
    const json found = effect(budget + " y=1");
    EXPECT_NEAR(found["difference"], 0.25, 3 * std::sqrt(variance));
    EXPECT_NEAR(width_of(found) / (2 * 1.96 * std::sqrt(variance)), 1, 0.15) << budget;
  }
}

TEST_F(Effects, APrivateRunKeepsTheRootsOfOneTableTogether) {
  write_study("a,b,t,y", {"a", "b"}, 4000, [&](int r) {
    return fmt::format("{},{},{},{}", r % 2, coin(r % 2 == 1 ? 2 : -2), coin(0), coin(0));
  });
  fit("--dp-insecure-seed 1 --dp-epsilon 4 --minutes 1e-9 --out r");
  succeed("pretrain --resume --out r");
  EXPECT_EQ(TensorFile::load(scratch / "r/statistics/controller.tables.safetensors").tensors.size(),
            1);
  EXPECT_NEAR(ask("r b=1 --given a=1")["probability"], 0.88, 0.03);
  EXPECT_NEAR(ask("r b=1 --do a=1")["probability"], 0.5, 0.03);
}

TEST_F(Effects, APrivateRunWarnsOfWhatItsNoisyTablesLack) {
  write_study("old,t,y", {"old"}, 4000,
              [&](int r) { return fmt::format("{},{},{}", r % 2, r % 2 * coin(0), coin(0)); });
  fit("--out r --dp-epsilon 8 --dp-insecure-seed 1");
  EXPECT_THAT(run("query r y=1 --do t=1").err, HasSubstr("hardly covers, such as old=0, t=1"));
  EXPECT_THAT(run("query r y=1 --do t=0").err, Not(HasSubstr("hardly covers")));
}

TEST_F(Effects, TheRowsOfOnePersonCountOnceAndAreHeldOutTogether) {
  double y = 0;
  write_study("patient_id,t,y", {}, 800, [&](int r) {
    if (r % 4 == 0) y = random.normal();
    return fmt::format("{},{},{}", r / 4, r / 4 % 2, y + 0.01 * random.normal());
  });
  EXPECT_THAT(fit("--out r").err, HasSubstr("rows with the same \"patient_id\" count as one"));
  fit("--out apart --group-by none");
  EXPECT_NEAR(width_of(effect("r y")) / width_of(effect("apart y")), 2, 0.1);
  fit("--out held --holdout 0.2137");
  EXPECT_EQ(json_file("held/run.json")["data"]["held_out_rows"].get<int>() % 4, 0);

  random = Random(8);
  write_study("batch_id,t,y", {}, 800,
              [&](int r) { return fmt::format("{},{},{}", r % 50, coin(0), random.normal()); });
  EXPECT_THAT(fit("--out unlike").err, Not(HasSubstr("count as one")));
}

TEST_F(Effects, OnlyTheOwnerOfAnOrdinaryRunHasItsRows) {
  write_stones();
  fit("--counts n --out r");
  EXPECT_EQ(fs::status(scratch / "r/rows.safetensors").permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
  succeed("export r --to shared");
  fit("--out private --dp-epsilon 1");
  EXPECT_EQ(shell("find . -name 'rows.*'").out, "./r/rows.safetensors\n");

  shell("truncate -s -3 r/rows.safetensors");
  const Outcome damaged = run(std::string("query r y=1") + kAgainst);
  EXPECT_EQ(damaged.status, 0);
  EXPECT_THAT(damaged.err, HasSubstr("the model answers alone"));
}

TEST_F(Effects, AFitThatIsStoppedResumesToTheSameWeights) {
  write_related_roots();
  const std::string flags = " --replicates 3000 --out ";
  const Outcome stopped = shell(
      "$P pretrain --graph g.txt --data d.csv" + flags +
      "r 2>log & until grep -q 'controller: fitting' log || ! kill -0 $!; do sleep 0.01; done; "
      "kill -TERM $!; wait $!");
  ASSERT_NE(stopped.status, 0) << file("log");
  EXPECT_FALSE(json::parse(run("status r --json").out)["finished"]);
  succeed("pretrain --resume --out r");
  fit(flags + "whole");
  EXPECT_EQ(file("r/controller.safetensors"), file("whole/controller.safetensors"));
}

TEST_F(Effects, ARunFolderOfFormat3OpensWhole) {
  shell("cp -r " CAUSALGAN_SOURCE "/tests/cli/format-3/. .");
  const auto expect_the_answer = [&](const std::string& name, double tolerance) {
    const json expected = json_file(name + ".json")["effect"];
    const json found = effect("run y --before t=1");
    EXPECT_EQ(found["method"], expected["method"]);
    EXPECT_NEAR(found["difference"], expected["difference"], tolerance);
    EXPECT_NEAR(found["interval"][1], expected["interval"][1], tolerance);
  };
  EXPECT_EQ(json_file("run/run.json")["format_version"], 3);
  expect_the_answer("robust", 0.02);
  fs::remove(scratch / "run/rows.safetensors");
  expect_the_answer("model", 1e-3);
  succeed("pretrain --resume --out run --graph study.txt --data study.csv --steps 3");
  expect_the_answer("robust", 0.02);
}

}  // namespace
}  // namespace causalgan
