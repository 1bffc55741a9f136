#include "causalgan/engine/loop/event_file.h"
#include <bit>
#include <cstring>
#include "causalgan/core/hash.h"
#include "support/files.h"

namespace causalgan {
namespace {

using namespace std::string_literals;

TEST(EventFile, HoldsFramedEventsAsTensorBoardEncodesThem) {
  EXPECT_EQ(crc32c("123456789"), 0xe3069283U);  // the standard's check value
  const Scratch scratch;
  {
    EventFile file(scratch.path(), 4);
    file.write_scalars(300, "a", {{"b", 1.5F}});
    file.write_scalars(301, "a", {});
    file.write_image(2, "i", Image(4, 5, 3), "PNG");
  }
  const std::string bytes = read_file(visible_entries(scratch.path()).front());
  std::string_view rest = bytes;
  const auto checked = [&](std::size_t size) {
    std::uint32_t stored = 0;
    std::memcpy(&stored, rest.substr(size, 4).data(),
                4);  // NOLINT(bugprone-suspicious-stringview-data-usage)
    const std::string_view part = rest.substr(0, size);
    EXPECT_EQ(std::rotl(stored - 0xa282ead8U, 15), crc32c(part));
    rest.remove_prefix(size + 4);
    return part;
  };
  std::vector<std::string> events;  // without their time
  while (!rest.empty()) events.emplace_back(checked(checked(8).front()).substr(9));
  EXPECT_THAT(events, testing::ElementsAre(
                          "\x10\0\x1a\rbrain.Event:2"s, "\x10\x05:\x02\x08\x01"s,
                          "\x10\xac\x02*\x0c\n\n\n\003a/b\x15\0\0\xc0?"s,
                          "\x10\x02*\x12\n\x10\n\x01i\"\x0b\x08\x05\x10\x04\x18\x03\"\x03PNG"s));
}

}  // namespace
}  // namespace causalgan
