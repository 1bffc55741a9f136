#pragma once

#include "causalgan/data/images/survey.h"
#include "causalgan/run/plan/loading.h"

// What a run learns from looking at all of its images, before it packs them.
namespace causalgan {

/// Looks at every image, or reads the result from the cache. It returns an empty survey if the run
/// may not look.
Survey survey_for_run(const Dataset& dataset, ImageSource& images, const RunOptions& options,
                      const Invocation& invocation);

/// Gives the images that the table does not name a row after the table's, apart from masks and
/// those that other files hold back.
void add_unlisted_images(const Dataset& dataset, ImageSource& images);

/// Adds to the data's rows those of the unlisted images, apart from copies of its held-out images.
/// `held` covers the table's rows.
void take_unlisted_rows(const Survey& survey, const std::vector<bool>& held, LoadedData& data);

/// Throws InputError if some of the data's rows have a placeholder for an image, or with
/// --skip-bad-images, leaves them out. It returns all such images of the dataset.
BadImages skip_blank_images(const Survey& survey, const RunOptions& options, LoadedData& data);

/// Returns lines for the plan about the scale of shades and about copies, of which `moved` rows
/// changed sides.
std::vector<std::string> describe_survey(const Survey& survey, const RunOptions& options,
                                         const LoadedData& data, std::int64_t moved);

}  // namespace causalgan
