#pragma once

#include <fmt/format.h>

#include <cmath>
#include <vector>

#include "core/random.hpp"
#include "fewrun/runs.hpp"
#include "math/distributions.hpp"

namespace fewrun::test {

/// A simulated benchmark whose outcomes follow a known two-parameter logistic model.
struct SimulatedBenchmark {
  std::vector<double> difficulty;
  std::vector<double> slope;

  SimulatedBenchmark(int tasks, Random random) {
    for (int task = 0; task < tasks; ++task) {
      difficulty.push_back(1.2 * random.normal());
      slope.push_back(1.5 * std::exp(0.3 * random.normal()));
    }
  }

  [[nodiscard]] int tasks() const { return static_cast<int>(slope.size()); }

  [[nodiscard]] std::vector<Outcome> outcomes(double ability, Random& random,
                                              int trials = 1) const {
    std::vector<Outcome> row;
    for (int task = 0; task < tasks(); ++task) {
      const double chance = sigmoid(slope[task] * (ability - difficulty[task]));
      for (int trial = 0; trial < trials; ++trial) {
        row.push_back({.task = task, .score = random.chance(chance) ? 1.F : 0.F});
      }
    }
    return row;
  }

  /// Systems of standard normal ability, in six families.
  [[nodiscard]] References references(int systems, Random random, int trials = 1) const {
    References made{.benchmark = "simulated", .outcomes = OutcomeMatrix(tasks())};
    for (int task = 0; task < tasks(); ++task) {
      made.tasks.push_back({.id = fmt::format("t{:04}", task)});
    }
    for (int system = 0; system < systems; ++system) {
      made.systems.push_back(
          {.name = fmt::format("s{:04}", system), .family = fmt::format("family-{}", system % 6)});
      made.outcomes.add_system(outcomes(random.normal(), random, trials));
    }
    return made;
  }
};

}  // namespace fewrun::test
