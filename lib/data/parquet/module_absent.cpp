#include "causalgan/causalgan.h"
#include "causalgan/data/parquet/parquet_file.h"

namespace causalgan {

std::unique_ptr<ParquetFile> open_parquet(std::string_view /*bytes*/) {
  throw InputError("this build cannot read it. Build with -DCAUSALGAN_DOWNLOADS=ON, for Parquet.");
}

}  // namespace causalgan
