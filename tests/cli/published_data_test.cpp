#include "causalgan/core/text.h"
#include "causalgan/data/images/image.h"
#include "cli/program.h"

namespace causalgan {
namespace {

using testing::HasSubstr;

class PublishedData : public ProgramTest {
 protected:
  /// Writes a table of 12 rows and their images. In `row` and `image`, {0} is the row's number,
  /// {1} is 0 or 1 in turn, and {2} takes the `values` in turn.
  void mock(const std::string& table, std::string text, const char* row, const std::string& image,
            const std::vector<std::string>& values = {""}) const {
    for (int i = 10; i < 22; ++i) {
      text += fmt::format(fmt::runtime(row), i, i % 2, values[i % values.size()]) + '\n';
      if (!image.empty())
        scratch.write(fmt::format(fmt::runtime(image), i, i % 2), encode_png(Image(16, 16, 1, i)));
    }
    if (!table.empty()) scratch.write(table, text);
  }

  /// Plans the manual's command that contains `word`.
  nlohmann::json plan_from_manual(const std::string& word, const std::string& graph) const {
    scratch.write("graph.txt", graph);
    for (const std::string& line : split(read_file(CAUSALGAN_SOURCE "/docs/datasets.md"), '\n')) {
      if (line.starts_with("causalgan train ") && line.find(word) != std::string::npos)
        return nlohmann::json::parse(succeed(line.substr(10) + " --dry-run --json"));
    }
    throw std::logic_error("the manual has no command for " + word);
  }
};

TEST_F(PublishedData, CheXpert) {
  const std::string header = "Path,Sex,Age,Frontal/Lateral,Pleural Effusion\n";
  mock("CheXpert-v1.0-small/valid.csv", header,
       "CheXpert-v1.0-small/valid/patient{0}/study1/view1.jpg,Male,{0},Frontal,0.0",
       "CheXpert-v1.0-small/valid/patient{0}/study1/view1.jpg");
  mock("CheXpert-v1.0-small/train.csv", header,
       "CheXpert-v1.0-small/train/patient{0}/study1/view1.jpg,Male,{0},{2}",
       "CheXpert-v1.0-small/train/patient{0}/study1/view1.jpg",
       {"Frontal,", "Frontal,-1.0", "Frontal,0.0", "Lateral,1.0"});
  const nlohmann::json plan = plan_from_manual("CheXpert", "Age -> Pleural Effusion");
  EXPECT_EQ(plan["data"]["rows"], 9);
  EXPECT_EQ(plan["nodes"][1]["kind"], "binary");
  EXPECT_EQ(plan["format_version"], 3);
}

TEST_F(PublishedData, NihChestXray14) {
  mock("nih/BBox_List_2017.csv", "Image Index,Finding Label,Bbox [x,y,w,h],,,\n",
       "{0}_000.png,Mass,1,2,3,4,,,", "");
  mock("nih/Data_Entry_2017.csv",
       "Image Index,Finding Labels,Patient ID,Patient Age,OriginalImage[Width,Height],\n",
       "{0}_000.png,{2},{0},{0},9,9,", "nih/images_00{1}/images/{0}_000.png",
       {"No Finding", "Edema|Mass", "Mass"});
  const nlohmann::json plan = plan_from_manual("nih", "Patient Age -> Mass -> Edema");
  EXPECT_EQ(plan["data"]["rows"], 12);
  EXPECT_EQ(plan["nodes"][2]["kind"], "binary");
  expect_refusal("pretrain --graph graph.txt --data nih", "--list-column 'Finding Labels'");
}

TEST_F(PublishedData, Ham10000) {
  mock("HAM10000/hmnist_8_8_L.csv", "pixel0000,label\n", "{0},{1}", "");
  mock("HAM10000/HAM10000_metadata.csv", "lesion_id,image_id,dx,age\n", "HAM_{1},ISIC_{0},{2}",
       "HAM10000/HAM10000_images_part_{1}/ISIC_{0}.jpg",
       {"nv,20.0", "mel,", "nv,35.0", "bkl,20.0"});
  EXPECT_EQ(plan_from_manual("HAM10000", "age -> dx")["data"]["rows"], 9);
}

TEST_F(PublishedData, Isic) {
  mock("isic/ISIC_2019_Training_Metadata.csv", "image,age_approx,sex\n", "ISIC_{0},{0}.0,{2}", "",
       {"male", "female", "male", ""});
  mock("isic/ISIC_2019_Training_GroundTruth.csv", "image,MEL,NV\n", "ISIC_{0},{1}.0,0.0",
       "isic/ISIC_2019_Training_Input/ISIC_{0}.jpg");
  EXPECT_EQ(plan_from_manual("isic", "sex -> MEL")["data"]["rows"], 9);
}

TEST_F(PublishedData, CelebaHq) {
  mock("CelebAMask-HQ/CelebAMask-HQ-attribute-anno.txt", "12\nMale Mustache\n", "{0}.jpg  {2}",
       "CelebAMask-HQ/CelebA-HQ-img/{0}.jpg", {"1 1", "1 -1", "-1 -1"});
  mock("", "", "", "CelebAMask-HQ/CelebAMask-HQ-mask-anno/0/000{0}_hair.png");
  const nlohmann::json plan = plan_from_manual("CelebAMask-HQ", "");
  EXPECT_EQ(plan["data"]["rows"], 12);
  EXPECT_EQ(plan["options"]["crop"], 0);
  const Outcome outcome = run("train --graph male_causes_mustache --data CelebAMask-HQ --dry-run");
  EXPECT_THAT(outcome.out, HasSubstr("labels from CelebAMask-HQ/CelebAMask-HQ-attribute-anno.txt"));
  EXPECT_THAT(outcome.out, HasSubstr("pictures from CelebAMask-HQ/CelebA-HQ-img/"));
  EXPECT_THAT(outcome.err, HasSubstr("12 pictures in CelebAMask-HQ were not taken"));
}

TEST_F(PublishedData, UtkFace) {
  mock("", "", "", "UTKFace/{0}_{1}_2_2017.jpg.chip.jpg");
  scratch.write("UTKFace/39_1_2017.jpg.chip.jpg", encode_png(Image(16, 16, 1)));
  EXPECT_EQ(plan_from_manual("UTKFace", "age -> sex")["data"]["rows"], 12);
}

TEST_F(PublishedData, LaterCommandsReadItAsTrainingDid) {
  mock("d/t.csv", "id,x,y,part\n", "p{0},{1},{2}", "d/sub/p{0}.png",
       {"a,train", "b,train", "odd,test", ",test", "b,test", "a,train"});
  scratch.write("g.txt", "x -> y");
  succeed(
      "train --graph g.txt --data d --width 2 --steps 1 --controller-steps 2 --replicates 0 "
      "--figures-every 0 "
      "--map x:0=no,1=yes --where y!=odd --split-column part --missing drop --out r");
  EXPECT_EQ(json_file("r/run.json")["data"]["rows"], 6);
  EXPECT_EQ(json_file("r/run.json")["data"]["held_out_rows"], 2);
  succeed("train --resume --out r --steps 2 --editor-steps 1 --editor-width 2");
  succeed("counterfactual r --held-out --do x=1 --out edits/");
  EXPECT_THAT(file("edits/metadata.csv"),
              testing::AllOf(HasSubstr(",p10,"), testing::Not(HasSubstr("odd"))));
}

TEST_F(PublishedData, ADryRunFailsWhereTrainingWould) {
  train("--steps 1 --replicates 0 --figures-every 0 --out r");
  scratch.write("data/3.png", encode_png(Image(16, 16, 1, 0)));
  expect_refusal("train --resume --out r --steps 2 --dry-run", "pictures have changed");
  expect_refusal(kQuick + std::string(" --dry-run --out graph.dot/r"), "graph.dot");
  scratch.write("data/3.png", "cut");
  expect_refusal(kQuick + std::string(" --dry-run"), "3.png");
}

TEST_F(PublishedData, AwkwardNamesAndLevelsStayText) {
  mock("d/t.csv", "file_name,source,world,-größe\n", "{0}.png,{1},{2}", "d/{0}.png",
       {"=cmd(),0", "b,1", "b,0"});
  scratch.write("g.txt", "from,to\nsource,world\nworld,-größe\n");
  succeed(
      "train --graph g.txt --data d --width 2 --steps 1 --controller-steps 2 --replicates 0 "
      "--editor-steps 1 --editor-width 2 --out r");
  EXPECT_THAT(succeed("counterfactual r -n 1 --do 'world==cmd()' --given -größe=1"),
              testing::AllOf(HasSubstr("individual,world_,source,world,'-größe\n"),
                             HasSubstr(",'=cmd(),")));
  succeed("sample r -n 5 --do 'world==cmd()' --out again/");
  succeed("counterfactual r --data again -n 1 --do source=1 --out edits/");
  EXPECT_THAT(file("edits/metadata.csv"),
              HasSubstr("file_name,source_,reconstruction_error,source,"));
  EXPECT_THAT(shell("ls r/samples/*/").out, HasSubstr("_größe"));
}

class LostReader : public ProgramTest {
 protected:
  /// Trains with its output going to `sink`, sends `signal` once it is under way, and returns the
  /// status.
  std::string status_after(const char* signal, const char* sink) const {
    return shell(fmt::format("{{ sh -c 'echo $$ >pid; exec \"$@\"' - $P pretrain --graph graph.dot "
                             "--data data --no-refit --steps 100000000 "
                             "--log-every 1 --out r 2>&1; echo $? >status; }} | {} &\n"
                             "until [ -s status ] || [ $(cat r/metrics.jsonl | wc -l) -gt 20 ]; do "
                             "sleep 0.05; done\n"
                             "kill -{} $(cat pid); wait; cat status; ls r/checkpoints",
                             sink, signal))
        .out;
  }
};

TEST_F(LostReader, OfTheLogCostsNoWork) {
  EXPECT_THAT(status_after("TERM", "head -n 1 >/dev/null"),
              testing::StartsWith("130\ncontroller-"));
}

TEST_F(LostReader, AtATerminalSavesTheRun) {
  EXPECT_THAT(status_after("HUP", "cat >/dev/null"), testing::StartsWith("130\ncontroller-"));
}

TEST_F(PublishedData, MessagesNameTheCauseAndStayShort) {
  EXPECT_THAT(
      run("train --graph graph.dot --data data --dry-run --image-size 512 --batch-size 10000000")
          .err,
      HasSubstr("of memory, but only"));
  expect_refusal(kQuick + std::string(" --group-by patientid"),
                 "The columns are: file_name, bright, shade, size.");
  scratch.write("wide.csv", std::string(2'000'000, 'x') + ",y\n1,2\n");
  EXPECT_LT(run("pretrain --graph graph.dot --data wide.csv").err.size(), 500);
}

}  // namespace
}  // namespace causalgan
