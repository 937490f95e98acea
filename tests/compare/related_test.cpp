// The statistics of several systems, on simulated benchmarks with known truth.

#include <gtest/gtest.h>

#include <cmath>
#include <deque>
#include <ranges>

#include "compare/comparison.hpp"
#include "compare/power.hpp"
#include "compare/race_experiment.hpp"
#include "fewrun/rank.hpp"
#include "fewrun/trend.hpp"
#include "support/sessions.hpp"
#include "support/simulated.hpp"

namespace fewrun {
namespace {

class RelatedSystems : public testing::Test {
 protected:
  using Row = std::vector<Outcome>;

  /// A version of `earlier` that keeps each outcome with the chance `carry`.
  Row later_version(const Row& earlier, double ability, double carry) {
    Row later = benchmark.outcomes(ability, random);
    for (Outcome& outcome : later) {
      if (random.chance(carry)) outcome = earlier[outcome.task];
    }
    return later;
  }

  /// The runs on this many random tasks.
  TargetRuns runs_of(const Row& row, int count, int number = 0) {
    TargetRuns target{.system = {std::to_string(number)}};
    for (const int task : random.permutation(benchmark.tasks()) | std::views::take(count))
      target.runs.push_back({.task = calibration->tasks[task].id, .score = row[task].score});
    return target;
  }

  Comparison beside(const Row& baseline) {
    Comparison comparison(*calibration);
    for (const Outcome& outcome : baseline) comparison.tell(1, outcome.task, outcome.score);
    return comparison;
  }

  /// As a live comparison does it, with a look after every task.
  Judgement gate(const Row& changed, const Row& baseline, int tasks) {
    Comparison comparison = beside(baseline);
    for (int done = 0; done < tasks; ++done) {
      const int task = comparison.ask().value();
      comparison.tell(0, task, changed[task].score);
      if (const Judgement judgement = comparison.judge(); comparison.is_decided(judgement))
        return judgement;
    }
    return comparison.judge(true);
  }

  const test::SimulatedBenchmark benchmark{200, Random(1)};
  std::shared_ptr<const Calibration> calibration =
      test::fitted(benchmark.references(40, Random(2)));
  Random random{3};
};

TEST_F(RelatedSystems, AnEarlierVersionHelpsASmallChangeAndStaysHonestOnALargeOne) {
  constexpr int repeats = 60;
  const auto error_ratio = [&](double step, double carry) {
    std::array<double, 2> errors{};
    int covered = 0;
    for (int repeat = 0; repeat < repeats; ++repeat) {
      const double ability = 0.5 * random.normal();
      const Row earlier = benchmark.outcomes(ability, random);
      const Row later = later_version(earlier, ability + (repeat % 2 == 0 ? step : -step), carry);
      for (const bool like : {false, true}) {
        Session session(calibration,
                        {.target = {.like_runs = runs_of(earlier, like ? 200 : 0).runs}});
        test::play(session, later, 20);
        errors[int(like)] += std::abs(session.estimate().score - test::row_score(later));
        covered += like && test::covers(session.estimate(), test::row_score(later)) ? 1 : 0;
      }
    }
    EXPECT_GE(covered, 0.75 * repeats);
    return errors[1] / errors[0];
  };
  EXPECT_LT(error_ratio(0.2, 0.6), 0.7);
  EXPECT_LT(error_ratio(1.5, 0), 1.35);
}

TEST_F(RelatedSystems, ADifferenceIntervalCoversCloseAndUnrelatedPairs) {
  constexpr int repeats = 60;
  for (const double carry : {0.0, 0.5, 0.9}) {
    int covered = 0;
    for (int repeat = 0; repeat < repeats; ++repeat) {
      const double ability = random.normal();
      const Row baseline = benchmark.outcomes(ability, random);
      const Row changed = later_version(baseline, ability + 0.7 * random.normal(), carry);
      Comparison comparison = beside(baseline);
      for (const int task : random.permutation(200) | std::views::take(50))
        comparison.tell(0, task, changed[task].score);
      const Judgement judgement = comparison.judge();
      EXPECT_NEAR(judgement.difference, judgement.a.score - judgement.b.score, 1e-6);
      covered += test::covers({0, judgement.low, judgement.high},
                              test::row_score(changed) - test::row_score(baseline))
                     ? 1
                     : 0;
    }
    EXPECT_GE(covered, 0.88 * repeats) << carry;
  }
}

TEST_F(RelatedSystems, AGateThatStopsEarlyCoversTheLossOfOneGroup) {
  constexpr int repeats = 60;
  constexpr int groups = 4;
  References references = benchmark.references(40, Random(2));
  for (int task = 0; task < benchmark.tasks(); ++task)
    references.tasks[task].category = std::to_string(task % groups);
  calibration = test::fitted(references);
  int covered = 0;
  int caught = 0;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const Row baseline = benchmark.outcomes(1 + random.normal() / 2, random);
    Row broken = baseline;
    for (int task = repeat % groups; task < benchmark.tasks(); task += groups)
      broken[task].score = 0;
    const Judgement judgement = gate(broken, baseline, 50);
    const double truth = test::row_score(broken) - test::row_score(baseline);
    covered += int(test::covers({0, judgement.low, judgement.high}, truth));
    caught += int(judgement.verdict == Verdict::worse);
  }
  EXPECT_GE(covered, 0.9 * repeats);
  EXPECT_GE(caught, 0.8 * repeats);
}

TEST_F(RelatedSystems, TheRateOfFalseVerdictsHoldsAtEveryLook) {
  constexpr int repeats = 300;
  int claims = 0;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    const double ability = random.normal();
    const Row baseline = benchmark.outcomes(ability, random);
    const Verdict verdict =
        gate(later_version(baseline, ability, 0.5 * (repeat % 2)), baseline, 40).verdict;
    claims += verdict == Verdict::better || verdict == Verdict::worse ? 1 : 0;
  }
  EXPECT_LE(claims, 0.05 * repeats + 3 * std::sqrt(0.05 * 0.95 * repeats));
}

