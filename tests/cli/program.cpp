#include "cli/program.h"

#include <sys/wait.h>

#include <array>
#include <cstdlib>

#include "causalgan/core/text.h"
#include "causalgan/data/images/image.h"

namespace causalgan {

ProgramTest::ProgramTest() {
  scratch.write("graph.dot", "digraph { bright -> shade; size }");
  std::string table = "file_name,bright,shade,size\n";
  for (int i = 0; i < 40; ++i) {
    const int shade = 30 + 150 * (i % 2) + i;
    scratch.write(fmt::format("data/{}.png", i), encode_png(Image(16, 16, 1, shade)));
    table +=
        fmt::format("{}.png,{},{},{}\n", i, i % 2, shade, std::array{"S", "M", "\"L,XL\""}[i % 3]);
  }
  scratch.write("data/metadata.csv", table);
}

Outcome ProgramTest::shell(const std::string& script) const {
  const std::string command = fmt::format(
      "cd '{0}' && export CAUSALGAN_CACHE='{0}/cache' CUDA_VISIBLE_DEVICES= && ln -sf '{1}' "
      ".program && P=./.program && "
      "{{ {2}\n}} >.out 2>.err",
      scratch.path().string(), program, script);
  const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
  return {WEXITSTATUS(status), file(".out"), file(".err")};
}

std::string ProgramTest::succeed(const std::string& arguments) const {
  const Outcome outcome = run(arguments);
  EXPECT_EQ(outcome.status, 0) << arguments << '\n' << outcome.err;
  return outcome.out;
}

void ProgramTest::expect_refusal(const std::string& arguments, const std::string& message) const {
  const Outcome outcome = run(arguments);
  EXPECT_EQ(outcome.status, 2) << arguments;
  EXPECT_THAT(outcome.err, testing::HasSubstr(message)) << arguments;
  EXPECT_EQ(outcome.out, "") << arguments;
}

std::vector<nlohmann::json> ProgramTest::metrics(const std::string& run,
                                                 const std::string& stage) const {
  std::vector<nlohmann::json> entries;
  for (const std::string& line : split(trim(file(run + "/metrics.jsonl")), '\n')) {
    if (nlohmann::json entry = nlohmann::json::parse(line); entry["stage"] == stage)
      entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace causalgan
