#include "causalgan/engine/backend/cpu/work_stealing.h"
#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/linalg_solve.h>
#include <gtest/gtest.h>
#include "causalgan/causalgan.h"
#include "causalgan/core/thread_team.h"
#include "causalgan/engine/nn/tensors.h"
#include "support/files.h"

namespace causalgan {
namespace {

/// Runs rounds until the first member finds a helper to share `work` with.
void share_among(int members, std::int64_t count, RangeWork work) {
  ThreadTeam team(members);
  for (bool shared = false; !shared;) {
    WorkStealing help(members);
    team.run([&](int member) {
      help.run([&] {
        for (int i = 0; member == 0 && !shared && i < 1000; ++i) {
          shared = WorkStealing::share(count, work);
          std::this_thread::yield();
        }
      });
    });
  }
}

TEST(WorkStealing, AnIdleThreadTakesAPartAndEachItemIsDoneOnce) {
  std::vector<int> visits(7);
  std::vector<std::thread::id> visitors(7);
  do {
    std::ranges::fill(visits, 0);
    share_among(2, 7, [&](std::int64_t begin, std::int64_t end) {
      for (; begin < end; ++begin) {
        ++visits[begin];
        visitors[begin] = std::this_thread::get_id();
        std::this_thread::yield();
      }
    });
    ASSERT_EQ(visits, std::vector(7, 1));
  } while (visitors.front() == visitors.back());
  EXPECT_FALSE(
      WorkStealing::share(7, [](std::int64_t /*begin*/, std::int64_t /*end*/) { FAIL(); }));
}

TEST(WorkStealing, AFailedPartEndsTheJobAndReleasesTheHelpers) {
  for (const std::int64_t failing : {0, 8}) {
    EXPECT_THAT(
        [&] {
          share_among(3, 9, [&](std::int64_t begin, std::int64_t end) {
            if (begin <= failing && failing < end) throw InputError("no item {}", failing);
          });
        },
        refuses("no item"));
  }
}

TEST(InParallel, LetsEachThreadSolveALargeSystem) {
  at::set_num_threads(2);
  const at::Tensor matrix = at::eye(300, at::kDouble) + 1;
  std::array<double, 2> sums{};
  in_parallel(2, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i)
      sums[i] = at::linalg_solve(matrix, matrix.sum(0)).sum().item<double>();
  });
  for (const double sum : sums) EXPECT_NEAR(sum, 300, 1e-6);
}

}  // namespace
}  // namespace causalgan
