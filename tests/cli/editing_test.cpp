#include <set>

#include "causalgan/core/text.h"
#include "causalgan/data/images/image.h"
#include "causalgan/data/tables/table.h"
#include "cli/program.h"

namespace causalgan {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Editing : public ProgramTest {
 protected:
  static constexpr const char* kEditor = "--steps 1 --editor-width 4 --replicates 0 ";

  std::vector<std::string> cells(const std::string& table, const std::string& name) const {
    const Column column = Table(file(table), table).read(name);
    std::vector<std::string> all(column.cells.size());
    for (std::int64_t row = 0; row < std::ssize(all); ++row) all[row] = column.cell(row);
    return all;
  }

  double grey_of(const std::string& path) const {
    const Image image = decode_image(file(path));
    return 255 * pixel_distance(image, Image(image.width, image.height, image.channels));
  }

  void reverse_table() const {
    std::vector<std::string> lines = split(trim(file("data/metadata.csv")), '\n');
    std::ranges::reverse(std::span(lines).subspan(1));
    std::string text;
    for (const std::string& line : lines) text += line + '\n';
    scratch.write("data/metadata.csv", text);
  }

  std::set<std::string> held_out(const std::string& out) const {
    succeed("counterfactual r --do bright=1 --held-out --out " + out + "/");
    const std::vector<std::string> names = cells(out + "/metadata.csv", "source");
    return {names.begin(), names.end()};
  }
};

// An image's grey is its shade, so the true counterfactual is known.
TEST_F(Editing, AnEditorLearnsTheTrueChangeAndPredictsAbsentLabels) {
  train(std::string(kEditor) + "--editor-steps 500 --out r");
  const auto result = nlohmann::json::parse(
      succeed("counterfactual r --do bright=1 --data data -n 4 --out e/ --json"));
  EXPECT_EQ(result["method"], "editor");
  EXPECT_NEAR(grey_of("e/000002-counterfactual.png"), 182, 30) << "the original's grey is 32";
  EXPECT_EQ(decode_image(file("e/000001-counterfactual.png")), decode_image(file("data/1.png")));

  scratch.write("new/a b.png", file("data/20.png"));
  scratch.write("new/c.png", file("data/21.png"));
  EXPECT_THAT(run("counterfactual r --do bright=0 --data new --out p/").err,
              HasSubstr("predicted"));
  EXPECT_THAT(cells("p/metadata.csv", "source"), ElementsAre("a b.png", "c.png"));
  EXPECT_THAT(cells("p/metadata.csv", "factual_bright"), ElementsAre("0", "1"));
  EXPECT_THAT(cells("p/metadata.csv", "predicted"), Each("bright;shade;size"));

  succeed("export r --to shared");
  succeed("counterfactual shared --do bright=1 --data data -n 4 --out again/");
  EXPECT_EQ(file("again/000002-counterfactual.png"), file("e/000002-counterfactual.png"));

  const auto scores =
      nlohmann::json::parse(succeed("eval r --json --classifier-steps 60"))["editor"];
  EXPECT_EQ(scores["composition"], 0);
  EXPECT_NEAR(scores["nodes"]["bright"]["change"], 150.0 / 255, 0.12);
  EXPECT_LT(scores["nodes"]["bright"]["reversibility"], 0.1);
  EXPECT_TRUE(scores["nodes"]["size"]["effectiveness"].is_null()) << "pictures do not show it";
  EXPECT_THAT(file("r/report.html"), HasSubstr("reversibility"));
}

TEST_F(Editing, AnEditorThatIsAddedLaterAndInterruptedEndsAsAnUnbrokenOne) {
  train(std::string(kEditor) + "--editor-steps 6 --out whole");
  train("--steps 1 --replicates 0 --out r");
  const std::string generator = file("r/generator.safetensors");
  succeed("train --resume --out r --editor-steps 6 --editor-width 4 --minutes 1e-8");
  EXPECT_THAT(run("status r").out, HasSubstr("editor step 1 of 6"));
  succeed("train --resume --out r");
  EXPECT_EQ(file("r/editor.safetensors"), file("whole/editor.safetensors"));
  EXPECT_EQ(file("r/generator.safetensors"), generator);
  EXPECT_EQ(metrics("r", "editor").back()["step"], 6);

  succeed("train --resume --out r --steps 3");
  succeed("sample r --checkpoint 1 -n 1 --out old.png");
  expect_refusal("train --resume --out r --editor-width 5", "--editor-width was 4");
  expect_refusal("train --editor-width 5", "runs with --editor");
  expect_refusal("train --editor --preset paper", "--editor needs");
}

TEST_F(Editing, APrivateEditorCostsNoBudgetAndReadsNoRealImage) {
  scratch.write("graph.dot", "digraph { bright }");
  train("--dp-epsilon 3 --steps 2 --image-size 16 --channels 1 --discriminator-width 2 --out r");
  fs::copy(scratch / "r", scratch / "twin", fs::copy_options::recursive);
  const std::string ledger = file("r/privacy.json");
  succeed("train --resume --out r --editor-steps 3 --editor-width 2");
  for (int i = 0; i < 40; ++i)
    scratch.write(fmt::format("data/{}.png", i), encode_png(Image(16, 16, 1, 255 - i)));
  succeed("train --resume --out twin --editor-steps 3 --editor-width 2");
  EXPECT_EQ(file("r/privacy.json"), ledger);
  EXPECT_EQ(file("r/editor.safetensors"), file("twin/editor.safetensors"));
  EXPECT_EQ(file("r/samples/edits.json"), file("twin/samples/edits.json"));
  EXPECT_EQ(run("status r").status, 0);
}

TEST_F(Editing, WithoutAnEditorRealImagesAreRefusedWithTheRemedy) {
  train("--steps 1 --replicates 0 --out r");
  for (const char* command : {"counterfactual", "audit --classifier true"}) {
    expect_refusal(command + std::string(" r --do bright=1 --data data --out e/"),
                   "train --resume --editor --out r");
  }
  EXPECT_FALSE(fs::exists(scratch / "e"));
}

TEST_F(Editing, ItSelectsRowsCarriesColumnsAndSetsATargetForEachRow) {
  train(std::string(kEditor) + "--editor-steps 1 --out r");
  scratch.write("data/audit.csv",
                "id,file_name,bright,shade,size,source,goal\n"
                "007,0.png,0,30,S,\"a,b\",55.25\n"
                "008,1.png,1,181,M,c,60\n"
                "009,2.png,0,32.123456789,S,d,\n");
  const std::string action = "counterfactual r --do shade=@goal --given bright=0 ";
  EXPECT_EQ(succeed(action + "--rows data/audit.csv"),
            "bright,shade,size,id,file_name,source,goal\n"
            "0,55.25,S,007,0.png,\"a,b\",55.25\n"
            "0,32.123456789,S,009,2.png,d,\n");
  succeed(action + "--data data/audit.csv --out e/");
  EXPECT_THAT(cells("e/metadata.csv", "id"), ElementsAre("007", "009"));
  EXPECT_THAT(cells("e/metadata.csv", "source"), ElementsAre("0.png", "2.png"));
  EXPECT_THAT(cells("e/metadata.csv", "input_source"), ElementsAre("a,b", "d"));
  EXPECT_THAT(cells("e/metadata.csv", "factual_shade"), ElementsAre("30", "32.123456789"));

  expect_refusal(action, "needs --rows");
  expect_refusal(action + "--do shade=40 --rows data/audit.csv", "twice");
  expect_refusal("counterfactual r --do shade=@gaol --rows data/audit.csv", R"(no column "gaol")");
  expect_refusal("counterfactual r --do size=@id --rows data/audit.csv", R"(line 2: "007")");
  expect_refusal(action + "--given size=M --rows data/audit.csv", "no row");
}

TEST_F(Editing, GeneratedPairsGoToAFolder) {
  train("--steps 1 --replicates 0 --out r");
  succeed("counterfactual r --do bright=1 --given bright=0 -n 70 --out pairs/");
  EXPECT_THAT(cells("pairs/metadata.csv", "factual_bright"), AllOf(testing::SizeIs(70), Each("0")));
  EXPECT_THAT(cells("pairs/metadata.csv", "bright"), Each("1"));
  EXPECT_NE(file("pairs/000069-original.png"), file("pairs/000069-counterfactual.png"));
  succeed("counterfactual r --do bright=1 --rows data/metadata.csv -n 2 --out rows/");
  EXPECT_EQ(file("rows/000001-original.png"), file("rows/000001-counterfactual.png"));
}

TEST_F(Editing, ValuesOutsideTheRangeGetAWarningAndNeverNan) {
  scratch.write("graph.dot", "digraph { bright -> shade -> size }");
  scratch.write("data/far.csv",
                "file_name,bright,shade,size\n0.png,0,1e30,S\n1.png,0,-5000,M\n2.png,1,9000,M\n");
  for (const std::string refit : {"refit", "no-refit"}) {
    train(fmt::format("{}--editor-steps 1 --{} --out {}", kEditor, refit, refit));
    const Outcome outcome = run("counterfactual " + refit + " --do bright=1 --rows data/far.csv");
    EXPECT_THAT(outcome.err, HasSubstr("outside what the model saw"));
    EXPECT_THAT(outcome.out, AllOf(Not(HasSubstr("nan")), HasSubstr("\n1,9000,M,2.png")));
    succeed(
        fmt::format("counterfactual {0} --do shade=1e25 --data data/far.csv --out {0}-e/", refit));
    EXPECT_THAT(file(refit + "-e/metadata.csv"), Not(HasSubstr("nan")));
    EXPECT_NEAR(grey_of(refit + "-e/000002-counterfactual.png"), 32, 20);
  }
}

TEST_F(Editing, HeldOutImagesAreKnownAfterTheTableIsSorted) {
  train(std::string(kEditor) + "--editor-steps 1 --holdout 0.25 --out r");
  const std::set<std::string> names = held_out("before");
  ASSERT_EQ(names.size(), 10);
  fs::rename(scratch / "r/held_out.txt", scratch / "list");
  EXPECT_EQ(held_out("old"), names) << "a run without the list, as those of format 1 are";
  reverse_table();
  expect_refusal("counterfactual r --do bright=1 --held-out --out no/",
                 "has changed since training");
  fs::rename(scratch / "list", scratch / "r/held_out.txt");
  EXPECT_EQ(held_out("after"), names);
}

TEST_F(Editing, APrivateRunKnowsThemWithoutAList) {
  scratch.write("graph.dot", "digraph { bright }");
  train(
      "--dp-epsilon 3 --steps 1 --image-size 16 --discriminator-width 2 --holdout 0.25 "
      "--editor-steps 1 --editor-width 2 --out r");
  EXPECT_FALSE(fs::exists(scratch / "r/held_out.txt"));
  const std::set<std::string> names = held_out("before");
  EXPECT_EQ(json_file("r/run.json")["data"]["held_out_rows"], nullptr);
  reverse_table();
  EXPECT_EQ(held_out("after"), names);
}

TEST_F(Editing, LaterCommandsUseTheRunsCache) {
  train("--steps 1 --replicates 0 --cache-dir packs --out r");
  succeed("train --resume --steps 2 --out r");
  succeed("eval r --classifier-steps 1");
  EXPECT_FALSE(fs::exists(scratch / "cache/packs"));
  succeed("export r --to shared");
  EXPECT_THAT(file("shared/run.json"), Not(HasSubstr("packs")));
}

TEST_F(Editing, TheDemosTwinsDifferOnlyWhereTheActionReaches) {
  succeed("data demo all -n 32");
  succeed("data demo twins --first 2 -n 30 --do Smiling=1");
  const std::vector<std::string> smiles = cells("all/metadata.csv", "Smiling");
  for (int i = 0; i < 30; ++i) {
    EXPECT_EQ(file(fmt::format("twins/{:06}.png", i)) == file(fmt::format("all/{:06}.png", i + 2)),
              smiles[i + 2] == "1");
  }
  EXPECT_THAT(cells("twins/metadata.csv", "Smiling"), Each("1"));
  expect_refusal("data demo other --do Smilng=1", R"(Did you mean "Smiling")");
}

}  // namespace
}  // namespace causalgan
