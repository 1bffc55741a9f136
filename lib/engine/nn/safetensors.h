#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <string>

#include "causalgan/core/files.h"
#include "causalgan/engine/nn/layout.h"

namespace causalgan {

/// What a safetensors file holds. Only float32 is read and written.
struct TensorFile {
  std::map<std::string, at::Tensor> tensors;
  std::map<std::string, std::string> metadata;

  /// Throws InputError if the file is not whole and well formed.
  static TensorFile load(const fs::path& path);

  /// Reads only the metadata, and throws InputError if the file's header is not well formed.
  static std::map<std::string, std::string> load_metadata(const fs::path& path);

  /// Throws InputError if the file has a checksum, and the tensors or the metadata differ from it.
  void verify() const;

  /// Writes the file atomically, with a checksum in its metadata.
  void save(const fs::path& path, fs::perms permissions = kForEveryone) const;

  /// Adds each parameter of a flat buffer, named `prefix` + its name.
  void put(const std::string& prefix, const ParameterLayout& layout, const at::Tensor& flat);

  /// The reverse of `put`, on the CPU. Throws InputError if a tensor is missing or misshapen.
  at::Tensor get(const std::string& prefix, const ParameterLayout& layout) const;

  std::string source;  ///< the path that it was loaded from, for messages
};

}  // namespace causalgan
