#pragma once

#include "causalgan/data/tables/schema.h"
#include "causalgan/data/tables/table.h"

namespace causalgan {

/// Whether a text holds no value where a number is expected: it `is_missing`, is a spreadsheet's
/// error or a word such as null, or has only dots and dashes.
bool is_gap_mark(const std::string& text);

/// Respells a node's column as its author meant it. Marks of missing values become empty, dates
/// become days, and levels that differ only in case become one. Throws InputError for what is
/// ambiguous, such as a code like -999. If rows are read alone, only `declared` decides.
void tidy_column(Column& column, const Declaration& declared, Reading reading,
                 const std::string& source);

/// What a trained node declares to `tidy_column`.
Declaration declaration_of(const Variable& node);

/// The most decimals that the column's numbers have, or -1 if they do not seem to be rounded.
int decimals_of(const Column& column);

}  // namespace causalgan
