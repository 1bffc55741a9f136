#pragma once

#include "causalgan/data/tables/table.h"

namespace causalgan {

/// Reads labels in JSON: an object on each line, a list of objects, or StyleGAN's
/// {"labels": [[NAME, LABEL], ...]}, whose columns become `file_name` and `label`.
///
/// A nested object's keys become columns such as `patient.age`, and a list becomes a cell such as
/// A|B. Throws InputError, which `source` starts, for anything else.
Table read_json_labels(std::string text, const std::string& source, Reading reading);

}  // namespace causalgan
