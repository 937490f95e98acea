#include <gmock/gmock.h>

#include "fewrun/live.hpp"
#include "support/scratch.hpp"
#include "support/sessions.hpp"
#include "support/simulated.hpp"

namespace fewrun {
namespace {

TEST(RunLive, ASessionThatHasRunsAlreadyGoesOnToItsGoal) {
  const test::Scratch scratch;
  Session session(test::fitted(test::SimulatedBenchmark(20, Random(1)).references(8, Random(2))));
  test::tell_score(session, 0, 1);
  const RunResult result = run_live(session, {.command = {.run = {"echo", R"({"score": 1})"}},
                                              .loop = {.folder = scratch.path() / "out"},
                                              .until = 0.1});
  EXPECT_EQ(result.reason, live::StopReason::goal);
  EXPECT_EQ(result.session.tasks_run(), 1 + std::ssize(result.history));
  EXPECT_LE(result.estimate.estimate.half_width(), 0.1);
}

}  // namespace
}  // namespace fewrun
