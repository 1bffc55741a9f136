#pragma once

#include <cstdint>

namespace causalgan {

/// Stops glibc from giving freed blocks back to the kernel. Each training step allocates what the
/// step before it freed, and would otherwise take a page fault for all of that memory again. It
/// also asks for huge pages. The settings affect the whole process, so only `main` calls this.
void keep_freed_memory();

/// The bytes that this process may use: the machine's memory, or less if its control group or its
/// limit on address space says so.
std::uint64_t usable_memory();

}  // namespace causalgan
