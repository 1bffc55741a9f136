#include <fmt/ranges.h>

#include "causalgan/core/dates.h"
#include "causalgan/core/random.h"
#include "causalgan/core/text.h"
#include "causalgan/data/sources/json_labels.h"
#include "causalgan/data/sources/workbook.h"
#include "causalgan/data/tables/reshape.h"
#include "causalgan/graph/parse_graph.h"
#include "cli/program.h"
#include "support/formats.h"

// Tables as people save them give the clean table's result, or a message that names the ambiguity.
namespace causalgan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class TableReading : public ProgramTest {
 protected:
  static constexpr int kRows = 60;
  using Change = std::function<void(int row, std::vector<std::string>& cells)>;

  TableReading() { scratch.write("g.txt", "city -> paid\nage -> paid\n"); }

  /// The ages add up to 3,000, and the payments to 1,800.
  static std::string table(const Change& change = nullptr) {
    std::string csv = "city,age,paid\n";
    for (int r = 0; r < kRows; ++r) {
      std::vector<std::string> cells = {std::array{"Lyon", "Nice", "Paris"}.at(r % 3),
                                        fmt::to_string(20.5 + r),
                                        fmt::format("{:.2f}", 15.25 + r * 7 % kRows / 2.0)};
      if (change) change(r, cells);
      csv += fmt::format("{}\n", fmt::join(cells, ","));
    }
    return csv;
  }

  std::string command(const std::string& csv, const std::string& flags = "") const {
    scratch.write("t.csv", csv);
    return "pretrain --graph g.txt --data t.csv --replicates 0 " + flags;
  }

  /// The nodes, the number of rows and the hash of the labels.
  nlohmann::json reading_of(const std::string& csv, const std::string& flags = "") const {
    const auto plan = nlohmann::json::parse(succeed(command(csv, flags + " --dry-run --json")));
    return {{"data", plan["data"]}, {"nodes", plan["nodes"]}};
  }
};

TEST_F(TableReading, RowsOfHeadingsAndTotalsAreNoData) {
  const std::string clean = table();
  const std::string rows = clean.substr(clean.find('\n') + 1);
  for (const std::string& csv :
       {clean + "Grand total,3000,1800\n", clean + ",3000,1800\n",
        clean + "Average,50,30\nSumme,3000,1800\n",
        "city,age,paid\nWhere do you live?,Your age,Paid\nQID1,QID2,QID3\n" + rows,
        "city,age,paid\n,years,euros\n" + rows})
    EXPECT_EQ(reading_of(csv), reading_of(clean)) << csv;
  EXPECT_EQ(reading_of(clean + "Brest,50,31.5\n")["data"]["rows"], kRows + 1);
}

TEST_F(TableReading, MarksOfMissingValuesAreEmptyCells) {
  const auto with = [](const std::string& mark) {
    return table([&](int r, auto& cells) { cells[1] = r % 10 == 4 ? mark : cells[1]; });
  };
  const nlohmann::json expected = reading_of(with(""), "--missing drop");
  EXPECT_EQ(expected["data"]["rows"], 54);
  for (const char* mark : {"null", ".", "#VALUE!", "-", "n.a."})
    EXPECT_EQ(reading_of(with(mark), "--missing drop"), expected) << mark;
  for (const std::string code : {"-99", "9998", "-1"}) {
    expect_refusal(command(with(code)), "--map age:" + code + "=");
    EXPECT_EQ(reading_of(with(code), "--missing drop --map age:" + code + "="), expected);
  }
  EXPECT_EQ(reading_of(with("-99"), "--node age:continuous:-99,80")["data"]["rows"], kRows);
  EXPECT_EQ(reading_of(with("99"))["data"]["rows"], kRows) << "that is an age";
  const auto levels =
      table([](int r, auto& cells) { cells[0] = std::array{"none", "-", "+"}.at(r % 3); });
  EXPECT_EQ(reading_of(levels)["data"]["rows"], kRows);
}