TEST_F(RelatedSystems, TheDetectableGapHoldsAtLeastFourTimesInFiveAndHalfOfItDoesNot) {
  constexpr int repeats = 40;
  const Comparison start = beside(benchmark.outcomes(0, random));
  const double detectable = detectable_gap(start, 40).value();
  const auto expected = [&](double ability) {
    return test::row_score(benchmark.outcomes(ability, random, 50));
  };
  const auto share_found = [&](double gap) {
    double ability = 0;
    while (expected(0) - expected(ability) < gap) ability -= 0.02;
    int found = 0;
    for (int repeat = 0; repeat < repeats; ++repeat) {
      const Row baseline = benchmark.outcomes(0, random);
      found +=
          int(gate(benchmark.outcomes(ability, random), baseline, 40).verdict == Verdict::worse);
    }
    return 1.0 * found / repeats;
  };
  EXPECT_GE(share_found(detectable), 0.75);
  EXPECT_LT(share_found(detectable / 2), 0.75);
}

TEST_F(RelatedSystems, AnAgentThatFailsEverythingPassesNoFloorUnderAnyHint) {
  for (int repeat = 0; repeat < 60; ++repeat) {
    SessionOptions options{.guarantee = repeat % 5 == 0, .seed = random.bits(), .for_gate = true};
    if (random.chance(0.5))
      options.target.prior = {0.5 + random.uniform() / 2, 0.001 + random.uniform() / 10};
    if (random.chance(0.5))
      options.target.like = calibration->references[random.below(40)].system.name;
    if (random.chance(0.5))
      options.target.like_runs = runs_of(benchmark.outcomes(3, random), 200).runs;
    if (random.chance(0.5)) options.target.date = "2030-01-01";
    Session session(calibration, options);
    const double credit = repeat % 2 == 0 ? 0 : 0.04;
    for (int done = 0; done < 12; ++done) {
      test::tell_score(session, session.ask().at(0), credit);
      const Estimate estimate = session.estimate(0.5 + 0.49 * random.uniform());
      EXPECT_NE(check_floor(estimate, 0.05).result, GateResult::passed);
      EXPECT_EQ(check_floor(estimate, 0).result == GateResult::passed,
                credit > 0 && estimate.low > 0);
    }
  }
}

TEST_F(RelatedSystems, AHintChoosesAGatesTasksAndLeavesItsEstimateAlone) {
  const Row row = benchmark.outcomes(0, random);
  const TargetInfo hints{.prior = ScorePrior{0.5, 0.03}};
  Session hinted(calibration, {.target = hints});
  Session gate(calibration, {.target = hints, .for_gate = true});
  Session plain(calibration);
  const std::vector<int> tasks = test::play(gate, row, 15);
  EXPECT_EQ(tasks, test::play(hinted, row, 15));
  for (const int task : tasks) test::tell_score(plain, task, row[task].score);
  EXPECT_DOUBLE_EQ(gate.estimate().low, plain.estimate().low);
  EXPECT_EQ(gate.estimate().score, plain.estimate().score);
  EXPECT_LT(hinted.estimate().half_width(), 0.8 * plain.estimate().half_width());
}

TEST_F(RelatedSystems, AnAgentThatFailsEverythingPassesNoGateAgainstABaseline) {
  for (int repeat = 0; repeat < 40; ++repeat) {
    Comparison comparison(*calibration, {.level = 0.6 + 0.39 * random.uniform(),
                                         .guarantee = repeat % 4 == 0,
                                         .no_worse_than = 0.49 * random.uniform()});
    for (const auto& run :
         runs_of(benchmark.outcomes(2 * random.normal(), random), 5 + random.below(195)).runs)
      comparison.tell(1, calibration->task_index(run.task), *run.score);
    for (int done = 0; done < 10; ++done) {
      comparison.tell(0, comparison.ask().value(), 0);
      EXPECT_NE(comparison.judge(random.chance(0.5)).no_worse, GateResult::passed);
    }
  }
}

