#include <fmt/ranges.h>

#include "causalgan/data/images/image.h"
#include "causalgan/run/plan/loading.h"
#include "support/files.h"
#include "support/property.h"

// In a private run, adding a row must leave all other rows as they were read.
namespace causalgan {
namespace {

using Cells = std::vector<std::string>;

/// A dataset on disk, whose table is rewritten for each reading.
class AddedRow : public testing::Test {
 protected:
  AddedRow() {
    options.graph =
        scratch
            .write("graph.dot", R"(digraph { income [kind=continuous, range="0,2000000"];
                            town [kind=categorical, levels="Köln,1,a b"]; flag })")
            .string();
    options.data = (scratch / "data").string();
    options.images = true;
    options.missing = Missing::drop;
    options.skip_bad_images = true;
    options.privacy.epsilon = 1;
  }

  void put_image(const std::string& name, int shade) const {
    scratch.write("data/" + name, encode_png(Image(4, 4, 1, shade)));
  }

  /// Each training row's values, followed by the shade of its image.
  std::vector<std::vector<float>> read(const Cells& lines) const {
    scratch.write("data/metadata.csv", fmt::format("{}\n", fmt::join(lines, "\n")));
    RunOptions copy = options;
    Invocation invocation;
    invocation.dry_run = true;
    invocation.threads = 1;
    const LoadedData data = load_data(copy, invocation, nullptr);
    std::vector<std::vector<float>> rows;
    for (std::int64_t r = 0; r < data.labels.rows(); ++r) {
      rows.emplace_back(data.labels.row(r).begin(), data.labels.row(r).end());
      rows.back().push_back(data.images->load(data.rows[r]).pixels[0]);
    }
    return rows;
  }

  Scratch scratch;
  CapturedLog log;
  RunOptions options;
};

TEST_F(AddedRow, ChangesNoOtherRowOrIsRefused) {
  const Cells odd = {
      "\"1,250,000\"", "1.250.000", "\"1.250,5\"", "\"3,5\"", "1e9",  "-7",    "1 250",
      "inf",           "",          "NA",          "?",       "-1",   "TRUE",  "K\xf6ln",
      "köln",          "1.0",       "\"",          "a;b;c;d", "a\tb", "x.png", "\"a\nb\""};
  const Cells places = {
      "new.png", "images/new.png", "elsewhere/new.png", "broken.png", "absent.png", "3.png", "..",
      ""};
  put_image("new.png", 250);
  put_image("elsewhere/new.png", 251);
  scratch.write("data/images/broken.png", "no picture");
  for (int i = 0; i < 12; ++i) put_image(fmt::format("images/{}.png", i), 10 * i);

  int accepted = 0;
  expect_property(400, [&] {
    options.decimal_mark = static_cast<DecimalMark>(up_to(3) - 1);
    options.holdout = one_of(std::array{0.0, 0.3});
    const std::string separator = one_of(Cells{",", ";", "\t"});
    const auto line_of = [&](const Cells& cells) {
      return fmt::format("{}", fmt::join(cells, separator));
    };
    const Cells incomes = options.decimal_mark == DecimalMark::unstated
                              ? Cells{"896.853", "12", "\"3,5\""}
                              : Cells{"\"896,853\"", "896.853", "12"};
    const std::string income = one_of(incomes);
    Cells lines = {
        line_of({one_of(Cells{"file_name", "photo"}), "income", "town", "flag", "note"})};
    for (int i = 0; i < 12; ++i) {
      lines.push_back(
          line_of({fmt::format("{}.png", i), i % 4 == 0 ? one_of(incomes) : income,
                   one_of(Cells{"Köln", "1", "a b"}), one_of(Cells{"0", "1"}), "fine"}));
    }
    const auto before = read(lines);

    Cells cells = {one_of(places), "5", "1", "0", "fine"};
    for (int changes = up_to(2); changes > 0; --changes) cells[up_to(4)] = one_of(odd);
    if (up_to(10) == 1) cells.resize(up_to(7));
    lines.insert(lines.begin() + one_of(std::array{1, 1, 6, 13}), line_of(cells));
    std::vector<std::vector<float>> after;
    try {
      after = read(lines);
    } catch (const InputError&) {
      return;
    }
    ++accepted;
    if (after.size() > before.size()) after.erase(std::ranges::mismatch(after, before).in1);
    RC_ASSERT(after == before);
  });
  EXPECT_GT(accepted, 100);
}

TEST_F(AddedRow, DoesNotDecideWhatACommaMeans) {
  put_image("a.png", 1);
  const Cells table = {"file_name,income,town,flag", "a.png,\"896,853\",1,0"};
  Cells longer = table;
  longer.emplace_back("a.png,\"1,250,000\",1,0");
  for (const Cells& lines : {table, longer})
    EXPECT_THAT([&] { read(lines); }, refuses("line 2", "--decimal-mark"));
  options.decimal_mark = DecimalMark::point;
  EXPECT_EQ(read(longer)[0], read({table[0], "a.png,896853,1,0"})[0]);
  options.decimal_mark = DecimalMark::comma;
  EXPECT_EQ(read(table)[0], read({table[0], "a.png,\"896,8530\",1,0"})[0]);
}

TEST_F(AddedRow, DoesNotDecideWhereTheImagesAre) {
  put_image("first.png", 1);
  put_image("images/second.png", 2);
  const Cells lines = {"file_name,income,town,flag", "first.png,1,1,0", "second.png,1,1,0"};
  EXPECT_THAT(read(lines), testing::ElementsAre(testing::Contains(1), testing::Contains(2)));
  put_image("second.png", 3);
  EXPECT_THAT([&] { read(lines); }, refuses("could be", "images/second.png"));
}

TEST_F(AddedRow, ANumberOutOfRangeIsClampedAndNoCellIsQuoted) {
  put_image("a.png", 1);
  const std::string header = "file_name,income,town,flag";
  EXPECT_EQ(read({header, "a.png,7654321,1,0", "a.png,-31337,1,0"}),
            read({header, "a.png,2000000,1,0", "a.png,0,1,0"}));
  EXPECT_THAT(log.text, testing::AllOf(testing::HasSubstr("first on line 2"),
                                       testing::Not(testing::HasSubstr("7654321"))));
  for (const char* row : {"a.png,secret,1,0", "a.png,1,secret,0", "a.png,1,1,secret"}) {
    EXPECT_THAT([&] { read({header, row}); },
                testing::ThrowsMessage<InputError>(testing::Not(testing::HasSubstr("secret"))));
  }
}

}  // namespace
}  // namespace causalgan
