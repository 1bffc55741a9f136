#pragma once

#include "causalgan/data/download/transfer.h"

// A dataset's folder is filled by downloading or by importing. Neither overwrites a file, and both
// may safely be run again.
namespace causalgan {

struct AcquireOptions {
  std::string dataset;          ///< a built-in manifest's name, or a manifest's file
  std::string folder;           ///< the destination; empty means data/NAME
  std::string mirror;           ///< if not empty, MIRROR/NAME replaces each file's addresses
  double most_unpacked_gb = 0;  ///< the limit on an archive's content; 0 for the default
  TransferOptions transfer;
};

struct Acquired {
  fs::path folder;
  /// The number of files downloaded or imported. An archive counts as one file.
  std::int64_t new_files = 0;
};

/// Downloads every file of the manifest that it can. If some fail, it then throws RunError, which
/// lists each address with its reason and gives the command to import those files.
Acquired download_dataset(const AcquireOptions& options);

/// Imports local `sources`, which may be the manifest's own files under any name, other archives,
/// label tables or folders. Throws InputError for a file that is named like one in the manifest but
/// has other content.
Acquired import_dataset(const AcquireOptions& options, const std::vector<std::string>& sources);

}  // namespace causalgan
