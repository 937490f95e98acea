#include "compare/paired_evidence.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "support/simulated.hpp"

namespace fewrun {
namespace {

/// Whether a difference is claimed at any look, the last being a planned one.
bool ever_differs(std::span<const PairedScore> pairs) {
  for (std::size_t seen = 1; seen <= pairs.size(); ++seen) {
    if (differs_beyond_chance(pairs.first(seen), 0.05, seen == pairs.size())) return true;
  }
  return false;
}

TEST(PairedTest, AllLooksTogetherSpendAtMostAlphaOverEverySequenceOfTosses) {
  constexpr int tosses = 12;
  int claims = 0;
  for (unsigned signs = 0; signs < 1U << tosses; ++signs) {
    std::vector<PairedScore> pairs;
    pairs.reserve(tosses);
    for (int at = 0; at < tosses; ++at) pairs.push_back({at, (signs >> at & 1U) ? 1.0 : -1.0});
    claims += ever_differs(pairs) ? 1 : 0;
  }
  EXPECT_LE(claims, 0.05 * (1 << tosses));
  EXPECT_GE(claims, 0.03 * (1 << tosses));
}

TEST(PairedTest, ALastLookAtFewTasksIsTheSignTest) {
  EXPECT_GT(lead_needed_at_last_look(5, 0.05), 5);
  EXPECT_EQ(lead_needed_at_last_look(6, 0.05), 6);
  EXPECT_EQ(lead_needed_at_last_look(9, 0.05), 7);
  EXPECT_NEAR(lead_needed_at_last_look(2500, 0.05) / 50.0, 2.5, 0.3);
}

TEST(PairedTest, OneTrialAgainstTheMeanOfFiveIsFairThoughSkewed) {
  Random random(3);
  int claims = 0;
  for (int repeat = 0; repeat < 200; ++repeat) {
    std::vector<PairedScore> pairs;
    for (int task = 0; task < 60; ++task) {
      double difference = random.chance(0.85) ? 1 : 0;
      for (int trial = 0; trial < 5; ++trial) difference -= random.chance(0.85) ? 0.2 : 0;
      pairs.push_back({task, difference, false});
    }
    claims += ever_differs(pairs) ? 1 : 0;
  }
  EXPECT_LE(claims, 10);
}

TEST(PairedTest, SmallSteadyDifferencesInFractionalScoresAreFound) {
  Random random(4);
  std::vector<PairedScore> pairs;
  pairs.reserve(40);
  for (int task = 0; task < 40; ++task) pairs.push_back({task, 0.05 + 0.05 * random.normal()});
  EXPECT_TRUE(differs_beyond_chance(pairs, 0.05, false));
}

}  // namespace
}  // namespace fewrun
