#pragma once

#include "causalgan/run/store/record.h"

namespace causalgan {

/// Throws InputError, naming the difference, unless `now` can continue the run that `saved` began.
/// Steps, batch sizes, rates and loss weights may change; what the saved weights mean may not.
void require_resumable(const RunFolder& folder, const RunRecord& saved, const RunRecord& now);

/// Throws InputError if the images have changed. That is known only once they are packed.
void require_same_images(const RunFolder& folder, const RunRecord& saved, const RunRecord& now);

/// Throws InputError if privacy, its unit or the image model has changed. Call it before the
/// others.
void require_same_kind_of_run(const RunFolder& folder, const RunOptions& saved,
                              const RunOptions& now);

/// Whether `now` asks to go back to an earlier checkpoint. The command that last did so does not,
/// because a job that is restarted would otherwise lose all its work each time.
bool goes_back(const RunRecord& saved, const RunRecord& now);

}  // namespace causalgan
