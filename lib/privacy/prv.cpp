#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <vector>
#include "causalgan/core/normal.h"
#include "causalgan/privacy/bounds.h"
#include "causalgan/privacy/fourier.h"

namespace causalgan {
namespace {

// The privacy loss of a step is put on a grid, the steps are convolved through the Fourier
// transform, and epsilon is read off the sum. Each approximation can only raise it: what a grid or
// a window leaves out is taken from delta.

constexpr double kLeftOutShare = 1e-4;  // of delta, for each of those two
constexpr double kMostPoints = 0x1p20;
constexpr double kLargestLoss = 300;  // of one step, so that its exponential stays finite

/// Neighbouring datasets can be compared either way round.
enum class Direction { remove, add };

/// masses[i] is the probability of a loss of (first + i) x the grid's spacing.
struct GridLoss {
  std::int64_t first = 0;
  std::vector<double> masses;
  double infinite = 0;
  double steps = 0;
};

/// The inverse of privacy_loss.
double output_at(const Mechanism& mechanism, double loss) {
  const double q = mechanism.sample_rate;
  const double if_sampled = q == 1 ? loss : std::log1p(std::max(std::expm1(loss) / q, -1.0));
  return 0.5 + mechanism.noise * mechanism.noise * if_sampled;
}

/// The probability that the loss lies in an interval: on the first dataset, and on its neighbour.
std::pair<double, double> interval_masses(const Mechanism& mechanism, Direction direction,
                                          double low, double high) {
  const bool removes = direction == Direction::remove;
  const double from = output_at(mechanism, removes ? low : -high) / mechanism.noise;
  const double to = output_at(mechanism, removes ? high : -low) / mechanism.noise;
  if (from >= to) return {0, 0};
  const double shift = 1 / mechanism.noise;
  const double without = normal_between(from, to);
  const double with =
      std::lerp(without, normal_between(from - shift, to - shift), mechanism.sample_rate);
  return removes ? std::pair(with, without) : std::pair(without, with);
}

/// The losses of removal at outputs within `reach` deviations.
std::pair<double, double> loss_range(const Mechanism& mechanism, double reach) {
  return {privacy_loss(mechanism, -reach * mechanism.noise),
          privacy_loss(mechanism, 1 + reach * mechanism.noise)};
}

/// Splits each interval's mass between its two ends so that both datasets' masses are kept. That
/// never understates the loss, and errs only in second order (Doroshenko et al. 2022).
GridLoss put_on_grid(const Mechanism& mechanism, Direction direction, double reach,
                     double spacing) {
  auto [low, high] = loss_range(mechanism, reach);
  if (direction == Direction::add) std::tie(low, high) = std::pair(-high, -low);
  GridLoss grid{static_cast<std::int64_t>(std::floor(low / spacing)),
                {},
                0,
                static_cast<double>(mechanism.steps)};
  grid.masses.resize(static_cast<std::int64_t>(std::ceil(high / spacing)) - grid.first + 1);
  const auto loss_at = [&](std::size_t i) {
    return (static_cast<double>(grid.first) + static_cast<double>(i)) * spacing;
  };

  grid.masses.front() = interval_masses(mechanism, direction, -HUGE_VAL, loss_at(0)).first;
  for (std::size_t i = 0; i + 1 < grid.masses.size(); ++i) {
    const auto [mass, neighbours] =
        interval_masses(mechanism, direction, loss_at(i), loss_at(i + 1));
    const double upper =
        std::clamp((mass - neighbours * std::exp(loss_at(i))) / -std::expm1(-spacing), 0.0,
                   std::max(mass, 0.0));
    grid.masses[i] += mass - upper;
    grid.masses[i + 1] += upper;
  }
  grid.infinite =
      interval_masses(mechanism, direction, loss_at(grid.masses.size() - 1), HUGE_VAL).first;
  return grid;
}

/// By Chernoff's bound, a grid index that `sign` times the total loss passes with probability
/// `tail` at most.
double tail_index(std::span<const GridLoss> grids, double sign, double tail) {
  double best = HUGE_VAL;
  for (int halvings = 0; halvings < 30; ++halvings) {
    const double tilt = std::ldexp(1, -halvings);
    double log_moment = 0;
    for (const GridLoss& grid : grids) {
      const auto size = static_cast<double>(grid.masses.size());
      const double top = sign * (static_cast<double>(grid.first) + (sign > 0 ? size - 1 : 0));
      const double decay = std::exp(-tilt);
      double sum = 0;  // relative to the top, by Horner's rule
      for (std::size_t i = 0; i < grid.masses.size(); ++i) {
        sum =
            sum * decay + std::max(grid.masses[sign > 0 ? i : grid.masses.size() - 1 - i], 1e-300);
      }
      log_moment += grid.steps * (tilt * top + std::log(sum));
    }
    best = std::min(best, (log_moment - std::log(tail)) / tilt);
  }
  return best;
}

/// The distribution of the total loss's grid index, modulo `size`.
std::vector<std::complex<double>> convolve_steps(std::span<const GridLoss> grids,
                                                 std::size_t size) {
  std::vector<std::complex<double>> total(size, 1);
  for (const GridLoss& grid : grids) {
    std::vector<std::complex<double>> step(size);
    for (std::size_t i = 0; i < grid.masses.size(); ++i)
      step[(grid.first + i) % size] += grid.masses[i];
    fourier_transform(step, /*inverse=*/false);
    for (std::size_t i = 0; i < size; ++i)
      total[i] *=
          std::polar(std::pow(std::abs(step[i]), grid.steps), grid.steps * std::arg(step[i]));
  }
  fourier_transform(total, /*inverse=*/true);
  return total;
}

/// Solves delta = E[max(1 - exp(epsilon - loss), 0)], from the largest loss down.
double read_epsilon(std::span<const std::complex<double>> total, std::int64_t top, double spacing,
                    double delta) {
  const double decay = std::exp(-spacing);
  const std::int64_t bottom = std::max<std::int64_t>(top - std::ssize(total), 0);
  double above = 0;
  double discounted = 0;  // the same masses, each times exp(epsilon - its loss)
  for (std::int64_t index = top; index > bottom; --index) {
    const double mass = total[index % total.size()].real();
    above += mass;
    discounted = (discounted + mass) * decay;
    if (above - discounted > delta) {
      return static_cast<double>(index - 1) * spacing + std::log((above - delta) / discounted);
    }
  }
  return static_cast<double>(bottom) * spacing;
}

double epsilon_in_direction(std::span<const Mechanism> mechanisms, Direction direction,
                            double delta) {
  double steps = 0;
  double variance = 0;  // roughly, of the total
  for (const Mechanism& m : mechanisms) {
    const double inverse = 1 / (m.noise * m.noise);
    steps += static_cast<double>(m.steps);
    variance +=
        static_cast<double>(m.steps) *
        std::min(m.sample_rate * m.sample_rate * std::expm1(inverse), m.sample_rate * inverse);
  }
  const double tail = kLeftOutShare * delta;
  const double reach = std::sqrt(2 * std::log(steps / tail));
  double spacing = std::min(std::sqrt(variance / steps) / 30, 1e-3);
  for (const Mechanism& mechanism : mechanisms) {
    const auto [low, high] = loss_range(mechanism, reach);
    if (std::max(high, -low) > kLargestLoss) return HUGE_VAL;
    spacing = std::max(spacing, (high - low) / (kMostPoints / 4));
  }

  for (int attempt = 0; attempt < 4; ++attempt) {
    std::vector<GridLoss> grids;
    double left = delta - tail - 1e-15 * steps;  // the last for the transforms' rounding
    for (const Mechanism& mechanism : mechanisms) {
      grids.push_back(put_on_grid(mechanism, direction, reach, spacing));
      left -= grids.back().steps * grids.back().infinite;
    }
    if (left <= 0) break;
    const double top = std::ceil(tail_index(grids, 1, tail));
    const double points = std::max(top + tail_index(grids, -1, tail), 0.0) + 2;
    if (points <= kMostPoints) {
      const auto total = convolve_steps(grids, std::bit_ceil(static_cast<std::size_t>(points)));
      return read_epsilon(total, static_cast<std::int64_t>(top), spacing, left);
    }
    spacing *= 1.2 * points / kMostPoints;
    if (spacing > 1) break;
  }
  return HUGE_VAL;
}

}  // namespace

double prv_epsilon(std::span<const Mechanism> mechanisms, double delta) {
  return std::max(epsilon_in_direction(mechanisms, Direction::remove, delta),
                  epsilon_in_direction(mechanisms, Direction::add, delta));
}

}  // namespace causalgan
