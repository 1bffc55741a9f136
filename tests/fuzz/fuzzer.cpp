// libFuzzer's entry points. FUZZ_TARGET names the parser. Without it, the program writes each
// target's seeds into a folder of that name, under the current one, and ends.

#include <cstdlib>

#include "causalgan/causalgan.h"
#include "causalgan/core/files.h"
#include "fuzz/targets.h"

namespace {

const causalgan::FuzzTarget* chosen = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  using namespace causalgan;
  const char* name = std::getenv("FUZZ_TARGET");
  for (const FuzzTarget& target : fuzz_targets()) {
    if (name != nullptr && target.name == name) chosen = &target;
    for (std::size_t i = 0; name == nullptr && i < target.seeds.size(); ++i) {
      make_folder(target.name);
      write_file_atomically(fmt::format("{}/seed-{}", target.name, i), target.seeds[i]);
    }
  }
  if (chosen == nullptr) std::exit(name == nullptr ? 0 : 2);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    chosen->parse(std::string(data, size));
  } catch (const causalgan::InputError&) {  // NOLINT(bugprone-empty-catch): a refusal is right
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming)
