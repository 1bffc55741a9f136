#include "causalgan/data/sources/json_labels.h"

#include <fmt/ranges.h>

#include "causalgan/causalgan.h"
#include "causalgan/core/json.h"
#include "causalgan/core/text.h"
#include "causalgan/data/tables/table_builder.h"

namespace causalgan {
namespace {

using Json = nlohmann::ordered_json;

/// Python writes a missing number as NaN, which JSON does not have.
std::string with_null_for_nan(std::string_view text) {
  std::string mended;
  std::size_t copied = 0;
  for_each_outside_strings(text, [&](std::size_t i) {
    if (i < copied || !text.substr(i).starts_with("NaN")) return;
    mended.append(text.substr(copied, i - copied)).append("null");
    copied = i + 3;
  });
  return mended.append(text.substr(copied));
}

std::string cell_of(const Json& value) {
  if (value.is_null()) return "";
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_array() || value.empty()) return dump_json(value, -1);
  std::vector<std::string> items;
  for (const Json& item : value) items.push_back(cell_of(item));
  return fmt::to_string(fmt::join(items, "|"));
}

void set_members(const Json& object, const std::string& prefix, TableBuilder& table) {
  for (const auto& [key, value] : object.items()) {
    if (value.is_object()) {
      set_members(value, prefix + key + '.', table);
    } else {
      table.set(prefix + key, cell_of(value));
    }
  }
}

void add_record(const Json& record, std::int64_t line, TableBuilder& table) {
  if (!record.is_object())
    throw InputError(R"(expected an object such as {{"file_name": "1.png", "label": 0}})");
  table.add_row(line);
  set_members(record, "", table);
}

void add_stylegan_labels(const Json& labels, TableBuilder& table) {
  if (labels.is_null()) throw InputError(R"(its "labels" are null, so the pictures have none)");
  for (const Json& pair : labels) {
    if (!pair.is_array() || pair.size() != 2 || !pair[0].is_string())
      throw InputError("label {} is not a pair of a file's name and a label", table.rows() + 1);
    table.add_row(table.rows() + 1);
    table.set("file_name", cell_of(pair[0]));
    if (!pair[1].is_array()) table.set("label", cell_of(pair[1]));
    for (std::size_t i = 0; pair[1].is_array() && i < pair[1].size(); ++i)
      table.set(pair[1].size() == 1 ? "label" : fmt::format("label_{}", i), cell_of(pair[1][i]));
  }
}

bool is_stylegan_document(const Json& json) {
  if (!json.is_object() || !json.contains("labels")) return false;
  const Json& labels = json["labels"];
  return (labels.is_null() && json.size() == 1) ||
         (labels.is_array() && !labels.empty() && labels[0].is_array());
}

/// Returns where each of the text's outermost values ends. A value may be spread over lines.
std::vector<std::size_t> ends_of_values(std::string_view text) {
  std::vector<std::size_t> ends;
  std::int64_t depth = 0;
  for_each_outside_strings(text, [&](std::size_t i) {
    if (text[i] == '[' || text[i] == '{') ++depth;
    if ((text[i] == ']' || text[i] == '}') && --depth == 0) ends.push_back(i + 1);
  });
  if (!trim(text.substr(ends.empty() ? 0 : ends.back())).empty()) ends.push_back(text.size());
  return ends;
}

}  // namespace

Table read_json_labels(std::string text, const std::string& source, Reading reading) {
  text = with_null_for_nan(text);
  TableBuilder table;
  std::int64_t line = 1;
  std::size_t start = 0;
  const auto move_to = [&](std::size_t place) {
    for (; start < place; ++start)
      line += text[start] == '\n' || (text[start] == '\r' && text[start + 1] != '\n') ? 1 : 0;
  };
  try {
    const std::vector<std::size_t> ends = ends_of_values(text);
    for (const std::size_t end : ends) {
      move_to(std::min(text.find_first_not_of(" \t\r\n,", start), end));
      if (start == end) continue;
      const Json json = parse_json(text.substr(start, end - start));
      if (ends.size() == 1 && is_stylegan_document(json)) {
        add_stylegan_labels(json["labels"], table);
      } else if (json.is_array()) {
        for (const Json& record : json) add_record(record, table.rows() + 1, table);
      } else {
        add_record(json, line, table);
      }
      move_to(end);
    }
    return std::move(table).finish(source, reading);
  } catch (const InputError& error) {
    throw InputError("{}, in the value that starts on line {}: {}", source, line, error.what());
  }
}

}  // namespace causalgan
