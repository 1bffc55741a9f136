#include "causalgan/data/download/transfer.h"

#include "causalgan/core/hash.h"
#include "causalgan/core/random.h"
#include "support/files.h"
#include "support/server.h"

namespace causalgan {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kHtml = "Content-Type: text/html; charset=utf-8\r\n";
constexpr const char* kQuotaPage =
    "<!DOCTYPE html><html><head><title>Google Drive - Quota exceeded</title></head></html>";

class Transfer : public testing::Test {
 protected:
  Transfer() {
    Random random(1);
    for (char& byte : content) byte = static_cast<char>(random.bits());
    good = server.route("/good",
                        [this](const Request& request) { return serve_file(request, content); });
  }

  /// Whatever happens, the final name never holds anything but the right bytes.
  std::vector<std::string> fetch(const std::vector<std::string>& urls) {
    const auto on_progress = [&](const ManifestFile& /*file*/, std::uint64_t /*bytes*/) {
      EXPECT_FALSE(fs::exists(scratch / "x.bin"));
    };
    auto failures = fetch_file({"x.bin", content.size(), sha256_hex(content), urls}, scratch.path(),
                               {.retries = 2,
                                .first_wait_seconds = 0,
                                .stall_seconds = stall_seconds,
                                .on_progress = on_progress});
    EXPECT_EQ(fs::exists(scratch / "x.bin"), failures.empty());
    if (failures.empty()) {
      EXPECT_TRUE(read_file(scratch / "x.bin") == content);
      EXPECT_FALSE(fs::exists(scratch / "x.bin.part"));
    }
    return failures;
  }

  std::string always(const HttpResponse& response) {
    return server.route(fmt::format("/{}", ++routes),
                        [response](const Request&) { return response; });
  }

  /// The reply, without the last `missing` bytes that it announces.
  static HttpResponse cut(HttpResponse response, std::size_t missing) {
    response.bytes.resize(response.bytes.size() - missing);
    return response;
  }

  std::vector<std::size_t> range_starts() const {
    std::vector<std::size_t> starts;
    for (const Request& request : server.requests()) starts.push_back(request.range_start());
    return starts;
  }

