#include "causalgan/run/use/withholding.h"

#include <ATen/ops/empty.h>

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/run/store/rows_file.h"
#include "causalgan/scm/mechanisms/reference_labels.h"
#include "causalgan/scm/regression/missing_values.h"

namespace causalgan {
namespace {

class Withholder {
 public:
  /// A run that keeps no rows is judged by as many of its own samples.
  explicit Withholder(const TrainedRun& run)
      : run_(run), schema_(run.record.schema), kept_(load_rows(run.folder, schema_)) {
    rows_ = kept_.value_or(ObservedRows{
        {schema_, reference_labels(
                      run.scm, kept_ ? 0 : std::min<std::int64_t>(run.record.rows, 100'000), 0)}});
    fewest_ = std::clamp<std::int64_t>(rows_.labels.rows() / 20, 1, 10);
    is_withheld_.resize(rows_.labels.rows());
  }

  Scm withhold() {
    for (const int n : all_nodes(schema_)) schema_[n].is_discrete() ? hide_levels(n) : hide_ends(n);
    Scm scm = run_.scm;
    scm.model.schema = schema_;
    if (needs_fit_) scm = scm_of(schema_, fit_again());
    if (!scm.regressions || !kept_) return scm;
    const auto regressions = std::make_shared<Regressions>(*scm.regressions);
    const Labels whole = complete_rows(rows_.labels);
    for (const int n : all_nodes(schema_)) drop_rare_features(scm, n, whole, (*regressions)[n]);
    scm.regressions = regressions;
    return scm;
  }

 private:
  float& value(std::int64_t row, int node) {
    return rows_.labels.values[row * schema_.size() + node];
  }

  /// Leaves out the rows whose value meets `is_rare`, unless they are enough.
  template <typename Condition>
  bool withhold_if_few(int node, const Condition& is_rare) {
    std::vector<std::int64_t> found;
    for (std::int64_t r = 0; r < rows_.labels.rows() && std::ssize(found) < fewest_; ++r) {
      if (is_rare(value(r, node))) found.push_back(r);
    }
    if (std::ssize(found) >= fewest_) return false;
    for (const std::int64_t r : found) is_withheld_[r] = needs_fit_ = true;
    return !found.empty();
  }

  void hide_levels(int n) {
    Variable& node = schema_[n];
    for (std::size_t k = 0; k < node.levels.size(); ++k) {
      if (!withhold_if_few(n, [k](float x) { return x == static_cast<float>(k); })) continue;
      hidden_.push_back(node.name + '=' + node.levels[k]);
      if (node.kind == NodeKind::categorical) node.levels[k] = fmt::format("withheld {}", k + 1);
    }
  }

  /// An end that few rows reach moves to where the rows further in suggest it to be. `sorted`
  /// starts at that end.
  double safe_end(const Variable& node, double end, std::span<const float> sorted) const {
    const auto at_end = std::ranges::count(sorted, node.standardise(end));
    // An end that no real row reaches was declared.
    if (at_end >= fewest_ || (at_end == 0 && kept_) || std::ssize(sorted) <= 3 * fewest_ ||
        std::ranges::count(node.traits.masses, end) > 0)
      return end;
    const auto number = [&](std::int64_t rank) {
      return node.mean + node.scale * sorted[rank - 1];
    };
    double moved = number(fewest_) + 1.5 * (number(fewest_) - number(3 * fewest_));
    const double digits = std::pow(10.0, 1 - std::floor(std::log10(node.scale)));
    moved = node.traits.step > 0
                ? node.step_value(std::round((moved - node.range.low) / node.traits.step))
                : std::round(moved * digits) / digits;
    return end >= 0 ? std::max(moved, 0.0) : moved;
  }

  void hide_ends(int n) {
    Variable& node = schema_[n];
    if (!node.traits.outliers.empty()) {
      hidden_.push_back("the outliers of " + node.name);
      needs_fit_ = true;
    }
    std::vector<float> sorted;
    for (std::int64_t r = 0; r < rows_.labels.rows(); ++r) {
      const float x = value(r, n);
      if (std::isnan(x)) continue;
      if (node.clamp(x) == x) {
        sorted.push_back(x);
      } else if (!node.traits.outliers.empty()) {
        is_withheld_[r] = true;
      }
    }
    std::ranges::sort(sorted);
    Range range{safe_end(node, node.range.low, sorted), 0};
    std::ranges::reverse(sorted);
    range.high = safe_end(node, node.range.high, sorted);
    // A skewed node's logarithms start from its lowest value.
    needs_fit_ = needs_fit_ || (node.traits.skewed && range.low != node.range.low);
    node.range = range;
    node.traits.outliers.clear();
  }

  Regressions fit_again() {
    std::vector<std::int64_t> shown;
    for (std::int64_t r = 0; r < rows_.labels.rows(); ++r) {
      if (!is_withheld_[r]) shown.push_back(r);
      for (const int n : all_nodes(schema_)) {
        if (!schema_[n].is_discrete()) value(r, n) = schema_[n].clamp(value(r, n));
      }
    }
    if (2 * std::ssize(shown) < rows_.labels.rows()) {
      throw InputError(
          "an export must leave out {}, and most rows have one of those. Merge rare levels with "
          "--map, or train with --dp-epsilon.",
          list_some(hidden_));
    }
    if (!hidden_.empty()) {
      log_warning(
          "the export leaves out {}, which would show single rows. Its answers are about the other "
          "{}.",
          list_some(hidden_), count_of(std::ssize(shown), "row"));
    }
    rows_ = select_rows(schema_, rows_.view(), shown);
    const RegressionFitOptions options =
        RegressionFitOptions{count_replicates(run_.scm), run_.record.options.seed}.with(rows_);
    return has_missing_values(rows_.labels)
               ? fit_with_missing_values(rows_.labels, options).regressions
               : fit_regressions(rows_.labels, options);
  }

  /// Empties each feature that marks a few rows, as a rare combination of levels does.
  void drop_rare_features(const Scm& scm, int node, const Labels& data,
                          Regression& regression) const {
    const auto size = std::ssize(regression.features);
    std::vector<std::int64_t> marked(size);
    const std::size_t at_once = 4096 * schema_.size();
    for (std::size_t first = 0; first < data.values.size(); first += at_once) {
      const auto part =
          std::span(data.values).subspan(first, std::min(at_once, data.values.size() - first));
      const at::Tensor features = at::empty({size, std::ssize(part) / std::ssize(schema_)});
      compute_features(scm, node, regression, part, floats_of(features));
      for (std::int64_t f = 0; f < size; ++f)
        marked[f] += std::ranges::count_if(floats_of(features[f]), [](float x) { return x != 0; });
    }
    for (std::int64_t f = 0; f < size; ++f) {
      if (marked[f] > 0 && marked[f] < fewest_)
        regression.features[f] = {Feature::Kind::sum, {}, {0}};
    }
    for (std::int64_t first = 0; const Predictor& predictor : regression.predictors) {
      for (int f = 0; f < predictor.features; ++f, ++first) {
        if (marked[f] == 0 || marked[f] >= fewest_) continue;
        for (std::vector<float>& fit : regression.fits) fit[first] = 0;
      }
    }
  }

  const TrainedRun& run_;
  Schema schema_;
  std::optional<ObservedRows> kept_;
  ObservedRows rows_;
  std::int64_t fewest_;
  std::vector<bool> is_withheld_;
  std::vector<std::string> hidden_;
  bool needs_fit_ = false;
};

}  // namespace

Scm without_rare_facts(const TrainedRun& run) {
  if (run.ledger || run.record.exported || run.scm.model.is_paper_wgan()) return run.scm;
  return Withholder(run).withhold();
}

}  // namespace causalgan
