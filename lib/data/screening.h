#pragma once

#include "causalgan/data/dataset.h"
#include "causalgan/data/images/survey.h"

// Finds the images that are not what they seem: masks, placeholders and copies.
namespace causalgan {

/// Takes out of `paths`, which start at `root`, the masks of other images among them. A private run
/// is refused instead, because one image would decide whether another is read.
void leave_out_masks(const fs::path& root, std::vector<std::string>& paths, bool has_classes,
                     Reading reading);

/// Returns for each row whether its image is a placeholder, which is one of a single colour. There
/// are none in a dataset that has at least as many different flat images as other images.
std::vector<bool> find_blank_images(const Survey& survey);

/// Returns for each row the first row that has the same image. Flat images are no copies.
std::vector<std::int64_t> first_copies(const Survey& survey);

/// Moves rows, with their whole groups, so that the copies of an image lie on one side. With
/// `keeps_share`, they follow the first of them, and otherwise all are held out if one is. Returns
/// how many rows moved, and throws InputError if that leaves none to train on.
std::int64_t keep_copies_together(const Dataset& dataset, const Survey& survey,
                                  const std::string& group_by, bool keeps_share,
                                  std::vector<bool>& held);

}  // namespace causalgan
