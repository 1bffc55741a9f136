#include <gmock/gmock.h>

#include "causalgan/core/random.h"
#include "causalgan/run/audit/effects.h"
#include "support/stages.h"

namespace causalgan {
namespace {

/// Scores that are standard normal for real images, and that edits and the label shift.
struct AuditStudy {
  double direct = 0;
  double placebo = 0;
  double gap = 0;
  double among_old = 0;  ///< is added to the direct effect for the old, and taken from the young's
  int images_per_person = 1;
  std::uint64_t seed = 0;

  AuditEffect measure(double completeness = 1) const {
    constexpr int kPeople = 400;
    constexpr int kMatches = 60;
    Random random(seed);
    Labels labels{labels_from("digraph { old }", "old\n0\n1\n").schema, {}};
    std::vector<double> scores;
    const auto add = [&](double score) {
      scores.push_back(score);
      return std::ssize(scores) - 1;
    };
    for (int i = 0; i < kMatches; ++i) add(gap + random.normal());
    std::vector<AuditedPair> pairs;
    for (std::uint32_t person = 0; person < kPeople; ++person) {
      const double before = random.normal();
      const double after =
          before + direct + 0.2 * random.normal() + (person % 2 == 1 ? among_old : -among_old);
      const std::uint32_t match = person % kMatches;
      for (int i = 0; i < images_per_person; ++i) {
        pairs.push_back({{add(before), person},
                         add(after),
                         add(after + 1),
                         add(before + placebo),
                         {{match, kPeople + match}}});
        labels.values.push_back(static_cast<float>(person % 2));
      }
    }
    AuditEffect effect = measure_effect(pairs, labels, scores, std::nullopt);
    judge_effect(effect, {completeness, completeness, completeness});
    return effect;
  }
};

TEST(AuditEffects, IntervalsHoldTheTruthWithRepeatedPeopleAndSharedMatches) {
  int direct = 0;
  int gap = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const AuditEffect effect =
        AuditStudy{.direct = 0.3, .gap = 0.5, .images_per_person = 4, .seed = seed}.measure();
    direct += effect.changes.direct.low < 0.3 && 0.3 < effect.changes.direct.high ? 1 : 0;
    gap += effect.real_gap.low < 0.5 && 0.5 < effect.real_gap.high ? 1 : 0;
    // The error is that of 400 people, and not of 1,600 images.
    EXPECT_NEAR(effect.changes.direct.high - effect.changes.direct.value, 1.966 * 0.2 / 20, 0.003);
    EXPECT_NEAR(effect.changes.total.value - effect.changes.direct.value, 1, 1e-9);
  }
  EXPECT_GE(direct, 90);
  EXPECT_GE(gap, 90);
}

TEST(AuditEffects, DecisionsChangeAsTheNormalDistributionSays) {
  const AuditEffect effect = AuditStudy{.direct = -1}.measure();
  EXPECT_EQ(effect.threshold, 0);
  EXPECT_NEAR(effect.changes.direct_decisions.value, -0.337, 0.06);
  ASSERT_EQ(effect.subgroups.size(), 2);
  EXPECT_EQ(effect.subgroups[1].name, "old=1");
  EXPECT_EQ(effect.subgroups[1].changes.images, 200);
}

TEST(AuditEffects, OnlyCompleteEditsAndQuietControlsClearAClassifier) {
  using enum AuditVerdict;
  EXPECT_EQ(AuditStudy{}.measure().verdict, no_dependence);
  EXPECT_EQ((AuditStudy{.direct = -0.3}.measure(0.2).verdict), dependence);
  const auto reason_for_doubt = [](const AuditStudy& study, double completeness = 1) {
    const AuditEffect effect = study.measure(completeness);
    EXPECT_EQ(effect.verdict, inconclusive) << effect.reason;
    return effect.reason;
  };
  using testing::HasSubstr;
  EXPECT_THAT(reason_for_doubt({}, 0.4), HasSubstr("too incomplete"));
  EXPECT_THAT(reason_for_doubt({}, NAN), HasSubstr("how complete"));
  EXPECT_THAT(reason_for_doubt({.direct = 0.06}, 0.5), HasSubstr("whole edits"));
  EXPECT_THAT(reason_for_doubt({.gap = 1}), HasSubstr("Real pictures"));
  EXPECT_THAT(reason_for_doubt({.direct = 0.3, .placebo = 0.4}), HasSubstr("placebo"));
  EXPECT_THAT(reason_for_doubt({.among_old = 0.5}), HasSubstr("old=0"));
}

}  // namespace
}  // namespace causalgan
