#include "support/formats.h"

#include <fmt/format.h>

#include "causalgan/core/text.h"

namespace causalgan {

std::string little_endian(std::uint64_t number, int size) {
  std::string bytes;
  for (int i = 0; i < size; ++i, number >>= 8U) bytes += static_cast<char>(number & 0xffU);
  return bytes;
}

std::string npy_file(const std::string& type, const std::string& shape, const std::string& data,
                     bool first_is_fastest) {
  const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n",
                                         type, first_is_fastest ? "True" : "False", shape);
  return "\x93NUMPY" + little_endian(1, 2) + little_endian(header.size(), 2) + header + data;
}

std::string bmp_file(int width, int height, int bits, int method, const std::string& table,
                     const std::string& pixels) {
  const std::size_t start = 54 + table.size();
  return "BM" + little_endian(start + pixels.size(), 8) + little_endian(start, 4) +
         little_endian(40, 4) + little_endian(width, 4) + little_endian(height, 4) +
         little_endian(1, 2) + little_endian(bits, 2) + little_endian(method, 4) +
         std::string(20, '\0') + table + pixels;
}

std::map<std::string, std::string> xlsx_parts(const std::map<std::string, std::string>& sheets,
                                              const std::string& shared_strings) {
  std::map<std::string, std::string> parts = {
      {"xl/strings.xml", "<sst>" + shared_strings + "</sst>"}};
  std::string entries;
  std::string links = R"(<Relationship Id="s" Type="x/sharedStrings" Target="strings.xml"/>)";
  for (const auto& [name, rows] : sheets) {
    entries += fmt::format(R"(<sheet name="{0}" r:id="r{0}"/>)", name);
    links +=
        fmt::format(R"(<Relationship Id="r{0}" Type="x/worksheet" Target="/xl/{0}.xml"/>)", name);
    parts["xl/" + name + ".xml"] =
        "<x:worksheet><x:sheetData>" + rows + "</x:sheetData></x:worksheet>";
  }
  parts["xl/workbook.xml"] = "<workbook><sheets>" + entries + "</sheets></workbook>";
  parts["xl/_rels/workbook.xml.rels"] = "<Relationships>" + links + "</Relationships>";
  return parts;
}

std::string xlsx_rows(const std::vector<std::vector<std::string>>& rows) {
  std::string xml;
  for (const std::vector<std::string>& row : rows) {
    xml += "<row>";
    for (const std::string& cell : row)
      xml += R"(<c t="inlineStr"><is><t>)" + xml_text(cell) + "</t></is></c>";
    xml += "</row>";
  }
  return xml;
}

}  // namespace causalgan
