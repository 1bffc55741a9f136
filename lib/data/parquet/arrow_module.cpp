#include <arrow/api.h>
#include <arrow/io/memory.h>
#include <parquet/api/reader.h>
#include <parquet/arrow/reader.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "causalgan/data/parquet/parquet_file.h"

namespace causalgan {
namespace {

template <typename T>
T value_of(arrow::Result<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().message());
  return std::move(result).ValueUnsafe();
}

template <typename Array>
void append_number(const arrow::Array& array, std::int64_t row, std::string& text) {
  const auto number = static_cast<const Array&>(array).Value(row);
  if (std::isnan(static_cast<double>(number))) return;
  std::array<char, 400> digits{};
  char* const end = digits.data() + digits.size();
  // A whole number keeps its digits, because it may be an id that pandas has stored as a fraction.
  if constexpr (std::is_floating_point_v<decltype(number)>) {
    if (number == std::floor(number)) {
      text.append(digits.data(),
                  std::to_chars(digits.data(), end, number, std::chars_format::fixed).ptr);
      return;
    }
  }
  text.append(digits.data(), std::to_chars(digits.data(), end, number).ptr);
}

void append_cell(const arrow::Array& array, std::int64_t row, std::string& text);

template <typename Array>
void append_list(const arrow::Array& array, std::int64_t row, std::string& text) {
  const auto& lists = static_cast<const Array&>(array);
  for (std::int64_t i = 0; i < lists.value_length(row); ++i) {
    if (i > 0) text += '|';
    append_cell(*lists.values(), lists.value_offset(row) + i, text);
  }
}

/// Writes a time as ISO 8601 does, and leaves out a fraction of 0 and the hours of midnight.
void append_time(const arrow::Array& array, std::int64_t row, std::string& text) {
  std::string time = value_of(array.GetScalar(row))->ToString();
  if (time.ends_with('Z')) time.pop_back();
  if (const std::size_t point = time.find_last_not_of('0');
      point != std::string::npos && time[point] == '.')
    time.resize(point);
  if (time.ends_with(" 00:00:00")) time.resize(time.find(' '));
  text += time;
}

void append_cell(const arrow::Array& array, std::int64_t row, std::string& text) {
  if (array.IsNull(row)) return;
  switch (array.type_id()) {
    case arrow::Type::BOOL:
      text += static_cast<const arrow::BooleanArray&>(array).Value(row) ? "true" : "false";
      return;
    case arrow::Type::INT8:
      return append_number<arrow::Int8Array>(array, row, text);
    case arrow::Type::INT32:
      return append_number<arrow::Int32Array>(array, row, text);
    case arrow::Type::INT64:
      return append_number<arrow::Int64Array>(array, row, text);
    case arrow::Type::FLOAT:
      return append_number<arrow::FloatArray>(array, row, text);
    case arrow::Type::DOUBLE:
      return append_number<arrow::DoubleArray>(array, row, text);
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      text += static_cast<const arrow::BinaryArray&>(array).GetView(row);
      return;
    case arrow::Type::TIMESTAMP:
      return append_time(array, row, text);
    case arrow::Type::LIST:
    case arrow::Type::MAP:
      return append_list<arrow::ListArray>(array, row, text);
    case arrow::Type::LARGE_LIST:
      return append_list<arrow::LargeListArray>(array, row, text);
    case arrow::Type::FIXED_SIZE_LIST:
      return append_list<arrow::FixedSizeListArray>(array, row, text);
    case arrow::Type::STRUCT:  // One leaf is read at a time, so it has one field.
      return append_cell(*static_cast<const arrow::StructArray&>(array).field(0), row, text);
    case arrow::Type::DICTIONARY: {
      const auto& coded = static_cast<const arrow::DictionaryArray&>(array);
      const std::int64_t code = coded.GetValueIndex(row);
      if (code < 0 || code >= coded.dictionary()->length())
        throw std::runtime_error("a value is not in its column's dictionary");
      return append_cell(*coded.dictionary(), code, text);
    }
    case arrow::Type::EXTENSION:
      return append_cell(*static_cast<const arrow::ExtensionArray&>(array).storage(), row, text);
    default:
      text += value_of(array.GetScalar(row))->ToString();
  }
}

/// Joins the names on the way to a leaf, without the two that Parquet adds for each list.
std::string name_of(const parquet::schema::Node& node) {
  const parquet::schema::Node* parent = node.parent();
  if (parent->parent() == nullptr) return node.name();
  const auto is_list = [](const parquet::schema::Node* group) {
    return group->logical_type()->is_list();
  };
  const bool is_added = is_list(parent) || (is_list(parent->parent()) &&
                                            (node.name() == "element" || node.name() == "item"));
  return is_added ? name_of(*parent) : name_of(*parent) + '.' + node.name();
}

class ArrowFile final : public ParquetFile {
 public:
  explicit ArrowFile(std::string_view bytes) {
    parquet::ReaderProperties properties(arrow::system_memory_pool());
    properties.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties arrow_properties(/*use_threads=*/false);
    arrow_properties.set_pre_buffer(false);
    arrow_properties.set_batch_size(kBatchRows);
    const auto source =
        std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(bytes));
    reader_ = value_of(parquet::arrow::FileReader::Make(
        arrow::system_memory_pool(), parquet::ParquetFileReader::Open(source, properties),
        arrow_properties));
    facts_ = reader_->parquet_reader()->metadata();
    for (int c = 0; c < facts_->num_columns(); ++c) {
      const parquet::ColumnDescriptor& column = *facts_->schema()->Column(c);
      leaves_.push_back(
          {name_of(*column.schema_node()),
           column.physical_type() == parquet::Type::BYTE_ARRAY && column.logical_type()->is_none(),
           true});
    }
    for (int g = 0; g < facts_->num_row_groups(); ++g) add_group(*facts_->RowGroup(g));
  }

