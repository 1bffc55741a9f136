#include "causalgan/scm/checks/mechanism_fit.h"
#include "scm/mechanisms/untrained_scm.h"
#include "support/stages.h"

namespace causalgan {
namespace {

/// Returns rows that the SCM itself generated, so that it is the correct model of them.
Labels own_rows(const Scm& scm, std::int64_t rows, std::uint64_t seed) {
  return {scm.model.schema, scm.generate(rows, [&](std::int64_t r) {
            return Random(seed, Purpose::sampled_labels, 0, r);
          })};
}

std::vector<Misfit> misfits_of(const Scm& scm, const Labels& data,
                               std::span<const std::uint32_t> groups = {}) {
  return find_misfits(scm, data, LabelComparison(data), 0, groups);
}

/// Returns an SCM with t -> y, where t is a fair coin that has no effect on y.
Scm scm_without_effect() {
  const Labels labels = labels_from("digraph { t -> y }", "t,y\n0,-50.5\n1,50.5\n0,0.25\n1,0.5\n");
  Schema schema = labels.schema;
  schema[1].mean = 10;
  schema[1].scale = 2;
  const ScmModel model(schema, ScmOptions());
  return {model, std::vector<float>(model.layout.size())};
}

TEST(MechanismFit, ACorrectModelPassesAtEverySize) {
  const Schema schema = mixed_labels(200).schema;
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    const Scm scm = untrained_scm(schema, 8, seed);
    for (const std::int64_t rows : {3, 40, 400, seed == 0 ? 30'000 : 2000}) {
      for (const Misfit& misfit : misfits_of(scm, own_rows(scm, rows, seed)))
        ADD_FAILURE() << rows << " rows: " << misfit.text;
    }
  }
}

TEST(MechanismFit, ACorrectModelPassesIfTheRowsOfAGroupAreCopies) {
  const Scm scm = untrained_scm(mixed_labels(200).schema, 8, 1);
  const Labels people = own_rows(scm, 40, 1);
  std::vector<std::int64_t> rows(4000);
  for (std::size_t r = 0; r < rows.size(); ++r) rows[r] = r % 40;
  const Labels visits{people.schema, people.gather(rows)};
  EXPECT_FALSE(misfits_of(scm, visits).empty());
  EXPECT_TRUE(
      misfits_of(scm, visits, std::vector<std::uint32_t>(rows.begin(), rows.end())).empty());
}

TEST(MechanismFit, NamesAPointMassInTheDatasUnits) {
  const Scm scm = scm_without_effect();
  Labels data = own_rows(scm, 2000, 1);
  for (std::int64_t r = 0; r < 1300; ++r) data.values[2 * r + 1] = data.schema[1].standardise(10);
  EXPECT_THAT(misfits_of(scm, data),
              testing::ElementsAre(
                  testing::FieldsAre(1, "y is 10 in 65% of the data, but in 0% of the samples")));
}

TEST(MechanismFit, NoticesALostEffectAlthoughTheMarginalIsRight) {
  const Scm scm = scm_without_effect();
  Labels data = own_rows(scm, 2000, 1);
  Random random(3);
  for (std::int64_t r = 0; r < data.rows(); ++r)
    data.values[2 * r] = random.uniform() < (data.row(r)[1] > 0 ? 0.7 : 0.3) ? 1 : 0;
  EXPECT_THAT(misfits_of(scm, data),
              testing::ElementsAre(testing::FieldsAre(1, testing::StartsWith("where t is "))));
}

TEST(MechanismFit, DoesNotBlameANodeForItsAncestor) {
  const Scm scm = untrained_scm(scm_without_effect().model.schema, 8, 2);
  const std::vector<std::optional<float>> treated = {1.0F, std::nullopt};
  const Labels data{scm.model.schema,
                    scm.generate(2000, [](std::int64_t r) { return Random(5).at(r); }, treated)};
  EXPECT_THAT(misfits_of(scm, data), testing::ElementsAre(testing::FieldsAre(
                                         0, testing::StartsWith("t is 1 in 100% of"))));
}

}  // namespace
}  // namespace causalgan
