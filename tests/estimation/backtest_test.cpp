#include "fewrun/backtest.hpp"

#include <gmock/gmock.h>

#include "support/simulated.hpp"

namespace fewrun {
namespace {

/// The same references, with one system's outcomes reversed on every task but `kept`.
References reversed_except(const References& references, int changed,
                           const std::vector<int>& kept) {
  References other = references;
  other.outcomes = OutcomeMatrix(references.outcomes.tasks());
  for (int system = 0; system < references.outcomes.systems(); ++system) {
    const auto outcomes = references.outcomes.outcomes(system);
    std::vector<Outcome> row(outcomes.begin(), outcomes.end());
    for (Outcome& outcome : row) {
      if (system == changed && !std::ranges::contains(kept, outcome.task))
        outcome.score = 1 - outcome.score;
    }
    other.outcomes.add_system(row);
  }
  return other;
}

TEST(Backtest, AHeldOutSystemsUnobservedOutcomesChangeNeitherItsTasksNorItsEstimate) {
  const References references = test::SimulatedBenchmark(80, Random(1)).references(24, Random(2));
  constexpr int target = 5;
  for (const char* method : {"auto", "irt", "sample", "mean", "guarantee"}) {
    for (const Selection selection : {Selection::best, Selection::stratified, Selection::random}) {
      const BacktestOptions options{.budgets = {10},
                                    .methods = {method},
                                    .selections = {selection},
                                    .draws = 1,
                                    .with_metadata = true};
      const BacktestRow before = backtest(references, options).rows.front();
      const BacktestRow after =
          backtest(reversed_except(references, target, before.tasks[target]), options).rows.front();
      const auto& [was, is] = std::tie(before.predictions[target], after.predictions[target]);
      EXPECT_NE(was.truth, is.truth);
      EXPECT_EQ(before.tasks[target], after.tasks[target]) << method;
      EXPECT_EQ(std::tie(was.score, was.low, was.high), std::tie(is.score, is.low, is.high))
          << method;
      // As a control, the reversal must change the estimate of a system that is trained on it.
      if (std::string_view(method) == "sample") continue;
      EXPECT_NE(before.predictions[0].score, after.predictions[0].score);
    }
  }
}

TEST(Backtest, GivesOneAnswerAtAnyThreadCount) {
  const References references =
      test::SimulatedBenchmark(50, Random(1)).references(18, Random(2), 3);
  const BacktestOptions options{
      .budgets = {8}, .selections = {Selection::best, Selection::random}, .draws = 3};
  BacktestResult serial;
  with_threads(1, [&] { serial = backtest(references, options); });
  const BacktestResult parallel = backtest(references, options);
  for (const int row : {0, 1}) {
    EXPECT_EQ(serial.rows[row].accuracy.mae, parallel.rows[row].accuracy.mae);
    EXPECT_EQ(serial.rows[row].accuracy.width, parallel.rows[row].accuracy.width);
  }
}

}  // namespace
}  // namespace fewrun
