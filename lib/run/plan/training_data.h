#pragma once

#include "causalgan/data/batch_plan.h"
#include "causalgan/engine/nn/safetensors.h"
#include "causalgan/image/gan/image_objective.h"
#include "causalgan/privacy/ledger.h"
#include "causalgan/run/plan/loading.h"
#include "causalgan/scm/mechanisms/objective.h"
#include "causalgan/scm/noisy/round_objective.h"

namespace causalgan {

/// The gate to a run's real rows.
///
/// In a private run, it hands them only to the objectives and to the releases of noisy statistics,
/// and every batch plan that it makes is private. The rest of the program learns only the schema
/// and the public counts.
class TrainingData {
 public:
  TrainingData() = default;
  /// `rows` is the data's number of rows, or in a private run, the public number of units.
  TrainingData(LoadedData data, RunOptions options, std::int64_t rows);

  const Schema& schema() const { return data_.labels.schema; }
  std::int64_t rows() const { return rows_; }
  std::int64_t held_out_rows() const { return data_.held_out_rows; }
  /// How many images the whole dataset has, as far as that is public; 0 without an image stage.
  std::int64_t images() const {
    return !data_.images ? 0 : disclosed() != nullptr ? data_.images->rows() : rows_;
  }

  /// Lines for the plan, which say where the labels and the images were found.
  const std::vector<std::string>& origins() const { return data_.origins; }
  /// Completes "held out" in the plan if --holdout is unset.
  const std::string& held_out_by() const { return data_.held_out_by; }

  /// The rows themselves, or null in a private run.
  const LoadedData* disclosed() const { return options_.privacy.is_on() ? nullptr : &data_; }
  /// A hash of the labels, which is empty in a private run.
  std::string labels_hash() const;

  // All ranks make these calls.

  /// Throws InputError if the ranks' labels or groups differ.
  void require_same(const Ranks& ranks) const;
  /// Opens or builds the pack, which `image_objective` needs. Throws InputError for an image that
  /// cannot be used.
  void pack(const Invocation& invocation, const Ranks& ranks) const;
  /// Removes a private run's pack from the cache, so that no copy of its images stays behind.
  void remove_private_pack() const;
  /// Fails where `pack` would, but writes nothing. Returns what `images_hash` would then be.
  std::string rehearse_packing(const Invocation& invocation) const;
  /// A hash of the packed images. It is empty in a private run, and without an image stage.
  std::string images_hash() const;
  /// A row's packed image. It throws in a private run.
  Image image(std::int64_t row) const;
  /// Up to `count` usable images, spread evenly over the training rows or over the held-out ones.
  /// It throws in a private run.
  std::vector<Image> some_images(std::int64_t count, bool held_out) const;
  /// The packed images with their labels. It throws in a private run.
  ImageData image_data(const Scm& scm) const;
  /// A private run needs the stage's `charge`, and draws a new key.
  BatchPlan batch_plan(std::int64_t batch_size, const Charge* charge, const Ranks& ranks) const;

  // These spend `charge`, and the caller must record that in the ledger. One rank calls them.

  /// The noisy counts of the run's TablePlan, each under the name of its node. If the release also
  /// runs a RoundFit, the file has all regressions too.
  TensorFile noisy_labels(const Charge& charge) const;
  /// A ImageStatisticsModel. The images must be packed.
  TensorFile noisy_images(const Charge& charge, const Scm& scm) const;

  // This object must outlive the objectives that it makes.
  std::unique_ptr<ScmObjective> scm_objective(at::Device device) const;
  std::unique_ptr<RoundObjective> round_objective(Regressions known, const DpSgd* privacy) const;
  std::unique_ptr<ImageObjective> image_objective(const Scm& scm, at::Device device) const;

 private:
  SecureKey key_for(const Charge& charge) const;
  /// The rows that a release reads: all of them, or a random one of each group.
  std::vector<std::int64_t> row_of_each_unit(const SecureKey& key) const;

  LoadedData data_;
  RunOptions options_;
  std::int64_t rows_ = 0;
  mutable std::shared_ptr<PackedImages> packed_;
};

}  // namespace causalgan
