#include "causalgan/privacy/spending.h"
#include <algorithm>

namespace causalgan {

Spending::Spending(Ledger& ledger, fs::path path, std::string stage, std::int64_t updates_per_step)
    : ledger_(ledger),
      path_(std::move(path)),
      stage_(std::move(stage)),
      updates_per_step_(updates_per_step) {}

std::int64_t Spending::last_step(std::int64_t resumed, std::int64_t planned) const {
  if (ledger_.budget == 0) return planned;
  const std::int64_t left = planned * updates_per_step_ - ledger_.updates_of(stage_);
  return std::min(planned, resumed + std::max<std::int64_t>(left, 0) / updates_per_step_);
}

void Spending::pay(std::int64_t step, std::int64_t last_step) {
  // The block's size is a compromise: a crash wastes the rest of a block, but each block costs a
  // run of the accountant.
  const std::int64_t block = std::clamp<std::int64_t>(last_step / 40, 1, 200);
  if (paid_ahead_ == 0) add_steps(std::min(block, last_step - step + 1));
  --paid_ahead_;
}

void Spending::refund() {
  if (paid_ahead_ > 0) add_steps(-paid_ahead_);
}

Ledger Spending::taken() const {
  Ledger ledger = ledger_;
  ledger.add_updates(stage_, -paid_ahead_ * updates_per_step_);
  return ledger;
}

void Spending::add_steps(std::int64_t steps) {
  ledger_.add_updates(stage_, steps * updates_per_step_);
  if (!path_.empty()) {
    epsilon_ = ledger_.epsilon();
    write_file_atomically(path_, ledger_.to_json_text(epsilon_));
  }
  paid_ahead_ += steps;
}

}  // namespace causalgan
