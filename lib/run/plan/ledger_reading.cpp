#include "causalgan/causalgan.h"
#include "causalgan/core/text.h"
#include "causalgan/engine/nn/safetensors.h"
#include "causalgan/privacy/receipt.h"
#include "causalgan/run/plan/privacy_plan.h"
#include "causalgan/run/stages.h"

// Reads a run's ledger, and checks that it speaks for the run's weights.
namespace causalgan {
namespace {

/// The receipt of each file that holds something learnt from the data. A file without one has an
/// empty text.
std::map<fs::path, std::string> read_receipts(const RunFolder& folder) {
  std::vector<fs::path> files = {folder.scm(), folder.start(), folder.generator(), folder.editor()};
  for (const fs::path& place : {folder.path / "checkpoints", folder.releases()}) {
    if (fs::is_directory(place)) std::ranges::move(visible_entries(place), back_inserter(files));
  }
  std::map<fs::path, std::string> receipts;
  for (const fs::path& file : files) {
    try {
      if (file.extension() == ".safetensors")
        receipts[file] = TensorFile::load_metadata(file)[kReceiptKey];
    } catch (const InputError&) {
      continue;  // Nobody can open weights that are absent or damaged.
    }
  }
  return receipts;
}

}  // namespace

// Training charges for steps before it takes them, so the ledger is read last. It then covers all
// that was read before it, even while the run trains.
Ledger read_ledger(const RunFolder& folder) {
  constexpr std::string_view kRemedy = "Put the newest ledger back, or start a new run.";
  const RunOptions options = read_record(folder).options;
  const std::map<fs::path, std::string> receipts = read_receipts(folder);
  // Without receipts, only the checkpoints' steps tell what the weights have cost.
  std::map<std::string, std::int64_t> saved_updates;
  for (const StageKind& stage : trained_stages_of(options)) {
    saved_updates[stage.name] =
        folder.checkpoints(stage.name).newest_step() * updates_per_step(options, stage.name);
  }

  const std::string path = folder.ledger().string();
  if (!fs::exists(path)) {
    throw InputError(
        "the privacy ledger {} is missing, so what the run has spent is unknown. Put it back, or "
        "start a new run.",
        path);
  }
  Ledger ledger = Ledger::parse(read_text_file(path), path);
  for (const auto& [stage, saved] : saved_updates) {
    if (const std::int64_t charged = ledger.updates_of(stage); charged < saved) {
      throw InputError("{} has {} of the {} stage, but a checkpoint has {}. {}", path,
                       count_of(charged, "update"), stage, saved, kRemedy);
    }
  }
  for (const auto& [file, receipt] : receipts) {
    if (receipt.empty() && options.privacy.revision >= 2) {
      throw InputError(
          "{} does not say what privacy it has cost, so this private run did not write it. Put the "
          "run's own file back.",
          file.string());
    }
    if (!receipt.empty() && !covers(ledger, receipt)) {
      throw InputError(
          "{} has cost privacy that {} does not show, so the ledger is older than these weights or "
          "is another run's. {}",
          file.string(), path, kRemedy);
    }
  }
  return ledger;
}

}  // namespace causalgan
