#include <nlohmann/json.hpp>

#include "causalgan/core/text.h"
#include "causalgan/data/sources/json_labels.h"
#include "causalgan/data/sources/name_pattern.h"
#include "causalgan/data/sources/workbook.h"
#include "causalgan/data/tables/join.h"
#include "causalgan/data/tables/reshape.h"
#include "support/files.h"
#include "support/formats.h"
#include "support/property.h"

namespace causalgan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Texts = std::vector<std::string>;

Texts texts_in(const Table& table, const std::string& name) {
  const Column column = table.read(name);
  Texts texts;
  for (const std::uint32_t cell : column.cells) texts.push_back(column.spellings[cell]);
  return texts;
}

/// Text without padding, made of the pieces that trouble readers and spreadsheets.
std::string awkward_text() {
  static constexpr std::array kPieces = {"=", "'",  "\"", ",", ";",   "-",   "+", "@", "1",
                                         "é", "\\", "{",  "]", "NaN", "a b", "<", "&"};
  std::string text;
  for (int pieces = up_to(4); pieces > 0; --pieces) text += one_of(kPieces);
  return text;
}

TEST(LabelSources, GiveBackAnyTextAndOurCsvHoldsNoFormula) {
  expect_property(300, [] {
    Texts texts(up_to(4));
    std::ranges::generate(texts, awkward_text);
    const Texts names = {"id", "text"};
    std::string csv = "id,text\n";
    std::string lines;
    std::vector<Texts> rows = {names};
    for (const std::string& text : texts) {
      const std::string field = csv_field(text);
      const char first = field[field.starts_with('"') ? 1 : 0];
      RC_ASSERT(first != '=' && first != '@');
      if (first == '-' || first == '+')
        RC_ASSERT(parse_number(text) || text.find_first_not_of("+-") == std::string::npos);
      csv += "7," + field + '\n';
      lines += nlohmann::json{{"id", 7}, {"text", text}}.dump(up_to(2) - 2) +
               one_of(std::array{"\n", "\r\n", "\n\n"});
      rows.push_back({"7", text});
    }
    RC_ASSERT(texts_in(Table(csv, "csv", names), "text") == texts);
    RC_ASSERT(texts_in(read_json_labels(lines, "jsonl", Reading::together), "text") == texts);
    const std::vector<Sheet> sheets = parse_xlsx(xlsx_parts({{"s", xlsx_rows(rows)}}));
    RC_ASSERT(texts_in(table_of_workbook(sheets, "", "xlsx", names, Reading::together), "text") ==
              texts);
  });
}

TEST(JsonLabels, ReadWhatPythonWrites) {
  const auto read = [](const char* text) {
    return read_json_labels(text, "m.jsonl", Reading::together);
  };
  const Table table =
      read(R"({"a": NaN, "who": {"age": 1.5}, "tags": ["x", "y"], "id": 9007199254740993}
{"A": true, "tags": []})");
  EXPECT_THAT(texts_in(table, "a"), ElementsAre("", "true"));
  EXPECT_THAT(texts_in(table, "who.age"), ElementsAre("1.5", ""));
  EXPECT_THAT(texts_in(table, "tags"), ElementsAre("x|y", "[]"));
  EXPECT_EQ(table.read("id").cell(0), "9007199254740993");
  EXPECT_THAT(texts_in(read(R"([{"a": 1}, {"a": 2}])"), "a"), ElementsAre("1", "2"));
  EXPECT_THAT(texts_in(read(R"({"labels": [["a.png", [0.5, 2]]]})"), "label_1"), ElementsAre("2"));
  EXPECT_THAT([&] { read("{\"a\": 1}\n\n{\"a\": "); }, refuses("m.jsonl", "starts on line 3"));
  EXPECT_THAT([&] { read(R"({"labels": null})"); }, refuses("null"));
}

TEST(Xlsx, ReadsEveryKindOfCellUnderATitle) {
  const std::string rows = R"(<row r="1"><c r="B1" t="s"><v>0</v></c></row>
    <row r="3"><c r="B3" t="s"><v>1</v></c><c t="s"><v>2</v></c></row>
    <row r="4"><c r="B4"><v>0.10000000000000001</v></c><c r="C4" t="b"><v>1</v></c></row>
    <row r="5"><c r="C5" t="str"><f>A1</f><v>text</v></c><c r="XFD5" s="1"/></row>
    <row r="7"><c r="B7"><f>1+1</f></c><c r="C7" t="e"><v>#N/A</v></c></row>)";
  const std::string strings =
      "<si><t>Title</t></si><si><r><t>do</t></r><r><t>se</t></r></si><si><t>o_x006B_</"
      "t><rPh><t>no</t></rPh></si>";
  const Texts names = {"dose", "ok"};
  const CapturedLog log;
  const std::vector<Sheet> sheets =
      parse_xlsx(xlsx_parts({{"notes", xlsx_rows({{"a"}, {"b"}})}, {"study", rows}}, strings));
  const Table table = table_of_workbook(sheets, "", "w.xlsx", names, Reading::together);
  EXPECT_THAT(texts_in(table, "dose"), ElementsAre("0.1", "", ""));
  EXPECT_THAT(texts_in(table, "ok"), ElementsAre("TRUE", "text", "#N/A"));
  EXPECT_THAT(table.lines(), ElementsAre(4, 5, 7));
  EXPECT_THAT(log.text, HasSubstr("1 formula without a saved result"));
  EXPECT_THAT([&] { table_of_workbook(sheets, "", "w.xlsx", {}, Reading::together); },
              refuses("notes, study", "--sheet"));
  EXPECT_TRUE(table_of_workbook(sheets, "Notes", "w.xlsx", {}, Reading::together).has_column("a"));
}

