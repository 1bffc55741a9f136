#pragma once

#include "causalgan/core/files.h"
#include "causalgan/scm/query/query.h"

namespace causalgan {

/// Does nothing if `obstacle` is empty, and returns an empty text. Otherwise it throws InputError,
/// or if the query allows that, logs and returns a sentence that says what the answer is worth.
std::string require_identified(const Schema& schema, const Query& query,
                               const std::string& obstacle);

/// Saves that sentence in a folder of output, or beside a file. An empty one removes an earlier
/// mark.
void mark_unidentified(const fs::path& output, const std::string& sentence);

}  // namespace causalgan
