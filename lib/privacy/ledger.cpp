#include "causalgan/privacy/ledger.h"
#include <algorithm>
#include <cmath>
#include <ranges>
#include "causalgan/causalgan.h"
#include "causalgan/core/json.h"

namespace causalgan {
namespace {

constexpr int kLedgerFormat = 1;

Charge parse_charge(const nlohmann::ordered_json& json) {
  Charge charge{json.at("stage"),
                {json.at("sample_rate"), json.at("noise"), count_in(json, "steps", 0)},
                json.at("clip")};
  const auto [rate, noise, steps] = charge.mechanism;
  const bool has_sound_noise = noise == 0 || (noise >= kLeastNoise && noise <= kMostNoise);
  if (rate <= 0 || rate > 1 || !has_sound_noise || steps > kMostPrivateSteps || charge.clip <= 0)
    throw InputError("{} is no charge", json.dump());
  return charge;
}

Accountant parse_accountant(const std::string& name) {
  for (const Accountant accountant : {Accountant::prv, Accountant::rdp}) {
    if (name == accountant_name(accountant)) return accountant;
  }
  throw InputError(R"(accountant: expected prv or rdp, not "{}")", name);
}

bool lacks_noise(const Charge& charge) {
  return charge.mechanism.noise == 0;
}

}  // namespace

Ledger Ledger::parse(const std::string& text, const std::string& source) try {
  const auto json = parse_json(text);
  if (json.at("format_version") != kLedgerFormat) {
    throw InputError("it has format {}, but this program reads {}",
                     json.at("format_version").dump(), kLedgerFormat);
  }
  Ledger ledger{json.at("group_by"),
                count_in(json, "units", 1),
                json.at("delta"),
                json.at("budget").is_null() ? 0 : json.at("budget").get<double>(),
                parse_accountant(json.at("accountant")),
                json.at("insecure_seed"),
                {},
                json.value("run", "")};
  if (ledger.run.find_first_not_of("0123456789abcdef") != std::string::npos)
    throw InputError("run: expected hexadecimal digits");
  if (ledger.delta <= 0 || ledger.delta >= 1)
    throw InputError("delta: expected a number between 0 and 1, not {}", ledger.delta);
  if (ledger.budget < 0) throw InputError("its budget is negative");
  for (const nlohmann::ordered_json& entry : json.at("ledger"))
    ledger.charges.push_back(parse_charge(entry));
  if (ledger.charges.empty()) throw InputError("it has no charges");
  return ledger;
} catch (const std::exception& error) {
  throw InputError("the privacy ledger {} cannot be used: {}", source, plain_message(error));
}

std::string Ledger::to_json_text(std::optional<double> spent) const {
  using Json = nlohmann::ordered_json;
  Json entries = Json::array();
  for (const auto& [stage, mechanism, clip] : charges) {
    entries.push_back({{"stage", stage},
                       {"sample_rate", mechanism.sample_rate},
                       {"noise", mechanism.noise},
                       {"steps", mechanism.steps},
                       {"clip", clip}});
  }

  Json json = {{"format_version", kLedgerFormat},
               {"private", flaw().empty()},
               {"statement", statement_for(spent)},
               {"epsilon", spent ? Json(*spent) : Json()},
               {"delta", delta},
               {"budget", budget > 0 ? Json(budget) : Json()},
               {"accountant", accountant_name(accountant)},
               {"unit", unit()},
               {"group_by", group_by},
               {"units", units},
               {"insecure_seed", insecure_seed},
               {"ledger", entries}};
  if (!run.empty()) json["run"] = run;
  return json.dump(2) + '\n';
}

std::vector<Mechanism> Ledger::mechanisms() const {
  std::vector<Mechanism> taken;
  for (const Charge& charge : charges) {
    if (charge.mechanism.steps > 0) taken.push_back(charge.mechanism);
  }
  return taken;
}

std::int64_t Ledger::updates_of(const std::string& stage) const {
  std::int64_t updates = 0;
  for (const Charge& charge : charges)
    updates += charge.stage == stage ? charge.mechanism.steps : 0;
  return updates;
}

const Charge* Ledger::open_charge(const std::string& stage) const {
  for (const Charge& charge : std::views::reverse(charges)) {
    if (charge.stage == stage) return &charge;
  }
  return nullptr;
}

void Ledger::add_updates(const std::string& stage, std::int64_t updates) {
  charges.at(open_charge(stage) - charges.data()).mechanism.steps += updates;
}

std::optional<double> Ledger::epsilon() const {
  if (std::ranges::any_of(charges, lacks_noise)) return std::nullopt;
  return epsilon_of(mechanisms(), delta, accountant);
}

std::string Ledger::flaw() const {
  if (std::ranges::any_of(charges, lacks_noise)) return "clipping without noise gives no guarantee";
  return insecure_seed ? "the noise comes from --dp-insecure-seed, so it can be taken out again"
                       : "";
}

std::string Ledger::unit() const {
  return group_by.empty() ? "one row" : fmt::format("all rows with the same {}", group_by);
}

std::string Ledger::statement() const {
  return statement_for(epsilon());
}

std::string Ledger::statement_for(std::optional<double> epsilon) const {
  if (!epsilon || insecure_seed) return fmt::format("NOT PRIVATE: {}.", flaw());
  return fmt::format(
      "Differentially private with epsilon {} and delta {}. The protected unit is {}.",
      format_epsilon(*epsilon), delta, unit());
}

std::string format_epsilon(double epsilon) {
  if (epsilon <= 0) return "0";
  const double unit = std::pow(10.0, std::floor(std::log10(epsilon)) - 2);
  return fmt::format("{:.3g}", std::ceil(epsilon / unit) * unit);
}

}  // namespace causalgan
