#include "causalgan/data/tables/table.h"

#include "causalgan/core/text.h"
#include "causalgan/data/tables/person_id.h"
#include "support/files.h"
#include "support/property.h"

namespace causalgan {
namespace {

using Cells = std::vector<std::string>;

Cells cells_of(const std::string& text, const std::string& name) {
  const Column column = Table(text, "t.csv", std::array{name}).read(name);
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
  EXPECT_EQ(cells_of(text.substr(3), "Male"), (Cells{"1", "-1"}));
  EXPECT_EQ(Table(text, "t").stated_rows(), 2);
  EXPECT_EQ(Table(text.substr(3), "t").header(), (Cells{"file_name", "Bald", "Male"}));
}

TEST(Table, AnyTableReadsBackFromAnyMixOfVariants) {
  expect_property(1500, [] {
    const std::string separator = one_of(Cells{",", ";", "\t"});
    const std::string end =
        one_of(Cells{"", separator}) + one_of(Cells{"\n", "\r\n", "\n\n", "\r"});
    const bool indexed = up_to(3) == 1;
    const std::string padding = one_of(Cells{"", " "});
    const auto line = [&](const std::string& index, const Cells& cells) {
      std::string text = indexed ? index + separator : "";
      for (const std::string& cell : cells) {
        const bool bare =
            cell.find_first_of(separator + "\"\n") == std::string::npos && up_to(4) > 1;
        text += fmt::format("{0}{1}{0}{2}", padding, bare ? cell : csv_field(cell),
                            &cell == &cells.back() ? end : separator);
      }
      return text;
    };
    std::string text =
        one_of(Cells{"", "Size and age, 2024\n", "Export" + separator + separator + "\n\n",
                     "sep=" + separator + "\n", "# a\n# b\n"});
    text += line("", {one_of(Cells{"size", "SIZE"}), "note", "Age"});
    Cells sizes;
    Cells ages;
    for (int r = up_to(6); r > 0; --r) {
      sizes.push_back(one_of(Cells{"S", "très grand", "1", "a;b"}));
      ages.push_back(one_of(Cells{"1,5", "2.5", "-3"}));
      text += line("0", {sizes.back(), one_of(Cells{"", "NA", "5\" nail", "two\nlines", "x, y, z"}),
                         ages.back()});
    }
    RC_LOG() << text;
    const Cells names = {"size", "age"};
    const std::vector<Column> columns = Table(text, "t", names).read(names);
    RC_ASSERT(columns[0].cells.size() == sizes.size());
    for (std::int64_t r = 0; r < std::ssize(sizes); ++r) {
      RC_ASSERT(columns[0].cell(r) == sizes[r]);
      RC_ASSERT(columns[1].cell(r) == ages[r]);
    }
  });
}

TEST(Table, FindsTheHeaderWithoutKnowingAName) {
  for (const char* text : {"Title\na,b\n1,2\n3,4\n", "Title;\na;b\n1,5;2,5\n3,5;4,5\n",
                           "My long title\n\na b\n1 2\n3 4\n"}) {
    EXPECT_EQ(Table(text, "t").header(), (Cells{"a", "b"})) << text;
  }
}

TEST(Table, ReadsOneColumnOfDecimalCommasAndJoinedFiles) {
  EXPECT_EQ(cells_of("x\n1,5\n2,5\n", "x"), (Cells{"1,5", "2,5"}));
  EXPECT_EQ(cells_of("x,y\n1,2\nx,y\n3,4\n", "x"), (Cells{"1", "3"}));
  EXPECT_EQ(cells_of("x,X\n1,2\n", "X"), Cells{"2"});
  EXPECT_EQ(cells_of("E\u0301TE\u0301,n,n\n1,2,3\n", "été"), Cells{"1"});
}

TEST(Table, NamesWhatIsWrong) {
  EXPECT_THAT([] { cells_of("a,b\n1,\"5 inch\n2,\"6 inch\n", "a"); }, refuses("line 2", "quote"));
  EXPECT_THAT([] { cells_of("a,b\n1,2\n" + std::string(16'000'001, 'x'), "a"); },
              refuses("line 3", "16.0 MB"));
  EXPECT_THAT([] { cells_of("", "a"); }, refuses("t.csv", "0 rows"));
  EXPECT_THAT([] { cells_of("a,b\n", "a"); }, refuses("0 rows"));
  EXPECT_THAT([] { cells_of("a,b\n1,\"x\ny\"\n3\n", "a"); }, refuses("line 4", "1 field", "has 2"));
  EXPECT_THAT([] { cells_of("a,b\n1,2\n\"3,4\n", "a"); }, refuses("line 3", "quote"));
  EXPECT_THAT([] { cells_of("a,a\n1,2\n", "a"); }, refuses("2 columns named \"a\""));
}

TEST(PersonId, IsKnownByItsNameInAnySpelling) {
  for (const char* name :
       {"patient_id", "PatientID", "Patient ID", "patientid", "subject", "USUBJID",
        "anon.participant.no", "id_patient", "MRN", "pid", "ID", "user_id_2"})
    EXPECT_TRUE(is_named_like_person_id(name)) << name;
  for (const char* name : {"image_id", "file_name", "Patient Age", "patient_sex", "valid", "humid",
                           "children", "gender_identity", "python_row", ""})
    EXPECT_FALSE(is_named_like_person_id(name)) << name;
}

}  // namespace
}  // namespace causalgan
