#pragma once

#include "privacy/accountant.h"

// The two accountants, for mechanisms that are valid and have steps.
namespace causalgan {

/// By Renyi divergences (Mironov, Talwar and Zhang 2019), converted as by Balle et al. 2020.
double rdp_epsilon(std::span<const Mechanism> mechanisms, double delta);

/// By the privacy loss's distribution. Infinite where doubles cannot resolve it.
double prv_epsilon(std::span<const Mechanism> mechanisms, double delta);

/// The log of the ratio of an output's densities with and without the row. The clipping norm is 1.
double privacy_loss(const Mechanism& mechanism, double output);

}  // namespace causalgan
