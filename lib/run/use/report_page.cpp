#include "causalgan/run/use/report_page.h"
#include <ranges>
#include <set>
#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"
#include "causalgan/graph/writers.h"
#include "causalgan/image/figures/figures.h"
#include "causalgan/image/gan/model_table.h"
#include "causalgan/image/scores/image_scores.h"
#include "causalgan/run/store/edit_scores_file.h"
#include "causalgan/run/store/ratings.h"
#include "causalgan/run/store/rows_file.h"
#include "causalgan/run/use/findings.h"
#include "causalgan/run/use/html.h"
#include "causalgan/run/use/status.h"
#include "causalgan/scm/effects/doubly_robust.h"
#include "causalgan/scm/query/example.h"
#include "causalgan/scm/query/twin_network.h"

namespace causalgan {
namespace {

constexpr std::int64_t kPanelCount = 25;
constexpr std::size_t kMostTableRows = 120;

/// Whether the report's tables show this marginal. For a binary node, they show only the share of
/// 1.
bool is_shown(const Schema& schema, const Marginal& marginal) {
  const auto node = std::ranges::find(schema, marginal.node, &Variable::name);
  return node == schema.end() || node->kind != NodeKind::binary || marginal.value == "1";
}

class Report {
 public:
  explicit Report(const TrainedRun& run)
      : run_(run),
        schema_(run.record.schema),
        seed_(run.record.options.seed),
        findings_(run.ledger ? std::nullopt : read_findings(run.folder)),
        observed_{schema_, LabelSampler(run.scm, {}, seed_).next(samples())},
        cells_(observed_) {}

  std::string write() {
    add_summary();
    add_graph();
    add_fit();
    add_overlap();
    add_examples();
    add_editor();
    if (const std::vector<Curve> curves = read_curves(run_.folder.metrics()); !curves.empty()) {
      page_.add_heading("Training");
      page_.add_curves(curves);
    }
    return page_.text();
  }

 private:
  std::int64_t samples() const {
    return std::clamp<std::int64_t>(400'000 / std::ssize(schema_), 2000, 20'000);
  }

  void add_summary() {
    if (run_.ledger)
      page_.add_notice(std::array{run_.ledger->statement()}, !run_.ledger->flaw().empty());
    const RunOptions& options = run_.record.options;
    std::vector<std::pair<std::string, std::string>> facts = {
        {"data", describe_rows(run_.record)}, {"graph", count_of(std::ssize(schema_), "node")}};
    if (findings_ && findings_->dropped_rows > 0) {
      facts.emplace(
          facts.begin() + 1, "dropped",
          count_of(findings_->dropped_rows, "row") + " with missing values or bad pictures");
    }
    if (options.images)
      facts.emplace_back("images", fmt::format("{}, {} x {}", recipe_of(options.gan).title,
                                               options.gan.image_size, options.gan.height()));
    if (!run_.ledger)
      facts.emplace_back("privacy", "none: this model may reveal its training data");
    std::vector<std::string> warnings =
        findings_ ? findings_->warnings : std::vector<std::string>();
    if (!run_.record.exported) {
      const RunStatus status = run_status(run_.folder, run_.record, run_.ledger);
      facts.emplace_back("training", status.describe());
      if (!status.finished)
        warnings.emplace_back("Training has not finished. Continue it with --resume.");
    }
    if (run_.generator &&
        generated_variety(run_.scm, *run_.generator, 16, seed_) < kCollapsedVariety) {
      warnings.emplace_back(
          "The generator has collapsed: it draws nearly one image for each label.");
    }
    const std::vector<Rating> ratings = read_ratings(run_.folder);
    if (const std::optional<Rating> best = best_rating(ratings)) {
      facts.emplace_back("best checkpoint",
                         fmt::format("step {}, at a distance of {:.3g} from real pictures",
                                     best->step, best->distance));
      if (ratings.back().copies > kMostCopies)
        warnings.push_back(fmt::format(
            "At the last checkpoint, {:.0f}% of the generated pictures were near copies of "
            "training pictures.",
            100 * ratings.back().copies));
    }
    page_.add_facts(facts);
    page_.add_notice(warnings, /*is_alarm=*/true);
  }

  void add_graph() {
    page_.add_heading("The graph");
    try {
      page_.add_drawing(graph_to_svg(causal_graph_of(schema_)));
    } catch (const InputError& too_large) {
      page_.add_text(too_large.what());
    }
    page_.add_text(
        "Answers to do, and counterfactuals, are only as right as this graph. It must show every "
        "common cause, measured or hidden.");
  }

