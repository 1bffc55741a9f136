#include "support/files.h"

#include "core/hash.h"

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

TEST(Files, TextLosesItsByteOrderMarkAndMustBeUtf8) {
  const Scratch scratch;
  EXPECT_EQ(read_text_file(scratch.write("a", "\xef\xbb\xbfx")), "x");
  EXPECT_THAT([&] { read_text_file(scratch.write("b", "\xff\xfex")); }, refuses("UTF-16"));
  EXPECT_THAT([&] { read_text_file(scratch.path()); }, refuses("Is a directory"));
}

TEST(Hash, IsBlake2b) {
  EXPECT_EQ(hash_hex("abc"), "cf4ab791c62b8d2b2109c90275287816");  // b2sum -l 128
}

}  // namespace
}  // namespace causalgan
