#include "causalgan/run/audit/score_book.h"

#include <map>

#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/tables/table.h"

namespace causalgan {
namespace {

constexpr const char* kOutput = "the classifier's output";

std::string file_name_of(std::int64_t number) {
  return fmt::format("{:08}.png", number);
}

double score_in(const Column& column, std::int64_t row) {
  const std::string word = to_lower(column.cell(row));
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  if (const std::optional<double> number = parse_number(word)) return *number;
  throw InputError(R"({}, line {}: "{:.80}" in column "{}" is not a number)", kOutput,
                   column.first_line[column.cells[row]], column.cell(row), column.name);
}

}  // namespace

std::int64_t ScoreBook::add(const Image& image) {
  constexpr std::uint64_t kMostBytes = 2'000'000'000;
  if (bytes_ > kMostBytes) finish();
  if (!folder_) folder_.emplace();
  const std::string png = encode_png(image);
  File(folder_->path() / file_name_of(added_), File::Mode::write).write(png);
  bytes_ += png.size();
  return added_++;
}

void ScoreBook::finish() {
  if (!folder_) return;
  log_info("the classifier scores {}", count_of(added_ - scored_, "picture"));
  const std::vector<std::string> key = {"file_name"};
  const Table table(decode_text(classifier_(folder_->path()), kOutput), kOutput, key);
  folder_.reset();
  std::vector<Column> columns = table.read_all_but(key);
  // pandas writes its index as a column without a name.
  std::erase_if(columns, [](const Column& column) { return column.name.empty(); });
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &Column::name);
  if (!table.has_column(key[0]) || names.empty() || (scored_ > 0 && names != names_)) {
    throw InputError("{} needs the column file_name and {}, but its columns are {}", kOutput,
                     scored_ > 0 ? list_some(names_) : "at least one of scores",
                     list_some(table.header()));
  }
  names_ = names;
  scores_.resize(names.size());

  const Column files = table.read(key[0]);
  std::map<std::string, std::int64_t> rows;
  for (std::int64_t row = 0; row < std::ssize(files.cells); ++row) {
    if (!rows.emplace(fs::path(files.cell(row)).filename().string(), row).second)
      throw InputError("{} has two rows for {:.80}", kOutput, files.cell(row));
  }
  for (bytes_ = 0; scored_ < added_; ++scored_) {
    const auto found = rows.find(file_name_of(scored_));
    if (found == rows.end()) {
      throw InputError("{} has no row for {}. It must score every picture in the folder.", kOutput,
                       file_name_of(scored_));
    }
    for (std::size_t s = 0; s < columns.size(); ++s)
      scores_[s].push_back(score_in(columns[s], found->second));
  }
}

}  // namespace causalgan
