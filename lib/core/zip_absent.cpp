#include "causalgan/causalgan.h"
#include "causalgan/core/zip.h"

namespace causalgan {

std::map<std::string, std::string> read_zip(
    std::string_view /*bytes*/, const std::function<bool(const std::string&)>& /*is_wanted*/,
    std::uint64_t /*most_bytes*/) {
  throw InputError(
      "this build cannot read it. Build with -DCAUSALGAN_DOWNLOADS=ON, for libarchive.");
}

}  // namespace causalgan
