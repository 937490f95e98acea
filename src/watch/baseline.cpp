#include "watch/baseline.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "math/distributions.hpp"
#include "model/constants.hpp"

namespace fewrun {
namespace {

/// How many earlier days a slide may have taken.
constexpr std::array slide_lengths{2, 5, 10, 15, 25, 40};

DayPosterior day_from(TaskChances before, const RunNoise& noise, const DayRuns& runs) {
  DayPosterior day(std::move(before), noise, history_constants.lasting_odd_task);
  day.observe(std::array{&runs});
  return day;
}

/// With the expectations shifted until their mean on these tasks is the runs' own.
TaskChances at_level_of(std::vector<double> expected, const DayRuns& runs) {
  for (int step = 0; step < 20; ++step) {
    double excess = 0;
    for (const auto& [task, seen] : runs)
      excess += (seen.mean - expected[task]) / (std::ssize(runs) + 1.0);
    for (double& chance : expected)
      chance = sigmoid(logit(std::clamp(chance, 0.01, 0.99)) + 4 * excess);
  }
  return TaskChances::from_expected(expected);
}

}  // namespace

Baseline::Baseline(std::span<const double> expected)
    : expected_(std::from_range, expected),
      accepted_(TaskChances::from_expected(expected)),
      latest_(accepted_),
      before_outage_(accepted_),
      due_days_(expected.size()),
      noise_learner_(tasks()),
      noise_(noise_learner_.noise()) {}

void Baseline::add_day(const DayRuns& runs, DayVerdict verdict) {
  if (runs.empty()) return;
  if (is_empty()) {
    before_outage_ = at_level_of(expected_, runs);
    first_tasks_ = static_cast<int>(runs.size());
  }
  const bool has_changed = !is_empty() && is_change(verdict);
  const bool is_news = has_changed && verdict != open_verdict_;
  noise_learner_.add_day(runs, before_outage_);
  noise_ = noise_learner_.noise();
  const DayPosterior day = day_from(before_outage_, noise_, runs);
  Moves::Values prior = is_empty() ? Moves::none() : daily();
  if (is_news) prior = Moves::changed(verdict == DayVerdict::worse ? Side::down : Side::up);
  if (!is_empty())
    usual_moves_ += history_constants.learning_rate *
                    (Moves::either_side(day.posterior(daily())) - usual_moves_);
  latest_ = day.after(prior);
  last_runs_ = runs;
  // An outage hides which tasks are easy, and what follows it is most like what came before.
  if (day.posterior(prior)[Moves::outage] < 0.5) before_outage_ = latest_;

  if (is_empty()) {
    accepted_ = latest_;
  } else if (verdict == DayVerdict::steady) {
    steady_days_.push_front({accepted_, unchanged()});
    if (std::ssize(steady_days_) > slide_lengths.back()) steady_days_.pop_back();
    accepted_ = day_from(accepted_, noise_, runs).after(unchanged());
  }
  // A breakage that was mended is no part of a slide.
  if (!has_changed || std::abs(open_size()) < watch_constants.largest_slide_step)
    latest_runs_.push_front(runs);
  if (std::ssize(latest_runs_) == watch_constants.longest_gap) latest_runs_.pop_back();
  open_days_ = has_changed ? 1 + (verdict == open_verdict_ ? open_days_ : 0) : 0;
  open_verdict_ = has_changed ? verdict : DayVerdict::steady;
  (has_changed ? open_runs_ : accepted_runs_) += static_cast<double>(runs.size());
  if (is_news) open_runs_ = static_cast<double>(runs.size());

  // After a full pass, tasks fall due on different days.
  const int gap = watch_constants.longest_gap;
  const bool is_most = 2 * std::ssize(runs) > tasks();
  for (int at = 0; const int task : runs | std::views::keys)
    due_days_[task] = days_ + gap - (is_most ? at++ % (gap - 2) : 0);
  ++days_;
}

void Baseline::accept() {
  if (open_days_ == 0) return;
  const std::vector<double> level(tasks(), latest_.score());
  accepted_ = latest_;
  for (TaskChances::Account& account : accepted_.accounts)
    account.weight *= 1 - history_constants.fresh_start;
  for (TaskChances::Account& account :
       day_from(TaskChances::from_expected(level), noise_, last_runs_)
           .after(Moves::none())
           .accounts)
    accepted_.accounts.emplace_back(std::move(account)).weight *= history_constants.fresh_start;
  steady_days_.clear();
  latest_runs_.clear();
  accepted_runs_ = open_runs_;
  open_verdict_ = DayVerdict::steady;
  open_days_ = 0;
}

DayPosterior Baseline::against_accepted() const {
  return {accepted_, noise_, history_constants.odd_task};
}

DayPosterior Baseline::against_latest() const {
  TaskChances before = before_outage_;
  // On the first day, every outcome tells of the level.
  if (is_empty()) before.is_known.assign(tasks(), true);
  return {std::move(before), noise_, history_constants.odd_task};
}

Moves::Values Baseline::unchanged() const { return Moves::unchanged(accepted_runs_); }

Moves::Values Baseline::daily() const {
  return is_empty() ? Moves::first() : (Moves::daily() + 2 * usual_moves_) / 3;
}

double Baseline::unseen_variance(const DayRuns& today) const {
  if (is_empty()) return 0;
  const auto is_unseen = [&](int task) { return !latest_.is_known[task] && !today.contains(task); };
  const double share =
      static_cast<double>(std::ranges::count_if(std::views::iota(0, tasks()), is_unseen)) / tasks();
  return square(share / 2) / first_tasks_;
}

double Baseline::open_size() const { return latest_.score() - accepted_.score(); }

Baseline::Slide Baseline::slide(const DayRuns& today, Side side) const {
  Slide likeliest;
  for (const int length : slide_lengths) {
    if (length > std::ssize(steady_days_)) break;
    const SteadyDay& start = steady_days_[length - 1];
    DayPosterior together(start.before, noise_, history_constants.odd_task);
    // A slide has gone furthest on the latest days, and they take in every task.
    std::vector days{&today};
    for (const DayRuns& day : latest_runs_ | std::views::take(length)) days.push_back(&day);
    together.observe(days);
    const double evidence = together.evidence(Moves::changed(side), start.unchanged);
    if (evidence > likeliest.evidence) likeliest = {evidence, length + 1, start.before.score()};
  }
  return likeliest;
}

}  // namespace fewrun
