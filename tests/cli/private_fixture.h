#pragma once

#include "causalgan/privacy/accountant.h"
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
  /// With these, the controller learns by DP-SGD.
  static constexpr const char* kSteppedLabels =
      "pretrain --graph graph.dot --data data --batch-size 8 --dp-table-cells 0 ";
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
  /// Expects the ledger's epsilon to be that of `steps` noisy updates in each stage, in order, with
  /// batches of 16 in DP-SGD.
  void expect_ledger(const std::string& run,
                     const std::vector<std::pair<std::string, int>>& steps) const {
    const nlohmann::json ledger = json_file(run + "/privacy.json");
    ASSERT_EQ(ledger["ledger"].size(), steps.size());
    std::vector<Mechanism> mechanisms;
    for (const auto& [stage, count] : steps) {
      const nlohmann::json& charge = ledger["ledger"][mechanisms.size()];
      EXPECT_EQ(charge["stage"], stage);
      const double rate = count == 1 ? 1 : std::min(16 / ledger["units"].get<double>(), 1.0);
      mechanisms.push_back({rate, charge["noise"], count});
    }
    EXPECT_EQ(ledger["epsilon"], epsilon_of(mechanisms, ledger["delta"], Accountant::prv));
  }
  /// The run's record without the data's path and the noisy count.
  nlohmann::json record_of(const std::string& run) const {
    nlohmann::json record = json_file(run + "/run.json");
    record["options"].erase("data");
    record["data"].erase("rows");
    return record;
  }
  double epsilon(const std::string& run) const {
    return json_file(run + "/privacy.json")["epsilon"];
  }
};

}  // namespace causalgan
