#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "data/cartoon.h"
#include "data/image_source.h"
#include "data/table.h"

// The built-in dataset: cartoon faces from a known causal model on big_causal_graph.
namespace causalgan {

inline constexpr std::string_view kDemoName = "demo";
inline constexpr std::string_view kDemoGraph = "big_causal_graph";
inline constexpr std::int64_t kDemoRows = 20'000;

/// Draws one row from the causal model.
FaceLabels demo_labels(std::int64_t row);

Table demo_table();
/// Those of the first `rows`.
std::unique_ptr<ImageSource> demo_images(std::int64_t rows = kDemoRows);

}  // namespace causalgan
