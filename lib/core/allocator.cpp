#include "core/allocator.h"

#include <climits>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace causalgan {

void keep_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  // The padding is as large as a whole heap of another thread, so glibc never unmaps such a heap.
  mallopt(M_TOP_PAD, 64 << 20);
#endif
}

}  // namespace causalgan
