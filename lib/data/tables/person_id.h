#pragma once

#include <string_view>

namespace causalgan {

/// Whether a column's name suggests that it identifies people, as patient_id, SubjectNo and mrn do.
/// A bare "id" counts, because it may. It reads no value, so a private run may ask.
bool is_named_like_person_id(std::string_view name);

}  // namespace causalgan
