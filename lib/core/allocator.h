#pragma once

namespace causalgan {

/// Stops glibc from giving freed blocks back to the kernel. A training step frees what the next
/// one allocates, and would otherwise fault all of it in again. It affects the whole process, so
/// only `main` calls it.
void keep_freed_memory();

}  // namespace causalgan
