#include <atomic>
#include <cstdlib>
#include <new>

#include "causalgan/engine/towers/towers.h"
#include "support/stages.h"

namespace {
std::atomic<std::int64_t> allocations = 0;
}

// Every tensor's bookkeeping comes from here too.
void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept {
  std::free(memory);
}
void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}

namespace causalgan {
namespace {

std::int64_t allocations_in_steps(const ScmOptions& options, int towers) {
  const Labels labels = nine_labels(1000);
  ScmObjective objective(labels, options, 0, at::kCPU);
  Towers pool(objective, BatchPlan(labels.rows(), 300, 0), {.towers = towers, .microbatches = 2});
  pool.run_step(1, 10);
  const std::int64_t before = allocations;
  for (int i = 2; i <= 10; ++i) pool.run_step(i, 10);
  return allocations - before;
}

TEST(ScmStep, TheFusedStepAllocatesNothing) {
  EXPECT_EQ(allocations_in_steps(small_wgan(), 1), 0);
  EXPECT_EQ(allocations_in_steps(small_wgan(), 3), 0);
  EXPECT_EQ(allocations_in_steps(paper_wgan_options(), 2), 0);
  EXPECT_GT(allocations_in_steps(small_wgan(ScmStep::autograd), 1),
            1000);  // so the counter does count
}

}  // namespace
}  // namespace causalgan
