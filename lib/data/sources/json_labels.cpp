#include "causalgan/data/sources/json_labels.h"

#include <fmt/ranges.h>

#include "causalgan/causalgan.h"
#include "causalgan/core/json.h"
#include "causalgan/core/text.h"
#include "causalgan/data/images/image.h"
#include "causalgan/data/tables/table_builder.h"

namespace causalgan {
namespace {

/// An object's members in their order. Adding one looks at no other, so that a large object is read
/// in linear time. TableBuilder refuses a repeated name.
template <typename Key, typename Value, typename Less, typename Allocator>
struct MemberList : nlohmann::ordered_map<Key, Value, Less, Allocator> {
  using nlohmann::ordered_map<Key, Value, Less, Allocator>::ordered_map;
  Value& operator[](const Key& key) { return this->emplace_back(key, Value()).second; }
};
using Json = nlohmann::basic_json<MemberList>;

Json parse_value(std::string_view text) try {
  require_shallow(text);
  return Json::parse(text);
} catch (const Json::exception& error) {
  throw InputError("{:.300}", plain_message(error));
}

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
  if (!value.is_array() || value.empty())
    return value.dump(-1, ' ', false, Json::error_handler_t::replace);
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
  const Json& labels = json.at("labels");
  return (labels.is_null() && json.size() == 1) ||
         (labels.is_array() && !labels.empty() && labels[0].is_array());
}

bool is_split_frame(const Json& json) {
  return json.contains("columns") && json.contains("data") && json.at("columns").is_array();
}

/// Whether it is a whole table as pandas writes one: an object of columns or of rows, or one with
/// "columns" and "data".
bool is_frame(const Json& json) {
  if (!json.is_object() || json.empty()) return false;
  return is_split_frame(json) || std::all_of(json.begin(), json.end(), [&](const Json& part) {
           return part.is_structured() && !part.empty() && part.type() == json.front().type() &&
                  part.size() == json.front().size() && (json.size() > 1 || part.size() > 1);
         });
}

void add_frame(const Json& json, TableBuilder& table) {
  const auto add_row = [&](const std::string& index) {
    table.add_row(table.rows() + 1);
    if (is_image_name(index)) table.set("file_name", index);
  };
  if (is_split_frame(json)) {
    const Json& names = json.at("columns");
    for (const Json& row : json.at("data")) {
      if (!row.is_array() || row.size() != names.size())
        throw InputError(R"(row {} does not fit its "columns")", table.rows() + 1);
      add_row("");
      for (std::size_t c = 0; c < row.size(); ++c) table.set(cell_of(names[c]), cell_of(row[c]));
    }
    return;
  }
  const auto is_index = [](const std::string& key) {
    return parse_number(key) || is_image_name(key);
  };
  const Json& first = json.front();
  if (first.is_object() && !is_index(first.begin().key()) &&
      (is_index(json.begin().key()) || json.size() > first.size())) {
    for (const auto& [index, row] : json.items()) {
      add_row(index);
      set_members(row, "", table);
    }
    return;
  }
  std::vector<Json::const_iterator> cells;
  for (const Json& column : json) cells.push_back(column.begin());
  while (cells.front() != first.end()) {
    const std::string index = first.is_object() ? cells.front().key() : "";
    add_row(index);
    for (auto cell = cells.begin(); const auto& [name, column] : json.items()) {
      if (column.is_object() && cell->key() != index)
        throw InputError(R"(its column "{:.80}" does not list the rows in the order of the first)",
                         name);
      table.set(name, cell_of(*(*cell++)++));
    }
  }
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
      const Json json = parse_value(std::string_view(text).substr(start, end - start));
      if (ends.size() == 1 && is_stylegan_document(json)) {
        add_stylegan_labels(json.at("labels"), table);
      } else if (ends.size() == 1 && is_frame(json)) {
        add_frame(json, table);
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
