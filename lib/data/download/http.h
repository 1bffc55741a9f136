#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "causalgan/data/download/pages.h"

namespace causalgan {

/// The status and headers of a request's last reply, after any redirects.
struct ReplyHead {
  long status = 0;
  bool is_html = false;      ///< the content type is HTML, and it is not sent as an attachment
  std::int64_t length = -1;  ///< the body's length in bytes; -1 if the server does not state it
  std::int64_t first = 0;    ///< the place in the file at which the body starts
  std::string url;
};

struct Reply {
  ReplyHead head;
  /// Why the transfer broke off. It is empty if the transfer finished, or if the sink stopped it.
  std::string error;
  /// Whether the error may be temporary, so that trying again could help.
  bool may_pass = false;
};

/// Takes the next bytes of a body, and returns whether to go on.
using BodySink = std::function<bool(const ReplyHead&, std::string_view)>;

/// A client for HTTP and HTTPS, which keeps cookies for as long as it lives.
class HttpClient {
 public:
  /// A transfer breaks off after `stall_seconds` without a byte.
  explicit HttpClient(double stall_seconds);

  /// Requests the file's bytes from offset `first` on, though a server may ignore the offset. An
  /// exception that `sink` throws reaches the caller.
  Reply get(const std::string& url, std::uint64_t first, const BodySink& sink);

 private:
  std::unique_ptr<void, void (*)(void*)> handle_ = {nullptr, nullptr};  // libcurl's easy handle
  double stall_seconds_;
};

/// Returns the address that submitting `form` on the page at `base` leads to, or an empty string if
/// the form's action is not a valid address.
std::string submission_url(const std::string& base, const ConfirmationForm& form);

/// Returns the address of the file `name` in the folder whose address is `base`.
std::string url_under(const std::string& base, const std::string& name);

}  // namespace causalgan
