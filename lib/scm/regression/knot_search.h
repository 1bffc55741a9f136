#pragma once

#include <span>

#include "causalgan/scm/regression/terms.h"

namespace causalgan {

/// An axis's rows, sorted into at most 255 bins, so that one pass over the rows tries every place
/// for a step or a hinge.
class BinnedAxis {
 public:
  /// `column` must outlive this.
  BinnedAxis(AxisName name, std::span<const float> column);

  /// What a row adds to the curvature and to the slope of a loss, by a shift of its prediction.
  struct Pull {
    float curvature = 0;
    float slope = 0;
  };
  struct Proposal {
    Factor factor;
    double gain = 0;  ///< About how much it lowers the deviance, for a dispersion of 1.
  };

  /// The axis itself, and the step, the hinge and the single value that do best beside it.
  std::vector<Proposal> propose(std::span<const Pull> pulls) const;
  /// Moves a proposed step to the best place between any two values near it.
  Factor refine_step(const Factor& step, std::span<const Pull> pulls) const;

  /// A band for each value, if the values are few and act as unordered codes would: the rows of
  /// each pull together, far more than chance allows. Otherwise the result is empty.
  Terms levels_if_needed(std::span<const Pull> pulls, double dispersion) const;

 private:
  /// A run of sorted rows.
  struct Bin {
    std::size_t end = 0;
    double mean = 0;
    float upper = 0;  ///< It lies midway to the next bin's values.
    bool has_one_value = false;
    double curvature = 0;
    double slope = 0;
  };

  Bin bin_of(std::size_t begin, std::size_t end) const;
  std::size_t end_of_value(std::size_t begin) const;
  std::vector<Bin> summed(std::span<const Pull> pulls) const;
  Factor band_of(const std::vector<Bin>& bins, std::size_t index) const;
  std::vector<Proposal> best_among(const std::vector<Bin>& bins) const;

  AxisName name_;
  std::span<const float> column_;
  std::vector<std::int32_t> sorted_;
  std::vector<Bin> bins_;
  std::vector<std::uint8_t> bin_of_row_;
};

}  // namespace causalgan
