#include "causalgan/scm/regression/knot_search.h"

#include <cmath>
#include <numeric>

namespace causalgan {
namespace {

constexpr std::size_t kMostBins = 255;
constexpr std::size_t kFewestBesideKnot = 10;  // A knot has so many on each side.

/// Sums over some bins, with x for a bin's mean.
struct Sums {
  double one = 0, x = 0, xx = 0;  // These are weighted by the curvatures.
  double slope = 0, x_slope = 0;

  void add(double mean, double curvature, double pull) {
    one += curvature;
    x += curvature * mean;
    xx += curvature * mean * mean;
    slope += pull;
    x_slope += pull * mean;
  }
};

/// Least squares on a constant and x, to which one more column c can be added.
class LineFit {
 public:
  explicit LineFit(const Sums& all)
      : all_(all),
        centre_(all.x / all.one),
        spread_(all.xx - centre_ * all.x + 1e-9 * all.one),
        pull_(all.x_slope - centre_ * all.slope) {}

  double gain() const { return pull_ * pull_ / spread_; }

  /// What c adds to the gain, given its sums with 1, x, itself and the slopes.
  double gain_of(double c, double cx, double cc, double c_slope) const {
    const double shared = cx - centre_ * c;
    const double spread = cc - c * c / all_.one - shared * shared / spread_;
    const double pull = c_slope - c / all_.one * all_.slope - shared / spread_ * pull_;
    return spread > 1e-6 * cc + 1e-9 * all_.one ? pull * pull / spread : 0;
  }

