#include "estimation/guarantee.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "fewrun/session.hpp"
#include "methods/method.hpp"

namespace fewrun {

GuaranteePlan::GuaranteePlan(const Calibration& calibration, std::uint64_t seed)
    : calibration_(&calibration), seed_(seed) {
  for (const TaskSummary& task : calibration.tasks) {
    // The constant keeps every probability away from 0, which bounds a weighted residual.
    const double rate = std::clamp(task.pass_rate.value_or(0.5), 0.0, 1.0);
    weights_.push_back(0.35 + std::sqrt(rate * (1 - rate)));
  }
  // Editions have similar weights. Streams of their own keep their plans easy to tell apart.
  const Random random = Random(seed).fork("guarantee");
  draws_ =
      draw_sequence(weights_, calibration.edition > 1 ? random.fork(calibration.edition) : random);
}

/// The length of the plan's longest prefix that ends in a filled draw, holds no pending task, and
/// has at most a fifth of its draws unfilled.
int GuaranteePlan::usable_prefix(const std::function<bool(int task)>& is_filled,
                                 std::span<const int> pending) const {
  int filled = 0;
  int gaps = 0;
  for (int turn = 0; turn < std::ssize(draws_); ++turn) {
    const int task = draws_[turn].task;
    if (std::ranges::contains(pending, task)) break;
    if (!is_filled(task)) {
      ++gaps;
    } else if (5 * gaps <= turn + 1) {
      filled = turn + 1;
    }
  }
  return filled;
}

GuaranteePlan::Agreement GuaranteePlan::agreement(const std::vector<bool>& tried) const {
  const auto is_tried = [&](int task) { return tried[task]; };
  const int length = usable_prefix(is_tried, {});
  const long matching =
      std::ranges::count_if(std::span(draws_).first(length), is_tried, &Draw::task);
  return {matching, length - matching};
}

void GuaranteePlan::check_tried_tasks(const std::vector<bool>& tried) const {
  const long matching = agreement(tried).matching;
  const long all = std::ranges::count(tried, true);
  if (2 * matching >= all) return;
  fail(
      "a guarantee needs the tasks that `plan` draws with {} and {}, starting with '{}', but only "
      "{} of these {} fit that plan; give the seed that the plan used{}",
      option_name("guarantee"), option_name("seed", fmt::to_string(seed_)),
      calibration_->tasks[draws_.front().task].id, matching, all,
      calibration_->edition > 1 ? ", and its edition as NAME@EDITION" : "");
}

std::vector<DrawTerm> GuaranteePlan::terms(const Estimator& predictor, const Evidence& evidence,
                                           int count, double missing_score,
                                           std::vector<GuaranteedDraw>& shown) const {
  shown.clear();
  const int tasks = static_cast<int>(draws_.size());
  const std::unique_ptr<Estimator> model = predictor.clone();
  std::vector<DrawTerm> terms;
  double passed = 0;
  for (int turn = 0; turn < count; ++turn) {
    std::vector<double> expected = model->expected_scores();
    if (expected.empty()) expected.assign(tasks, (passed + 1) / (turn + 2));
    const auto [drawn, probability] = draws_[turn];
    const double weight_left = weights_[drawn] / probability;

    double predicted = passed;
    double furthest_down = 0;
    double furthest_up = 0;
    for (const Draw& left : std::span(draws_).subspan(turn)) {
      predicted += expected[left.task];
      furthest_down = std::max(furthest_down, expected[left.task] / weights_[left.task]);
      furthest_up = std::max(furthest_up, (1 - expected[left.task]) / weights_[left.task]);
    }
    const bool is_scored = evidence.scores->trials(drawn) > 0;
    const double score = is_scored ? evidence.scores->mean(drawn) : missing_score;
    terms.push_back({.value = (predicted + (score - expected[drawn]) / probability) / tasks,
                     .least = (predicted - furthest_down * weight_left) / tasks,
                     .most = (predicted + furthest_up * weight_left) / tasks,
                     .predicted = predicted / tasks});
    shown.push_back(
        {calibration_->tasks[drawn].id, probability, expected[drawn], predicted - passed});
    passed += score;
    if (is_scored) model->observe({.task = drawn, .score = score});
  }
  return terms;
}

GuaranteeRecord GuaranteePlan::estimate(const Estimator& predictor, const Evidence& evidence,
                                        double level) const {
  check_tried_tasks(evidence.tried);
  const TaskScores& scores = *evidence.scores;
  const auto has_score = [&](int task) { return scores.trials(task) > 0; };
  const int count = usable_prefix(has_score, evidence.pending);
  std::set<int> trial_counts;
  long used = 0;
  for (const Draw& draw : std::span(draws_).first(count)) {
    if (!has_score(draw.task)) continue;
    ++used;
    trial_counts.insert(scores.trials(draw.task));
  }
  const long unused = scores.tasks_run() - used;

  std::vector<GuaranteedDraw> shown;
  const auto with_gaps_as = [&](double missing_score) {
    return (evidence.stops_early ? anytime_estimate : fixed_size_estimate)(
        terms(predictor, evidence, count, missing_score, shown),
        {static_cast<int>(draws_.size()), level, calibration_->repeated_trials});
  };
  const DesignEstimate worst = with_gaps_as(0);
  const DesignEstimate best = used < count ? with_gaps_as(1) : worst;
  Estimate estimate{(worst.score + best.score) / 2, std::min(worst.interval.low, best.interval.low),
                    std::max(worst.interval.high, best.interval.high), level};
  if (used < count) {
    estimate.warnings.push_back(
        fmt::format("{} of the plan had no score; the interval allows for a pass or a failure",
                    counted(count - used, "task")));
  }
  if (trial_counts.size() > 1) {
    estimate.warnings.emplace_back(
        "some tasks have more trials than others; the guarantee is void if tasks were rerun "
        "because "
        "of their outcomes");
  }
  if (unused > 0 && evidence.pending.empty()) {
    estimate.warnings.push_back(
        fmt::format("{} outside the plan's first {} left out of the guarantee",
                    counted(unused, "task"), count));
  }
  return {evidence.stops_early, std::move(estimate), std::move(shown)};
}

}  // namespace fewrun