  /// Adds a table with a row for each of `marginals` and a column for each of `names`. `shares(i)`
  /// gives the numbers in the row of marginal i.
  void add_table(const std::vector<std::string>& names, const std::vector<Marginal>& marginals,
                 const std::function<std::vector<double>(std::size_t)>& shares) {
    std::vector<Shares> rows;
    for (std::size_t i = 0; i < marginals.size() && rows.size() < kMostTableRows; ++i) {
      if (is_shown(schema_, marginals[i]))
        rows.push_back({marginals[i].node + ": " + marginals[i].value, shares(i)});
    }
    page_.add_shares(names, rows);
    if (rows.size() == kMostTableRows) page_.add_text("Further values are left out.");
  }

  void add_fit() {
    if (!findings_) {
      page_.add_heading("The model's labels");
      page_.add_text(run_.ledger
                         ? "A private run does not compare itself with its data."
                         : "The data's shares are not at hand. causalgan eval compares them.");
      const std::vector<Marginal> own = cells_.marginals(cells_.data_counts());
      return add_table({"model"}, own, [&](std::size_t i) { return std::vector{own[i].model}; });
    }
    page_.add_heading("Model against data");
    if (findings_->tvd)
      page_.add_text(fmt::format("The labels' total variation distance from the data is {:.3f}.",
                                 *findings_->tvd));
    const std::vector<Marginal>& all = findings_->marginals;
    add_table({"data", "model"}, all,
              [&](std::size_t i) { return std::vector{all[i].data, all[i].model}; });
  }

  /// Shows how comparable the two sides are of each of the binary causes with the most parents.
  void add_overlap() {
    constexpr std::size_t kMostTreatments = 3;
    constexpr std::int64_t kMostRows = 50'000;
    const MixedGraph graph = mixed_graph_of(schema_);
    std::set<int> causes;
    for (const std::vector<int>& parents : graph.parents)
      causes.insert(parents.begin(), parents.end());
    std::vector<int> treatments;
    std::ranges::copy_if(causes, std::back_inserter(treatments), [&](int n) {
      return schema_[n].kind == NodeKind::binary && !graph.parents[n].empty();
    });
    std::ranges::stable_sort(treatments, std::greater(),
                             [&](int n) { return graph.parents[n].size(); });
    treatments.resize(std::min(treatments.size(), kMostTreatments));
    const auto all = treatments.empty() ? std::nullopt : load_rows(run_.folder, schema_);
    if (!all) return;
    const ObservedRows rows =
        select_rows(schema_, all->view(), some_rows(all->labels.rows(), kMostRows));
    for (const int n : treatments) {
      const BackDoor question{n, {1, 0}, graph.parents[n], {}};
      if (suits_doubly_robust(rows, question, {})) add_balance({rows, question});
    }
  }

  void add_balance(const ArmWeights& arms) {
    const std::string& name = schema_[arms.question.treatment].name;
    page_.add_heading("Overlap and balance of " + name);
    page_.add_text(fmt::format(
        "To compare {0}=1 with {0}=0, the rows of each side are weighted to resemble all rows in "
        "the causes of {0}. A side with few such rows makes the intervals of effects wide.",
        name));
    const auto both = [&](const auto& share) {
      return std::vector<double>{share(arms.overlap[0]), share(arms.overlap[1])};
    };
    page_.add_shares(
        std::array{name + "=1", name + "=0"},
        std::array<Shares, 2>{
            {{"share of the population that its rows resemble",
              both([](const ArmOverlap& arm) { return 1 - arm.uncovered; })},
             {"share of its rows that count after weighting", both([](const ArmOverlap& arm) {
                return arm.effective_rows / static_cast<double>(arm.rows);
              })}}});
    page_.add_text(
        "The sides differ by this many standard deviations in each cause. Under 0.1 is usually "
        "called balanced.");
    std::vector<Shares> rows;
    for (const auto& [covariate, before, after] : arms.balance()) {
      if (rows.size() < kMostTableRows)
        rows.push_back({covariate, {std::abs(before), std::abs(after)}});
    }
    page_.add_shares(std::array<std::string, 2>{"as they are", "weighted"}, rows);
  }

  void add_examples() {
    const std::array<Query, 2> queries = example_queries(run_.scm);
    const std::vector<Assignment>& action = queries[1].interventions;
    if (action.empty()) return;
    page_.add_heading(queries[0].evidence.empty() ? "Two actions" : "Seeing and doing");
    page_.add_text(
        "given keeps the individuals who have a value, which also shifts its causes. do sets the "
        "value for everyone, which moves only its effects.");
    std::vector<std::string> names;
    std::vector<std::vector<Marginal>> columns;
    std::vector<Panel> panels;
    for (const Query& query : queries) {
      names.push_back(describe_query(schema_, query));
      // The paper WGAN meets evidence only by rejection, which is slow, so it draws fewer
      // rows.
      const std::int64_t rows = run_.scm.model.is_paper_wgan() ? 1000 : samples();
      columns.push_back(
          cells_.marginals(cells_.count(LabelSampler(run_.scm, query, seed_).next(rows))));
      if (run_.generator)
        panels.push_back(draw_panel(run_.scm, *run_.generator, query, kPanelCount, seed_));
    }
    page_.add_panels(panels);
    add_table(names, columns[0],
              [&](std::size_t i) { return std::vector{columns[0][i].model, columns[1][i].model}; });
    add_counterfactuals(action);
  }

