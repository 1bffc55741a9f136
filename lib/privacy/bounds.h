#pragma once

#include "causalgan/privacy/accountant.h"

// The two accountants behind epsilon_of. Every mechanism passed to them must be valid, and have at
// least one step.
namespace causalgan {

/// Bounds epsilon by composing Renyi divergences (Mironov, Talwar and Zhang 2019), and converting
/// them as Balle et al. 2020 do.
double rdp_epsilon(std::span<const Mechanism> mechanisms, double delta);

/// Bounds epsilon by composing the distribution of the privacy loss. Returns infinity where doubles
/// cannot resolve the bound.
double prv_epsilon(std::span<const Mechanism> mechanisms, double delta);

/// Returns the privacy loss of one step's `output`, which is the log of the ratio of its densities
/// with and without the protected row. The clipping norm is taken to be 1.
double privacy_loss(const Mechanism& mechanism, double output);

}  // namespace causalgan
