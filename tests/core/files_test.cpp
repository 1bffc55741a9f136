#include "support/files.h"

#include "causalgan/core/hash.h"

namespace causalgan {
namespace {

TEST(Files, AnAbandonedWriteKeepsTheOldFileAndLeavesNothingElse) {
  const Scratch scratch;
  write_file_atomically(scratch / "a", "old");
  AtomicFile(scratch / "a").write("new");
  EXPECT_EQ(read_file(scratch / "a"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.path()), {}), 1);
}

TEST(Files, AFullDiskIsAnError) {
  EXPECT_THAT([] { File("/dev/full", File::Mode::append).write("x"); },
              testing::ThrowsMessage<RunError>(testing::HasSubstr("No space left")));
}

TEST(Files, ALockHasOneHolderAtATime) {
  const Scratch scratch;
  File second(scratch / "lock", File::Mode::append);
  {
    File first(scratch / "lock", File::Mode::append);
    EXPECT_TRUE(first.try_lock());
    EXPECT_FALSE(second.try_lock());
  }
  EXPECT_TRUE(second.try_lock());
}

TEST(Files, TextBecomesUtf8WithoutAByteOrderMark) {
  using namespace std::string_literals;
  const Scratch scratch;
  const CapturedLog log;
  for (const std::string& bytes : {"\xef\xbb\xbfxyé😀"s, "\xff\xfex\0y\0\xe9\0\x3d\xd8\0\xde"s,
                                   "\xfe\xff\0x\0y\0\xe9\xd8\x3d\xde\0"s}) {
    EXPECT_EQ(read_text_file(scratch.write("a", bytes)), "xyé😀");
  }
  EXPECT_EQ(log.text, "");
  EXPECT_EQ(read_text_file(scratch.write("a", "\x80 \xe9 \x9f")), "€ é Ÿ");
  EXPECT_THAT(log.text, testing::HasSubstr("Windows-1252"));
  EXPECT_EQ(read_text_file(scratch.write("a", "caf\xe9")), "café");
  EXPECT_EQ(read_text_file(scratch.write("a", "é\n\xe9\r\nÁ")), "é\né\r\nÁ");
  EXPECT_EQ(read_text_file(scratch.write("a", std::string(70'000, '\xf1'))).size(), 140'000);
  for (const auto& [bytes, cause] : {std::pair("a\r\nb\r\n\x81z\r\n"s, "line 3: this is neither"),
                                     {"x\0y\0"s, "zero bytes"},
                                     {"\xff\xfex\0y"s, "cut short"},
                                     {"\xfe\xff\xd8\x3d\0z"s, "damaged"}}) {
    const fs::path path = scratch.write("b", bytes);
    EXPECT_THAT([&] { read_text_file(path); }, refuses(cause));
  }
  EXPECT_THAT([&] { read_text_file(scratch.write("b", "PK\x03\x04")); }, refuses("spreadsheet"));
  EXPECT_THAT([&] { read_text_file(scratch.path()); }, refuses("Is a directory"));
}

TEST(Hash, IsBlake2b) {
  EXPECT_EQ(hash_hex("abc"), "cf4ab791c62b8d2b2109c90275287816");  // b2sum -l 128
}

}  // namespace
}  // namespace causalgan
