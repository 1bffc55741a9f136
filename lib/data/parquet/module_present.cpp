#include <dlfcn.h>

#include "causalgan/causalgan.h"
#include "causalgan/core/files.h"
#include "causalgan/data/parquet/parquet_file.h"

namespace causalgan {
namespace {

/// The module lies beside the program in a build or a wheel, and among the libraries once it is
/// installed. Another program that links the library finds it by its own search path.
auto* load_parquet_module() {
  std::error_code absent;
  const fs::path folder = fs::read_symlink("/proc/self/exe", absent).parent_path();
  fs::path path = CAUSALGAN_PARQUET_MODULE;
  for (const fs::path& place : {folder, folder / CAUSALGAN_LIBRARIES_FROM_PROGRAM}) {
    if (!folder.empty() && path.is_relative() && fs::exists(place / path, absent))
      path = place / path;
  }
  void* module = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* function = module != nullptr ? ::dlsym(module, "causalgan_open_parquet_1") : nullptr;
  if (function == nullptr)
    throw InputError("the reader of Parquet cannot be loaded: {}", ::dlerror());
  return reinterpret_cast<decltype(&causalgan_open_parquet_1)>(function);
}

}  // namespace

std::unique_ptr<ParquetFile> open_parquet(std::string_view bytes) {
  static auto* const open = load_parquet_module();
  return std::unique_ptr<ParquetFile>(open(bytes));
}

}  // namespace causalgan
