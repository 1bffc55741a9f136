#include "query/label_sampler.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace causalgan {
namespace {

constexpr std::int64_t kCandidatesAtOnce = 8192;
constexpr std::int64_t kPatience = 20'000'000;       // rows to try before judging the evidence
constexpr std::int64_t kRarestEvidence = 2'000'000;  // one row in this many

}  // namespace

LabelSampler::LabelSampler(const Controller& controller, Query query, std::uint64_t seed)
    : controller_(controller),
      query_(std::move(query)),
      seed_(seed),
      interventions_(controller.model.nodes()) {
  for (const Assignment& set : query_.interventions) interventions_[set.node] = set.value;
}

void LabelSampler::draw_candidates() {
  const std::vector<float> values = controller_.generate(
      kCandidatesAtOnce,
      [&](std::int64_t r) { return Random(seed_, Purpose::sampled_labels, 0, tried_ + r); },
      interventions_);
  tried_ += kCandidatesAtOnce;
  const int nodes = controller_.model.nodes();
  for (auto row = values.begin(); row != values.end(); row += nodes) {
    if (std::ranges::all_of(query_.evidence,
                            [&](const Assignment& seen) { return row[seen.node] == seen.value; })) {
      waiting_.insert(waiting_.end(), row, row + nodes);
      ++accepted_;
    }
  }
}

std::vector<float> LabelSampler::next(std::int64_t rows) {
  const std::int64_t size = rows * controller_.model.nodes();
  while (std::ssize(waiting_) < size) {
    if (tried_ > kPatience && accepted_ < tried_ / kRarestEvidence) {
      throw InputError(R"(the model finds "{}" nearly impossible: {} of {} matched. )"
                       "Use fewer --given flags, or --do to force a value.",
                       describe_query(controller_.model.schema, query_), accepted_,
                       count_of(tried_, "row"));
    }
    draw_candidates();
  }
  std::vector<float> values(waiting_.begin(), waiting_.begin() + size);
  waiting_.erase(waiting_.begin(), waiting_.begin() + size);
  return values;
}

}  // namespace causalgan
