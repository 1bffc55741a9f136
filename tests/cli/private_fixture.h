#pragma once

#include "cli/program.h"

namespace causalgan {

/// Its graph declares what a private run must not infer.
class PrivateRun : public ProgramTest {
 protected:
  PrivateRun() {
    scratch.write("graph.dot",
                  R"(digraph { bright -> shade; shade [kind=continuous, range="0,255"] })");
  }

  static constexpr const char* kLabels = "pretrain --graph graph.dot --data data --batch-size 8 ";
  static constexpr const char* kImages = " --image-size 16 --discriminator-width 2 --steps 3 ";

  /// The noisy updates of DP-SGD, and with `once`, the releases of statistics in their place.
  std::int64_t charged(const std::string& run, bool once = false) const {
    std::int64_t updates = 0;
    const nlohmann::json ledger = json_file(run + "/privacy.json");
    for (const auto& charge : ledger["ledger"]) {
      if ((charge["stage"] != "controller" && charge["stage"] != "image") == once)
        updates += charge["steps"].get<std::int64_t>();
    }
    return updates;
  }
  /// The ledger without its random name.
  nlohmann::json terms_of(const std::string& run) const {
    nlohmann::json ledger = json_file(run + "/privacy.json");
    ledger.erase("run");
    return ledger;
  }
  double epsilon(const std::string& run) const {
    return json_file(run + "/privacy.json")["epsilon"];
  }
};

}  // namespace causalgan