  /// Adds the counterfactuals of the example's intervention, and of an intervention on one parent
  /// of the example's node.
  void add_counterfactuals(const std::vector<Assignment>& example) {
    page_.add_heading("Counterfactuals");
    std::vector<Assignment> actions = example;
    for (const int parent :
         schema_[example.front().node].parents | std::views::reverse | std::views::take(1)) {
      const Variable& node = schema_[parent];
      const std::string spelling = node.format(node.is_discrete() ? 0 : 1.5F, /*digits=*/1);
      actions.push_back({parent, node.parse(spelling).value_or(0), spelling});
    }
    for (const Assignment& action : actions) {
      if (!obstacle_to_counterfactuals(schema_, {{action}, {}}).empty()) continue;
      const Worlds worlds = WorldSampler(run_.scm, {action}, {}, seed_).next(2000);
      std::vector<Shares> moved;
      for (std::size_t n = 0; n < schema_.size() && moved.size() < kMostTableRows; ++n) {
        double share = 0;
        for (std::size_t i = n; i < worlds.factual.size(); i += schema_.size())
          share += worlds.factual[i] != worlds.counterfactual[i] ? 1.0 / 2000 : 0;
        if (share > 0) moved.push_back({schema_[n].name, {share}});
      }
      page_.add_text(
          fmt::format("The same individuals, before and after do {}. Nodes that the table lacks "
                      "change in nobody.",
                      action.describe(schema_)));
      if (run_.generator)
        page_.add_panels(draw_worlds(*run_.generator,
                                     WorldSampler(run_.scm, {action}, {}, seed_).next(kPanelCount),
                                     {action}, seed_));
      page_.add_shares(std::array{std::string("changes in this share")}, moved);
    }
  }

  void add_editor() {
    const std::optional<RealEditScores> scores =
        run_.editor ? read_edit_scores(run_.folder, schema_) : std::nullopt;
    if (!scores) return;
    page_.add_heading("The editor");
    page_.add_notice(scores->warnings, /*is_alarm=*/true);
    page_.add_text(fmt::format(
        "Each node was given another value in {} that the editor {}. Completeness is the share of "
        "the way that the edits go towards pictures which have the new labels, so 1 is a whole "
        "change. Realism is the share of edits that resemble such pictures, where those themselves "
        "reach 0.95. The intervals are 95% ones.",
        count_of(scores->images, run_.ledger ? "generated picture" : "real picture"),
        scores->are_unseen ? "never saw" : "trained on"));
    std::vector<std::vector<std::string>> directions = {
        {"edit", "pictures", "completeness in pixels", "in features", "realism"}};
    std::vector<std::vector<std::string>> readings = {
        {"node", "effectiveness", "other labels kept", "change", "reversibility"}};
    const auto cell = [](double x) { return std::isnan(x) ? "unknown" : fmt::format("{:.3f}", x); };
    for (const NodeEditScores& node : scores->nodes) {
      const std::string& name = schema_[node.node].name;
      readings.push_back({name, cell(node.effectiveness), cell(node.others_kept), cell(node.change),
                          cell(node.reversibility)});
      for (const auto& [to, quality] : node.directions) {
        directions.push_back({fmt::format("{} to {}", name, to), fmt::to_string(quality.images),
                              quality.completeness.text(), quality.feature_completeness.text(),
                              quality.realism.text()});
      }
    }
    page_.add_table(directions);
    if (fs::exists(run_.folder.edit_sheet()))
      page_.add_image(read_file(run_.folder.edit_sheet()), "Pictures beside their edits");
    page_.add_text(
        "Effectiveness is the share of edits in which a separate classifier reads the new value, "
        "which a faint mark can achieve. Change is the mean distance from the original, from 0 for "
        "none to 1 for black against white. Reversibility is that distance after the edit has been "
        "undone.");
    page_.add_table(readings);
  }

  const TrainedRun& run_;
  const Schema& schema_;
  std::uint64_t seed_;
  std::optional<Findings> findings_;
  Labels observed_;  // samples of the SCM
  LabelComparison cells_;
  HtmlPage page_{"causalgan report"};
};

}  // namespace

std::string report_page(const TrainedRun& run) {
  return Report(run).write();
}

}  // namespace causalgan
