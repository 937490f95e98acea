#include <gmock/gmock.h>

#include <numeric>

#include "core/lineage.hpp"
#include "math/folds.hpp"
#include "math/metrics.hpp"
#include "math/sampling.hpp"
#include "support/scratch.hpp"

namespace fewrun {
namespace {

using testing::ElementsAre;

TEST(Metrics, MatchValuesWorkedByHand) {
  const std::vector<Prediction> predictions{{0, 0, 0.2, 0.3, 0.1, 0.5},
                                            {1, 0, 0.4, 0.6, 0.5, 0.7},
                                            {2, 0, 0.6, 0.5, 0.4, 0.7},
                                            {3, 0, 0.62, 0.7, 0.6, 0.9}};
  const Accuracy accuracy = measure_accuracy(predictions);
  EXPECT_NEAR(accuracy.mae, 0.12, 1e-12);
  EXPECT_NEAR(accuracy.coverage, 0.75, 1e-12);
  EXPECT_NEAR(accuracy.width, 0.3, 1e-12);
  EXPECT_NEAR(accuracy.kendall, 4.0 / 6, 1e-12);
  EXPECT_NEAR(accuracy.spearman, 0.8, 1e-12);
  EXPECT_EQ(accuracy.pairwise, 0.8);
  EXPECT_THAT(average_ranks(std::vector{3.0, 1.0, 3.0}), ElementsAre(2.5, 1, 2.5));
}

TEST(Holdout, KeepsFamiliesTogetherAndFindsTheNewest) {
  const std::vector<SystemInfo> systems{{.name = "a", .model = "gpt-5", .date = "2025-08-01"},
                                        {.name = "b", .model = "claude-4", .date = "2025-09-01"},
                                        {.name = "c", .model = "o3", .date = "2025-01-01"},
                                        {.name = "d"}};
  const std::vector<Fold> folds = make_folds(systems, Holdout::family);
  ASSERT_EQ(folds.size(), 3);
  EXPECT_THAT(folds[1].held_out, ElementsAre(0, 2));
  EXPECT_THAT(folds[1].training, ElementsAre(1, 3));
  EXPECT_THAT(make_folds(systems, Holdout::newest).front().held_out, ElementsAre(1));
  EXPECT_THAT([&] { make_folds(systems, Holdout::harness); }, test::fails_with("same harness"));
}

TEST(Holdout, RollsForwardInTimeAndUpwardInScore) {
  const std::vector<SystemInfo> systems{
      {.date = "2025-03-01"}, {.date = "2025-01-01"}, {}, {.date = "2025-04-01"},
      {.date = "2025-03-01"}, {.date = "2025-02-01"}, {}};
  const std::vector<Fold> rolling = make_folds(systems, Holdout::rolling);
  ASSERT_EQ(rolling.size(), 2);
  EXPECT_THAT(rolling[0].training, ElementsAre(1, 5));
  EXPECT_THAT(rolling[0].held_out, ElementsAre(0, 4));
  EXPECT_THAT(rolling[1].training, ElementsAre(0, 1, 4, 5));
  EXPECT_THAT([&] { make_folds(std::span(systems).first(3), Holdout::rolling); },
              test::fails_with("give dates"));

  const Fold stronger =
      make_folds(systems, Holdout::stronger, 0, std::vector{0.9, 0.1, 0.5, 0.3, 0.8, 0.6, 0.2})
          .at(0);
  EXPECT_THAT(stronger.training, ElementsAre(1, 3, 6));
  EXPECT_THAT(stronger.held_out, ElementsAre(0, 4));
}

TEST(Lineage, SpellingsOfOneModelMeet) {
  EXPECT_EQ(model_key("anthropic/claude-sonnet-4-20250514"), model_key("Claude 4 Sonnet"));
  EXPECT_NE(model_key("claude-sonnet-4-5"), model_key("claude-sonnet-4"));
  EXPECT_EQ(model_family("gpt-5 + claude-opus-4"), "mixed");
  EXPECT_FALSE(date_in_years("2025-02-30"));
}

TEST(SampleInterval, CoversAndShrinksToNothingAtAFullRun) {
  int covered = 0;
  Random random(1);
  for (int repeat = 0; repeat < 4000; ++repeat) {
    const std::vector<int> order = random.permutation(100);
    const int passed = 10 + repeat % 80;
    const double mean =
        std::count_if(order.begin(), order.begin() + 60, [&](int task) { return task < passed; }) /
        60.0;
    const auto [low, high] = sample_interval(mean, 60, 100, 0, 0.9);
    covered += low <= passed / 100.0 && passed / 100.0 <= high ? 1 : 0;
  }
  EXPECT_NEAR(covered / 4000.0, 0.9, 0.025);
  EXPECT_EQ(sample_interval(0.4, 100, 100, 0, 0.9).low, 0.4);
  EXPECT_LT(sample_interval(0.4, 100, 100, 0.3, 0.9).low, 0.37);
}

TEST(StratifiedOrder, EveryPrefixSpansTheRangeAndEveryTaskHasItsChance) {
  std::vector<double> difficulty(64);
  std::iota(difficulty.begin(), difficulty.end(), 0);
  std::vector<int> picked(64);
  for (int seed = 0; seed < 2000; ++seed) {
    const std::vector<int> order = stratified_order(difficulty, Random(seed));
    std::vector<int> eighths(8);
    for (int place = 0; place < 8; ++place) {
      ++eighths[order[place] / 8];
      ++picked[order[place]];
    }
    ASSERT_THAT(eighths, testing::Each(1));
  }
  EXPECT_THAT(picked, testing::Each(testing::AllOf(testing::Gt(190), testing::Lt(310))));
}

}  // namespace
}  // namespace fewrun
