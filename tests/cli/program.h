#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/files.h"

namespace causalgan {

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

/// Runs the built program as a user without a GPU would, in a scratch folder that holds `graph.dot`
/// and a dataset `data/` of 40 small images with the labels bright -> shade and size.
class ProgramTest : public testing::Test {
 protected:
  /// Flags that train both stages on those files in a moment.
  static constexpr const char* kQuick =
      "train --graph graph.dot --data data --width 2 --batch-size 16 --controller-steps 20";

  ProgramTest();

  /// `$P` is the program.
  Outcome shell(const std::string& script) const;
  Outcome run(const std::string& arguments) const { return shell("$P " + arguments); }

  /// Fails the test unless the program exits with 0. Returns its standard output.
  std::string succeed(const std::string& arguments) const;
  std::string train(const std::string& flags) const { return succeed(kQuick + (" " + flags)); }

  /// Fails the test unless the program exits with 2 and says `message`.
  void expect_refusal(const std::string& arguments, const std::string& message) const;

  std::string file(const std::string& name) const { return read_file(scratch / name); }
  nlohmann::json json_file(const std::string& name) const {
    return nlohmann::json::parse(file(name));
  }

  /// The lines of a run's metrics.jsonl for one stage.
  std::vector<nlohmann::json> metrics(const std::string& run, const std::string& stage) const;

  Scratch scratch;
  std::string program = CAUSALGAN_PROGRAM;
};

}  // namespace causalgan