TEST(NamePattern, GivesBackTheValuesThatANameWasMadeOf) {
  expect_property(200, [] {
    std::string pattern;
    std::string name = "above/";
    Texts values(up_to(4));
    for (int i = 0; std::string& value : values) {
      const std::string joint = one_of(std::array{"_", "/", "__x", "."});
      value = awkward_text();
      pattern += fmt::format("{{f{}}}{}", i++, joint);
      name += value + joint;
    }
    RC_ASSERT(NamePattern(pattern + "*").match(name + "17_a.jpg.chip.jpg") == values);
  });
  EXPECT_EQ(NamePattern("{breed}_#").match("american_bulldog_12.jpg"), Texts{"american_bulldog"});
  EXPECT_EQ(NamePattern("{age}_{sex}_{race}_*").match("39_1_2017.jpg"), std::nullopt);
  for (const char* bad : {"age", "{a}{b}", "{a}_{A}", "{a", "{}_"})
    EXPECT_THAT([&] { NamePattern{bad}; }, refuses("--labels-from-names"));
}

class Reshape : public testing::Test {
 protected:
  Table table{
      "id,view,age,e,found\n1,AP,30,,Mass\n2,PA,40,-1.0,Mass Effect|Edema\n3,ll,NA,1.0,NA\n",
      "t.csv"};
  CapturedLog log;
};

TEST_F(Reshape, MapsEachValueOnce) {
  map_values(table, "e:=0,-1=1,1=2,7=8", {}, false);
  EXPECT_THAT(texts_in(table, "e"), ElementsAre("0", "1", "2"));
  EXPECT_THAT(log.text, HasSubstr("no cell of e is \"7\""));
  EXPECT_THAT([&] { map_values(table, "veiw:a=b", {}, false); }, refuses("Did you mean \"view\"?"));
  EXPECT_THAT([&] { map_values(table, "e:1=0,1.0=2", {}, false); }, refuses("mapped twice"));
}

TEST_F(Reshape, TurnsWholeItemsOfListsIntoColumns) {
  add_list_columns(table, "found", Texts{"mass", "Edema", "age"}, false);
  EXPECT_THAT(texts_in(table, "mass"), ElementsAre("1", "0", ""));
  EXPECT_THAT(texts_in(table, "Edema"), ElementsAre("0", "1", ""));
  EXPECT_THAT([&] { add_list_columns(table, "found", Texts{"Hernia"}, false); },
              refuses("neither a column"));
}

TEST_F(Reshape, ChoosesRows) {
  EXPECT_THAT(rows_where(table, Texts{"view=AP", "view=pa"}, false),
              ElementsAre(true, true, false));
  EXPECT_THAT(rows_where(table, Texts{"view!=AP", "age<=40"}, false),
              ElementsAre(false, true, false));
  EXPECT_THAT(rows_where(table, Texts{"age>30"}, false), ElementsAre(false, true, false));
  EXPECT_THAT(log.text, HasSubstr("leaves out 1 row without a value in column \"age\""));
  EXPECT_THAT(rows_where(table, Texts{"e=-1"}, false), ElementsAre(false, true, false));
  EXPECT_THAT([&] { rows_where(table, Texts{"view=front"}, false); }, refuses("It has \"AP\""));
  EXPECT_THAT([&] { rows_where(table, Texts{"view=AP", "age>35"}, false); }, refuses("no row"));
}

TEST_F(Reshape, JoinsByKeyAndNotByPlace) {
  join_table(table, Table("id,sex\n3,f\n9,m\n1,m\n", "more.csv"), {});
  EXPECT_THAT(texts_in(table, "sex"), ElementsAre("m", "", "f"));
  EXPECT_THAT(log.text, HasSubstr("for 1 row, such as 2"));
  EXPECT_THAT([&] { join_table(table, Table("id,x\n1,a\n1,b\n", "x.csv"), {}); },
              refuses("line 3", "twice"));
}

}  // namespace
}  // namespace causalgan
