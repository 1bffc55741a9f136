#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <memory>

#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"
#include "causalgan/data/download/http.h"

namespace causalgan {
namespace {

constexpr long kMostRedirects = 10;

std::string header_value(CURL* handle, const char* name) {
  curl_header* header = nullptr;
  return curl_easy_header(handle, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value
                                                                                   : "";
}

ReplyHead read_head(CURL* handle) {
  ReplyHead head;
  const char* url = nullptr;
  curl_off_t length = -1;
  curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &head.status);
  curl_easy_getinfo(handle, CURLINFO_EFFECTIVE_URL, &url);
  curl_easy_getinfo(handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
  head.url = url == nullptr ? "" : url;
  head.length = length;
  head.is_html = to_lower(header_value(handle, "Content-Type")).starts_with("text/html") &&
                 header_value(handle, "Content-Disposition").empty();
  if (head.status == 206) {  // Content-Range: bytes 100-199/200
    const std::string range = header_value(handle, "Content-Range");
    const std::string spec = range.substr(range.find(' ') + 1);
    head.first = static_cast<std::int64_t>(
        std::clamp(parse_number(spec.substr(0, spec.find('-'))).value_or(-1), -1.0, 1e18));
  }
  return head;
}

/// The state that libcurl's callbacks share. No exception may pass through libcurl, so one that the
/// sink throws is stored here.
struct Transfer {
  using Clock = std::chrono::steady_clock;

  CURL* handle;
  const BodySink& sink;
  std::chrono::duration<double> patience;
  Clock::time_point last_byte = Clock::now();
  ReplyHead head = {};
  std::exception_ptr thrown = nullptr;

  static std::size_t on_body(char* data, std::size_t /*size*/, std::size_t count, void* erased) {
    auto& self = *static_cast<Transfer*>(erased);
    try {
      if (self.head.status == 0) self.head = read_head(self.handle);
      const bool goes_on = self.sink(self.head, {data, count});
      self.last_byte = Clock::now();
      return goes_on ? count : CURL_WRITEFUNC_ERROR;
    } catch (...) {
      self.thrown = std::current_exception();
      return CURL_WRITEFUNC_ERROR;
    }
  }

  static int on_tick(void* erased, curl_off_t /*total*/, curl_off_t /*done*/,
                     curl_off_t /*up_total*/, curl_off_t /*up_done*/) {
    const auto& self = *static_cast<Transfer*>(erased);
    return Clock::now() - self.last_byte > self.patience ? 1 : 0;
  }
};

bool is_lasting(CURLcode code) {
  return code == CURLE_TOO_MANY_REDIRECTS || code == CURLE_UNSUPPORTED_PROTOCOL ||
         code == CURLE_URL_MALFORMAT || code == CURLE_PEER_FAILED_VERIFICATION ||
         code == CURLE_SSL_CACERT_BADFILE;
}

std::string escaped(const std::string& text) {
  const std::unique_ptr<char, void (*)(void*)> result(curl_easy_escape(nullptr, text.c_str(), 0),
                                                      curl_free);
  return result ? result.get() : "";
}

}  // namespace

HttpClient::HttpClient(double stall_seconds)
    : handle_(curl_easy_init(), curl_easy_cleanup), stall_seconds_(stall_seconds) {
  CURL* handle = handle_.get();
  if (handle == nullptr) throw RunError("libcurl could not start");
  curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(handle, CURLOPT_MAXREDIRS, kMostRedirects);
  curl_easy_setopt(handle, CURLOPT_COOKIEFILE, "");  // an empty name keeps cookies in memory
  curl_easy_setopt(handle, CURLOPT_USERAGENT, fmt::format("causalgan/{}", version()).c_str());
  curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, Transfer::on_body);
  curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, Transfer::on_tick);
  // libcurl reads neither of these variables itself, and networks that inspect TLS need one of them
  // to name their certificates.
  for (const char* variable : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
    if (const char* file = std::getenv(variable); file != nullptr && *file != '\0')
      curl_easy_setopt(handle, CURLOPT_CAINFO, file);
  }
}

Reply HttpClient::get(const std::string& url, std::uint64_t first, const BodySink& sink) {
  CURL* handle = handle_.get();
  Transfer transfer{handle, sink, std::chrono::duration<double>(stall_seconds_)};
  std::array<char, CURL_ERROR_SIZE> reason{};
  curl_easy_setopt(handle, CURLOPT_URL, url.c_str());
  // CURLOPT_RESUME_FROM would fail where a server ignores the range.
  curl_easy_setopt(handle, CURLOPT_RANGE, first == 0 ? nullptr : fmt::format("{}-", first).c_str());
  curl_easy_setopt(handle, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(handle, CURLOPT_XFERINFODATA, &transfer);
  curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, reason.data());
  const CURLcode code = curl_easy_perform(handle);
  curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, nullptr);
  if (transfer.thrown) std::rethrow_exception(transfer.thrown);

  Reply reply{read_head(handle), "", !is_lasting(code)};
  if (code == CURLE_ABORTED_BY_CALLBACK) {
    reply.error = fmt::format("stalled: nothing came for {}", format_duration(stall_seconds_));
  } else if (code == CURLE_TOO_MANY_REDIRECTS) {
    reply.error = fmt::format("a redirect loop: more than {} redirects", kMostRedirects);
  } else if (code == CURLE_PARTIAL_FILE) {
    reply.error = "the connection was cut before the end";
  } else if (code != CURLE_OK && code != CURLE_WRITE_ERROR) {
    reply.error = reason.front() == '\0' ? curl_easy_strerror(code) : reason.data();
  }
  return reply;
}

std::string submission_url(const std::string& base, const ConfirmationForm& form) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> url(curl_url(), curl_url_cleanup);
  const auto set = [&](CURLUPart part, const std::string& text, unsigned flags) {
    return curl_url_set(url.get(), part, text.c_str(), flags) == CURLUE_OK;
  };
  // Setting a second address resolves it against the first.
  if (!set(CURLUPART_URL, base, 0) || !set(CURLUPART_URL, form.action, 0)) return "";
  for (const auto& [name, value] : form.fields) {
    set(CURLUPART_QUERY, escaped(name) + '=' + escaped(value), CURLU_APPENDQUERY);
  }
  char* text = nullptr;
  curl_url_get(url.get(), CURLUPART_URL, &text, 0);
  const std::unique_ptr<char, void (*)(void*)> owned(text, curl_free);
  return owned ? text : "";
}

std::string url_under(const std::string& base, const std::string& name) {
  return base + (base.ends_with('/') ? "" : "/") + escaped(name);
}

}  // namespace causalgan
