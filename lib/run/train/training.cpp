#include "causalgan/run/train/training.h"

#include "causalgan/causalgan.h"
#include "causalgan/core/log.h"
#include "causalgan/engine/backend/torch_settings.h"
#include "causalgan/run/plan/resume.h"
#include "causalgan/run/store/held_out_list.h"
#include "causalgan/run/store/ledger_history.h"
#include "causalgan/run/train/stage_training.h"
#include "causalgan/run/use/report_page.h"

namespace causalgan {
namespace {

RunResult train_stages(const RunPlan& plan, const RunCallbacks& callbacks) {
  StageTraining training(plan, callbacks);
  RunResult& result = training.result;
  for (const StageKind& stage : stages_of(plan.options())) {
    if (!result.stage.empty() &&
        (!result.finished || plan.ranks.any(training.is_asked_to_stop()))) {
      result.finished = false;
      break;
    }
    const Position position = stage.train(training, stage);
    result.stage = stage.name;
    result.step = position.step;
    result.finished = position.finished;
  }
  if (result.finished) plan.data.remove_private_pack();
  if (plan.ranks.leads() && !training.is_asked_to_stop()) {
    if (plan.record.schema.size() > kManyNodes) log_info("writing the report");
    result.report = plan.folder.report();
    write_file_atomically(result.report, report_page(open_run({plan.folder.path.string()})));
  }
  return result;
}

/// The folder is this process's for as long as the result lives.
std::unique_ptr<File> claim_folder(const RunPlan& plan) {
  make_folder(plan.folder.path);
  auto lock = std::make_unique<File>(plan.folder.lock(), File::Mode::append);
  if (!lock->try_lock()) {
    throw InputError("another process is training in {}", plan.folder.path.string());
  }
  // The plan has checked this too, but only the lock keeps another process from starting here.
  if (!plan.resumes) plan.folder.require_free(plan.privacy.has_value());
  if (plan.resumes && plan.privacy && read_file(plan.folder.ledger()) != plan.privacy->found) {
    throw InputError("another process has just trained in {}. Run the command again.",
                     plan.folder.path.string());
  }
  return lock;
}

/// Deletes the files that a killed process left half written.
void remove_partial_files(const RunFolder& folder) {
  for (const fs::path& place :
       {folder.path, folder.path / "checkpoints", folder.samples(), folder.releases()}) {
    if (!fs::is_directory(place)) continue;
    for (const fs::path& path : visible_entries(place)) {
      const fs::path meant = path.stem().stem().extension();
      if (path.extension() == ".partial" &&
          (meant == ".safetensors" || meant == ".json" || meant == ".jsonl" || meant == ".png"))
        fs::remove(path);
    }
  }
}

void prepare_folder(const RunPlan& plan) {
  RunRecord record = plan.record;
  record.images_hash = plan.data.images_hash();
  if (plan.resumes) {
    require_same_images(plan.folder, read_record(plan.folder), record);
    remove_partial_files(plan.folder);
  }
  if (plan.goes_back) plan.folder.last_checkpoints().go_back_to(record.invocation.checkpoint);
  // The ledger comes first, so that a private run never lacks one.
  if (plan.privacy) {
    write_file_atomically(plan.folder.ledger(), plan.privacy->ledger.to_json_text());
    remember_spending(plan.options(), plan.privacy->planned);
  }
  if (const std::string& key = plan.options().holdout_key; !key.empty()) {
    AtomicFile file(plan.folder.holdout_key(), kForOwnerAlone);
    file.write(key);
    file.commit();
  }
  write_file_atomically(plan.folder.record(), to_json_text(record));
  if (const LoadedData* data = plan.data.disclosed(); data != nullptr && data->held_out_names)
    save_held_out_list(plan.folder, *data->held_out_names);
}

}  // namespace

void rehearse_run(const RunPlan& plan) {
  RunRecord record = plan.record;
  record.images_hash = plan.data.rehearse_packing(record.invocation);
  if (!plan.ranks.leads()) return;
  require_writable(plan.folder.path);
  if (plan.resumes) require_same_images(plan.folder, read_record(plan.folder), record);
}

RunResult train_run(const RunPlan& plan, const RunCallbacks& callbacks) {
  // Packing comes first, so that a bad image leaves no run folder behind.
  plan.data.pack(plan.record.invocation, plan.ranks);

  const std::unique_ptr<File> lock = plan.ranks.leads() ? claim_folder(plan) : nullptr;
  if (callbacks.on_start) callbacks.on_start();
  if (plan.ranks.leads()) prepare_folder(plan);
  // This keeps the stages' thread count in force for the drawing and reporting between them.
  const std::shared_ptr<const void> torch_settings = restore_torch_settings_later();
  return train_stages(plan, callbacks);
}

}  // namespace causalgan
