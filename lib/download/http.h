#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "download/pages.h"

namespace causalgan {

/// The last reply of a request, after any redirects.
struct ReplyHead {
  long status = 0;
  bool is_html = false;      ///< by its type, and not sent as an attachment
  std::int64_t length = -1;  ///< of the body; -1 if it is not stated
  std::int64_t first = 0;    ///< the place in the file at which the body starts
  std::string url;
};

struct Reply {
  ReplyHead head;
  std::string error;      ///< why the transfer broke off; empty if it did not, or was told to
  bool may_pass = false;  ///< whether trying again could help with that
};

/// Takes the next bytes of a body, and returns whether to go on.
using BodySink = std::function<bool(const ReplyHead&, std::string_view)>;

/// HTTP and HTTPS, with cookies that last as long as this does.
class HttpClient {
 public:
  /// A transfer breaks off after `stall_seconds` without a byte.
  explicit HttpClient(double stall_seconds);

  /// Asks for the bytes from `first` on. A server may ignore that. What `sink` throws comes
  /// through.
  Reply get(const std::string& url, std::uint64_t first, const BodySink& sink);

 private:
  std::unique_ptr<void, void (*)(void*)> handle_ = {nullptr, nullptr};  // libcurl's
  double stall_seconds_;
};

/// Where submitting a form on the page at `base` leads. Empty if its action is no address.
std::string submission_url(const std::string& base, const ConfirmationForm& form);

/// `name` under the folder at `base`.
std::string url_under(const std::string& base, const std::string& name);

}  // namespace causalgan
