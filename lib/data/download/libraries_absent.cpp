// Implements http.h and extract.h for a build without libcurl and libarchive.

#include "causalgan/causalgan.h"
#include "causalgan/data/download/extract.h"
#include "causalgan/data/download/http.h"

namespace causalgan {
namespace {

[[noreturn]] void not_built() {
  throw InputError(
      "this build can neither download nor unpack. Do that with another build, and copy the "
      "folder.");
}

}  // namespace

HttpClient::HttpClient(double stall_seconds) : stall_seconds_(stall_seconds) {}

Reply HttpClient::get(const std::string& /*url*/, std::uint64_t /*first*/,
                      const BodySink& /*sink*/) {
  not_built();
}

std::string submission_url(const std::string& /*base*/, const ConfirmationForm& /*form*/) {
  not_built();
}

std::string url_under(const std::string& /*base*/, const std::string& /*name*/) {
  not_built();
}

bool is_archive(const fs::path& /*path*/) {
  not_built();
}

void extract_archive(const fs::path& /*path*/, const fs::path& /*folder*/,
                     std::uint64_t /*most_bytes*/) {
  not_built();
}

}  // namespace causalgan
