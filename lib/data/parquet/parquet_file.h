#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// Arrow's libraries take a tenth of a second to load, so the reader is a module that is loaded when
// a Parquet file is first met. It is handed bytes, and never a path or an address.
namespace causalgan {

/// A Parquet file. Its functions throw a std::exception if it is damaged.
class ParquetFile {
 public:
  /// A column of plain values or of lists. A nested one has a name such as patient.age.
  struct Leaf {
    std::string name;
    bool is_blob = false;   ///< whether each row holds bytes that are not marked as text
    bool is_empty = false;  ///< whether the file says that it has only nulls
    std::uint64_t values = 0;
    std::uint64_t bytes = 0;         ///< that it unpacks to
    std::uint64_t packed_bytes = 0;  ///< that it takes in the file
  };

  virtual ~ParquetFile() = default;

  virtual std::int64_t rows() const = 0;
  virtual const std::vector<Leaf>& leaves() const = 0;
  /// Returns the text that the file's writer has stored under `key`, or an empty one.
  virtual std::string note(const std::string& key) const = 0;

  /// Hands each row's value to `use` as text. A null is empty, and a list becomes A|B.
  virtual void read_texts(int leaf, const std::function<void(std::string_view)>& use) = 0;
  /// Returns one row's bytes from a blob. It is fast only if the rows are asked for in order.
  virtual std::string read_blob(int leaf, std::int64_t row) = 0;
};

/// The module's one function. `bytes` must outlive the result, which the caller owns.
extern "C" ParquetFile* causalgan_open_parquet_1(std::string_view bytes);

/// Loads the module and calls that. Throws InputError if this build or installation lacks it.
std::unique_ptr<ParquetFile> open_parquet(std::string_view bytes);

}  // namespace causalgan