TEST_F(RelatedSystems, AGatePassesOnPairedRunsAndNotOnTheBaselinesScore) {
  constexpr int repeats = 100;
  constexpr double margin = 0.1;
  const auto tasks_to_pass = [&](double ability, double carry) {
    const Row baseline = benchmark.outcomes(0, random);
    const Row changed = later_version(baseline, ability, carry);
    Comparison comparison(*calibration, {.no_worse_than = margin});
    for (const Outcome& outcome : baseline) comparison.tell(1, outcome.task, outcome.score);
    for (int done = 1; done <= 40; ++done) {
      const int task = comparison.ask().value();
      comparison.tell(0, task, changed[task].score);
      const Judgement judgement = comparison.judge(done == 40);
      EXPECT_EQ(judgement.no_worse == GateResult::passed, judgement.low >= -margin - 1e-7);
      if (comparison.is_decided(judgement))
        return judgement.no_worse == GateResult::passed ? done : 0;
    }
    return 0;
  };
  for (int repeat = 0; repeat < 10; ++repeat) EXPECT_GT(tasks_to_pass(0, 1), 8);

  const auto expected = [&](double ability) {
    return test::row_score(benchmark.outcomes(ability, random, 50));
  };
  double behind = 0;
  while (expected(0) - expected(behind) < margin) behind -= 0.02;
  int passes = 0;
  for (int repeat = 0; repeat < repeats; ++repeat) passes += int(tasks_to_pass(behind, 0) > 0);
  EXPECT_LE(passes, 0.05 * repeats);
}

TEST_F(RelatedSystems, TheChanceOfBeingBestHoldsAtAboutItsValue) {
  constexpr int repeats = 1000;
  double given = 0;
  int won = 0;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    std::vector<TargetRuns> systems;
    std::vector<double> truths;
    for (int system = 0; system < 4; ++system) {
      const Row row = benchmark.outcomes(random.normal(), random);
      truths.push_back(test::row_score(row));
      systems.push_back(runs_of(row, 25, system));
    }
    const RankedSystem leader = rank(calibration, systems).systems.front();
    given += leader.chance_best;
    won += truths[std::stoi(leader.name)] == std::ranges::max(truths) ? 1 : 0;
  }
  EXPECT_NEAR(1.0 * won / repeats, given / repeats, 0.08);
}

TEST_F(RelatedSystems, ATrendBorrowsWhereSteadyAndCoversWhereJumpy) {
  constexpr int repeats = 12;
  constexpr int versions = 20;
  for (const double spread : {0.0, 0.8}) {
    double error = 0;
    double error_alone = 0;
    int covered = 0;
    int claims = 0;
    for (int repeat = 0; repeat < repeats; ++repeat) {
      std::vector<TargetRuns> series;
      std::vector<double> truths;
      for (int version = 0; version < versions; ++version) {
        const Row row = benchmark.outcomes(spread * random.normal(), random);
        truths.push_back(test::row_score(row));
        series.push_back(runs_of(row, 20, version));
      }
      const Trend found = trend(calibration, series, {.next_tasks = 0});
      claims += found.changes.empty() ? 0 : 1;
      for (int version = 0; version < versions; ++version) {
        error += std::abs(found.versions[version].estimate.score - truths[version]);
        error_alone += std::abs(found.versions[version].alone.score - truths[version]);
        covered += test::covers(found.versions[version].estimate, truths[version]) ? 1 : 0;
      }
    }
    EXPECT_LT(error / error_alone, spread == 0 ? 0.7 : 1.1);
    EXPECT_GE(covered, 0.82 * repeats * versions);
    EXPECT_TRUE(spread == 0 ? claims <= 2 : claims >= repeats - 2) << claims;
  }
}

TEST_F(RelatedSystems, SpareWorkersDoNotProlongARaceThatIsWon) {
  const std::vector<std::string> names{"strong", "weak"};
  const RaceOptions options;
  for (int repeat = 0; repeat < 10; ++repeat) {
    const std::array rows{benchmark.outcomes(1, random), benchmark.outcomes(-1, random)};
    RaceExperiment race(calibration, names, options);
    std::deque<live::Choice> running;
    while (!race.has_enough({})) {
      while (running.size() < 8) {
        const std::optional<live::Choice> choice = race.ask();
        if (!choice) break;
        running.push_back(*choice);
      }
      ASSERT_FALSE(running.empty());
      const auto [task, system, benchmark] = running.front();
      live::TaskRuns runs{running.front(), {{}, {}}, {false, false}};
      runs.by_system[*system] = {
          {.task = calibration->tasks[task].id, .score = rows[*system][task].score}};
      race.tell(runs);
      running.pop_front();
    }
    EXPECT_EQ(race.lead().leader, "strong");
    EXPECT_LT(race.lead().runs, 100);
  }
}

}  // namespace
}  // namespace fewrun
