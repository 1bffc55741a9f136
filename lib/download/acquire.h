#pragma once

#include "download/transfer.h"

// Two ways to fill a dataset's folder. Neither overwrites a file, and both may be run again.
namespace causalgan {

struct AcquireOptions {
  std::string dataset;          ///< a built-in manifest's name, or a manifest's file
  std::string folder;           ///< empty for data/NAME
  std::string mirror;           ///< if not empty, MIRROR/NAME replaces each file's addresses
  double most_unpacked_gb = 0;  ///< 0 for extract_archive's default
  TransferOptions transfer;
};

struct Acquired {
  fs::path folder;
  std::int64_t new_files = 0;  ///< downloaded or taken in, not counting what archives hold
};

/// Gets every file that it can. If some fail, it then throws RunError, which lists each address
/// with its reason and gives the command to import them.
Acquired download_dataset(const AcquireOptions& options);

/// Takes in the manifest's own files under any name, other archives, label tables and folders.
/// Throws InputError for a file that has the name of one of the manifest's but not its content.
Acquired import_dataset(const AcquireOptions& options, const std::vector<std::string>& sources);

}  // namespace causalgan
