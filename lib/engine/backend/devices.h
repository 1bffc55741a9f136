#pragma once

#include <c10/core/Device.h>

#include <string>
#include <vector>

#include "causalgan/core/ranks/ranks.h"

namespace causalgan {

/// Parses `auto`, `cpu`, `cuda` or a list such as `cuda:0,cuda:1`. `auto` means every GPU, or the
/// CPU if there is no GPU. An unknown device throws InputError, which lists the devices that exist.
std::vector<c10::Device> parse_devices(const std::string& text);

/// Deals `devices` in turn to the `share.count` ranks that share them, and returns those of rank
/// `share.index`. Every rank gets at least one, even if there are more ranks than devices.
std::vector<c10::Device> deal_devices(const std::vector<c10::Device>& devices, Share share);

/// Returns this rank's part of the devices that `text` names. Ranks that see the same GPUs divide
/// them, and a rank that the launcher has given GPUs of its own keeps them. All ranks must call
/// this together.
std::vector<c10::Device> choose_devices(const std::string& text, const Ranks& ranks);

/// Returns how many threads this rank should use. That is the number of cores in its CPU affinity,
/// divided among the machine's ranks that have the same affinity. All ranks must call this
/// together.
int choose_threads(const Ranks& ranks);

std::vector<std::string> device_names(const std::vector<c10::Device>& devices);

}  // namespace causalgan