TEST_F(TableReading, TwinsAndEqualColumnsAreOne) {
  EXPECT_EQ(reading_of(table([](int r, auto& cells) {
              cells[0] = r == 2 ? "PARIS " : r == 3 ? "lyon" : cells[0];
            })),
            reading_of(table()));
  expect_refusal(
      command(table([](int r, auto& cells) { cells[0] = std::array{"BB", "Bb", "bb"}.at(r % 3); })),
      "declare the levels");
  const std::string twice = table([](int /*r*/, auto& cells) { cells.push_back(cells[1]); });
  EXPECT_EQ(reading_of("city,age,paid,age" + twice.substr(twice.find('\n'))), reading_of(table()));
  expect_refusal(command("city,age,paid,age\na,1,2,3\nb,2,3,2\n"), "or equal ones");
}

TEST(Dates, AreTheDaysSince1970) {
  EXPECT_EQ(parse_date("2000-03-01"), 30 * 365 + 7 + 31 + 29);
  EXPECT_EQ(parse_date("19691231"), -1);
  EXPECT_EQ(parse_date("1970-01-02T08:00:00+02:00"), 1.25);
  EXPECT_EQ(parse_date("1/2/1970 6:00 PM", DateOrder::month_first), 1.75);
  EXPECT_EQ(parse_date("1.2.1970", DateOrder::day_first), 31);
  for (const char* text : {"1 Feb 1970", "01FEB1970", "February 1, 1970", "1-feb-1970 00:00"})
    EXPECT_EQ(parse_date(text), 31) << text;
  for (const char* text : {"1 Fob 1970", "2023-02-29", "20201301", "01/02/1970", "2020-01-01x"})
    EXPECT_EQ(parse_date(text), std::nullopt) << text;
  EXPECT_EQ(format_date(-0.25, true), "1969-12-31 18:00:00");
}

TEST_F(TableReading, DatesStayDatesAndNumbersKeepTheirDecimals) {
  const auto with = [](const char* form) {
    return table([&](int r, auto& cells) {
      cells[1] = fmt::format(fmt::runtime(form), 2021, 1 + r % 12, 1 + r * 5 % 28);
    });
  };
  const nlohmann::json expected = reading_of(with("{}-{:02}-{:02}"));
  for (const char* form : {"{}{:02}{:02}", "{2}.{1}.{0}", "{1}/{2}/{0}"})
    EXPECT_EQ(reading_of(with(form)), expected) << form;
  expect_refusal(command(table([](int r, auto& cells) {
                   cells[1] = fmt::format("{}/{}/2020", 1 + r % 12, 1 + r / 12);
                 })),
                 "the day or the month");

  succeed(command(with("{}{:02}{:02}"), "--out r"));
  EXPECT_THAT(
      succeed("sample r -n 30"),
      testing::MatchesRegex(
          "age,city,paid\n(2021-[01][0-9]-[0-3][0-9],[A-Za-z]+,[0-9]+(\\.[0-9][0-9]?)?\n)+"));
  EXPECT_THAT(succeed("sample r -n 1 --do age=2021-06-30"), HasSubstr("\n2021-06-30,"));
  EXPECT_THAT(succeed("sample r -n 1 --do 'age~2021-06-02..2021-06-08'"), HasSubstr("\n2021-06-0"));
  EXPECT_THAT(succeed("counterfactual r --rows t.csv --do city=nice"), HasSubstr("\n2021-01-01,"));
  // A bare number could be a year or a spreadsheet's count of days, and a year needs its century.
  for (const char* flag : {"--do age=2021", "--given 'age>2021'", "--given age=44197..44300"})
    expect_refusal(fmt::format("query r paid {}", flag), "dates from 2021-01-01");
  expect_refusal("query r paid --do 'age~2021..2022'", "LOW..HIGH");
  EXPECT_THAT(run("query r paid --do age=2031-05-06").err, HasSubstr("such as age=2031-05-06"));
  scratch.write("t.csv", with("44{1}{2}"));
  expect_refusal("counterfactual r --rows t.csv --do city=nice", "cannot be read as a date");
  expect_refusal(command(with("{1}/{2}/21")), "cannot be read as a date");
  succeed(
      command(with("{}-{:02}-{:02}"),
              "--dp-epsilon 9 --node city:categorical:Lyon,Nice,Paris --node paid:continuous:0,50 "
              "--node age:continuous:2021-01-01,2021-12-31 --out private"));
  EXPECT_THAT(succeed("sample private -n 1"), HasSubstr("\n2021-"));
}

