#include "causalgan/run/store/record.h"

#include <nlohmann/json.hpp>

#include "causalgan/privacy/ledger.h"
#include "causalgan/scm/query/overlap.h"
#include "support/files.h"

namespace causalgan {
namespace {

std::string released_file(const char* name) {
  return read_file(fs::path(CAUSALGAN_SOURCE) / "tests/cli/format-1" / name);
}

std::string with_value(const char* name, const char* place, const nlohmann::json& value) {
  nlohmann::json json = nlohmann::json::parse(released_file(name));
  json.at(nlohmann::json::json_pointer(place)) = value;
  return json.dump();
}

TEST(Record, KeepsEveryValueOfAReleasedRun) {
  for (const char* name : {"run/run.json", "private/run.json"}) {
    const auto written =
        nlohmann::json::parse(to_json_text(parse_record(released_file(name), name))).flatten();
    const auto released = nlohmann::json::parse(released_file(name)).flatten();
    for (const auto& [place, value] : released.items()) {
      if (place.ends_with("/likelihood_weight")) continue;  // Nothing trains by that loss now.
      ASSERT_TRUE(written.contains(place)) << place;
      if (place.starts_with("/invocation") || place.ends_with("_version")) continue;
      EXPECT_EQ(written[place], value) << place;
    }
  }
}

TEST(Record, GetsTheChecksOfFlags) {
  const auto reading = [](const char* place, const nlohmann::json& value) {
    return [=] { parse_record(with_value("run/run.json", place, value), "run.json"); };
  };
  EXPECT_THAT(reading("/options/gan/model", "stylegan"),
              refuses("run.json", "options.gan.model", "dcgan, began", "stylegan"));
  EXPECT_THAT(reading("/options/gan/beta2", 7), refuses("beta2: expected a number from 0 to"));
  EXPECT_THAT(reading("/options/image_stage/checkpoint_every", 0), refuses("checkpoint_every"));
  EXPECT_THAT(reading("/options/image_stage/batch_size", 0), refuses("image stage needs"));
  EXPECT_THAT(reading("/options/gan/image_size", 0), refuses("image size"));
  EXPECT_THAT(reading("/options/gan/width", 2.5), refuses("width: expected a whole number"));
  EXPECT_THAT(reading("/options/gan/channels", 2), refuses("1 or 3"));
  EXPECT_THAT(reading("/options/seed", -1), refuses("options.seed"));
  EXPECT_THAT(reading("/options/privacy", "on"), refuses("expected an object"));
  EXPECT_THAT(reading("/options/window/high", -5), refuses("LO below HI"));
  EXPECT_THAT(reading("/options/controller/soft", true), refuses("needs a likelihood"));
  EXPECT_THAT(reading("/data/rows", 1e30), refuses("rows: expected a whole number"));
  EXPECT_THAT(reading("/nodes/1/name", "bright"), refuses("two nodes"));
  EXPECT_THAT([] { parse_record(std::string(100'000, '['), "run.json"); }, refuses("nested"));
}

TEST(Record, TheLedgerAndTheCoverageAreCheckedToo) {
  const auto reading = [](const char* place, const nlohmann::json& value) {
    return [=] { Ledger::parse(with_value("private/privacy.json", place, value), "p.json"); };
  };
  EXPECT_THAT(reading("/accountant", "gdp"), refuses("p.json", "gdp"));
  EXPECT_THAT(reading("/delta", 2), refuses("delta"));
  EXPECT_THAT(reading("/ledger/0/steps", 0.5), refuses("steps"));
  EXPECT_THAT(reading("/ledger/0/noise", 1e-300), refuses("no charge"));

  const Schema schema = parse_record(released_file("run/run.json"), "run.json").schema;
  EXPECT_NO_THROW(Overlap(schema, released_file("run/coverage.json")));
  EXPECT_THAT([&] { Overlap(schema, with_value("run/coverage.json", "/shade/rare_share", 9)); },
              refuses("shade"));
}

}  // namespace
}  // namespace causalgan
