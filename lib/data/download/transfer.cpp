#include "causalgan/data/download/transfer.h"

#include <algorithm>
#include <cmath>
#include <thread>
#include <utility>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/data/download/checksums.h"
#include "causalgan/data/download/http.h"

namespace causalgan {
namespace {

struct Failure {
  std::string reason;
  bool may_pass = false;
};

std::uint64_t size_or_zero(const fs::path& path) {
  return fs::exists(path) ? fs::file_size(path) : 0;
}

/// Receives one reply's body. The requested file's bytes go into the partial file, and any other
/// body goes into `page`.
class Receiver {
 public:
  Receiver(const ManifestFile& file, fs::path partial, const TransferOptions& options)
      : file_(file),
        partial_(std::move(partial)),
        options_(options),
        have_(size_or_zero(partial_)) {}

  std::uint64_t have() const { return have_; }

  bool take(const ReplyHead& head, std::string_view bytes) {
    constexpr std::size_t kLongestPage = 2'000'000;
    if (!out_ && !page && !begin(head, bytes)) return false;
    if (page) return page->append(bytes).size() < kLongestPage;
    if (have_ + bytes.size() > file_.bytes) {
      fs::remove(partial_);
      return refuse(
          fmt::format("it sent more than the file's {} bytes", fmt::group_digits(file_.bytes)),
          false);
    }
    out_->write(bytes);
    have_ += bytes.size();
    if (options_.on_progress) options_.on_progress(file_, have_);
    return true;
  }

  std::optional<std::string> page;
  std::optional<Failure> refusal;

 private:
  bool refuse(std::string reason, bool may_pass) {
    refusal = {std::move(reason), may_pass};
    return false;
  }

  /// Decides from the start of a reply where its body goes. Only a reply that really is the file
  /// may change the bytes that earlier tries have gathered.
  bool begin(const ReplyHead& head, std::string_view bytes) {
    const auto expected = static_cast<std::int64_t>(file_.bytes) - head.first;
    // Some servers label every file as HTML, so a body of the expected length counts as the file.
    const bool is_page =
        (head.is_html || (head.first == 0 && looks_like_html(bytes))) && head.length != expected;
    if (is_page || (head.status != 200 && head.status != 206)) {
      page.emplace();
      return true;
    }
    if (head.first < 0 || std::cmp_greater(head.first, have_)) {
      fs::remove(partial_);
      return refuse("it sent another part than was asked for", true);
    }
    // A partial reply (206) may be shorter than the rest of the file, but a whole one (200) may
    // not.
    if (head.length > expected ||
        (head.status == 200 && head.length >= 0 && head.length < expected)) {
      return refuse(
          fmt::format("its file has {} bytes, not {}", fmt::group_digits(head.first + head.length),
                      fmt::group_digits(file_.bytes)),
          false);
    }
    out_ = std::make_unique<File>(partial_, File::Mode::append);
    fs::resize_file(partial_, have_ = head.first);  // truncates to 0 if the range was ignored
    return true;
  }

  const ManifestFile& file_;
  fs::path partial_;
  const TransferOptions& options_;
  std::uint64_t have_;
  std::unique_ptr<File> out_;
};

class Fetcher {
 public:
  Fetcher(const ManifestFile& file, const fs::path& folder, const TransferOptions& options)
      : file_(file),
        target_(folder / file.name),
        partial_(target_.string() + ".part"),
        options_(options),
        client_(options.stall_seconds) {}

  /// Downloads the file from one address, with retries. Returns nothing on success, and otherwise
  /// the last failure.
  std::optional<Failure> fetch_from(const std::string& url) {
    // A try that gets further resets the count of retries, so the total needs a limit of its own.
    constexpr int kMostTries = 200;
    std::uint64_t furthest = size_or_zero(partial_);
    for (int tries = 1, fruitless = 0;; ++tries) {
      std::optional<Failure> failure = try_once(url);
      if (!failure || !failure->may_pass || options_.retries == 0 || tries == kMostTries)
        return failure;
      if (const std::uint64_t have = size_or_zero(partial_); have > furthest) {
        furthest = have;
        fruitless = 0;
      }
      if (fruitless == options_.retries) return failure;
      const double seconds = std::min(std::ldexp(options_.first_wait_seconds, fruitless++), 60.0);
      log_warning("{}: {}. Trying again in {}.", url, failure->reason, format_duration(seconds));
      std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
    }
  }

 private:
  std::optional<Failure> try_once(const std::string& url) {
    const std::uint64_t before = size_or_zero(partial_);
    if (before < file_.bytes) {
      if (std::optional<Failure> failure = receive(url, /*confirmed=*/false)) return failure;
    }
    File(partial_, File::Mode::append).sync();
    if (std::string difference = mismatch(partial_, file_); !difference.empty()) {
      fs::remove(partial_);
      // If this try resumed from earlier bytes, the damage may lie in those, so a retry can help.
      return Failure{"the file is damaged: " + std::move(difference), before > 0};
    }
    fs::rename(partial_, target_);
    return std::nullopt;
  }

  std::optional<Failure> receive(const std::string& url, bool confirmed) {
    Receiver receiver(file_, partial_, options_);
    const Reply reply = client_.get(
        url, receiver.have(),
        [&](const ReplyHead& head, std::string_view bytes) { return receiver.take(head, bytes); });
    if (receiver.refusal) return receiver.refusal;
    if (receiver.have() == file_.bytes) return std::nullopt;
    if (!reply.error.empty()) return Failure{reply.error, reply.may_pass};

    const long status = reply.head.status;
    const std::string page = receiver.page.value_or("");
    if (status != 200 && status != 206) {
      // Status 416 means that the server cannot serve the range, so the next try starts afresh.
      if (status == 416) fs::remove(partial_);
      const bool is_html = reply.head.is_html && !page.empty() && status != 404;
      return Failure{
          fmt::format("HTTP status {}{}", status, is_html ? ", with " + describe_page(page) : ""),
          status >= 500 || status == 408 || status == 416 || status == 429};
    }
    if (!receiver.page) return Failure{"the connection was cut before the end", true};
    const std::optional<ConfirmationForm> form =
        confirmed ? std::nullopt : find_confirmation_form(page);
    const std::string next = form ? submission_url(reply.head.url, *form) : "";
    if (!next.empty()) return receive(next, /*confirmed=*/true);
    return Failure{"it sent " + describe_page(page), false};
  }

  const ManifestFile& file_;
  fs::path target_;
  fs::path partial_;
  const TransferOptions& options_;
  HttpClient client_;
};

}  // namespace

std::vector<std::string> fetch_file(const ManifestFile& file, const fs::path& folder,
                                    const TransferOptions& options) {
  if (file.urls.empty()) return {"the manifest has no address for it"};
  const std::uint64_t have = std::min(size_or_zero(folder / (file.name + ".part")), file.bytes);
  require_free_space(folder, file.bytes - have, file.name, "Free some, or choose another --to.");
  Fetcher fetcher(file, folder, options);
  std::vector<std::string> failures;
  for (const std::string& url : file.urls) {
    log_info("downloading {} ({}) from {}", file.name, format_bytes(file.bytes), url);
    const std::optional<Failure> failure = fetcher.fetch_from(url);
    if (!failure) return {};
    failures.push_back(fmt::format("{}: {}", url, failure->reason));
    if (&url != &file.urls.back()) log_warning("{}", failures.back());
  }
  return failures;
}

}  // namespace causalgan
