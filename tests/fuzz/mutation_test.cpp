#include "causalgan/core/random.h"
#include "fuzz/targets.h"
#include "support/files.h"

namespace causalgan {
namespace {

std::string mutated(std::string text, Random random) {
  constexpr std::string_view kSigns = "{}[]()<>\"',;=-#&/\\\n\r\t 01\xff";
  for (auto edits = 1 + random.bits() % 4; edits > 0 && !text.empty(); --edits) {
    const std::size_t at = random.bits() % text.size();
    const std::size_t length = 1 + random.bits() % 8;
    const std::uint64_t kind = random.bits() % 4;
    if (kind == 0) text.erase(at, length);
    if (kind == 1) text.insert(at, text.substr(random.bits() % text.size(), length));
    if (kind == 2) text[at] = kSigns[random.bits() % kSigns.size()];
    if (kind == 3) text.resize(at);
  }
  return text;
}

TEST(Parsers, ReadTheirSeedsAndMeetDamagedOnesWithNothingButAnInputError) {
  for (const FuzzTarget& target : fuzz_targets()) {
    for (const std::string& seed : target.seeds) {
      EXPECT_NO_THROW(target.parse(seed)) << target.name << ": " << seed;
      for (int i = 0; i < 1000; ++i) {
        const std::string input = mutated(seed, Random(i));
        try {
          target.parse(input);
        } catch (const std::exception& error) {
          ASSERT_NE(dynamic_cast<const InputError*>(&error), nullptr)
              << target.name << ": " << error.what() << '\n'
              << input;
        }
      }
    }
  }
}

}  // namespace
}  // namespace causalgan
