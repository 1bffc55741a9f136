#include "causalgan/run/plan/training_data.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/log.h"
#include "causalgan/core/text.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/gan/models.h"
#include "causalgan/image/gan/start/image_release.h"
#include "causalgan/run/plan/packing.h"
#include "causalgan/run/store/covered_places.h"
#include "causalgan/run/store/regression_file.h"
#include "causalgan/scm/noisy/table_regressions.h"

namespace causalgan {
namespace {

void require_disclosed(const TrainingData& data) {
  if (data.disclosed() == nullptr)
    throw std::logic_error("a private run's pictures are for its objectives alone");
}

}  // namespace

TrainingData::TrainingData(LoadedData data, RunOptions options, std::int64_t rows)
    : data_(std::move(data)), options_(std::move(options)), rows_(rows), packed_(data_.packed) {}

std::string TrainingData::labels_hash() const {
  return disclosed() == nullptr ? "" : hash_hex(as_chars(std::span(data_.labels.values)));
}

void TrainingData::require_same(const Ranks& ranks) const {
  if (disclosed() != nullptr) return;  // the records are compared, and they have the hash
  ranks.require_same({{"the labels' hash", hash_hex(as_chars(std::span(data_.labels.values)))},
                      {"the groups' hash", hash_hex(as_chars(std::span(data_.groups)))}});
}

void TrainingData::pack(const Invocation& invocation, const Ranks& ranks) const {
  if (!data_.images) return;
  // The messages of packing count the images.
  const auto quiet = disclosed() == nullptr ? std::make_unique<QuietLog>() : nullptr;
  if (!packed_) packed_ = pack_images(*data_.images, framing_of(options_), invocation, ranks);
  packed_->select(data_.rows);
  packed_->fall_back_on(*data_.images);
}

void TrainingData::remove_private_pack() const {
  if (packed_ && disclosed() == nullptr) packed_->remove_file();
}

std::string TrainingData::rehearse_packing(const Invocation& invocation) const {
  if (!data_.images) return "";
  const Framing framing = framing_of(options_);
  require_true_statements("--cache-dir", cache_folder(invocation), std::nullopt);
  packed_ = PackedImages::open_without_building(*data_.images, framing, cache_folder(invocation));
  if (packed_) {
    packed_->select(data_.rows);
    return images_hash();
  }
  if (images() > 10'000) log_info("checking {}", count_of(images(), "image"));
  std::vector<std::string> of_rows;
  const BadImages bad = decode_all(*data_.images, framing, invocation.threads, [&](auto block) {
    for (; !block.empty(); block = block.subspan(framing.bytes()))
      of_rows.push_back(hash_hex(as_chars(block.first(framing.bytes()))));
  });
  require_usable(bad, data_.rows);
  std::string hashes;
  for (const std::int64_t row : data_.rows) hashes += of_rows[row];
  return disclosed() == nullptr ? "" : hash_hex(hashes);
}

std::string TrainingData::images_hash() const {
  if (disclosed() == nullptr || !packed_) return "";
  std::string hashes;
  for (std::int64_t row = 0; row < rows(); ++row) hashes += hash_hex(as_chars(packed_->row(row)));
  return hash_hex(hashes);
}

Image TrainingData::image(std::int64_t row) const {
  require_disclosed(*this);
  return packed_->image(row);
}

std::vector<Image> TrainingData::some_images(std::int64_t count, bool held_out) const {
  require_disclosed(*this);
  const std::vector<std::int64_t>& among = held_out ? data_.other_rows : data_.rows;
  count = std::min<std::int64_t>(count, std::ssize(among));
  std::vector<Image> images;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t row = among[i * std::ssize(among) / count];
    if (!packed_->bad().contains(row)) images.push_back(packed_->image_at(row));
  }
  return images;
}

ImageData TrainingData::image_data(const Scm& scm) const {
  require_disclosed(*this);
  return {data_.labels, *packed_, scm, options_.flip == true};
}

BatchPlan TrainingData::batch_plan(std::int64_t batch_size, const Charge* charge,
                                   const Ranks& ranks) const {
  if (disclosed() != nullptr) return {rows(), batch_size, options_.seed};
  if (charge == nullptr || charge->mechanism.sample_rate != sample_rate(batch_size, rows_)) {
    throw std::logic_error("a private stage must read the batches that the ledger charges for");
  }
  const DpSgd privacy{charge->clip, charge->mechanism.noise,
                      SecureKey::from_bytes(ranks.broadcast(key_for(*charge).bytes()))};
  BatchPlan plan(data_.labels.rows(), batch_size, options_.seed, privacy, data_.groups);
  plan.set_public_units(rows_);
  return plan;
}

SecureKey TrainingData::key_for(const Charge& charge) const {
  const std::optional<std::uint64_t>& seed = options_.privacy.insecure_seed;
  return seed ? SecureKey::from_seed(*seed, charge.stage) : SecureKey::fresh();
}

std::vector<std::int64_t> TrainingData::row_of_each_unit(const SecureKey& key) const {
  std::vector<std::int64_t> chosen;
  BatchPlan(data_.labels.rows(), data_.labels.rows(), 0, {1, 1, key}, data_.groups)
      .real_rows(1, chosen);
  return chosen;
}

TensorFile TrainingData::noisy_labels(const Charge& charge) const {
  const SecureKey key = key_for(charge);
  Release release(key, charge.mechanism.noise);
  const std::vector<std::int64_t> rows = row_of_each_unit(key);
  const TablePlan plan(schema(), options_.scm.table_cells.value_or(0));
  const double share = options_.scm.is_released ? plan.share() : 1;
  const CountTables tables = release_tables(plan, data_.labels, rows, release, share);
  TensorFile file;
  for (std::size_t t = 0; t < tables.size(); ++t)
    file.tensors[schema()[plan.tables[t].node].name] = to_tensor(tables[t], {-1}, at::kCPU);
  if (share == 1) return file;
  const int replicates = options_.scm.replicates.value_or(0);
  const RoundFit::Setting setting{
      schema(),
      regressions_of_tables(plan, schema(), tables, release.noise() / std::sqrt(share), replicates,
                            options_.seed),
      static_cast<double>(rows_), 0, options_.seed};
  put_regressions(file, scm_of(schema(), release_in_rounds(setting, data_.labels, rows, release,
                                                           1 - share, replicates)));
  return file;
}

TensorFile TrainingData::noisy_images(const Charge& charge, const Scm& scm) const {
  const SecureKey key = key_for(charge);
  Release release(key, charge.mechanism.noise);
  return release_image_model({data_.labels, *packed_, scm}, row_of_each_unit(key), rows_,
                             options_.gan, options_.seed, release)
      .to_file();
}

std::unique_ptr<ScmObjective> TrainingData::scm_objective(at::Device device) const {
  return std::make_unique<ScmObjective>(data_.labels, options_.scm, options_.seed, device);
}

std::unique_ptr<RoundObjective> TrainingData::round_objective(Regressions known,
                                                              const DpSgd* privacy) const {
  RoundObjective::Steps steps{options_.scm_stage.steps, options_.scm_stage.batch_size};
  if (privacy != nullptr)
    std::tie(steps.noise, steps.clip) = std::pair(privacy->noise, privacy->clip);
  return std::make_unique<RoundObjective>(
      data_.labels,
      RoundFit::Setting{schema(), std::move(known), static_cast<double>(rows_), 0, options_.seed},
      steps);
}

std::unique_ptr<ImageObjective> TrainingData::image_objective(const Scm& scm,
                                                              at::Device device) const {
  return make_image_objective({data_.labels, *packed_, scm, options_.flip == true}, options_.gan,
                              options_.seed, device);
}

}  // namespace causalgan
