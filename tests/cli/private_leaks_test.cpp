#include <set>

#include "causalgan/core/random.h"
#include "causalgan/core/ranks/cipher.h"
#include "cli/private_fixture.h"

// Plants a person who stands out, and looks for traces of them.
namespace causalgan {
namespace {

using testing::HasSubstr;
using testing::Not;

class Canary : public PrivateRun {
 protected:
  Canary() {
    std::string csv = "name,ward,age,cost,split\n";
    Random random(5);
    for (int r = 0; r < 1236; ++r) {
      const float age = 50 + 8 * random.normal();
      csv += fmt::format("n{},{},{:.3f},{:.3f},{}\n", r, r % 2 == 0 ? "east" : "west", age,
                         2 * age + 20 * (r % 2) + 5 * random.normal(), r < 1111 ? "train" : "test");
    }
    scratch.write("rows.csv", csv + "Zebedee,leprosy,91.917,7654321.5,train\n");
    scratch.write("study.dot", "digraph { ward -> cost; age -> cost }");
  }

  static constexpr const char* kStudy = "pretrain --graph study.dot --data rows.csv ";
  static constexpr const char* kDeclared =
      "--node ward:categorical:east,west --node age:continuous:0,100 --node cost:continuous:0,300 "
      "--where ward!=leprosy ";
};

TEST_F(Canary, NoWayOfSwitchingPrivacyOnPublishesAValueOrAnExactCount) {
  scratch.write("private.toml", "dp-epsilon = 1\n");
  std::set<int> counts;
  for (int i = 0;
       const std::string flags :
       {"--dp-epsilon 1", "--config private.toml", "--dp-noise 3 --steps 20",
        "--dp-epsilon 1 --dp-table-cells 0 --steps 20", "--dp-epsilon 1 --group-by name"}) {
    const std::string name = fmt::format("r{}", i++);
    succeed(fmt::format("{}{}{} --split-column split --replicates 20 --out {}", kStudy, kDeclared,
                        flags, name));
    succeed(fmt::format("export {0} --to {0}-export", name));
    // A checkpoint has so many digits that a few of them can occur by chance, inside a number.
    const char* canaries = R"(Zebedee|(^|[^0-9.])(91\.917|7654321))";
    EXPECT_EQ(shell(fmt::format("grep -rlE '{0}' rows.csv {1} {1}-export", canaries, name)).out,
              "rows.csv\n");
    const nlohmann::json data = json_file(name + "-export/run.json")["data"];
    EXPECT_TRUE(data["held_out_rows"].is_null());
    EXPECT_NEAR(data["rows"].get<int>(), 1111, 400);
    EXPECT_EQ(json_file(name + "/privacy.json")["units"], data["rows"]);
    EXPECT_EQ(json_file(name + "/privacy.json")["ledger"][0]["stage"], "count");
    counts.insert(data["rows"].get<int>());
    EXPECT_THAT(succeed("query " + name + " cost --json"), Not(HasSubstr(R"("interval": null)")));
  }
  EXPECT_GE(counts.size(), 3);

  const nlohmann::json rows = json_file("r0/run.json")["data"];
  succeed("pretrain --resume --out r0");
  EXPECT_EQ(json_file("r0/run.json")["data"], rows);
  shell("head -200 rows.csv > few.csv; tail -3 rows.csv >> few.csv");
  expect_refusal("pretrain --resume --out r0 --data few.csv", "row count has changed");
}

TEST_F(Canary, TheHoldoutsKeyIsNewForEachRunAndStaysOutOfExports) {
  const std::string command =
      fmt::format("{}{}--dp-epsilon 1 --replicates 0 --holdout 0.5 --out ", kStudy, kDeclared);
  succeed(command + "a");
  succeed(command + "b");
  const std::string key = file("a/holdout.key");
  EXPECT_NE(file("b/holdout.key"), key);
  EXPECT_EQ(shell("stat -c %a a/holdout.key").out, "600\n");
  succeed("pretrain --resume --out a");
  succeed("export a --to shared");
  EXPECT_EQ(shell("grep -rl " + key + " a shared").out, "a/holdout.key\n");
  shell("rm a/holdout.key");
  expect_refusal("pretrain --resume --out a", "holdout.key is missing");
}

TEST_F(Canary, AnOrdinaryExportKeepsNothingThatFewRowsDetermine) {
  succeed(kStudy + std::string("--out r"));
  ASSERT_THAT(file("r/run.json"), testing::AllOf(HasSubstr("leprosy"), HasSubstr("7654321.5")));
  EXPECT_THAT(run("export r --to shared").err, HasSubstr("the outliers of cost"));
  EXPECT_EQ(shell("grep -rlE 'leprosy|91.917|7654321' shared").out, "");
  const nlohmann::json nodes = json_file("shared/run.json")["nodes"];
  for (std::size_t n = 0; n < nodes.size(); ++n) {
    if (nodes[n]["name"] != "age") continue;
    EXPECT_LT(nodes[n]["range"][1], 80);
    EXPECT_NE(nodes[n]["range"][0], json_file("r/run.json")["nodes"][n]["range"][0]);
  }
  const auto answer =
      nlohmann::json::parse(succeed("query shared cost --do ward=west --against ward=east --json"));
  EXPECT_NEAR(answer["effect"]["difference"].get<double>(), 20, 1);
}

TEST(Cipher, HidesAMessageAndNoticesAChange) {
  const std::string key(32, 'k');
  const std::string text(64, 'a');
  std::string message = encrypted(text, key);
  EXPECT_THAT(message, Not(HasSubstr("aaaaaaaa")));
  EXPECT_NE(encrypted(text, key), message);
  EXPECT_EQ(decrypted(message, key), text);
  EXPECT_THROW(decrypted(message, std::string(32, 'x')), RunError);
  ++message.back();
  EXPECT_THROW(decrypted(message, key), RunError);
}

}  // namespace
}  // namespace causalgan
