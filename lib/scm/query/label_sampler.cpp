#include "causalgan/scm/query/label_sampler.h"
#include <algorithm>
#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/scm/query/twin_mechanisms.h"

namespace causalgan {
namespace {

constexpr std::int64_t kCandidatesAtOnce = 4096;
constexpr double kMostTriesPerRow = 2000;
constexpr double kRareEvidence = 1e-4;

std::shared_ptr<const Scm> rewire_if_needed(const Scm& scm, const Query& query,
                                            std::span<const int> enough) {
  const Schema& schema = scm.model.schema;
  if (!needs_twin_network(schema, query)) return nullptr;
  const std::vector<int> all = all_nodes(schema);
  const bool takes_all = enough.empty() || obstacle_to(schema, query, all).empty();
  return std::make_shared<const Scm>(twin_scm(scm, query, takes_all ? all : enough));
}

}  // namespace

LabelSampler::LabelSampler(const Scm& scm, const Query& query, std::uint64_t seed,
                           std::span<const int> enough)
    : twin_(rewire_if_needed(scm, query, enough)),
      nodes_(scm.model.nodes()),
      question_(describe_query(scm.model.schema, query)),
      seed_(seed),
      weighting_(twin_ ? *twin_ : scm, twin_ ? twin_->twin_mechanisms->twin_network().query : query,
                 seed) {
  if (query.evidence.empty() && query.before.empty()) return;
  exact_ = Enumeration::of(twin_ ? *twin_ : scm, weighting_.constraints());
  if (exact_) {
    mass_ = exact_->mass();
  } else {
    measure_weights();
  }
  // Every weight is 0 or 1 for the paper WGAN, so plain rejection is exact.
  if (scm.model.is_paper_wgan()) {
    bound_ = 1;
    excess_ = 0;
  }
  if (!(mass_ > 0))
    throw InputError(
        R"(the model finds "{}" impossible. Use fewer --given flags, or --do to force a value.)",
        question_);
}

// Estimates mass_, bound_ and excess_ from trial rows that `next` never returns. It draws more rows
// while only a few of them carry the weight.
void LabelSampler::measure_weights() {
  constexpr std::int64_t kFirst = std::int64_t{1} << 60U;
  constexpr std::int64_t kFewest = 65'536;
  constexpr std::int64_t kMost = 8'000'000;
  std::vector<double> weights;
  double total = 0;
  double largest = 0;
  for (std::int64_t rows = 0; rows < kFewest || (rows < kMost && total <= 30 * largest);
       rows += kCandidatesAtOnce) {
    for (const double weight : weighting_.draw(kFirst + rows, kCandidatesAtOnce, {}).weights) {
      weights.push_back(weight);
      total += weight;
      largest = std::max(largest, weight);
    }
  }
  mass_ = total / static_cast<double>(weights.size());
  bound_ = std::min(largest, kMostTriesPerRow * mass_);
  for (const double weight : weights) excess_ += std::max(weight - bound_, 0.0) / total;
}

std::vector<float> LabelSampler::next(std::int64_t rows) {
  const auto size = static_cast<std::int64_t>(rows * nodes_);
  for (; std::ssize(waiting_) < size; tried_ += kCandidatesAtOnce) {
    auto [values, weights] =
        weighting_.draw_whole(tried_, kCandidatesAtOnce, exact_ ? &*exact_ : nullptr);
    if (twin_) values = twin_->twin_mechanisms->project(values);
    for (std::int64_t r = 0; r < kCandidatesAtOnce; ++r) {
      if (weights[r] < bound_ &&
          Random(seed_, Purpose::acceptance, 0, tried_ + r).fine_uniform() * bound_ >= weights[r])
        continue;
      std::ranges::copy(std::span(values).subspan(r * nodes_, nodes_),
                        std::back_inserter(waiting_));
    }
  }
  std::vector<float> values(waiting_.begin(), waiting_.begin() + size);
  waiting_.erase(waiting_.begin(), waiting_.begin() + size);
  return values;
}

void LabelSampler::warn() const {
  if (mass_ < kRareEvidence) {
    log_warning(
        R"(the model finds "{}" nearly impossible (a chance of {:.1e}), so the answer rests on very little data)",
        question_, mass_);
  }
  if (excess_ > 0.01) {
    log_warning(
        "this evidence is too hard to meet exactly: about {:.0f}% of the probability is misplaced",
        100 * excess_);
  }
}

}  // namespace causalgan