 private:
  Sums all_;
  double centre_;
  double spread_;
  double pull_;
};

}  // namespace

BinnedAxis::BinnedAxis(AxisName name, std::span<const float> column)
    : name_(name), column_(column), sorted_(column.size()), bin_of_row_(column.size()) {
  std::iota(sorted_.begin(), sorted_.end(), 0);
  std::ranges::sort(sorted_, {}, [&](std::int32_t row) { return column[row]; });
  const std::size_t rows = column.size();
  std::size_t values = 0;
  for (std::size_t i = 0; i < rows && values <= kMostBins; i = end_of_value(i)) ++values;
  for (std::size_t begin = 0, end = 0; begin < rows; begin = end) {
    // Bins are finer in the tails, and a frequent value has one to itself.
    const std::size_t size =
        values <= kMostBins ? 1 : std::min(rows / 48, 5 + std::min(begin, rows - begin) / 2);
    end = end_of_value(begin);
    while (end < rows && end - begin < size && end_of_value(end) - end < size)
      end = end_of_value(end);
    if (bins_.size() + 1 == kMostBins) end = rows;
    for (std::size_t i = begin; i < end; ++i)
      bin_of_row_[sorted_[i]] = static_cast<std::uint8_t>(bins_.size());
    bins_.push_back(bin_of(begin, end));
  }
}

std::size_t BinnedAxis::end_of_value(std::size_t begin) const {
  std::size_t end = begin + 1;
  while (end < sorted_.size() && column_[sorted_[end]] == column_[sorted_[begin]]) ++end;
  return end;
}

BinnedAxis::Bin BinnedAxis::bin_of(std::size_t begin, std::size_t end) const {
  double sum = 0;
  for (std::size_t i = begin; i < end; ++i) sum += column_[sorted_[i]];
  const float last = column_[sorted_[end - 1]];
  return {end, sum / static_cast<double>(end - begin),
          end < sorted_.size() ? std::midpoint(last, column_[sorted_[end]]) : Factor::kEndless,
          column_[sorted_[begin]] == last};
}

std::vector<BinnedAxis::Bin> BinnedAxis::summed(std::span<const Pull> pulls) const {
  // Neighbouring rows add to different copies, so that none waits for the one before.
  constexpr std::size_t kCopies = 4;
  std::array<std::array<Pull, kMostBins>, kCopies> sums{};
  for (std::size_t r = 0; r < pulls.size(); ++r) {
    Pull& sum = sums[r % kCopies][bin_of_row_[r]];
    sum = {sum.curvature + pulls[r].curvature, sum.slope + pulls[r].slope};
  }
  std::vector<Bin> bins = bins_;
  for (const auto& copy : sums) {
    for (std::size_t b = 0; b < bins.size(); ++b) {
      bins[b].curvature += copy[b].curvature;
      bins[b].slope += copy[b].slope;
    }
  }
  return bins;
}

Factor BinnedAxis::band_of(const std::vector<Bin>& bins, std::size_t index) const {
  return {name_, Factor::Kind::band, index == 0 ? -Factor::kEndless : bins[index - 1].upper,
          bins[index].upper};
}

std::vector<BinnedAxis::Proposal> BinnedAxis::best_among(const std::vector<Bin>& bins) const {
  Sums all;
  for (const Bin& bin : bins) all.add(bin.mean, bin.curvature, bin.slope);
  if (!(all.one > 0)) return {};
  const LineFit line(all);
  Proposal step;
  Proposal hinge;
  Proposal value;
  const auto consider = [](Proposal& best, const Factor& factor, double gain) {
    if (gain > best.gain) best = {factor, gain};
  };
  Sums above;
  for (std::size_t b = bins.size(); b-- > 0 && bins.size() > 2;) {
    const Bin& bin = bins[b];
    const double k = bin.mean;
    if (bin.end < kFewestBesideKnot || bin.end + kFewestBesideKnot > bins.back().end) {
      above.add(k, bin.curvature, bin.slope);
      continue;
    }
    consider(hinge, {name_, Factor::Kind::hinge, static_cast<float>(k)},
             line.gain_of(above.x - k * above.one, above.xx - k * above.x,
                          above.xx - 2 * k * above.x + k * k * above.one,
                          above.x_slope - k * above.slope));
    consider(step, {name_, Factor::Kind::band, bin.upper},
             line.gain_of(above.one, above.x, above.one, above.slope));
    if (bin.has_one_value && b > 0 && b + 1 < bins.size()) {
      consider(value, band_of(bins, b),
               line.gain_of(bin.curvature, k * bin.curvature, bin.curvature, bin.slope));
    }
    above.add(k, bin.curvature, bin.slope);
  }
  return {{{name_}, line.gain()}, step, hinge, value};
}

std::vector<BinnedAxis::Proposal> BinnedAxis::propose(std::span<const Pull> pulls) const {
  return best_among(summed(pulls));
}

Factor BinnedAxis::refine_step(const Factor& step, std::span<const Pull> pulls) const {
  const std::vector<Bin> coarse = summed(pulls);
  const auto below = std::ranges::find(coarse, step.low, &Bin::upper) - coarse.begin();
  std::vector<Bin> fine;
  for (std::ptrdiff_t b = 0; b < std::ssize(coarse); ++b) {
    if (b != below && b != below + 1) {
      fine.push_back(coarse[b]);
      continue;
    }
    for (std::size_t i = b == 0 ? 0 : coarse[b - 1].end; i < coarse[b].end;) {
      Bin& bin = fine.emplace_back(bin_of(i, end_of_value(i)));
      for (; i < bin.end; ++i) {
        bin.curvature += pulls[sorted_[i]].curvature;
        bin.slope += pulls[sorted_[i]].slope;
      }
    }
  }
  const Proposal best = best_among(fine).at(1);
  return best.gain > 0 ? best.factor : step;
}

Terms BinnedAxis::levels_if_needed(std::span<const Pull> pulls, double dispersion) const {
  constexpr std::size_t kRowsForEachLevel = 8;
  if (bins_.size() < 4 || bins_.size() * kRowsForEachLevel > pulls.size() ||
      !std::ranges::all_of(bins_, &Bin::has_one_value))
    return {};
  const std::vector<Bin> bins = summed(pulls);
  std::vector<double> squares(bins.size());
  for (std::size_t r = 0; r < pulls.size(); ++r)
    squares[bin_of_row_[r]] += pulls[r].slope * pulls[r].slope;
  double chi_square = 0;
  Terms levels;
  for (std::size_t b = 0; b < bins.size(); ++b) {
    chi_square += bins[b].slope * bins[b].slope /
                  std::max({dispersion * bins[b].curvature, squares[b], 1e-30});
    levels.push_back({band_of(bins, b)});
  }
  const auto degrees = static_cast<double>(bins.size() - 2);
  return chi_square > degrees + 3 * std::sqrt(2 * degrees) + 3 ? levels : Terms();
}

}  // namespace causalgan
