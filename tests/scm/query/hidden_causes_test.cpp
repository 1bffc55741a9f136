#include "causalgan/scm/mechanisms/regression.h"
#include "causalgan/scm/query/changes.h"
#include "causalgan/scm/query/counterfactual.h"
#include "causalgan/scm/query/estimate.h"
#include "causalgan/scm/query/twin_network.h"
#include "support/files.h"

namespace causalgan {
namespace {

/// A random model of binary nodes, with a binary hidden cause for each bidirected edge. Its answers
/// are plain sums over all values.
class ConfoundedModel {
 public:
  /// For each node, the chance that an action makes it 1, or -1 if it has no action.
  using Acts = std::vector<double>;

  ConfoundedModel(int size, Random random) : size_(size), inputs_(size), chances_(size) {
    std::map<std::string, Declaration> names;
    std::vector<CausalGraph::Edge> edges;
    std::vector<CausalGraph::Edge> bidirected;
    for (int n = 0; n < size; ++n) {
      names[std::to_string(n)];
      for (int earlier = 0; earlier < n; ++earlier) {
        if (random.uniform() < 0.45) {
          edges.emplace_back(std::to_string(earlier), std::to_string(n));
          inputs_[n].push_back(earlier);
        }
        if (random.uniform() > 0.3 || hidden_ == 5) continue;
        bidirected.emplace_back(std::to_string(earlier), std::to_string(n));
        for (const int effect : {earlier, n}) inputs_[effect].push_back(size + hidden_);
        ++hidden_;
      }
    }
    for (int n = 0; n < size; ++n) {
      chances_[n].resize(1U << inputs_[n].size());
      for (double& chance : chances_[n]) chance = random.uniform(0.05, 0.95);
    }
    const CausalGraph graph("g", names, edges, bidirected);
    for (const CausalGraph::Node& node : graph.nodes())
      schema.emplace_back(Variable{"", {}, NodeKind::binary, {"0", "1"}, {}}).take_place_of(node);
  }

  /// The probability that the nodes in `mask` have the `values`, and those in `natural_mask` would
  /// have had the `natural_values`, after the actions. Bit n of each stands for node n.
  double chance(const Acts& acts, unsigned mask, unsigned values, unsigned natural_mask = 0,
                unsigned natural_values = 0) const {
    unsigned acted = 0;
    for (int n = 0; n < size_; ++n) acted |= acts[n] >= 0 ? 1U << n : 0;
    double total = 0;
    for (unsigned natural = 0; natural < 1U << (size_ + hidden_); ++natural) {
      for (unsigned chosen = 0; chosen <= acted; ++chosen) {
        const unsigned passed = (natural & ~acted) | chosen;
        if ((chosen & ~acted) != 0 || (passed & mask) != values ||
            (natural & natural_mask) != natural_values)
          continue;
        double product = std::exp2(-hidden_);
        for (int n = 0; n < size_; ++n) {
          unsigned cell = 0;
          for (const int input : inputs_[n]) cell = 2 * cell + (passed >> input & 1U);
          product *= (natural >> n & 1U) != 0 ? chances_[n][cell] : 1 - chances_[n][cell];
          if (acts[n] >= 0) product *= (passed >> n & 1U) != 0 ? acts[n] : 1 - acts[n];
        }
        total += product;
      }
    }
    return total;
  }

  /// The SCM that endless observations would give.
  Scm scm() const {
    Regressions regressions(size_);
    for (int n = 0; n < size_; ++n) {
      const std::vector<int>& parents = schema[n].parents;
      std::vector<float>& logits = regressions[n].fits.emplace_back();
      for (unsigned cell = 0; cell < 1U << parents.size(); ++cell) {
        Feature& match = regressions[n].features.emplace_back(Feature::Kind::match);
        unsigned mask = 1U << n;
        unsigned values = 0;
        for (int i = 0; i < std::ssize(parents); ++i) {
          match.lines.push_back(i);
          match.numbers.push_back(static_cast<float>(cell >> i & 1U));
          mask |= 1U << parents[i];
          values |= (cell >> i & 1U) << parents[i];
        }
        const Acts none(size_, -1);
        logits.push_back(static_cast<float>(
            std::log(chance(none, mask, values | 1U << n) / chance(none, mask, values))));
      }
      regressions[n].predictors = {{{0}, static_cast<int>(logits.size())}};
    }
    return {ScmModel(schema, {.node_width = 1}), {}, std::make_shared<Regressions>(regressions)};
  }

  Schema schema;

