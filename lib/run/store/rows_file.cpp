#include "causalgan/run/store/rows_file.h"

#include "causalgan/causalgan.h"
#include "causalgan/core/json.h"
#include "causalgan/core/log.h"
#include "causalgan/engine/nn/safetensors.h"
#include "causalgan/engine/nn/tensors.h"

namespace causalgan {
namespace {

ObservedRows rows_in(const TensorFile& file, const Schema& schema) {
  const auto numbers = [&](const char* name) {
    return file.tensors.contains(name) ? values_of(file.tensors.at(name)) : std::vector<float>();
  };
  ObservedRows rows{{schema, numbers("values")}, {}, numbers("weights")};
  const std::vector<float> groups = numbers("groups");
  const std::size_t count = rows.labels.rows();
  if (count == 0 || file.tensors.at("values").size(-1) != std::ssize(schema) ||
      (!groups.empty() && groups.size() != count) ||
      (!rows.weights.empty() && rows.weights.size() != count) ||
      !std::ranges::all_of(groups,
                           [&](float g) { return g >= 0 && g <= static_cast<float>(count); }))
    throw InputError("its tensors do not fit the run");
  for (std::size_t i = 0; const float value : rows.labels.values) {
    const Variable& node = schema[i++ % schema.size()];
    if (node.is_discrete() && (value < 0 || value >= static_cast<float>(node.levels.size())))
      throw InputError(R"(it has a level that "{}" lacks)", node.name);
  }
  rows.groups.assign(groups.begin(), groups.end());
  return rows;
}

}  // namespace

void save_rows(const RunFolder& folder, const Schema& schema, const RowsView& rows) {
  TensorFile file;
  file.tensors["values"] = to_tensor(rows.values, {-1, std::ssize(schema)}, at::kCPU);
  if (!rows.groups.empty()) {
    file.tensors["groups"] =
        to_tensor(std::vector<float>(rows.groups.begin(), rows.groups.end()), {-1}, at::kCPU);
  }
  if (!rows.weights.empty()) file.tensors["weights"] = to_tensor(rows.weights, {-1}, at::kCPU);
  file.save(folder.rows(), kForOwnerAlone);
}

std::optional<ObservedRows> load_rows(const RunFolder& folder, const Schema& schema) try {
  if (!fs::exists(folder.rows())) return std::nullopt;
  const TensorFile file = TensorFile::load(folder.rows());
  file.verify();
  return rows_in(file, schema);
} catch (const InputError& error) {
  log_warning("{} cannot be used, so the model answers alone: {}", folder.rows().string(),
              plain_message(error));
  return std::nullopt;
}

}  // namespace causalgan
