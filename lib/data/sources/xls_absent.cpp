#include "causalgan/causalgan.h"
#include "data/sources/workbook.h"

namespace causalgan {

std::vector<Sheet> read_xls(const fs::path& /*path*/) {
  throw InputError(
      "this build cannot read xls. Save it as xlsx or CSV, or install FreeXL and build with "
      "-DCAUSALGAN_XLS=ON.");
}

}  // namespace causalgan
