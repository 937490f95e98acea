#include "estimation/rotation.hpp"

#include <set>

#include "support/scratch.hpp"
#include "support/sessions.hpp"
#include "support/simulated.hpp"

namespace fewrun {
namespace {

Session rotation_session(int tasks, SessionOptions options = {}) {
  const References references =
      test::SimulatedBenchmark(tasks, Random(1)).references(40, Random(2));
  return {test::fitted(references, "irt"), std::move(options)};
}

TEST(Rotation, SetsAreSeparateAndEquallyInformative) {
  const Session session = rotation_session(200);
  const auto sets = plan_rotation(session, 15, 4);
  ASSERT_EQ(sets.size(), 4);
  EXPECT_EQ(largest_overlap(sets), 0);
  std::vector<double> widths;
  const std::vector<double> expected = session.expected_scores();
  for (const std::vector<int>& set : sets) {
    EXPECT_EQ(set.size(), 15);
    Session told = session;
    for (const int task : set) test::tell_score(told, task, expected[task]);
    widths.push_back(told.estimate().half_width());
  }
  EXPECT_LT(std::ranges::max(widths), 1.05 * std::ranges::min(widths));
}

TEST(Rotation, TooFewTasksAreSharedEvenlyAndExclusionsHold) {
  for (const Selection selection : {Selection::best, Selection::stratified}) {
    const Session session = rotation_session(21, {.selection = selection, .excluded = {"t0000"}});
    std::vector<int> uses(21);
    for (const std::vector<int>& set : plan_rotation(session, 10, 3)) {
      EXPECT_EQ(std::set(set.begin(), set.end()).size(), 10);
      for (const int task : set) ++uses[task];
    }
    EXPECT_EQ(uses.front(), 0);
    EXPECT_THAT(std::span(uses).subspan(1), testing::Each(testing::AnyOf(1, 2)));
  }
}

TEST(Rotation, RefusesAGuarantee) {
  EXPECT_THAT([] { plan_rotation(rotation_session(20, {.guarantee = true}), 5, 2); },
              test::fails_with("--seed"));
}

}  // namespace
}  // namespace fewrun
