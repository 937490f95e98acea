#include "audit/drift.hpp"

#include <gmock/gmock.h>

#include "core/random.hpp"
#include "math/distributions.hpp"

namespace fewrun {
namespace {

/// Task 0 moves by `own_shift` in log-odds, and every task by `common_shift`.
std::vector<Drift> simulated_drifts(double own_shift, double common_shift, Random random) {
  constexpr int systems = 40;
  std::vector<DriftEvidence> tasks(300);
  for (DriftEvidence& task : tasks) {
    const bool first = &task == tasks.data();
    const double log_odds = first ? -1 : 1.5 * random.normal();
    task.references = systems;
    for (int system = 0; system < systems; ++system) {
      task.reference_rate += random.chance(sigmoid(log_odds)) / task.references;
      task.observed.push_back(random.chance(sigmoid(log_odds + common_shift + first * own_shift)));
    }
    task.expected.assign(systems, (task.reference_rate * systems + 0.5) / (systems + 1));
  }
  return task_drifts(tasks);
}

TEST(Drift, AShiftOfAllTasksIsNotDrift) {
  int small = 0;
  for (const Drift& drift : simulated_drifts(0, 1, Random(1))) small += drift.p_value < 0.05;
  EXPECT_LE(small, 15);
}

TEST(Drift, FindsTheTaskThatMoved) {
  const Drift drift = simulated_drifts(4, 0, Random(2)).front();
  EXPECT_LT(drift.p_value, 1e-4);
  EXPECT_GT(drift.observed, drift.expected + 0.4);
}

TEST(Drift, BenjaminiHochbergStepsUp) {
  EXPECT_THAT(benjamini_hochberg(std::vector{0.9, 0.024, 0.02, 0.04}, 0.05),
              testing::ElementsAre(false, true, true, false));
}

TEST(Drift, BinomialTailMatchesHandValues) {
  EXPECT_NEAR(binomial_lower_tail(1, 4, 0.5), 5.0 / 16, 1e-12);
  EXPECT_NEAR(binomial_lower_tail(4, 4, 0.85), 1, 1e-12);
}

}  // namespace
}  // namespace fewrun
