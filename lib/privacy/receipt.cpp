#include "causalgan/privacy/receipt.h"

#include <map>
#include <tuple>

#include "causalgan/core/json.h"

namespace causalgan {
namespace {

/// The updates of each stage, sample rate and noise.
using Totals = std::map<std::tuple<std::string, double, double>, std::int64_t>;

Totals totals_of(const Ledger& ledger) {
  Totals totals;
  for (const auto& [stage, mechanism, clip] : ledger.charges) {
    if (mechanism.steps > 0)
      totals[{stage, mechanism.sample_rate, mechanism.noise}] += mechanism.steps;
  }
  return totals;
}

}  // namespace

std::string receipt_of(const Ledger& ledger) {
  auto charges = nlohmann::ordered_json::array();
  for (const auto& [setting, steps] : totals_of(ledger)) {
    const auto& [stage, rate, noise] = setting;
    charges.push_back(
        {{"stage", stage}, {"sample_rate", rate}, {"noise", noise}, {"steps", steps}});
  }
  nlohmann::ordered_json receipt = {
      {"group_by", ledger.group_by}, {"insecure_seed", ledger.insecure_seed}, {"ledger", charges}};
  if (!ledger.run.empty()) receipt["run"] = ledger.run;
  return receipt.dump();
}

bool covers(const Ledger& ledger, const std::string& receipt) try {
  const nlohmann::ordered_json json = parse_json(receipt);
  if (json.value("run", "") != ledger.run || json.at("group_by") != ledger.group_by ||
      (json.at("insecure_seed").get<bool>() && !ledger.insecure_seed))
    return false;
  Totals charged = totals_of(ledger);
  for (const nlohmann::ordered_json& charge : json.at("ledger")) {
    const Totals::key_type setting{charge.at("stage").get<std::string>(),
                                   charge.at("sample_rate").get<double>(),
                                   charge.at("noise").get<double>()};
    if (charged[setting] < charge.at("steps").get<std::int64_t>()) return false;
  }
  return true;
} catch (const std::exception&) {
  return false;
}

}  // namespace causalgan
