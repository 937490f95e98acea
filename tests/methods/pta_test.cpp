#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "math/metrics.hpp"
#include "methods/pta/subset.hpp"
#include "support/simulated.hpp"

namespace fewrun::pta {
namespace {

TEST(Pta, CellGradientMatchesFiniteDifferences) {
  const LossWeights weights{.teacher = 0.7, .distillation = 0.75};
  Random random(1);
  for (int round = 0; round < 40; ++round) {
    const CellOutputs outputs = CellOutputs::NullaryExpr([&] { return random.normal(); });
    const double score = random.below(3) / 2.0;
    const double quality = std::array{0.0, 0.1, 1.0}[round % 3];
    const CellLoss loss = cell_loss(outputs, score, quality, weights);
    for (int index = 0; index < outputs.size(); ++index) {
      const auto at = [&](double step) {
        return cell_loss(outputs + step * CellOutputs::Unit(index), score, quality, weights,
                         loss.teacher_chance)
            .value;
      };
      EXPECT_NEAR(loss.gradient[index], (at(1e-6) - at(-1e-6)) / 2e-6, 1e-6);
    }
  }
}

TEST(Pta, ExtremeOutputsGiveAFiniteLoss) {
  for (const double output : {-800.0, 800.0}) {
    const CellLoss loss = cell_loss(CellOutputs::Constant(output), 1, 1, {0.5, 0.5});
    EXPECT_TRUE(std::isfinite(loss.value) && loss.gradient.allFinite());
  }
}

TEST(Pta, NetworkGradientsMatchFiniteDifferences) {
  const TrainingData data{
      .systems = 2,
      .tasks = 3,
      .cells = {{0, 0, 1, 0, 1}, {0, 2, 0, -1}, {1, 0, 0, 1, 0.1F}, {1, 1, 0, 2, 1}},
      .traces = Eigen::MatrixXf{{1, -2, 0.5}, {0.3, 1, -1}}};
  // Distillation is off, because its gradient deliberately treats the teacher as a constant.
  const LossWeights weights{.teacher = 0.7};
  Networks networks = random_networks(data, Random(2));
  const BatchLoss loss = batch_loss(networks, data, data.cells, weights);
  const std::array nets{&networks.agent, &networks.task, &networks.trace};
  for (int net = 0; net < nets.size(); ++net) {
    for (int part = 0; part < 4; ++part) {
      Eigen::MatrixXf& values = nets[net]->parameters[part];
      Eigen::MatrixXf numeric = values;
      for (int index = 0; index < values.size(); ++index) {
        const float original = values(index);
        const auto at = [&](float step) {
          values(index) = original + step;
          return batch_loss(networks, data, data.cells, weights).value;
        };
        numeric(index) = static_cast<float>((at(1e-3F) - at(-1e-3F)) / 2e-3);
        values(index) = original;
      }
      EXPECT_TRUE(numeric.isApprox(loss.gradients[net][part], 0.02F)) << net << ' ' << part;
    }
  }
}

TEST(Pta, TrainingRecoversTheOrderOfAbilitiesAndWhatTracesSay) {
  const test::SimulatedBenchmark benchmark(150, Random(3));
  Random random(4);
  TrainingData data{.systems = 30, .tasks = 150, .traces = Eigen::MatrixXf{{-1, 1}}};
  std::vector<double> truths;
  for (int system = 0; system < data.systems; ++system) {
    truths.push_back(random.normal());
    for (const Outcome& run : benchmark.outcomes(truths.back(), random)) {
      data.cells.push_back({system, run.task, run.score, static_cast<int>(run.score), 1});
    }
  }
  const Networks networks = train(data, {0.7, 0.75}, Random(5));
  EXPECT_TRUE(networks.converged);
  EXPECT_GT(spearman(abilities(networks), truths), 0.85);
  const std::vector<Shift> learnt = shifts(networks.trace, data.traces);
  EXPECT_GT(learnt[0].difficulty, learnt[1].difficulty + 1);
}

TEST(Pta, TrainingOnNoiseIsNotCalledConverged) {
  Random random(6);
  TrainingData data{.systems = 20, .tasks = 100, .traces = Eigen::MatrixXf(1, 0)};
  for (int cell = 0; cell < 2000; ++cell)
    data.cells.push_back({cell / 100, cell % 100, random.chance(0.95) ? 1.0F : 0.0F});
  EXPECT_FALSE(train(data, {}, Random(7)).converged);
}

TEST(Pta, ADamagedTraceMovesTheTeacherByItsQuality) {
  const CellOutputs outputs = CellOutputs::LinSpaced(-1, 1);
  const auto teachers_part = [&](double quality) {
    return cell_loss(outputs, 1, quality, {0.7, 0.75}).value -
           cell_loss(outputs, 1, quality, {}).value;
  };
  EXPECT_NEAR(teachers_part(0.1), teachers_part(1) / 10, 1e-12);
  EXPECT_GT(teachers_part(1), 0.01);
}

TEST(Pta, AbilityBalancesOutcomesPriorAndTeacher) {
  std::vector<Response> responses{{.score = 1}, {.score = 1}, {.score = 1}, {.score = 0}};
  const double plain = fit_ability(responses);
  EXPECT_NEAR(sigmoid(plain) - 0.75 + (0.02 * plain), 0, 1e-6);
  responses[0].shift = Shift{.difficulty = 1};
  EXPECT_LT(fit_ability(responses), plain - 0.1);
  EXPECT_LT(fit_ability(std::vector<Response>{{.score = 1}}), 5);
}

TEST(Pta, SubsetGivesEveryStratumItsMostInformativeTasks) {
  // Three strata of 8, 1 and 1 tasks: the first earns two places of three, and gives one up.
  const TaskStatistics statistics{.pass_rates = {0, 0, 0, 0, 0.1, 0.1, 0.2, 0.2, 0.5, 1},
                                  .information = {1, 2, 9, 3, 8, 1, 1, 1, 0, 0}};
  std::vector<int> tasks(10);
  std::ranges::iota(tasks, 0);
  EXPECT_THAT(select_subset(statistics, tasks, 3), testing::ElementsAre(2, 8, 9));
  EXPECT_THAT(select_subset(statistics, tasks, 1), testing::ElementsAre(2));
  EXPECT_THAT(select_subset(statistics, tasks, 10), testing::UnorderedElementsAreArray(tasks));
  EXPECT_THAT(select_subset(statistics, std::vector{0, 1, 3}, 2), testing::ElementsAre(3, 1));
}

}  // namespace
}  // namespace fewrun::pta
