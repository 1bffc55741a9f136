#include "causalgan/data/dataset_writer.h"

#include <fmt/format.h>

namespace causalgan {
namespace {

fs::path table_in_empty_folder(const fs::path& folder) {
  make_empty_folder(folder);
  return folder / "metadata.csv";
}

}  // namespace

DatasetWriter::DatasetWriter(const fs::path& folder, std::string_view label_names)
    : folder_(folder), table_(table_in_empty_folder(folder)) {
  table_.write(fmt::format("file_name,{}", label_names));
}

void DatasetWriter::add(const Image& image, std::string_view labels) {
  const std::string name = fmt::format("{:06}.png", rows_++);
  File(folder_ / name, File::Mode::write).write(encode_png(image));
  table_.write(fmt::format("{},{}", name, labels));
}

}  // namespace causalgan
