#include "causalgan/run/store/weights.h"

#include "causalgan/causalgan.h"
#include "causalgan/engine/nn/safetensors.h"
#include "causalgan/engine/nn/tensors.h"
#include "causalgan/image/editor/editor.h"
#include "causalgan/privacy/receipt.h"
#include "causalgan/run/store/regression_file.h"

namespace causalgan {
namespace {

TensorFile load_whole(const fs::path& path) {
  if (!fs::exists(path)) {
    throw InputError("{} does not exist: the run has not saved that stage yet", path.string());
  }
  TensorFile file = TensorFile::load(path);
  file.verify();
  return file;
}

at::Tensor weights_in(const TensorFile& file, const ParameterLayout& layout,
                      const std::string& prefix = "") {
  at::Tensor weights = file.get(prefix, layout);
  if (!weights.isfinite().all().item<bool>()) {
    throw InputError("{} holds weights that are not finite", file.source);
  }
  return weights;
}

void save_with_receipt(TensorFile& file, const fs::path& path, const std::string& receipt) {
  if (!receipt.empty()) file.metadata[kReceiptKey] = receipt;
  file.save(path);
}

}  // namespace

TensorFile load_on_every_rank(const fs::path& path, const Ranks& ranks) {
  TensorFile file = ranks.leads() ? load_whole(path) : TensorFile();
  if (ranks.count == 1) return file;
  const std::string bytes = ranks.broadcast(ranks.leads() ? read_file(path) : "");
  if (ranks.leads()) return file;
  const TemporaryFolder scratch;
  write_file_atomically(scratch.path() / path.filename(), bytes);
  return load_whole(scratch.path() / path.filename());
}

at::Tensor load_weights(const fs::path& path, const ParameterLayout& layout) {
  return weights_in(load_whole(path), layout);
}

Scm load_scm(const RunFolder& folder, const RunRecord& record, const Ranks& ranks) {
  const TensorFile file = load_on_every_rank(folder.scm(), ranks);
  const ScmModel model(record.schema, record.options.scm);
  Scm scm{model, {}, get_regressions(file, model)};
  if (!scm.regressions || std::ranges::any_of(*scm.regressions, &Regression::reads_network))
    scm.weights = values_of(weights_in(file, model.layout));
  return scm;
}

std::optional<Scm> networks_in(const Checkpoints& checkpoints, std::int64_t step,
                               const RunRecord& record) {
  if (!checkpoints.has_group(step, "controller")) return std::nullopt;
  const ScmModel model(record.schema, record.options.scm);
  return Scm{model, values_of(checkpoints.sampling_weights(step, "controller", model.layout))};
}

void save_scm(const fs::path& path, const Scm& scm, const std::string& receipt) {
  TensorFile file;
  if (!scm.weights.empty()) file.put("", scm.model.layout, to_tensor(scm.weights, {-1}, at::kCPU));
  put_regressions(file, scm);
  save_with_receipt(file, path, receipt);
}

Generator load_generator(const RunFolder& folder, const RunRecord& record) {
  Generator generator(record.schema, record.options.gan);
  generator.weights = load_weights(folder.generator(), generator.network.layout());
  return generator;
}

Editor load_editor(const RunFolder& folder, const RunRecord& record) {
  const TensorFile file = load_whole(folder.editor());
  Editor editor(record.schema, record.options.gan, record.options.editor);
  editor.weights = weights_in(file, editor.network.layout(), "editor.");
  editor.discriminator_weights = weights_in(file, editor.discriminator.layout(), "judge.");
  return editor;
}

void save_editor(const fs::path& path, const Editor& editor, const std::string& receipt) {
  TensorFile file;
  file.put("editor.", editor.network.layout(), editor.weights);
  file.put("judge.", editor.discriminator.layout(), editor.discriminator_weights);
  save_with_receipt(file, path, receipt);
}

void save_weights(const fs::path& path, const ParameterLayout& layout, const at::Tensor& weights,
                  const std::string& receipt) {
  TensorFile file;
  file.put("", layout, weights);
  save_with_receipt(file, path, receipt);
}

}  // namespace causalgan
