#include "causalgan/core/hash.h"
#include "cli/program.h"
#include "support/archives.h"
#include "support/server.h"

namespace causalgan {
namespace {

using testing::HasSubstr;

/// The manifest faces.json lists a table and an archive of two images.
class DownloadCommand : public ProgramTest {
 protected:
  DownloadCommand() {
    files = {{"labels.csv", "file_name,x\na.png,0\nb.png,1\n"},
             {"all images.zip", archive_of("zip", {{"images/a.png", file("data/0.png")},
                                                   {"images/b.png", file("data/1.png")}})}};
    nlohmann::json manifest = {{"name", "faces"}, {"terms", "Research only."}};
    for (const auto& [name, content] : files) {
      manifest["files"].push_back({{"name", name},
                                   {"bytes", content.size()},
                                   {"sha256", sha256_hex(content)},
                                   {"urls", {server.url("/first"), server.url("/second")}},
                                   {"extract", name.ends_with(".zip")}});
    }
    scratch.write("faces.json", manifest.dump());
    server.route("/mirror/labels.csv",
                 [this](const Request& r) { return serve_file(r, files["labels.csv"]); });
    server.route("/mirror/all%20images.zip",
                 [this](const Request& r) { return serve_file(r, files["all images.zip"]); });
  }

  std::map<std::string, std::string> files;
  Server server;
};

TEST_F(DownloadCommand, UsesOnlyTheMirrorAndASecondRunOnlyMends) {
  const std::string command = "data download faces.json --to set --mirror " + server.url("/mirror");
  const Outcome first = run(command);
  EXPECT_EQ(first.status, 0) << first.err;
  EXPECT_THAT(first.err, HasSubstr("Research only."));
  EXPECT_THAT(succeed("data verify set"),
              HasSubstr("2 rows, 2 good images, 2 good checksums; 0 problems"));
  EXPECT_EQ(shell("cd set && sha256sum --check SHA256SUMS").status, 0);

  fs::remove(scratch / "set/images/a.png");
  EXPECT_EQ(nlohmann::json::parse(succeed(command + " --json"))["new_files"], 0);
  EXPECT_EQ(server.requests().size(), 2);
  EXPECT_EQ(file("set/images/a.png"), file("data/0.png"));

  scratch.write("set/labels.csv", "edited");
  EXPECT_THAT(run("data verify set").out, HasSubstr("labels.csv does not have the checksum"));
  succeed(command);
  EXPECT_EQ(file("set/labels.csv"), files["labels.csv"]);
  EXPECT_EQ(file("set/labels.csv.mismatched"), "edited");
}

TEST_F(DownloadCommand, ListsEveryFailureWithAnImportCommandThatWorks) {
  server.route("/second", [](const Request&) { return respond(403, ""); });
  const Outcome outcome = run("data download faces.json");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err,
              HasSubstr(fmt::format("labels.csv:\n  {}: HTTP status 404\n  {}: HTTP status 403",
                                    server.url("/first"), server.url("/second"))));
  for (const auto& [name, content] : files) scratch.write(name, content);
  succeed(outcome.err.substr(outcome.err.rfind("data import")));
  succeed("data verify data/faces");
}

TEST_F(DownloadCommand, ImportKnowsFilesByContentAndRefusesImpostors) {
  scratch.write("got/download (1)", files["all images.zip"]);
  succeed("data import faces.json 'got/download (1)' --to set");
  EXPECT_EQ(file("set/all images.zip"), files["all images.zip"]);
  EXPECT_TRUE(fs::exists(scratch / "set/images/b.png"));

  scratch.write("bad/labels.csv", "file_name,x\n");
  scratch.write("bad/all images.zip",
                "<!DOCTYPE html><title>Google Drive - Quota exceeded</title>");
  scratch.write("bad/notes.pdf", "%PDF");
  expect_refusal("data import faces.json bad/labels.csv --to set", "it has 12 bytes");
  expect_refusal("data import faces.json bad/*.zip --to set", "quota");
  expect_refusal("data import faces.json bad/notes.pdf --to set", "neither");
  expect_refusal("data import faces.json nothing --to set", "does not exist");
  EXPECT_FALSE(fs::exists(scratch / "set/labels.csv"));
}

TEST_F(DownloadCommand, ImportsKagglesArchiveAndAFolder) {
  scratch.write(
      "archive.zip",
      archive_of("zip", {{"list_attr_celeba.csv", "image_id,Male\n1.jpg,-1\n2.jpg,1\n"},
                         {"list_bbox_celeba.csv", "image_id,x_1\n"},
                         {"list_eval_partition.csv", "image_id,partition\n1.jpg,0\n2.jpg,2\n"},
                         {"img_align_celeba/img_align_celeba/1.jpg", file("data/0.png")},
                         {"img_align_celeba/img_align_celeba/2.jpg", file("data/1.png")}}));
  succeed("data import celeba archive.zip --to kaggle");
  succeed("data import celeba kaggle --to kaggle/copy");
  scratch.write("male.txt", "Male");
  EXPECT_THAT(succeed("train --graph male.txt --data kaggle/copy --crop 0 --dry-run"),
              HasSubstr("1 row, and 1 held out by its partition file"));
  EXPECT_THAT(succeed("data verify kaggle/copy"), HasSubstr("2 good images"));
}

}  // namespace
}  // namespace causalgan
