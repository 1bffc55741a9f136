#include <numeric>

#include "causalgan/core/text.h"
#include "causalgan/data/images/image.h"
#include "cli/program.h"

namespace causalgan {
namespace {

using testing::HasSubstr;

class Questions : public ProgramTest {
 protected:
  nlohmann::json answer(const std::string& arguments) const {
    return nlohmann::json::parse(succeed(arguments + " --json"));
  }
};

TEST_F(Questions, QueryGivesProbabilitiesMeansAndEffects) {
  succeed("pretrain --graph graph.dot --data data --steps 300 --out r");
  const nlohmann::json seen = answer("query r bright=1 --given 'shade>150'");
  EXPECT_GT(seen["probability"], 0.99);
  EXPECT_EQ(seen["standard_error"], 0);
  const nlohmann::json effect = answer("query r shade --do bright=1 --against bright=0");
  EXPECT_NEAR(effect["mean"].get<double>(), 200, 2);
  EXPECT_NEAR(effect["effect"]["difference"].get<double>(), 151, 3);
  EXPECT_EQ(answer("query r size")["levels"].size(), 3);
  EXPECT_THAT(succeed("query r bright=1 size=S --do shade=200"),
              HasSubstr("P(bright=1, size=S | do shade=200) = 0.1"));
  expect_refusal("query r size=XXL", "not a value");
  expect_refusal("query r brigth", "Did you mean");
}

TEST_F(Questions, AGapInTheDataGetsAWarningAlsoFromAnExport) {
  scratch.write(
      "gap.dot",
      R"(digraph { bright -> size; shade -> size; shade [kind=continuous, range="0,255"]; size [levels="S,M"] })");
  shell("sed -i 's/\"L,XL\"/M/' data/metadata.csv");
  succeed("pretrain --graph gap.dot --data data --steps 5 --out r");
  succeed("export r --to shared");
  for (const std::string query : {"query r", "query shared"}) {
    EXPECT_THAT(run(query + " size=S --do bright=1 --do shade=40").err, HasSubstr("hardly covers"));
    EXPECT_THAT(run(query + " bright=1 --do shade=40").err,
                testing::Not(HasSubstr("hardly covers")));
  }
}

TEST_F(Questions, CounterfactualsComeAsPairsAsObservedRowsAndAsImages) {
  train("--out r --steps 1 --holdout 0.25 --editor-steps 200 --editor-width 4");
  const std::vector<std::string> pairs =
      split(trim(succeed("counterfactual r --do shade=99 --given bright=1 -n 2")), '\n');
  ASSERT_EQ(pairs.size(), 5);
  EXPECT_EQ(pairs[0], "individual,world,bright,shade,size");
  EXPECT_THAT(pairs[4], testing::StartsWith("1,counterfactual,1,99,"));

  scratch.write("seen.csv", "size;id;shade;bright\nM;7;181,23456789;yes\nS;8;40;no\n");
  const std::vector<std::string> rows =
      split(trim(succeed("counterfactual r --do bright=1 --rows seen.csv")), '\n');
  ASSERT_EQ(rows.size(), 3);
  EXPECT_EQ(rows[1], "1,181.23456789,M,7");
  EXPECT_THAT(rows[2], testing::AllOf(testing::StartsWith("1,"), testing::EndsWith(",S,8"),
                                      testing::Ne("1,40,S,8")));
  expect_refusal("counterfactual r --do bright=1 --rows seen.csv --out seen.csv", "overwrite");

  succeed("counterfactual r --do bright=1 -n 4 --out grid.png");
  EXPECT_EQ(decode_image(file("grid.png")).channels, 1);
  const nlohmann::json real = answer("counterfactual r --do bright=0 --data data -n 2 --out real/");
  EXPECT_TRUE(real.at("reconstruction_error").is_null());
  EXPECT_EQ(decode_image(file("real/000001-original.png")), decode_image(file("data/1.png")));
  EXPECT_EQ(decode_image(file("real/000000-difference.png")), Image(16, 16, 1, 128))
      << "a null action";
  const auto brightness = [&](const std::string& name) {
    const Image image = decode_image(file(name));
    return std::accumulate(image.pixels.begin(), image.pixels.end(), 0.0) / (16 * 16);
  };
  EXPECT_LT(brightness("real/000001-counterfactual.png"), brightness("data/1.png") - 50);
  EXPECT_EQ(answer("counterfactual r --do bright=0 --held-out --out held/")["rows"], 10);
  expect_refusal("counterfactual r --do bright=0 --data data --out x.png", "FOLDER");
}

TEST_F(Questions, GraphCheckSaysWhatIsMissing) {
  scratch.write("bare.dot", "digraph { bright; shade; size }");
  const Outcome outcome = run("graph check bare.dot --data data --strict");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("bright and shade are dependent"),
                                          HasSubstr("bright -> shade")));
  EXPECT_EQ(answer("graph check graph.dot --data data --strict")["violations"].size(), 0);
}

TEST_F(Questions, EvalOfAPrivateRunSaysItIsNotCoveredAndKeepsOutOfTheRun) {
  scratch.write("graph.dot", "digraph { bright -> shade }");
  train("--out r --steps 1 --image-size 16 --dp-epsilon 5 --node shade:continuous:0,255");
  const std::string before = shell("find r -type f -exec md5sum {} +").out;
  const Outcome outcome = run("eval r --classifier-steps 5 --out scores");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out,
              testing::AllOf(HasSubstr("does not cover it"), HasSubstr("Frechet distance"),
                             testing::Not(HasSubstr("FID"))));
  EXPECT_EQ(json_file("scores/eval.json")["privacy"]["private"], false);
  EXPECT_EQ(json_file("scores/eval.json")["labels"]["rows"], 40);
  expect_refusal("eval r --out r/scores", "private run's folder");
  expect_refusal("counterfactual r --do bright=1 --data data --out r/real/",
                 "private run's folder");
  EXPECT_EQ(shell("find r -type f -exec md5sum {} +").out, before);
  EXPECT_THAT(file("r/report.html"), HasSubstr("The protected unit is one row."));
}

TEST_F(Questions, TheReportStandsAloneAndKeepsNamesAsText) {
  scratch.write("odd.dot", R"(digraph { bright -> "<b>&\"é" })");
  shell(R"(sed -i '1s/size/"<b>\&""é"/; s/,S$/,<script>/' data/metadata.csv)");
  train("--out r --steps 1 --graph odd.dot");
  const std::string page = file("r/report.html");
  EXPECT_THAT(page, testing::AllOf(HasSubstr("&lt;b&gt;&amp;&quot;é"),
                                   HasSubstr("data:image/png;base64,iVBOR"),
                                   HasSubstr("Model against data"), HasSubstr("Counterfactuals"),
                                   HasSubstr("<polyline")));
  for (const char* markup : {"<b>", "<script", "src=\"http", "href="})
    EXPECT_THAT(page, testing::Not(HasSubstr(markup)));
  shell("rm -r data r/report.html");
  succeed("report r");
  EXPECT_EQ(file("r/report.html"), page);
}

}  // namespace
}  // namespace causalgan
