#include "data/table.h"

#include "support/files.h"

namespace causalgan {
namespace {

using Cells = std::vector<std::string>;

Cells cells_of(const std::string& text, const std::string& name) {
  const Column column = Table(text, "t.csv").read(std::array{name}).front();
  Cells cells;
  for (const std::uint32_t cell : column.cells) cells.push_back(column.spellings[cell]);
  return cells;
}

TEST(Table, ReadsEachSeparatorAndLineEnd) {
  for (const char* text : {"a,b\n1,x\n2,y\n", "a;b\r\n1;x\r\n2;y", "a\tb\r1\tx\r2\ty\r",
                           "a  b \n 1\tx\n2 y \n", "\n a , b \n\n1, x\n,\n\"2\" ,\"y\"\n\n"}) {
    EXPECT_EQ(cells_of(text, "a"), (Cells{"1", "2"})) << text;
    EXPECT_EQ(cells_of(text, "b"), (Cells{"x", "y"})) << text;
  }
}

TEST(Table, ReadsQuotedFieldsAndASingleColumn) {
  EXPECT_EQ(cells_of("a,b\n\"x,\"\"y\"\"\nz\",1\n", "a"), Cells{"x,\"y\"\nz"});
  EXPECT_EQ(cells_of("\"a\";\"b, c\"\n1;2\n", "b, c"), Cells{"2"});
  EXPECT_EQ(cells_of("hair colour\nred\ndark brown\n", "hair colour"),
            (Cells{"red", "dark brown"}));
}

TEST(Table, ReadsCelebasLayout) {
  const std::string text = "2\r\nBald Male \r\n01.jpg -1  1\r\n02.jpg  1 -1\r\n";
  EXPECT_EQ(cells_of(text, "file_name"), (Cells{"01.jpg", "02.jpg"}));
  EXPECT_EQ(cells_of(text, "Male"), (Cells{"1", "-1"}));
  const CapturedLog log;
  cells_of("3" + text.substr(1), "Male");
  EXPECT_THAT(log.text, testing::HasSubstr("announces 3 rows on its first line but has 2"));
}

TEST(Table, NamesWhatIsWrong) {
  EXPECT_THAT([] { cells_of("", "a"); }, refuses("t.csv", "0 rows"));
  EXPECT_THAT([] { cells_of("a,b\n", "a"); }, refuses("0 rows"));
  EXPECT_THAT([] { cells_of("a,b\n1,\"x\ny\"\n3\n", "a"); }, refuses("line 4", "1 field", "has 2"));
  EXPECT_THAT([] { cells_of("a,b\n1,2\n\"3,4\n", "a"); }, refuses("line 3", "quote"));
  EXPECT_THAT([] { cells_of("a,a\n1,2\n", "a"); }, refuses("2 columns named \"a\""));
}

}  // namespace
}  // namespace causalgan
