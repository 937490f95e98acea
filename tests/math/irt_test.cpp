#include "math/irt.hpp"

#include <gmock/gmock.h>

#include "math/metrics.hpp"
#include "math/simd.hpp"
#include "support/simulated.hpp"

namespace fewrun {
namespace {

OutcomeMatrix with_gaps(const OutcomeMatrix& full, double kept, Random random) {
  OutcomeMatrix sparse(full.tasks());
  for (int system = 0; system < full.systems(); ++system) {
    std::vector<Outcome> row;
    for (const Outcome& outcome : full.outcomes(system)) {
      if (random.chance(kept)) row.push_back(outcome);
    }
    sparse.add_system(row);
  }
  return sparse;
}

TEST(Irt, EndsWhereFiniteDifferencesOfTheLossVanish) {
  const test::SimulatedBenchmark benchmark(40, Random(1));
  const OutcomeMatrix outcomes =
      with_gaps(benchmark.references(30, Random(2)).outcomes, 0.7, Random(3));
  IrtFit fit = fit_irt(outcomes);
  ASSERT_TRUE(fit.converged);
  for (Eigen::VectorXf* parameters : {&fit.ability, &fit.difficulty, &fit.slope}) {
    for (float& value : *parameters) {
      const float optimum = value;
      value = optimum + 0.002F;
      const double above = irt_loss(outcomes, fit);
      value = optimum - 0.002F;
      EXPECT_NEAR((above - irt_loss(outcomes, fit)) / 0.004, 0, 0.01);
      value = optimum;
    }
  }
}

TEST(Irt, RecoversSimulatedDifficulties) {
  const test::SimulatedBenchmark benchmark(100, Random(1));
  const IrtFit fit = fit_irt(benchmark.references(300, Random(2)).outcomes);
  const std::vector<double> fitted(fit.difficulty.begin(), fit.difficulty.end());
  EXPECT_GT(pearson(fitted, benchmark.difficulty), 0.97);
}

TEST(Irt, OddTasksStayFiniteAndDoNotFlipTheScale) {
  OutcomeMatrix outcomes(8);
  for (int system = 0; system < 6; ++system) {
    // All pass the first, none the second, and only the weakest the third.
    std::vector<Outcome> row{{0, 1}, {1, 0}, {2, system == 0 ? 1.F : 0.F}};
    for (int task = 3; task < 8; ++task) row.push_back({task, task - 3 < system ? 1.F : 0.F});
    outcomes.add_system(row);
  }
  const IrtFit fit = fit_irt(outcomes);
  EXPECT_TRUE(fit.converged && fit.difficulty.allFinite() && fit.slope.allFinite());
  EXPECT_LT(fit.difficulty[0], fit.difficulty[1]);
  EXPECT_LT(fit.ability[0], fit.ability[5]);
}

TEST(Irt, CompletesTheScoreOfASystemThatRanOnlyHardTasks) {
  const test::SimulatedBenchmark benchmark(300, Random(1));
  OutcomeMatrix outcomes = benchmark.references(60, Random(2)).outcomes;
  std::vector<Outcome> hard;
  for (const Outcome& outcome : outcomes.outcomes(0)) {
    if (benchmark.difficulty[outcome.task] > -0.3) hard.push_back(outcome);
  }
  outcomes.add_system(hard);
  EXPECT_LT(*outcomes.mean_score(60), *outcomes.mean_score(0) - 0.1);
  EXPECT_NEAR(completed_scores(outcomes)[60], *outcomes.mean_score(0), 0.05);
}

TEST(Irt, CompletesScoresWhereFewSystemsRanTheHardTasks) {
  constexpr int benchmarks = 8;
  constexpr int systems = 45;
  constexpr int in_full = 5;
  double bias = 0;
  double bias_of_usual_prior = 0;
  for (int seed = 1; seed <= benchmarks; ++seed) {
    const test::SimulatedBenchmark benchmark(300, Random(seed));
    const OutcomeMatrix full = benchmark.references(systems, Random(seed + 1)).outcomes;
    OutcomeMatrix outcomes(full.tasks());
    for (int system = 0; system < systems; ++system) {
      std::vector<Outcome> row;
      for (const Outcome& outcome : full.outcomes(system)) {
        if (system < in_full || benchmark.difficulty[outcome.task] < 0.3) row.push_back(outcome);
      }
      outcomes.add_system(row);
    }
    const std::vector<double> completed = completed_scores(outcomes);
    const std::vector<double> usual = completed_scores(outcomes, fit_irt(outcomes));
    for (int system = in_full; system < systems; ++system) {
      constexpr int count = benchmarks * (systems - in_full);
      bias += (completed[system] - *full.mean_score(system)) / count;
      bias_of_usual_prior += (usual[system] - *full.mean_score(system)) / count;
    }
  }
  EXPECT_NEAR(bias, 0, 0.015);
  EXPECT_GT(bias_of_usual_prior, 0.05);
}

TEST(Kernels, ExpIsAccurateIntoTheTails) {
  for (int step = -400; step <= 400; ++step) {
    const float x = static_cast<float>(step) / 10;
    EXPECT_NEAR(lane_exp(x) / std::exp(static_cast<double>(x)), 1, 4e-6) << x;
  }
  EXPECT_EQ(lane_sigmoid(1000), 1);
  EXPECT_GT(lane_sigmoid(-1000), 0);
}

}  // namespace
}  // namespace fewrun
