#include "causalgan/data/tables/table_shape.h"

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/limits.h"
#include "causalgan/core/records.h"
#include "causalgan/core/text.h"
#include "causalgan/data/images/image.h"

namespace causalgan {
namespace {

constexpr std::size_t kMostTitleRecords = 50;
constexpr std::size_t kRecordsJudged = 100;

/// The facts about one record that help to find the header.
struct Sketch {
  std::size_t fields = 0;
  std::size_t width = 0;    // the number of fields, without empty ones at the end
  std::size_t matches = 0;  // the number of different expected names among the fields
  bool is_data = true;      // all fields are numbers, or the first names an image
  bool starts_with_image = false;
  std::int64_t count = -1;  // the record's value if it is one whole number, or else -1
};

Sketch sketch(std::span<const std::string> fields, const std::set<std::string>& expected) {
  Sketch result{.fields = fields.size()};
  std::set<std::string> matched;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].empty()) continue;
    result.width = i + 1;
    result.is_data &= parse_number(fields[i]).has_value();
    if (std::string name = fold_name(fields[i]); expected.contains(name))
      matched.insert(std::move(name));
  }
  result.matches = matched.size();
  result.starts_with_image = is_image_name(fields[0]);
  result.is_data |= result.starts_with_image;
  if (result.width == 1 && fields[0].size() < 16 &&
      fields[0].find_first_not_of("0123456789") == std::string::npos) {
    result.count = std::stoll(fields[0]);
  }
  return result;
}

std::vector<Sketch> sketch_records(std::string_view text, char separator,
                                   const std::set<std::string>& expected) {
  std::vector<Sketch> sketches;
  RecordReader reader(text.substr(0, 2 * kLongestRecord), separator, "");
  try {
    while (sketches.size() < kRecordsJudged && reader.next()) {
      sketches.push_back(sketch(reader.fields(), expected));
    }
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the true separator reports it
  }
  return sketches;
}

/// Scores how well the first of `records` serves as the header of the others. A greater score is
/// better.
auto header_score(std::span<const Sketch> records, char separator, bool is_first) {
  const Sketch& header = records.front();
  const std::int64_t below = std::ssize(records) - 1;
  const std::int64_t fitting = std::ranges::count_if(records.subspan(1), [&](const Sketch& row) {
    const bool has_row_name = separator == ' ' && row.fields == header.fields + 1;
    return has_row_name || (row.fields >= header.width && row.width <= header.fields);
  });
  // Spaces also occur within names, so a space counts as the separator only if every row fits the
  // header. Other separators need only half of the rows to fit.
  const bool fits = separator == ' ' ? fitting == below : 2 * fitting >= below;
  const bool has_columns =
      below > 0 && (header.fields > 1 || (records[1].fields > 1 && records[1].starts_with_image));
  const int split = header.width == 1 ? 0 : separator == ' ' ? 1 : 2;
  // A single column is the last resort, and only for text that no separator splits.
  // Nodes with numbers for names also match rows of data, so such a match counts only at the top.
  const std::size_t matches = header.is_data && !is_first ? 0 : header.matches;
  return std::tuple(matches, !header.is_data, fits && has_columns, fits, split, fitting,
                    header.width);
}

}  // namespace

TableShape detect_shape(std::string_view text, std::span<const std::string> expected) {
  std::set<std::string> names = {"file_name"};
  for (const std::string& name : expected) names.insert(fold_name(name));
  TableShape best;
  decltype(header_score({}, ' ', true)) best_score;
  for (const char separator : {'\t', ';', ',', ' '}) {
    const std::vector<Sketch> records = sketch_records(text, separator, names);
    for (std::size_t i = 0; i < std::min(records.size(), kMostTitleRecords + 1); ++i) {
      const auto score = header_score(std::span(records).subspan(i), separator, i == 0);
      if (score <= best_score) continue;
      best_score = score;
      best = {separator, i, i > 0 ? records[i - 1].count : -1};
    }
  }
  return best;
}

TableShape shape_from_header(std::string_view text, std::span<const std::string> expected) {
  std::set<std::string> names;
  for (const std::string& name : expected) names.insert(fold_name(name));
  std::optional<TableShape> best;
  std::size_t best_width = 0;
  for (const char separator : {'\t', ';', ',', ' '}) {
    const std::vector<Sketch> records = sketch_records(text, separator, names);
    const auto header = std::ranges::find_if(records, [&](const Sketch& record) {
      return record.matches == names.size() &&
             (!record.is_data || names.empty() || &record == &records.front());
    });
    if (header == records.end()) continue;
    const auto place = static_cast<std::size_t>(header - records.begin());
    const std::int64_t count = place > 0 ? records[place - 1].count : -1;
    // Spaces also occur within names, so they count only if nothing else splits the header.
    const bool splits_better = separator == ' '
                                   ? best_width == 1 && (header->width > 1 || count >= 0)
                                   : header->width > best_width;
    if (best && (place > best->title_records || (place == best->title_records && !splits_better)))
      continue;
    best = {separator, place, count};
    best_width = header->width;
  }
  return best ? *best : detect_shape(text, expected);
}

}  // namespace causalgan
