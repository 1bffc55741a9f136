#include "causalgan/scm/mechanisms/regression.h"

#include <cmath>

namespace causalgan {
namespace {

/// Computes the lines of one node's regression, for one tile of rows at a time.
class FeatureTile {
 public:
  FeatureTile(const Scm& scm, int node, const Regression& regression)
      : scm_(scm),
        node_(node),
        regression_(regression),
        inputs_(input_lines(scm.model, node, regression.reads_network)),
        lines_(inputs_ + static_cast<int>(regression.features.size())) {
    if (regression.reads_network) network_.emplace(scm.model.mechanisms[node]);
  }

  /// Calls use(first row, rows) after each tile of `values`.
  template <typename Use>
  void for_each(std::span<const float> values, const Use& use) {
    const std::int64_t nodes = scm_.model.nodes();
    const std::int64_t rows = std::ssize(values) / nodes;
    for (std::int64_t first = 0; first < rows; first += kTile) {
      const auto count = static_cast<int>(std::min<std::int64_t>(kTile, rows - first));
      read_inputs(values.subspan(first * nodes), count);
      for (int f = 0; f < std::ssize(regression_.features); ++f)
        compute(regression_.features[f], lines_[inputs_ + f], count);
      use(first, count);
    }
  }

  const Lines& lines() const { return lines_; }
  const float* feature(int index) const { return lines_[inputs_ + index]; }

 private:
  void read_inputs(std::span<const float> values, int rows) {
    const Schema& schema = scm_.model.schema;
    int line = 0;
    for (int encoded = 0; const int p : schema[node_].parents) {
      const Variable& parent = schema[p];
      for (int r = 0; r < rows; ++r) {
        const float value = values[r * schema.size() + p];
        lines_[line][r] = parent.is_discrete() ? value : parent.winsorized(value);
        if (network_) parent.encode(value, network_->input()[encoded] + r, kTile);
      }
      encoded += parent.features();
      ++line;
    }
    if (!network_) return;
    network_->forward(scm_.weights.data(), rows);
    const Lines& hidden = *network_->term(scm_.model.mechanisms[node_].size() - 1).input;
    for (int unit = 0; unit < hidden.count(); ++unit)
      std::copy_n(hidden[unit], rows, lines_[line++]);
  }

  void compute(const Feature& feature, float* __restrict out, int rows) const {
    using enum Feature::Kind;
    const std::vector<float>& numbers = feature.numbers;
    const bool adds = feature.kind == sum || feature.kind == hinge;
    std::fill_n(out, rows, adds ? numbers.back() : 1);
    for (std::size_t i = 0; i < feature.lines.size(); ++i) {
      const float* in = lines_[feature.lines[i]];
      const auto each = [&](const auto& change) {
        for (int r = 0; r < rows; ++r) out[r] = change(out[r], in[r]);
      };
      const float number = feature.kind == product ? 0 : numbers[i];
      if (adds) each([=](float total, float x) { return total + number * x; });
      if (feature.kind == product) each([](float total, float x) { return total * x; });
      if (feature.kind == match) each([=](float all, float x) { return x == number ? all : 0.0F; });
      if (feature.kind == band) {
        each([=, high = numbers[1]](float /*start*/, float x) {
          return x > number && x <= high ? 1.0F : 0.0F;
        });
      }
      if (feature.kind == logarithm) {
        each([&](float /*start*/, float x) {
          return numbers[1] * std::log(std::max(x - number, 1e-9F)) + numbers[2];
        });
      }
      if (feature.kind == lookup) {
        each([&](float /*start*/, float x) {
          return numbers[static_cast<int>(std::fmin(std::fmax(x, 0), numbers.size() - 1))];
        });
      }
    }
    for (int r = 0; r < rows && feature.kind == hinge; ++r) out[r] = std::abs(out[r]);
  }

