#include "causalgan/core/thread_team.h"

#include <set>

#include "support/files.h"

namespace causalgan {
namespace {

TEST(ThreadTeam, RunsEachMemberOnItsOwnThread) {
  ThreadTeam team(5);
  std::vector<std::thread::id> threads(5);
  team.run([&](int member) { threads[member] = std::this_thread::get_id(); });
  EXPECT_EQ(std::set(threads.begin(), threads.end()).size(), 5);
  EXPECT_EQ(threads[0], std::this_thread::get_id());
}

TEST(ThreadTeam, WaitsForEveryMemberWhetherTheOthersPollOrSleep) {
  const auto pause = [] { std::this_thread::sleep_for(std::chrono::milliseconds(3)); };
  ThreadTeam team(3);
  std::vector<int> calls(3);
  for (int round = 1; round <= 300; ++round) {
    if (round % 50 == 0) pause();
    team.run([&](int member) {
      if (round % 30 == member) pause();
      ++calls[member];
    });
    ASSERT_THAT(calls, testing::Each(round));
  }
}

TEST(ThreadTeam, PassesOnAMembersExceptionAndStaysUsable) {
  ThreadTeam team(3);
  const auto failing = [](int member) {
    if (member == 2) throw InputError("member {}", member);
  };
  EXPECT_THAT([&] { team.run(failing); }, refuses("member 2"));
  std::vector<int> calls(3);
  team.run([&](int member) { ++calls[member]; });
  EXPECT_THAT(calls, testing::Each(1));
}

}  // namespace
}  // namespace causalgan
