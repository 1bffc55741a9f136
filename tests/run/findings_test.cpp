#include "causalgan/run/use/findings.h"
#include "causalgan/run/use/trained_run.h"
#include "support/stages.h"

namespace causalgan {
namespace {

TEST(Findings, APoorFitIsToldByTrainingAndOnceByEachQuestionThatUsesIt) {
  // With all weights zero, each node is a fair coin, which is wrong only for m.
  std::string csv = "t,m,y\n";
  for (int r = 0; r < 800; ++r)
    csv += fmt::format("{},{:d},{}\n", r % 2, r / 4 % 10 > 0, r / 2 % 2);
  const Labels data = labels_from("digraph { t -> m -> y }", csv);
  const ScmModel model(data.schema, ScmOptions());
  const Scratch scratch;
  TrainedRun run{{scratch.path()}, {}, {model, std::vector<float>(model.layout.size())}, {}, {}};
  run.record.schema = data.schema;
  fs::create_directories(run.folder.samples());

  CapturedLog log;
  record_findings(run.folder, run.scm, data, 0, {}, 17);
  const std::string told = std::exchange(log.text, "");
  EXPECT_THAT(told, testing::HasSubstr("m is 1 in 90% of the data, but in 50% of the samples"));
  EXPECT_EQ(std::ranges::count(told, '\n'), 1);
  EXPECT_EQ(read_findings(run.folder).value_or(Findings()).dropped_rows, 17);

  const auto setting = [&](const std::string& text) {
    return parse_query(data.schema, std::array{text}, {});
  };
  run.warn_about(setting("t=1"), setting("t=0"), std::array{2});
  EXPECT_EQ(std::exchange(log.text, ""), told);
  run.warn_about({});
  EXPECT_EQ(std::exchange(log.text, ""), told);
  run.warn_about_counterfactuals(setting("t=1"), data.values, /*were_observed=*/true);
  EXPECT_EQ(std::exchange(log.text, ""), told);

  run.warn_about(setting("m=1"), std::array{2});
  run.warn_about({}, std::array{0});
  run.warn_about_counterfactuals(setting("m=1"), data.values, /*were_observed=*/true);
  write_file_atomically(run.folder.fit(), R"({"warnings": [], "marginals": []})");
  EXPECT_TRUE(read_findings(run.folder).has_value());
  run.warn_about({});
  EXPECT_EQ(log.text, "");
}

}  // namespace
}  // namespace causalgan