TEST(Workbook, GivesDatesInBothEpochsAndFillsMergedCells) {
  const auto column = [](bool from_1904, const char* name) {
    auto parts = xlsx_parts(
        {{"s",
          xlsx_rows({{"day", "ward", "n"}}) +
              R"(<row><c s="1"><v>43831</v></c><c t="str"><v>east</v></c><c s="0"><v>5</v></c></row>)"
              R"(<row><c s="2"><v>43831.5</v></c><c r="C3" s="3"><v>6</v></c></row>)"}});
    parts["xl/styles.xml"] =
        R"(<styleSheet><numFmts><numFmt numFmtId="170" formatCode="d/m/yy h:mm"/><numFmt numFmtId="171" formatCode="[Red]0 &quot;days&quot;"/></numFmts>)"
        R"(<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="170"/><xf numFmtId="171"/></cellXfs></styleSheet>)";
    for (auto& [part, xml] : parts) {
      if (const auto at = xml.find("</x:sheetData>"); at != std::string::npos)
        xml.insert(at + 14, R"(<mergeCells><mergeCell ref="B2:B3"/></mergeCells>)");
      if (const auto at = xml.find("<sheets"); at != std::string::npos && from_1904)
        xml.insert(at, R"(<workbookPr date1904="1"/>)");
    }
    const Column cells =
        table_of_workbook(parse_xlsx(parts), "", "w", {}, Reading::together).read(name);
    return std::vector{cells.cell(0), cells.cell(1)};
  };
  EXPECT_THAT(column(false, "day"), ElementsAre("2020-01-01", "2020-01-01 12:00:00"));
  EXPECT_THAT(column(true, "day"), ElementsAre("2024-01-02", "2024-01-02 12:00:00"));
  EXPECT_THAT(column(false, "ward"), ElementsAre("east", "east"));
  EXPECT_THAT(column(false, "n"), ElementsAre("5", "6"));

  std::string rows;
  for (int r = 0; r < 2000; ++r) rows += R"(<row><c t="s"><v>0</v></c></row>)";
  EXPECT_THAT(
      [&] {
        parse_xlsx(xlsx_parts({{"s", rows}}, "<si><t>" + std::string(100'000, 'x') + "</t></si>"));
      },
      refuses("beyond the limit"));
}

TEST(JsonLabels, ReadsEachLayoutOfPandas) {
  for (const char* text :
       {R"({"a": {"0": 1, "1": 2, "10": 3}, "b": {"0": "x", "1": null, "10": "z"}})",
        R"({"0": {"a": 1, "b": "x"}, "1": {"a": 2, "b": null}, "10": {"a": 3, "b": "z"}})",
        R"({"columns": ["a", "b"], "index": [0, 1, 10], "data": [[1, "x"], [2, null], [3, "z"]]})",
        R"({"a": [1, 2, 3], "b": ["x", null, "z"]})"}) {
    const Table table = read_json_labels(text, "j", Reading::together);
    EXPECT_THAT(table.read("a").spellings, ElementsAre("1", "2", "3")) << text;
    EXPECT_THAT(table.read("b").spellings, ElementsAre("x", "", "z")) << text;
  }
}

TEST(ListColumn, ItemsMayHaveCommas) {
  for (const char* rows : {"\"Cyst, benign|Mass\"\n\"Cyst, benign\"\nCyst\n",
                           "\"['Cyst, benign', 'Mass']\"\n\"['Cyst, benign']\"\n['Cyst']\n"}) {
    Table table(std::string("found\n") + rows, "t", std::vector<std::string>{"found"});
    add_list_columns(table, "found", std::vector<std::string>{"Cyst, benign", "Cyst"}, false);
    EXPECT_THAT(table.read("Cyst, benign").cells, ElementsAre(0, 0, 1)) << rows;
    EXPECT_THAT(table.read("Cyst").spellings, ElementsAre("0", "1")) << rows;
    EXPECT_THAT(table.read("Cyst").cells, ElementsAre(0, 0, 1)) << rows;
  }
}

TEST_F(TableReading, JoinsMatchByAllSharedColumnsOrByNamedKeys) {
  std::string visits = "row,person,visit,age\n";
  std::string bills = "row,person,visit,paid\n";
  std::string people = "id,city\n";
  const std::vector<std::string> lines = split(table(), '\n');
  for (int r = 0; r < kRows; ++r) {
    const int other = kRows - 1 - r;
    visits += fmt::format("{},p{},{},{}\n", r, r % 3, r / 3, split(lines[1 + r], ',')[1]);
    bills +=
        fmt::format("{},p{},{}.0,{}\n", r, other % 3, other / 3, split(lines[1 + other], ',')[2]);
    if (r < 3) people += fmt::format("p{},{}\n", r, split(lines[1 + r], ',')[0]);
  }
  scratch.write("bills.csv", bills);
  scratch.write("people.csv", people);
  const std::string joins =
      "--group-by none --join bills.csv --join people.csv --join-on person=id ";
  expect_refusal(command(visits, joins),
                 R"(agree in "row", but differ in "person". Name the key with --join-on)");
  EXPECT_EQ(reading_of(visits, joins + "--join-on person --join-on visit"), reading_of(table()));
  shell("cut -d, -f2- bills.csv > b; mv b bills.csv");
  EXPECT_EQ(reading_of(visits, joins), reading_of(table()));
}

TEST_F(TableReading, OtherDataIsNeitherFilteredNorMappedAgainAndTheGraphsFileMayGo) {
  scratch.write("g.txt", "city -> paid\nage -> paid\n");
  const std::string coded = table([](int r, auto& cells) { cells[0] = std::to_string(1 + r % 3); });
  succeed(command(coded, "--map city:1=0,2=1,3=2 --where 'age>30' --out r"));
  scratch.write("mapped.csv", "city,age,paid\n0,25,20\n1,40,30\n2,50,40\n");
  EXPECT_THAT(succeed("counterfactual r --rows mapped.csv --do age=60"),
              testing::ContainsRegex("\n60,0,.*\n60,1,.*\n60,2,"));
  const std::string before = succeed("sample r -n 5");
  shell("rm g.txt");
  succeed("pretrain --resume --out r");
  EXPECT_EQ(succeed("sample r -n 5"), before);
}

TEST(Formulas, ListEachNodesCauses) {
  const CausalGraph graph = parse_graph("y ~ 1 + t*z  # the outcome\nt ~ z; t ~~ y", "g");
  EXPECT_THAT(graph.names(), ElementsAre("z", "t", "y"));
  EXPECT_THAT(graph.nodes()[2].parents, ElementsAre(0, 1));
  EXPECT_EQ(graph.bidirected_edges().size(), 1);
  EXPECT_THAT([] { parse_graph("y ~ log(x)", "g"); }, refuses("plain names"));
  EXPECT_THAT([] { parse_graph("x>y", "g"); }, refuses("one node without edges"));
}

}  // namespace
}  // namespace causalgan
