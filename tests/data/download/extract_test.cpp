#include "causalgan/data/download/extract.h"

#include "causalgan/data/download/manifest.h"
#include "support/archives.h"
#include "support/files.h"

namespace causalgan {
namespace {

class Extraction : public testing::TestWithParam<std::string> {
 protected:
  void extract(const std::map<std::string, std::string>& files,
               std::uint64_t most_bytes = 0) const {
    make_folder(scratch / "in/target");
    extract_archive(scratch.write("archive", archive_of(GetParam(), files)), scratch / "in/target",
                    most_bytes);
  }

  static auto fails_with(const char* part) {
    return testing::ThrowsMessage<RunError>(testing::HasSubstr(part));
  }

  Scratch scratch;
};

TEST_P(Extraction, AddsWhatIsMissingAndKeepsWhatIsThere) {
  const CapturedLog log;
  scratch.write("in/target/mine", "my own edit");
  extract({{"a/b/é.txt", "1"}, {"./empty", ""}, {"mine", "theirs"}});
  EXPECT_EQ(read_file(scratch / "in/target/a/b/é.txt"), "1");
  EXPECT_EQ(read_file(scratch / "in/target/empty"), "");
  EXPECT_EQ(read_file(scratch / "in/target/mine"), "my own edit");
  EXPECT_THAT(log.text, testing::HasSubstr("kept 1 file"));
}

TEST_P(Extraction, WritesNothingIfAnyEntryLeadsOutside) {
  EXPECT_THAT([&] { extract({{"a", "1"}, {"z/../../escaped", "2"}}); }, fails_with("outside"));
  EXPECT_THAT([&] { extract({{"../escaped", "2"}}); }, fails_with("outside"));
  EXPECT_THAT([&] { extract({{scratch / "in/escaped", "2"}}); }, fails_with("outside"));
  EXPECT_THAT([&] { extract({{"up", "->.."}, {"up/escaped", "2"}}); }, fails_with("link"));
  EXPECT_TRUE(fs::is_empty(scratch / "in/target"));
  fs::create_directory_symlink(scratch / "in", scratch / "in/target/up");
  EXPECT_THAT([&] { extract({{"up/escaped", "2"}}); }, fails_with("leads out"));
  EXPECT_FALSE(fs::exists(scratch / "in/escaped"));
}

TEST_P(Extraction, StaysUnderTheStatedSize) {
  const std::string zeros(600'000, '\0');
  EXPECT_THAT([&] { extract({{"a", zeros}, {"b", zeros}}, 1'000'000); },
              fails_with("more than 1.0 MB"));
  EXPECT_TRUE(fs::is_empty(scratch / "in/target"));
}

TEST_P(Extraction, RefusesAnArchiveThatWasCutShort) {
  const std::string whole = archive_of(GetParam(), {{"a", std::string(900'000, 'a')}});
  EXPECT_THAT(
      [&] { extract_archive(scratch.write("cut", whole.substr(0, 400)), scratch.path(), 0); },
      fails_with("cannot unpack"));
  EXPECT_FALSE(fs::exists(scratch / "a"));
}

INSTANTIATE_TEST_SUITE_P(Formats, Extraction, testing::Values("zip", "tar.gz"));

TEST(Manifest, TheBuiltInOnesAreCompleteAndOthersAreChecked) {
  EXPECT_EQ(load_manifest("CelebA").bytes(), 1'443'490'838 + 26'721'026 + 2'836'386);
  EXPECT_EQ(load_manifest("fashion-mnist").files.size(), 4);
  EXPECT_THAT([] { load_manifest("imagenet"); },
              refuses("imagenet", "celeba, fashion-mnist, mnist"));
  const auto with = [](const std::string& name, const std::string& bytes, std::size_t digits) {
    return [=] {
      parse_manifest(
          fmt::format(
              R"({{"name": "m", "files": [{{"name": "{}", "bytes": {}, "sha256": "{}"}}]}})", name,
              bytes, std::string(digits, 'A')),
          "m.json");
    };
  };
  EXPECT_NO_THROW(with("x", "1", 64)());
  EXPECT_THAT(with("../x", "1", 64), refuses("m.json", "plain file name"));
  EXPECT_THAT(with("x", "-1", 64), refuses("whole number"));
  EXPECT_THAT(with("x", "1", 32), refuses("64 hexadecimal"));
}

}  // namespace
}  // namespace causalgan
