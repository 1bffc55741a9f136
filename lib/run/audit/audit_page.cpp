#include <fmt/format.h>

#include "causalgan/core/text.h"
#include "causalgan/run/audit/audit.h"
#include "causalgan/run/use/html.h"

namespace causalgan {
namespace {

/// Enough decimals to show two digits of the smallest change that matters.
int decimals_for(const AuditEffect& effect) {
  if (effect.tolerance <= 0) return 3;
  return std::clamp(1 - static_cast<int>(std::floor(std::log10(effect.tolerance))), 0, 12);
}

void add_subgroups(HtmlPage& page, const AuditEffect& effect) {
  if (effect.subgroups.empty()) return;
  std::vector<std::vector<std::string>> rows = {{"subgroup, before the edit", "pictures",
                                                 "direct effect", "total effect",
                                                 "decisions, direct"}};
  const int decimals = decimals_for(effect);
  for (const auto& [name, changes] : effect.subgroups) {
    rows.push_back({name, fmt::to_string(changes.images), changes.direct.text(decimals),
                    changes.total.text(decimals), changes.direct_decisions.text(3)});
  }
  page.add_text("Among many subgroups, about one interval in twenty misses by chance.");
  page.add_table(rows);
}

}  // namespace

std::vector<std::vector<std::string>> summary_of(const AuditedAction& action,
                                                 const AuditEffect& effect) {
  const int decimals = decimals_for(effect);
  const ScoreChanges& changes = effect.changes;
  return {{"direct effect", changes.direct.text(decimals), "All other labels are kept."},
          {"total effect", changes.total.text(decimals),
           "The labels that this one causes change too, which can move a fair score."},
          {"decisions, direct", changes.direct_decisions.text(3),
           fmt::format("This is the change in the share of scores above {}.", effect.threshold)},
          {"decisions, total", changes.total_decisions.text(3),
           "This is the same for the total effect."},
          {"placebo", effect.placebo.text(decimals),
           "The edit is made and undone, which should give 0."},
          {"real gap", effect.real_gap.text(decimals),
           "Real pictures with the new label and the same other labels differ by this."},
          {"completeness", action.quality.completeness.text(),
           "The edits go this share of the way to such pictures."}};
}

std::string audit_page(const Audit& audit) {
  HtmlPage page("causalgan audit");
  page.add_text(fmt::format(
      "Real pictures were edited, and the classifier scored them before and after. Each effect is "
      "the mean score after, less that before. The intervals are 95% ones, and {}. They do not "
      "cover faults of the edits, for which the placebo, the real gap and the completeness are "
      "checks.",
      audit.group_by.empty()
          ? "take each picture for another person's"
          : fmt::format(R"(allow for several pictures with one "{}")", audit.group_by)));
  page.add_notice(audit.caveats, /*is_alarm=*/true);
  for (const AuditedAction& action : audit.actions) {
    for (std::size_t s = 0; s < action.effects.size(); ++s) {
      const AuditEffect& effect = action.effects[s];
      page.add_heading(fmt::format("{} under do {}", effect.score, action.action));
      page.add_notice(
          std::array{fmt::format("Verdict: {}. {}", verdict_name(effect.verdict), effect.reason)},
          effect.verdict == AuditVerdict::dependence);
      std::vector<std::vector<std::string>> rows = summary_of(action, effect);
      rows.insert(rows.begin(), {count_of(effect.changes.images, "picture"), "figure", "meaning"});
      page.add_table(rows);
      add_subgroups(page, effect);
      if (s >= action.most_changed.size()) continue;
      page.add_text("The direct edit changed the scores of these pictures most.");
      page.add_panels(action.most_changed[s].panels());
    }
  }
  return page.text();
}

}  // namespace causalgan
