#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "causalgan/core/files.h"
#include "causalgan/data/demo/cartoon.h"
#include "causalgan/data/images/image_source.h"
#include "causalgan/data/tables/table.h"

// The built-in dataset: cartoon faces from a known causal model on big_causal_graph.
namespace causalgan {

inline constexpr std::string_view kDemoName = "demo";
inline constexpr std::string_view kDemoGraph = "big_causal_graph";
inline constexpr std::int64_t kDemoRows = 20'000;

/// For each of the demo's labels, in the order of its table, the value that an action sets.
using DemoAction = std::array<std::optional<bool>, 9>;

/// The names of the demo's labels, in that order.
std::vector<std::string> demo_names();

/// Draws one row from the causal model.
FaceLabels demo_labels(std::int64_t row);
/// The same individual after an action. Each label keeps the uniform value that decides it.
FaceLabels demo_labels(std::int64_t row, const DemoAction& action);

/// Returns the labels of the first `rows` rows as CSV, with a header.
std::string demo_csv(std::int64_t rows);
Table demo_table();
/// Returns the images of the first `rows` rows.
std::unique_ptr<ImageSource> demo_images(std::int64_t rows = kDemoRows);

/// Writes the rows from `first` on, each as it would be after `action`, as PNG files and
/// metadata.csv in a new or empty folder.
void write_demo(const fs::path& folder, std::int64_t first, std::int64_t rows,
                const DemoAction& action);

}  // namespace causalgan