  Scratch scratch;
  std::string content = std::string(100'000, '\0');
  double stall_seconds = 60;
  int routes = 0;
  std::string good;
  Server server;
};

TEST_F(Transfer, A404IsNotRetriedAndTheNextMirrorServes) {
  EXPECT_THAT(fetch({server.url("/gone"), good}), IsEmpty());
  EXPECT_EQ(server.requests().size(), 2);
}

TEST_F(Transfer, PagesAreNamedWhateverTheirStatusOrType) {
  EXPECT_THAT(fetch({always(respond(200, kQuotaPage, kHtml)), always(respond(200, kQuotaPage)),
                     always(respond(403, kQuotaPage, kHtml)),
                     always(respond(200, "<html><title>Google Drive: Sign-in</title>", kHtml)),
                     always(respond(200, "<p>Hello", kHtml))}),
              ElementsAre(HasSubstr("quota is exceeded"), HasSubstr("quota is exceeded"),
                          HasSubstr("403, with a page that says"), HasSubstr("a sign-in page"),
                          HasSubstr("a web page")));
  EXPECT_TRUE(fs::is_empty(scratch.path()));
}

TEST_F(Transfer, APageLeavesEarlierBytesForTheNextMirror) {
  scratch.write("x.bin.part", content.substr(0, 500));
  EXPECT_THAT(fetch({always(respond(200, kQuotaPage, kHtml)), good}), IsEmpty());
  EXPECT_THAT(range_starts(), ElementsAre(500, 500));
}

TEST_F(Transfer, FollowsDrivesConfirmationFormWithItsCookie) {
  const std::string page = R"(<!DOCTYPE html><title>Google Drive - Virus scan warning</title>
      <form id="search" action="/wrong"><input type="hidden" name="q" value="x"></form>
      <form id="download-form" action="/download" method="get"><input type="submit" value="Go"/>
      <input type="hidden" name="id" value="0B7"><input type="hidden" name="uuid" value="a&amp;b c"></form>)";
  server.route("/download", [&](const Request& request) {
    const bool confirmed = request.target == "/download?id=0B7&uuid=a%26b%20c" &&
                           request.head.find("Cookie: token=1") != std::string::npos;
    return confirmed
               ? respond(200, content, kHtml + std::string("Content-Disposition: attachment\r\n"))
               : respond(200, page, kHtml);
  });
  EXPECT_THAT(fetch({server.url("/download")}),
              ElementsAre(HasSubstr("Virus scan warning")));  // no endless loop
  const std::string form =
      always(respond(200, page, kHtml + std::string("Set-Cookie: token=1\r\n")));
  EXPECT_THAT(fetch({always(respond(303, "", "Location: " + form + "\r\n"))}), IsEmpty());
}

TEST_F(Transfer, GoesOnAfterEachCutForAsLongAsItGetsFurther) {
  const std::string url = server.route("/cut", [&](const Request& request) {
    return cut(serve_file(request, content), content.size() - request.range_start() - 20'000);
  });
  EXPECT_THAT(fetch({url}), IsEmpty());
  EXPECT_THAT(range_starts(), ElementsAre(0, 20'000, 40'000, 60'000, 80'000));
}

TEST_F(Transfer, RetriesAreBoundedAndALaterCallGoesOn) {
  EXPECT_THAT(fetch({always(cut(respond(200, content), 30'000)), always(respond(503, ""))}),
              ElementsAre(HasSubstr("connection was cut"), HasSubstr("status 503")));
  EXPECT_THAT(fetch({good}), IsEmpty());
  EXPECT_THAT(range_starts(), ElementsAre(0, 70'000, 70'000, 70'000, 70'000, 70'000, 70'000));
}

TEST_F(Transfer, StartsOverWhereTheServerIgnoresTheRange) {
  scratch.write("x.bin.part", content.substr(0, 500));
  EXPECT_THAT(fetch({always(respond(200, content))}), IsEmpty());
  EXPECT_THAT(range_starts(), ElementsAre(500));
}

TEST_F(Transfer, AFlippedByteOrAnotherSizeNeverGetsTheName) {
  std::string flipped = content;
  flipped[777] ^= 1;
  EXPECT_THAT(fetch({always(respond(200, flipped)), always(respond(200, "short")),
                     always({"HTTP/1.0 200 OK\r\n\r\n" + content + "more"})}),
              ElementsAre(HasSubstr("SHA-256"), HasSubstr("has 5 bytes, not 100,000"),
                          HasSubstr("sent more than")));
  EXPECT_TRUE(fs::is_empty(scratch.path()));
}

TEST_F(Transfer, DamagedEarlierBytesAreFetchedAgain) {
  scratch.write("x.bin.part", "rubbish");
  EXPECT_THAT(fetch({good}), IsEmpty());
  EXPECT_THAT(range_starts(), ElementsAre(7, 0));
}

TEST_F(Transfer, AStallEndsTheTryAndTheNextGoesOn) {
  stall_seconds = 1;
  const CapturedLog log;
  const std::string url = server.route("/stall", [&](const Request& request) {
    if (request.range_start() > 0) return serve_file(request, content);
    return HttpResponse{cut(respond(200, content), 40'000).bytes, /*then_stall=*/true};
  });
  EXPECT_THAT(fetch({url}), IsEmpty());
  EXPECT_THAT(log.text, HasSubstr("stalled"));
  EXPECT_EQ(range_starts().back(), 60'000);
}

TEST_F(Transfer, RedirectsNeitherLoopNorLeaveTheWeb) {
  const std::string loop =
      server.route("/loop", [](const Request&) { return respond(302, "", "Location: /loop\r\n"); });
  const std::string local = "Location: file://" + scratch.write("local", content).string() + "\r\n";
  EXPECT_THAT(fetch({loop, always(respond(302, "", local))}),
              ElementsAre(HasSubstr("redirect loop"), HasSubstr("file")));
  EXPECT_EQ(server.requests().size(), 11 + 1);
}

TEST_F(Transfer, ChecksTheFreeSpaceBeforeAsking) {
  EXPECT_THAT([&] { fetch_file({"x", 1ULL << 60U, "", {good}}, scratch.path(), {}); },
              testing::ThrowsMessage<RunError>(HasSubstr("free")));
  EXPECT_THAT(server.requests(), IsEmpty());
}

}  // namespace
}  // namespace causalgan
