#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <set>

#include "math/distributions.hpp"
#include "math/metrics.hpp"
#include "proxy/pace/forecaster.hpp"
#include "proxy/pace/regressions.hpp"

namespace fewrun::pace {
namespace {

constexpr double not_run = std::numeric_limits<double>::quiet_NaN();

std::vector<int> first_indices(int count) {
  std::vector<int> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

/// The first half of the instances share the target's skill, and the rest have another.
Data planted_data(int systems, int instances, Random random) {
  Data data{.sources = Eigen::MatrixXd(systems, instances), .tie_key = first_indices(instances)};
  for (int at = 0; at < instances; ++at) data.benchmark.push_back(2 * at / instances);
  Eigen::MatrixXd target(systems, 100);
  for (int system = 0; system < systems; ++system) {
    const std::array skills{random.normal(), random.normal()};
    for (int at = 0; at < instances; ++at) {
      data.sources(system, at) =
          random.chance(sigmoid(2 * skills[data.benchmark[at]] + at % 3 - 1));
    }
    for (double& score : target.row(system)) score = random.chance(sigmoid(skills[0]));
  }
  data.labels = bootstrap_labels(target, random);
  return data;
}

std::vector<std::vector<int>> dealt_groups(int systems, int groups) {
  return deal_sets(first_indices(systems), systems / groups, groups);
}

TEST(PaceLabels, MissingTasksAreNotFailures) {
  const Eigen::MatrixXd target{{1, 1, not_run, not_run}, {1, 0, 1, 0}, {1, 0, 1, 0}};
  const Labels labels = bootstrap_labels(target, Random(1));
  EXPECT_EQ(labels.score, Eigen::Vector3d(1, 0.5, 0.5));
  EXPECT_EQ(labels.wins(1, 2), 0.5);
  EXPECT_GT(labels.wins(0, 1), 0.9);
  EXPECT_TRUE((labels.outranks + labels.outranks.transpose()).isOnes(1e-12));
  EXPECT_NEAR(labels.noise[1], 0.25, 0.03);
}

TEST(PaceRanks, GiveSpearmanForFewSystemsAndForMany) {
  Random random(9);
  for (const std::size_t systems : {12, 200}) {
    Eigen::VectorXd first(systems);
    Eigen::VectorXd second(systems);
    for (int at = 0; at < systems; ++at)
      second[at] = (first[at] = random.below(4)) + random.normal();
    EXPECT_NEAR(unit_ranks(first).dot(unit_ranks(second)),
                spearman({first.data(), systems}, {second.data(), systems}), 1e-12);
  }
}

TEST(PacePool, RelevanceIsSpearmanOverTheSystemsThatRan) {
  Data data = planted_data(12, 10, Random(2));
  data.sources.col(0).tail(4).setConstant(not_run);
  const Pool pool(data, first_indices(12));
  const auto plain = [&](int instance, std::size_t systems) {
    return spearman({data.sources.col(instance).data(), systems},
                    {data.labels.score.data(), systems});
  };
  EXPECT_NEAR(pool.correlation(1), plain(1, 12), 1e-12);
  EXPECT_NEAR(pool.correlation(0), plain(0, 8) * std::sqrt(7.0 / 11), 1e-12);
  EXPECT_FALSE(pool.filled(first_indices(10)).hasNaN());
}

TEST(PaceSelection, EveryRuleSpendsExactlyTheBudget) {
  const Data data = planted_data(10, 80, Random(3));
  const Pool pool(data, first_indices(10));
  const std::vector<int> all = first_indices(80);
  for (const int budget : {1, 2, 7, 25, 79, 400}) {
    const std::size_t expected = std::min<std::size_t>(budget, pool.informative(all).size());
    for (const Choice& choice : choose_by_all_rules(pool, all, budget)) {
      std::set<int> sides(choice.local.begin(), choice.local.end());
      sides.insert(choice.global.begin(), choice.global.end());
      EXPECT_EQ(choice.instances.size(), expected);
      EXPECT_EQ(sides, std::set(choice.instances.begin(), choice.instances.end()));
      EXPECT_EQ(sides.size(), expected);
    }
  }
}

TEST(PaceSelection, FindsThePlantedSkill) {
  const Data data = planted_data(30, 400, Random(4));
  const Training training(data, dealt_groups(30, 3));
  const Choice choice = choose(training.pool, first_indices(400),
                               tune(training, find_proxy_method("pace"), 40).rule, 40);
  EXPECT_GE(std::ranges::count_if(choice.instances, [](int at) { return at < 200; }), 38);
}

TEST(PaceSelection, OrderStartsWithTheChoiceAndHoldsEachInstanceOnce) {
  const Data data = planted_data(10, 80, Random(5));
  const Pool pool(data, first_indices(10));
  const std::vector<int> order = order_of_choice(pool, first_indices(80), {3, 4}, 15);
  EXPECT_THAT(order, testing::UnorderedElementsAreArray(pool.informative(first_indices(80))));
  EXPECT_EQ(std::vector(order.begin(), order.begin() + 15),
            choose(pool, first_indices(80), {3, 4}, 15).instances);
}

TEST(PaceSelection, DealtSetsShareOnlyWhatTheyMust) {
  using Sets = std::vector<std::vector<int>>;
  EXPECT_EQ(deal_sets(first_indices(9), 2, 3), (Sets{{0, 5}, {1, 4}, {2, 3}}));
  std::vector<int> uses(7);
  for (const std::vector<int>& set : deal_sets(first_indices(7), 5, 4)) {
    EXPECT_EQ(set.size(), 5);
    for (const int instance : set) ++uses[instance];
  }
  EXPECT_LE(std::ranges::max(uses) - std::ranges::min(uses), 1);
}

Forecaster tuned_forecaster(const Training& training, const ProxyMethod& method, int count) {
  const Tuning tuning = tune(training, method, count);
  return {training,
          {&method, tuning.rule},
          tuning.fold_rules,
          first_indices(training.pool.data().instances()),
          count};
}

TEST(PaceForecaster, EveryMethodKeepsToItsBudgetAndPlansWhatItUses) {
  const Data data = planted_data(14, 60, Random(9));
  const Pool pool(data, first_indices(14));
  for (const ProxyMethod& method : proxy_method_table()) {
    for (const int count : {1, 2, 20}) {
      const Selector selector{&method};
      std::vector<int> order = selector.order(pool, first_indices(60), count);
      EXPECT_THAT(order, testing::UnorderedElementsAreArray(pool.informative(first_indices(60))));
      if (method.chooser != Chooser::all) order.resize(count);
      EXPECT_THAT(selector.choose(pool, first_indices(60), count).instances,
                  testing::UnorderedElementsAreArray(order))
          << method.name;
    }
  }
}

TEST(PaceForecaster, OtherSystemsDoNotReachTheFit) {
  const Data data = planted_data(14, 60, Random(6));
  Data altered = data;
  altered.sources.bottomRows(2).setConstant(not_run);
  altered.labels.score.tail(2).setConstant(not_run);
  altered.labels.noise.tail(2).setConstant(not_run);
  for (Eigen::MatrixXd* pairs : {&altered.labels.wins, &altered.labels.outranks}) {
    pairs->bottomRows(2).setConstant(not_run);
    pairs->rightCols(2).setConstant(not_run);
  }
  const auto outputs = [&](const Data& seen, const ProxyMethod& method) {
    const Training training(seen, dealt_groups(12, 3));
    const Forecaster forecaster = tuned_forecaster(training, method, 20);
    const Forecast forecast = forecaster.forecast(data.sources.row(13));
    return std::tuple(forecast.score, forecast.scale,
                      forecaster.preferences(data.sources.row(13)).probabilities.sum());
  };
  for (const ProxyMethod& method : proxy_method_table())
    EXPECT_EQ(outputs(data, method), outputs(altered, method)) << method.name;
}

TEST(PaceForecaster, APlannedSetOfNoiseIsNotMistakenForSignal) {
  double reselected = 0;
  double naive = 0;
  double of_mean = 0;
  for (int seed = 0; seed < 8; ++seed) {
    Data data = planted_data(16, 600, Random(seed));
    Random random(100 + seed);
    for (double& score : data.sources.reshaped()) score = random.chance(0.5);
    const Tuning tuning{.rule = {10, 1}, .fold_rules = std::vector<Rule>(4, {10, 1})};
    const Training training(data, dealt_groups(16, 4));
    std::vector<int> planned = choose(training.pool, first_indices(600), tuning.rule, 30).instances;
    std::ranges::sort(planned);
    const Forecaster forecaster(training, {&find_proxy_method("pace"), tuning.rule},
                                tuning.fold_rules, planned, 30);
    for (const CrossValidationError& held_out : forecaster.errors()) {
      reselected += std::abs(held_out.error);
      of_mean += std::abs(held_out.error_of_mean);
    }
    for (const InnerFold& fold : training.folds) {
      const Predictor predictor(fold.pool, choose(fold.pool, planned, tuning.rule, 30), 1);
      for (const int system : fold.held_out.front().systems) {
        naive += std::abs(predictor.readouts(data.sources.row(system)).mean() -
                          data.labels.score[system]);
      }
    }
  }
  EXPECT_GT(reselected, 0.95 * of_mean);
  EXPECT_LT(naive, 0.6 * of_mean);
}

TEST(PacePreference, OrdersHeldOutSystems) {
  const Data data = planted_data(30, 100, Random(7));
  const Training training(data, dealt_groups(20, 4));
  const Forecaster forecaster = tuned_forecaster(training, find_proxy_method("auto"), 30);
  const Eigen::MatrixXd chances = forecaster.preferences(data.sources.bottomRows(10)).probabilities;
  double brier = 0;
  for (int row = 0; row < 10; ++row) {
    for (int rival = 0; rival < 20; ++rival) {
      const bool better = data.labels.score[20 + row] > data.labels.score[rival];
      brier += square(chances(row, rival) - better) / 200;
    }
  }
  EXPECT_LT(brier, 0.15);
}

TEST(PaceRegressions, LassoMeetsItsOptimalityConditions) {
  Random random(8);
  Eigen::MatrixXd features(30, 50);
  for (double& entry : features.reshaped()) entry = random.normal();
  const Eigen::VectorXd target = 2 * features.col(3) - features.col(7);
  Eigen::VectorXd weights = Eigen::VectorXd::Zero(50);
  EXPECT_TRUE(descend_lasso(features, target, 1, weights));
  const Eigen::VectorXd covariance = features.transpose() * (target - features * weights);
  EXPECT_GT(weights[3], 1.5);
  for (int column = 0; column < 50; ++column) {
    EXPECT_LT(std::abs(covariance[column]), 1.01);
    if (weights[column] == 0) continue;
    EXPECT_NEAR(covariance[column], std::copysign(1, weights[column]), 0.01);
  }
}

}  // namespace
}  // namespace fewrun::pace
