#include "compare/comparison.hpp"

#include <algorithm>
#include <cmath>

#include "compare/paired_difference.hpp"
#include "core/random.hpp"
#include "fewrun/error.hpp"
#include "math/distributions.hpp"

namespace fewrun {
namespace {

// If the most informative tasks have not given a verdict, every fourth task is drawn at random: a
// change may have broken tasks whose outcome the model takes for certain.
constexpr int choices_before_exploring = 20;
constexpr int exploring_interval = 4;

/// Rounds off the error of bisection, so that an exact difference has an interval of zero width.
double without_solver_noise(double value) { return std::round(value * 1e9) / 1e9 + 0.0; }

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  constexpr std::array<std::string_view, 4> names{"undecided", "better", "worse", "equivalent"};
  return names[static_cast<int>(verdict)];
}

Comparison::Comparison(const Calibration& calibration, ComparisonOptions options)
    : options_(std::move(options)),
      repeated_trials_(calibration.repeated_trials),
      curves_(ability_curves(calibration)),
      open_(curves_.size(), true) {
  if (!(options_.level > 0 && options_.level < 1)) {
    fail("the level is {}, but must lie between 0 and 1, such as 0.95", options_.level);
  }
  if (!(options_.margin >= 0 && options_.margin < 1)) {
    fail("the margin is {:g} points, but must be from 0 to below 100", 100 * options_.margin);
  }
  const int tasks = static_cast<int>(curves_.size());
  for (int task = 0; task < tasks; ++task) cells_[0].push_back({.task = task});
  cells_[1] = cells_[0];
  if (options_.per_dollar) costs_ = calibration.task_costs();
  random_order_ = Random(options_.seed).fork("comparison").permutation(tasks);
  for (const std::string& id : options_.excluded) exclude(calibration.task_index(id));
}

std::optional<int> Comparison::ask() {
  const bool exploring = chosen_ >= choices_before_exploring && chosen_ % exploring_interval == 0;
  const PairAbilities estimates = abilities();
  std::optional<int> best;
  double best_value = -1;
  for (const int task : random_order_) {
    if (!open_[task]) continue;
    double value = separating_power(curves_[task], estimates);
    if (!costs_.empty()) value /= costs_[task];
    if (value > best_value) {
      best = task;
      best_value = value;
    }
    if (exploring) break;
  }
  if (best) reserve(*best);
  return best;
}

bool Comparison::reserve(int task) {
  const bool was_open = open_.at(task);
  ++chosen_;
  exclude(task);
  return was_open;
}

void Comparison::exclude(int task) { open_.at(task) = false; }

void Comparison::tell(int side, int task, double score) {
  Cell& cell = cells_.at(side).at(task);
  ++cell.trials;
  cell.mean += static_cast<float>((score - cell.mean) / cell.trials);
}

std::vector<Cell> Comparison::scored_cells(int side) const {
  std::vector<Cell> cells = cells_[side];
  std::erase_if(cells, [](const Cell& cell) { return cell.trials == 0; });
  return cells;
}

PairAbilities Comparison::abilities() const {
  return estimate_pair_abilities(curves_, scored_cells(0), scored_cells(1));
}

std::vector<PairedScore> Comparison::pairs() const {
  std::vector<PairedScore> paired;
  for (const Cell& first : cells_[0]) {
    const Cell& second = cells_[1][first.task];
    if (first.trials == 0 || second.trials == 0) continue;
    const double difference = first.mean - second.mean;
    // The same trials in another order give the same mean only to within rounding.
    paired.push_back(
        {first.task, std::abs(difference) < 1e-6 ? 0 : difference, first.trials == second.trials});
  }
  return paired;
}

Judgement Comparison::judge(bool last_look) const {
  const std::vector<PairedScore> paired = pairs();
  Judgement judgement{.tasks_paired = static_cast<int>(paired.size())};
  double lead = 0;
  for (const PairedScore& pair : paired) {
    lead += pair.difference;
    judgement.wins += pair.difference > 0 ? 1 : 0;
    judgement.losses += pair.difference < 0 ? 1 : 0;
  }
  const PairedDifference both = estimate_difference(curves_, paired, abilities());
  const DifferencePosterior& posterior = repeated_trials_ ? both.over_trials : both.this_pass;
  const double alpha = 1 - options_.level;
  judgement.difference = without_solver_noise(posterior.mean());
  judgement.probability_better = both.over_trials.chance_above(0);
  judgement.low =
      std::min(without_solver_noise(posterior.quantile(alpha / 2)), judgement.difference);
  judgement.high =
      std::max(without_solver_noise(posterior.quantile(1 - alpha / 2)), judgement.difference);
  const bool differs = differs_beyond_chance(paired, alpha, last_look);
  if (!differs || lead < 0) judgement.low = std::min(judgement.low, 0.0);
  if (!differs || lead > 0) judgement.high = std::max(judgement.high, 0.0);

  // While more looks may follow, equivalence needs a likelihood ratio of 1 / alpha against values
  // beyond the margin. For a normal that is sqrt(-2 log alpha) standard deviations, which is
  // stricter than the interval.
  const double tail = last_look ? alpha / 2 : normal_cdf(-std::sqrt(-2 * std::log(alpha)));
  const double furthest = std::max(
      {-posterior.quantile(tail), posterior.quantile(1 - tail), -judgement.low, judgement.high});
  if (furthest <= options_.margin + 1e-9 && !paired.empty()) {
    judgement.verdict = Verdict::equivalent;
  } else if (judgement.low > 0) {
    judgement.verdict = Verdict::better;
  } else if (judgement.high < 0) {
    judgement.verdict = Verdict::worse;
  }
  return judgement;
}

std::vector<int> Comparison::open_tasks() const {
  std::vector<int> tasks;
  for (int task = 0; task < std::ssize(open_); ++task) {
    if (open_[task]) tasks.push_back(task);
  }
  return tasks;
}

bool Comparison::looks_picked_by_outcome(int side, std::span<const int> tasks) const {
  const PairAbilities estimates = abilities();
  const double ability = (side == 0 ? estimates.first : estimates.second).ability;
  double passed = 0;
  double expected = 0;
  double variance = 0;
  for (const int task : tasks) {
    const double chance = chance_at(curves_[task], ability);
    passed += cells_[side][task].mean;
    expected += chance;
    variance += chance * (1 - chance);
  }
  const bool one_sided = std::min(passed, std::ssize(tasks) - passed) <= 0.02 * std::ssize(tasks);
  const bool had_a_choice = scored_cells(side).size() > 1.1 * std::ssize(tasks);
  return one_sided && had_a_choice && square(passed - expected) > 9 * variance;
}

}  // namespace fewrun