  std::int64_t rows() const override { return starts_.back(); }
  const std::vector<Leaf>& leaves() const override { return leaves_; }

  std::string note(const std::string& key) const override {
    const auto& notes = facts_->key_value_metadata();
    return notes ? notes->Get(key).ValueOr("") : "";
  }

  void read_texts(int leaf, const std::function<void(std::string_view)>& use) override {
    std::string text;
    for (int group = 0; group < facts_->num_row_groups(); ++group) {
      const auto batches = value_of(reader_->GetRecordBatchReader({group}, {leaf}));
      while (const std::shared_ptr<arrow::RecordBatch> batch = value_of(batches->Next())) {
        const std::shared_ptr<arrow::Array> column = batch->column(0);
        for (std::int64_t row = 0; row < column->length(); ++row) {
          text.clear();
          append_cell(*column, row, text);
          use(text);
        }
      }
    }
  }

  std::string read_blob(int leaf, std::int64_t row) override {
    if (facts_->schema()->Column(leaf)->max_repetition_level() > 0)
      throw std::runtime_error("a row holds a list of pictures");
    const int group =
        static_cast<int>(std::ranges::upper_bound(starts_, row) - starts_.begin()) - 1;
    // The cursor is taken out while it moves, so that a failure leaves none in an unknown place.
    Cursor cursor = std::exchange(cursor_, {});
    if (!cursor.column || cursor.leaf != leaf || cursor.group != group || cursor.row > row) {
      cursor = {reader_->parquet_reader()->RowGroup(group)->Column(leaf), leaf, group,
                starts_[group]};
    }
    auto& column = dynamic_cast<parquet::ByteArrayReader&>(*cursor.column);
    parquet::ByteArray value;
    std::int16_t depth = 0;
    std::int64_t count = 0;
    if (column.Skip(row - cursor.row) != row - cursor.row ||
        column.ReadBatch(1, &depth, nullptr, &value, &count) != 1)
      throw std::runtime_error("a column has too few rows");
    cursor.row = row + 1;
    cursor_ = std::move(cursor);
    return count == 0 ? "" : std::string(reinterpret_cast<const char*>(value.ptr), value.len);
  }

 private:
  static constexpr std::int64_t kBatchRows = 1024;

  struct Cursor {
    std::shared_ptr<parquet::ColumnReader> column;
    int leaf = 0;
    int group = 0;
    std::int64_t row = 0;  // the next one
  };

  void add_group(const parquet::RowGroupMetaData& group) {
    // No real file comes near this, and sums of such numbers cannot overflow.
    const auto checked = [](std::int64_t count) {
      if (count < 0 || count > 1'000'000'000'000) throw std::runtime_error("a size is impossible");
      return count;
    };
    starts_.push_back(checked(starts_.back() + checked(group.num_rows())));
    for (int c = 0; c < std::ssize(leaves_); ++c) {
      const std::unique_ptr<parquet::ColumnChunkMetaData> chunk = group.ColumnChunk(c);
      const std::shared_ptr<parquet::Statistics> counts = chunk->statistics();
      Leaf& leaf = leaves_[c];
      leaf.is_empty &=
          counts && counts->HasNullCount() && counts->null_count() == chunk->num_values();
      leaf.values += checked(chunk->num_values());
      leaf.bytes += checked(chunk->total_uncompressed_size());
      leaf.packed_bytes += checked(chunk->total_compressed_size());
    }
  }

  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::shared_ptr<parquet::FileMetaData> facts_;
  std::vector<Leaf> leaves_;
  std::vector<std::int64_t> starts_ = {0};  // the first row of each group, and the count of all
  Cursor cursor_;
};

}  // namespace

ParquetFile* causalgan_open_parquet_1(std::string_view bytes) {
  return new ArrowFile(bytes);
}

}  // namespace causalgan
