#pragma once

#include <c10/core/Device.h>

#include <string>
#include <vector>

#include "ranks/ranks.h"

namespace causalgan {

/// Reads `auto`, `cpu`, `cuda` or a list such as `cuda:0,cuda:1`. `auto` is every GPU, or without
/// one the CPU. Throws InputError, with the devices that exist, for one that does not.
std::vector<c10::Device> parse_devices(const std::string& text);

/// Deals `devices` to those who share them. Each gets one at least.
std::vector<c10::Device> deal_devices(const std::vector<c10::Device>& devices, Share share);

/// This rank's part of what `text` names. Ranks that see the same GPUs deal them out; a rank that
/// the launcher has given GPUs of its own keeps them. Collective.
std::vector<c10::Device> choose_devices(const std::string& text, const Ranks& ranks);

/// A thread for each core of this rank's CPU affinity, shared with the ranks that have the same.
/// Collective.
int choose_threads(const Ranks& ranks);

std::vector<std::string> device_names(const std::vector<c10::Device>& devices);

}  // namespace causalgan