 private:
  int size_;
  int hidden_ = 0;
  std::vector<std::vector<int>> inputs_;
  std::vector<std::vector<double>> chances_;
};

TEST(HiddenCauses, EveryAnswerThatIsGivenIsTheTrueOne) {
  constexpr int kSize = 6;
  std::array<int, 4> confounded_answers{};
  int refusals = 0;
  for (int trial = 0; trial < 400; ++trial) {
    Random random = Random(5).at(trial);
    const ConfoundedModel model(kSize, random.at(0));
    const Scm scm = model.scm();
    const int x = static_cast<int>(random.bits() % 4);
    const int y = kSize - 1 - static_cast<int>(random.bits() % 2);
    const int z = (x + 1 + static_cast<int>(random.bits() % 3)) % 4;
    // The kinds are a plain action, one with evidence, one on the untreated, and one beside a draw.
    const int kind = trial % 4;
    std::vector actions = {fmt::format("{}=1", x)};
    if (kind == 3) actions.push_back(fmt::format("{}~0:0.8,1:0.2", z));
    const std::vector given(kind == 1 ? 1 : 0, fmt::format("{}=0", z));
    const std::vector before(kind == 2 ? 1 : 0, fmt::format("{}=0", x));
    Query query = parse_scenario(model.schema, {actions, given, before});
    const Target target{{{y, 1, "1"}}};
    if (!obstacle_to(model.schema, query, target.nodes()).empty()) {
      EXPECT_THAT([&] { estimate(scm, query, target, {}); }, refuses("not identifiable"));
      query.allows_unidentified = true;
      EXPECT_GT(estimate(scm, query, target, {}).value, 0);
      ++refusals;
      continue;
    }
    ConfoundedModel::Acts acts(kSize, -1);
    acts[x] = 1;
    if (kind == 3) acts[z] = 0.2;
    const unsigned seen = kind == 1 ? 1U << z : 0;
    const unsigned seen_before = kind == 2 ? 1U << x : 0;
    const double truth = model.chance(acts, seen | 1U << y, 1U << y, seen_before) /
                         model.chance(acts, seen, 0, seen_before);
    const Estimate answer = estimate(scm, query, target, {});
    EXPECT_TRUE(answer.is_exact);
    EXPECT_NEAR(answer.value, truth, 1e-5) << "trial " << trial;
    confounded_answers.at(kind) += model.schema[x].siblings.empty() ? 0 : 1;
  }
  EXPECT_THAT(confounded_answers, testing::Each(testing::Gt(15)));
  EXPECT_GT(refusals, 40);
}

TEST(HiddenCauses, SamplesAndCounterfactualsHaveTheTrueDistribution) {
  constexpr int kSize = 4;
  constexpr int kRows = 8000;
  int checked = 0;
  for (int trial = 0; checked < 12; ++trial) {
    const ConfoundedModel model(kSize, Random(6).at(trial));
    const Query query{{{trial % 2, 1, "1"}}, {}};
    if (model.schema[trial % 2].siblings.empty() ||
        !obstacle_to_counterfactuals(model.schema, query).empty())
      continue;
    const Scm scm = model.scm();
    const Worlds worlds = WorldSampler(scm, query.interventions, {}, 1).next(kRows);
    ConfoundedModel::Acts acts(kSize, -1);
    acts[trial % 2] = 1;
    const std::vector<float> drawn = LabelSampler(scm, query, 1).next(kRows);
    std::array<double, 1U << kSize> shares{};
    for (std::span rest(drawn); !rest.empty(); rest = rest.subspan(kSize))
      shares.at(std::lround(rest[0] + 2 * rest[1] + 4 * rest[2] + 8 * rest[3])) += 1.0 / kRows;
    for (unsigned cell = 0; cell < shares.size(); ++cell)
      EXPECT_NEAR(shares.at(cell), model.chance(acts, 15, cell), 0.02) << trial;
    for (int n = 0; n < kSize; ++n) {
      double share = 0;
      for (int r = 0; r < kRows; ++r) share += worlds.counterfactual[r * kSize + n] / kRows;
      EXPECT_NEAR(share, model.chance(acts, 1U << n, 1U << n), 0.02) << trial;
    }
    ++checked;
  }
}

TEST(Changes, AreReadOrRefusedWithTheCause) {
  const Schema schema = {{"age", {}, NodeKind::continuous, {}, {20, 80}, 50, 10, true, {.step = 1}},
                         {"CD4+", {}, NodeKind::binary, {"0", "1"}, {}},
                         {"kids", {}, NodeKind::categorical, {"0", "1", "2"}, {}}};
  const auto parse = [&](const std::vector<std::string>& actions) {
    return parse_scenario(schema, {actions});
  };
  const auto after = [&](const char* action, int node, float value) {
    const Query query = parse({action});
    return schema_after(schema, query)[node].format(
        apply_change(query.changes.at(0), schema[node], value, Random(1)));
  };
  const CapturedLog log;
  EXPECT_EQ(after("age += 10.5", 0, 3), "90.5");
  EXPECT_EQ(after("age-=30", 0, -3), "-10");
  EXPECT_EQ(after("age*=1.1", 0, 0.1F), "56.1");
  EXPECT_EQ(after("age~33:1", 0, 0), "33");
  EXPECT_EQ(after("kids+=1", 2, 1), "2");
  EXPECT_EQ(after("kids+=1", 2, 2), "2");
  EXPECT_THAT(log.text, testing::HasSubstr("from 2, that leads to no level"));
  EXPECT_EQ(parse({"CD4+=1"}).interventions.at(0).node, 1);
  EXPECT_EQ(parse({"age=+30"}).interventions.at(0).spelling, "30");
  EXPECT_THAT(log.text, testing::HasSubstr("write age+=30"));
  EXPECT_THAT([&] { parse({"CD4++=1"}); }, refuses("only numbers can be shifted"));
  EXPECT_THAT([&] { parse({"kids~0:0.2,1:0.2"}); }, refuses("add up to 0.4"));
  EXPECT_THAT([&] { parse({"kdis~uniform"}); }, refuses("Did you mean \"kids\"?"));
  EXPECT_THAT([&] { parse({"age+=1", "age=30"}); }, refuses("two actions"));
}

}  // namespace
}  // namespace causalgan
