#include "causalgan/core/allocator.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <fstream>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#endif

namespace causalgan {

void keep_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  // The padding is as large as a whole heap of another thread, so glibc never unmaps such a heap.
  mallopt(M_TOP_PAD, 64 << 20);
  // The block stays in the heap when it is freed, so later allocations get its huge pages.
  constexpr std::size_t kHugePage = 2 << 20;
  constexpr std::size_t kBytes = 128 * kHugePage;
  void* block = memalign(kHugePage, kBytes);
  madvise(block, kBytes, MADV_HUGEPAGE);
  free(block);
#endif
}

std::uint64_t usable_memory() {
  std::uint64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (std::uint64_t limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit)
    bytes = std::min(bytes, limit);
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0)
    bytes = std::min<std::uint64_t>(bytes, limit.rlim_cur);
  return bytes;
}

}  // namespace causalgan
