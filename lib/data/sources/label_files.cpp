#include "causalgan/data/sources/label_files.h"

#include <array>

#include "causalgan/causalgan.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/limits.h"
#include "causalgan/core/text.h"
#include "causalgan/core/unpacking.h"
#include "causalgan/core/zip.h"
#include "causalgan/data/parquet/parquet_table.h"
#include "causalgan/data/sources/json_labels.h"
#include "causalgan/data/sources/workbook.h"

namespace causalgan {
namespace {

constexpr std::string_view kZipMark = "PK\3\4";
constexpr std::string_view kXlsMark = "\xd0\xcf\x11\xe0";

std::vector<Sheet> read_sheets(const fs::path& path, std::string_view bytes,
                               bool reads_formats) try {
  if (bytes.starts_with(kXlsMark)) return read_xls(path);
  const auto is_part = [](const std::string& name) {
    return name.starts_with("xl/") && has_ending(name, {".xml", ".rels"});
  };
  // Real workbooks unpack to about ten times their size.
  const auto most = std::clamp<std::uint64_t>(40 * bytes.size(), 200'000'000, kMostLabelFileBytes);
  return parse_xlsx(read_zip(bytes, is_part, most), reads_formats);
} catch (const InputError& error) {
  throw InputError("cannot read the workbook {}: {}", path.string(), error.what());
}

std::string_view without_gz(std::string_view name) {
  return has_ending(name, {".gz"}) ? name.substr(0, name.rfind('.')) : name;
}

std::string read_unzipped(const fs::path& path) {
  std::string bytes = read_file(path);
  if (!is_gzip(bytes)) return bytes;
  try {
    return gunzip(bytes);
  } catch (const InputError& error) {
    throw InputError("cannot read {}: {}", path.string(), error.what());
  }
}

}  // namespace

bool is_table_name(std::string_view name) {
  return has_ending(without_gz(name), {".csv", ".tsv", ".tab", ".jsonl", ".ndjson"}) ||
         has_ending(name, {".xlsx", ".xlsm", ".xls"}) || is_parquet_name(name);
}

Table read_label_file(const fs::path& path, std::span<const std::string> expected, Reading reading,
                      const std::string& sheet, bool reads_formats) {
  const std::string source = path.string();
  if (is_parquet_name(source))
    return read_parquet_table(std::array{ShardFile{path}}, source, expected, reading);
  if (has_ending(source, {".ods", ".xlsb", ".zip"}))
    throw InputError("{} is in a format that cannot be read. Unpack it, or save it as CSV or xlsx.",
                     source);
  const bool is_json = has_ending(without_gz(source), {".json", ".jsonl", ".ndjson"});
  if (is_json || has_ending(source, {".xlsx", ".xlsm", ".xls"}))
    require_size_within(path, kMostLabelFileBytes, "labels in this format");
  std::string bytes = read_unzipped(path);
  // The content decides, because many programs export plain text under the name .xls.
  if (bytes.starts_with(kZipMark) || bytes.starts_with(kXlsMark))
    return table_of_workbook(read_sheets(path, bytes, reads_formats), sheet, source, expected,
                             reading);
  std::string text = decode_text(std::move(bytes), source);
  if (is_json) return read_json_labels(std::move(text), source, reading);
  return {std::move(text), source, expected, reading};
}

}  // namespace causalgan
