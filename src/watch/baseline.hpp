#pragma once

#include <deque>
#include <span>
#include <vector>

#include "fewrun/watch.hpp"
#include "model/history/day_posterior.hpp"
#include "model/history/noise_learner.hpp"

namespace fewrun {

/// What the days so far have taught: the accepted level, where the agent stands now, and its noise.
class Baseline {
 public:
  /// `expected` is each task's chance before any run.
  explicit Baseline(std::span<const double> expected);

  /// Only a day that was first or steady joins the accepted level.
  void add_day(const DayRuns& runs, DayVerdict verdict);
  /// Takes the latest days' level for the baseline. It does nothing unless they were a change.
  void accept();

  [[nodiscard]] int tasks() const { return accepted_.tasks(); }
  [[nodiscard]] bool is_empty() const { return days_ == 0; }
  [[nodiscard]] const TaskChances& accepted() const { return accepted_; }
  [[nodiscard]] const TaskChances& latest() const { return latest_; }
  [[nodiscard]] const RunNoise& noise() const { return noise_; }

  /// A new day, against the accepted level; and against the latest, whether accepted or not.
  [[nodiscard]] DayPosterior against_accepted() const;
  [[nodiscard]] DayPosterior against_latest() const;
  /// The prior on a new day's move from the accepted level, if nothing has changed.
  [[nodiscard]] Moves::Values unchanged() const;

  /// The prior on its move from the latest level. It is wider for an agent that has often moved.
  [[nodiscard]] Moves::Values daily() const;

  /// The latest day's verdict, unless it was accepted; on how many days in a row it has been given;
  /// and how far the latest level lies from the accepted one.
  [[nodiscard]] DayVerdict open_verdict() const { return open_verdict_; }
  [[nodiscard]] int open_days() const { return open_days_; }
  [[nodiscard]] double open_size() const;

  /// What the tasks that have never run add to a score's variance. Their level is the first day's.
  [[nodiscard]] double unseen_variance(const DayRuns& today) const;

  /// In how many days the task must run; 0 is today.
  [[nodiscard]] int days_left(int task) const { return due_days_[task] - days_; }

  struct Slide {
    double evidence = 0;
    int days = 0;      ///< With today.
    double start = 0;  ///< The level before them.
  };
  /// Tests the last few days together with today's runs, against earlier levels.
  [[nodiscard]] Slide slide(const DayRuns& today, Side side) const;

 private:
  struct SteadyDay {
    TaskChances before;
    Moves::Values unchanged;
  };

  std::vector<double> expected_;
  DayRuns last_runs_;
  TaskChances accepted_;
  TaskChances latest_;
  TaskChances before_outage_;          ///< `latest_`, as if no outage had been.
  std::deque<SteadyDay> steady_days_;  ///< The newest first.
  std::deque<DayRuns> latest_runs_;    ///< The same.
  int days_ = 0;
  int first_tasks_ = 0;
  double accepted_runs_ = 0;  ///< Behind the accepted level, counting a task once a day.
  double open_runs_ = 0;
  DayVerdict open_verdict_ = DayVerdict::steady;
  int open_days_ = 0;
  std::vector<int> due_days_;

  Moves::Values usual_moves_ = Moves::daily();
  NoiseLearner noise_learner_;
  RunNoise noise_;
};

}  // namespace fewrun
