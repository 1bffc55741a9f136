#include "causalgan/core/text.h"
#include "cli/program.h"

namespace causalgan {
namespace {

/// Runs the commands of a page's `sh` blocks in order, with few steps in place of many.
class Manual : public ProgramTest {
 protected:
  /// Returns how many it ran.
  int run_page(const std::string& page) const {
    // Lines for what a test cannot have: this test itself, and CelebA.
    static constexpr std::array kLeftOut = {"scripts/test", "celeba"};
    scratch.write("quick.toml",
                  "[train]\ncontroller-steps = 20\nsteps = 2\nwidth = 2\ndiscriminator-width = "
                  "2\nimage-size = 32\nbatch-size = 16\n"
                  "[pretrain]\nsteps = 20\n[eval]\ncount = 20\nclassifier-steps = "
                  "2\n");
    int count = 0;
    bool inside = false;
    for (std::string line : split(read_file(fs::path(CAUSALGAN_SOURCE) / page), '\n')) {
      if (line.starts_with("```")) inside = line == "```sh";
      if (!inside || line.starts_with("```") ||
          std::ranges::any_of(
              kLeftOut, [&](const char* word) { return line.find(word) != std::string::npos; }))
        continue;
      if (line.starts_with("scripts/")) line.erase(0, 8);
      // The steps in quick.toml take the place of a planned time.
      if (const std::size_t at = line.find("--plan-minutes"); at != std::string::npos)
        line.erase(at, line.find("--", at + 2) - at);
      if (line.find("--editor") != std::string::npos)
        line.insert(line.find("--editor"), "--editor-steps 2 ");
      const Outcome outcome = shell("causalgan() { $P \"$@\" --config quick.toml; }\n" + line);
      EXPECT_EQ(outcome.status, 0) << line << '\n' << outcome.err;
      ++count;
    }
    return count;
  }
};

TEST_F(Manual, TheReadmesCommandsRun) {
  EXPECT_GE(run_page("README.md"), 5);
}

TEST_F(Manual, TheTutorialsCommandsRun) {
  EXPECT_GE(run_page("docs/tutorial.md"), 12);
}

}  // namespace
}  // namespace causalgan
