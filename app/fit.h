#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "causalgan/scm/checks/label_fit.h"

// An SCM's fit in a command's result. Both leave out what was not measured.
namespace causalgan::app {

inline std::string describe_fit(const LabelFit& fit) {
  std::string text;
  if (fit.tvd)
    text += fmt::format("The labels' TVD from the data is {:.4f}, by {} samples.\n", *fit.tvd,
                        fmt::group_digits(fit.counts.rows));
  if (fit.near_discrete)
    text += fmt::format("{:.1f}% of the controller's outputs are within 0.05 of 0 or 1.\n",
                        100 * *fit.near_discrete);
  return text;
}

inline void add_fit(nlohmann::ordered_json& json, const LabelFit& fit) {
  if (fit.tvd) json["tvd"] = *fit.tvd;
  if (fit.near_discrete) json["near_discrete"] = *fit.near_discrete;
}

}  // namespace causalgan::app
