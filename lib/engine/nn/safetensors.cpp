#include "causalgan/engine/nn/safetensors.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>
#include <fmt/ranges.h>

#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>

#include "causalgan/causalgan.h"
#include "causalgan/core/hash.h"
#include "causalgan/core/json.h"
#include "causalgan/engine/nn/tensors.h"

// The format: the header's length as 8 bytes, the header in JSON, then the tensors' bytes.
namespace causalgan {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");
constexpr std::size_t kLengthBytes = sizeof(std::uint64_t);
constexpr std::string_view kMetadataKey = "__metadata__";

constexpr const char* kChecksumKey = "checksum";

std::string checksum_of(const TensorFile& file) {
  std::string lines;
  for (const auto& [name, tensor] : file.tensors) {
    const at::Tensor host = tensor.cpu().contiguous();
    lines += fmt::format("{} {}\n", name, hash_hex(as_chars(floats_of(host))));
  }
  for (const auto& [key, value] : file.metadata) {
    if (key != kChecksumKey) lines += fmt::format("{} {}\n", key, value);
  }
  return hash_hex(lines);
}

at::Tensor read_tensor(const std::string& name, const nlohmann::json& entry,
                       std::string_view data) {
  if (entry.at("dtype") != "F32") throw InputError(R"("{}" is not float32)", name);
  const auto shape = entry.at("shape").get<std::vector<std::int64_t>>();
  const auto [begin, end] = entry.at("data_offsets").get<std::pair<std::size_t, std::size_t>>();
  if (begin > end || end > data.size()) throw InputError(R"(it ends before "{}" does)", name);

  double bytes = sizeof(float);  // a double, so that no shape can overflow it
  for (const std::int64_t extent : shape) bytes *= extent < 0 ? NAN : static_cast<double>(extent);
  if (bytes != static_cast<double>(end - begin)) {
    throw InputError(R"("{}" has shape {} but {} bytes)", name, shape, end - begin);
  }
  at::Tensor tensor = at::empty(shape, at::kFloat);
  data.copy(static_cast<char*>(tensor.data_ptr()), end - begin, begin);
  return tensor;
}

TensorFile read_safetensors(const fs::path& path, bool with_tensors) {
  const MappedFile mapped(path);
  std::string_view bytes = mapped.bytes();
  TensorFile file;
  file.source = path.string();
  try {
    std::uint64_t length = 0;
    if (bytes.size() < kLengthBytes) throw InputError("it has only {} bytes", bytes.size());
    std::memcpy(&length, bytes.data(), kLengthBytes);
    bytes.remove_prefix(kLengthBytes);
    if (length > bytes.size()) throw InputError("it ends before its header does");
    const auto header = nlohmann::json::parse(bytes.substr(0, length));
    for (const auto& [name, entry] : header.items()) {
      if (name == kMetadataKey) {
        entry.get_to(file.metadata);
      } else if (with_tensors) {
        file.tensors[name] = read_tensor(name, entry, bytes.substr(length));
      }
    }
  } catch (const std::exception& error) {
    throw InputError("{} is not a valid safetensors file: {}", file.source, plain_message(error));
  }
  return file;
}

}  // namespace

TensorFile TensorFile::load(const fs::path& path) {
  return read_safetensors(path, /*with_tensors=*/true);
}

std::map<std::string, std::string> TensorFile::load_metadata(const fs::path& path) {
  return read_safetensors(path, /*with_tensors=*/false).metadata;
}

void TensorFile::verify() const {
  const auto stated = metadata.find(kChecksumKey);
  if (stated != metadata.end() && stated->second != checksum_of(*this))
    throw InputError("{} is damaged: it does not match its checksum", source);
}

void TensorFile::save(const fs::path& path, fs::perms permissions) const {
  nlohmann::json header = nlohmann::json::object();
  header[kMetadataKey] = metadata;
  header[kMetadataKey][kChecksumKey] = checksum_of(*this);
  std::size_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    const std::size_t end = offset + tensor.numel() * sizeof(float);
    header[name] = {
        {"dtype", "F32"}, {"shape", tensor.sizes().vec()}, {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string text = header.dump();
  text.append(-text.size() % kLengthBytes, ' ');  // aligns the tensors
  const std::uint64_t length = text.size();

  AtomicFile file(path, permissions);
  file.write(as_chars(std::span(&length, 1)));
  file.write(text);
  for (const auto& [name, tensor] : tensors) {
    const at::Tensor host = tensor.cpu().contiguous();
    file.write(as_chars(floats_of(host)));
  }
  file.commit();
}

void TensorFile::put(const std::string& prefix, const ParameterLayout& layout,
                     const at::Tensor& flat) {
  for (const Parameter& parameter : layout.parameters()) {
    tensors[prefix + parameter.name] = view_of(flat, parameter);
  }
}

at::Tensor TensorFile::get(const std::string& prefix, const ParameterLayout& layout) const {
  at::Tensor flat = at::zeros({layout.size()}, at::kFloat);
  for (const Parameter& parameter : layout.parameters()) {
    const auto found = tensors.find(prefix + parameter.name);
    if (found == tensors.end()) {
      throw InputError(R"({} has no tensor "{}{}")", source, prefix, parameter.name);
    }
    if (!found->second.sizes().equals(parameter.shape)) {
      throw InputError(R"({}: "{}" has shape {}; expected {})", source, found->first,
                       found->second.sizes().vec(), parameter.shape);
    }
    view_of(flat, parameter).copy_(found->second);
  }
  return flat;
}

}  // namespace causalgan
