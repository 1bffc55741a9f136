#pragma once

#include <string>
#include <vector>

#include "causalgan/run/plan/plan.h"

// All of the plan's ranks must make the same call.
namespace causalgan {

/// The plan as lines for people: the data, each node's kind, and each stage's batches and towers.
std::vector<std::string> describe_plan(const RunPlan& plan);

/// The plan as a JSON document: what run.json will hold, plus `run` and `stages`.
std::string plan_to_json(const RunPlan& plan);

/// Evenly spaced training images, framed as the networks get them. The plan must have images.
Image preview_images(const RunPlan& plan);

}  // namespace causalgan
