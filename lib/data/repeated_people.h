#pragma once

#include "causalgan/data/tables/table.h"

namespace causalgan {

/// Returns a column that seems to tell whose each row is, or an empty text. It is none of `nodes`
/// or `used`, its name or its values look like ids, it has at least 10 of them, and the rows of one
/// id resemble each other in some node. With images, which resemble each other anyway, the name of
/// a person's id is enough. Of several such columns, the one with the fewest ids is returned.
std::string find_repeated_people(const Table& table, std::span<const Column> nodes,
                                 std::span<const std::string> used, bool has_images);

}  // namespace causalgan