  const Scm& scm_;
  int node_;
  const Regression& regression_;
  int inputs_;
  Lines lines_;
  std::optional<TileMlp> network_;
};

/// As a network's head does it, so that equal noise gives the counterfactuals of the Gumbel-max
/// model.
float draw_level(std::span<const double> logits, Random& random) {
  if (logits.size() == 1) return random.fine_uniform() * (1 + std::exp(-logits[0])) < 1 ? 1 : 0;
  std::pair<double, std::size_t> best = {-HUGE_VAL, 0};
  for (std::size_t k = 0; k < logits.size(); ++k)
    best = std::max(best, {logits[k] - std::log(-std::log(random.uniform())), k});
  return static_cast<float>(best.second);
}

}  // namespace

Scm scm_of(const Schema& schema, Regressions regressions) {
  return {{schema, {.node_layers = 0}}, {}, std::make_shared<Regressions>(std::move(regressions))};
}

int head_size(const Variable& node, MixtureForm form) {
  return node.is_discrete() ? node.features() : Mixture(node, form).outputs();
}

int input_lines(const ScmModel& model, int node, bool reads_network) {
  return static_cast<int>(model.schema[node].parents.size()) +
         (reads_network ? model.mechanisms[node].back().inputs : 0);
}

int count_replicates(const Scm& scm) {
  return scm.regressions ? static_cast<int>(scm.regressions->front().fits.size()) - 1 : 0;
}

void compute_features(const Scm& scm, int node, const Regression& regression,
                      std::span<const float> values, std::span<float> features) {
  const std::int64_t rows = std::ssize(values) / scm.model.nodes();
  FeatureTile tile(scm, node, regression);
  tile.for_each(values, [&](std::int64_t first, int count) {
    for (int f = 0; f < std::ssize(regression.features); ++f)
      std::copy_n(tile.feature(f), count, &features[f * rows + first]);
  });
}

std::vector<double> regression_heads(const Scm& scm, int node, std::span<const float> values) {
  const Regression& regression = (*scm.regressions)[node];
  const int size = head_size(scm.model.schema[node], regression.form);
  std::vector<double> heads(values.size() / scm.model.nodes() * size);
  FeatureTile tile(scm, node, regression);
  // The predictors become one matrix from all lines to the outputs.
  const int lines = tile.lines().count();
  const int first_feature = lines - static_cast<int>(regression.features.size());
  std::vector<float> matrix(size * lines);
  const float* coefficients = regression.fits[scm.replicate].data();
  for (const Predictor& predictor : regression.predictors) {
    for (const int output : predictor.outputs) {
      float* row = &matrix[output * lines + first_feature];
      std::transform(row, row + predictor.features, coefficients, row, std::plus());
    }
    coefficients += predictor.features;
  }
  Lines outputs(size);
  tile.for_each(values, [&](std::int64_t first, int count) {
    tile_product({matrix.data(), lines, 1, nullptr, &tile.lines(), &outputs, nullptr}, count);
    for (int r = 0; r < count; ++r) {
      for (int k = 0; k < size; ++k) heads[(first + r) * size + k] = outputs[k][r];
    }
  });
  return heads;
}

void draw_from_regression(const Scm& scm, int node, std::span<float> values,
                          std::span<const Random> noise) {
  const Variable& variable = scm.model.schema[node];
  if (variable.levels.size() == 1) {  // Its one logit would be taken for a binary node's.
    for (std::size_t r = 0; r < noise.size(); ++r) values[r * scm.model.nodes() + node] = 0;
    return;
  }
  const MixtureForm form = (*scm.regressions)[node].form;
  const Mixture mixture(variable, form);
  const std::size_t size = head_size(variable, form);
  const std::vector<double> heads = regression_heads(scm, node, values);
  for (std::size_t r = 0; r < noise.size(); ++r) {
    Random random = noise[r].at(node);
    values[r * scm.model.nodes() + node] =
        variable.is_discrete() ? draw_level({&heads[r * size], size}, random)
                               : mixture.draw(&heads[r * size], random.fine_uniform());
  }
}

double level_log_probability(std::span<const double> logits, float level, double* gradient,
                             double* hessian) {
  const std::size_t size = logits.size();
  // One logit is that of a binary node's level 1, beside a logit of 0 for its level 0.
  const double highest = size == 1 ? std::max(logits[0], 0.0) : std::ranges::max(logits);
  double total = size == 1 ? std::exp(-highest) : 0;
  for (std::size_t k = 0; k < size; ++k) {
    const double share = std::exp(logits[k] - highest);
    total += share;
    if (gradient != nullptr) gradient[k] = -share;
  }
  const std::size_t chosen = size == 1 ? (level > 0 ? 0 : 1) : static_cast<std::size_t>(level);
  for (std::size_t k = 0; k < size && gradient != nullptr; ++k) gradient[k] /= total;
  for (std::size_t a = 0; a < size && hessian != nullptr; ++a) {
    for (std::size_t b = 0; b < size; ++b) hessian[a * size + b] = gradient[a] * gradient[b];
    hessian[a * size + a] += gradient[a];
  }
  if (chosen < size && gradient != nullptr) ++gradient[chosen];
  return (chosen < size ? logits[chosen] : 0) - highest - std::log(total);
}

}  // namespace causalgan
