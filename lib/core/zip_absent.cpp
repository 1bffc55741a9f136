#include "causalgan/causalgan.h"
#include "causalgan/core/archive.h"
#include "causalgan/core/zip.h"

namespace causalgan {
namespace {

[[noreturn]] void refuse_without_libarchive() {
  throw InputError(
      "this build cannot read it. Build with -DCAUSALGAN_DOWNLOADS=ON, for libarchive.");
}

}  // namespace

std::map<std::string, std::string> read_zip(
    std::string_view /*bytes*/, const std::function<bool(const std::string&)>& /*is_wanted*/,
    std::uint64_t /*most_bytes*/) {
  refuse_without_libarchive();
}

Archive::Members list_members(std::string_view /*bytes*/) {
  refuse_without_libarchive();
}

std::string read_member(std::string_view /*bytes*/, const Archive::Member& /*member*/) {
  refuse_without_libarchive();
}

void decompress(std::string_view /*bytes*/, const std::function<void(std::string_view)>& /*use*/) {
  refuse_without_libarchive();
}

}  // namespace causalgan
