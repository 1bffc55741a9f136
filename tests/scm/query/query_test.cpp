#include "causalgan/scm/query/query.h"

#include "causalgan/scm/query/example.h"
#include "causalgan/scm/query/label_csv.h"
#include "causalgan/scm/query/label_sampler.h"
#include "causalgan/scm/query/overlap.h"
#include "support/stages.h"

namespace causalgan {
namespace {

using Texts = std::vector<std::string>;

Schema three_kinds() {
  return labels_from("digraph { flag -> level -> x }", "flag,level,x\nno,<7.5,0.5\nyes,>=7.5,2.5\n")
      .schema;
}

auto asking(const Texts& interventions, const Texts& evidence) {
  return [=] { parse_query(three_kinds(), interventions, evidence); };
}

/// All weights are zero, so every discrete level is equally likely, whatever the parents.
Scm blank_scm(const Schema& schema) {
  const ScmModel model(schema, {.node_width = 2});
  return {model, std::vector<float>(model.layout.size())};
}

TEST(Query, ReadsEverySpellingAndDropsRepeats) {
  const Query query = parse_query(three_kinds(), Texts{"level=>=7.5", " x = 1,5"},
                                  Texts{"flag=Yes", "flag=1", "x=1.5"});
  EXPECT_EQ(describe_query(three_kinds(), query), "do level=>=7.5, do x=1.5, given flag=1");
  EXPECT_EQ(query.interventions[0].value, 1);
  EXPECT_EQ(query.interventions[1].value, 0);
}

TEST(Query, NamesWhatIsWrong) {
  EXPECT_THAT(asking({"flag"}, {}), refuses("NAME=VALUE"));
  EXPECT_THAT(asking({"flga=1"}, {}), refuses("Did you mean \"flag\"?"));
  EXPECT_THAT(asking({}, {"flag=2"}), refuses("--given flag=2", "0 or 1"));
  EXPECT_THAT(asking({"level=big"}, {}), refuses("\"big\"", "<7.5, >=7.5"));
  EXPECT_THAT(asking({"flag=1"}, {"flag=0"}), refuses("--given flag=0 contradicts --do flag=1"));
  EXPECT_THAT(asking({"x>1"}, {}), refuses("an action sets one value"));
  EXPECT_THAT(asking({"x=1", "x=2"}, {}), refuses("--do x=2 contradicts --do x=1"));
  EXPECT_THAT(asking({"x=1"}, {"x>1"}), refuses("contradicts"));
  EXPECT_THAT(asking({}, {"x>2", "x<1"}), refuses("--given x<1 contradicts --given x>2"));
  EXPECT_THAT(asking({}, {"x=1", "x=2"}), refuses("contradicts"));
  EXPECT_THAT(asking({}, {"flag!=0", "flag<1"}), refuses("contradicts"));
  EXPECT_THAT(asking({}, {"x>2.5"}), refuses("is impossible", "0.5 to 2.5"));
  EXPECT_THAT(asking({}, {"x!=1"}), refuses("a continuous node takes"));
  EXPECT_THAT(asking({}, {"level>3"}), refuses("a range needs numbers"));
}

TEST(Query, ReadsRangesButALevelsNameWins) {
  const Query query = parse_query(three_kinds(), {},
                                  Texts{"level=<7.5", "x >= 1", "x=<2", "x=0.7..1.9", "flag!=no"});
  EXPECT_EQ(describe_query(three_kinds(), query),
            "given level=<7.5, given x>=1, given x<2, given x>=0.7, given x<=1.9, given flag!=0");
}

TEST(LabelSampler, GivesTheSameRowsHoweverTheyAreTaken) {
  const Scm scm = blank_scm(three_kinds());
  const Query query = parse_query(scm.model.schema, {}, Texts{"flag=1"});
  LabelSampler sampler(scm, query, 4);
  std::vector<float> pieces;
  for (const int rows : {1, 5000, 999})
    std::ranges::copy(sampler.next(rows), std::back_inserter(pieces));
  EXPECT_EQ(pieces, LabelSampler(scm, query, 4).next(6000));
  EXPECT_NE(pieces, LabelSampler(scm, query, 5).next(6000));
  for (std::size_t i = 0; i < pieces.size(); i += 3) {
    ASSERT_EQ(pieces[i], 1);
    ASSERT_LE(std::abs(pieces[i + 2]), 1);  // within the data's range
  }
}

TEST(LabelSampler, WarnsOfEvidenceThatIsNearlyImpossibleAndMeetsIt) {
  Scm scm = blank_scm(labels_from("digraph { a }", "a\n0\n").schema);
  scm.weights.back() = -50;  // the logit's bias
  LabelSampler sampler(scm, parse_query(scm.model.schema, {}, Texts{"a=1"}), 0);
  EXPECT_EQ(sampler.next(3), std::vector<float>(3, 1));
  const CapturedLog log;
  sampler.warn();
  EXPECT_THAT(log.text,
              testing::HasSubstr(R"("given a=1" nearly impossible (a chance of 1.9e-22))"));
}

TEST(LabelSampler, GivesUpOnWhatThePapersScmNeverDraws) {
  const ScmModel model(labels_from("digraph { a }", "a\n0\n").schema,
                       {.node_width = 1, .node_layers = 0, .paper_wgan = true});
  const Scm scm{model, {0, -50}};
  EXPECT_THAT([&] { LabelSampler(scm, parse_query(model.schema, {}, Texts{"a=1"}), 0); },
              refuses("given a=1", "impossible"));
}

TEST(Overlap, NamesParentValuesThatTheDataLacks) {
  std::string csv = "a,b,c\n";  // b follows a, although the graph does not say so
  for (int i = 0; i < 40; ++i) csv += fmt::format("{0},{0},{1}\n", i % 2, i % 3 % 2);
  const Labels data = labels_from("digraph { a -> c; b -> c }", csv);
  const Overlap overlap(data.schema, Overlap(data).to_json_text());
  const std::vector all(3, true);
  const auto gaps = [&](const std::vector<float>& values, const std::vector<bool>& used) {
    return overlap.gaps(std::array{Overlap::Cases{values, used, std::vector(used.size(), true)}});
  };
  EXPECT_THAT(gaps(data.values, all), testing::IsEmpty());
  const std::vector<float> asked = {1, 0, 0, 1, 1, 0};
  EXPECT_THAT(gaps(asked, all), testing::ElementsAre(testing::AllOf(
                                    testing::HasSubstr("50%"), testing::HasSubstr("a=1, b=0"))));
  EXPECT_THAT(gaps(asked, {true, true, false}), testing::IsEmpty());
}

TEST(LabelCsv, SpellsASetValueAsItWasAskedForEvenOutOfRange) {
  const Scm scm = blank_scm(three_kinds());
  const CapturedLog log;
  const Query query =
      parse_query(scm.model.schema, Texts{"flag=no", "level=<7.5", "x=12.3456789"}, {});
  EXPECT_THAT(log.text, testing::HasSubstr("extrapolate"));
  const LabelCsv csv(scm.model.schema, query);
  std::string text = csv.header();
  csv.append_rows(LabelSampler(scm, query, 0).next(1), text);
  EXPECT_EQ(text, "flag,level,x\n0,<7.5,12.3456789\n");
}

TEST(ExampleQueries, PickTheValueThatSaysMostAboutItsParents) {
  std::string csv = "a,b,c\n";  // b is independent of a; c occurs only with a
  for (int i = 0; i < 400; ++i) csv += fmt::format("{},{},{:d}\n", i % 2, i / 2 % 2, i % 10 == 1);
  const Scm scm = fitted_scm(labels_from("digraph { a -> b; a -> c }", csv));
  const auto [first, second] = example_queries(scm);
  EXPECT_EQ(describe_query(scm.model.schema, first), "given c=1");
  EXPECT_EQ(describe_query(scm.model.schema, second), "do c=1");
}

}  // namespace
}  // namespace causalgan
