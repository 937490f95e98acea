#include <algorithm>
#include <ranges>

#include "core/names.hpp"
#include "estimation/allocation.hpp"
#include "estimation/suite_parts.hpp"
#include "estimation/typical_future.hpp"
#include "fewrun/error.hpp"
#include "fewrun/suite.hpp"

namespace fewrun {
namespace {

/// One benchmark's batch as it grows, and how far that is likely to narrow its interval.
class GrowingBatch {
 public:
  GrowingBatch(const Session& session, const SuiteBenchmark& benchmark, double level)
      : picker_(session),
        future_(session, level),
        now_(session.estimate(level)),
        costs_(expected_costs(session)),
        half_width_(now_.half_width()),
        progression_(progression_of(session, benchmark, half_width_, level)),
        is_blind_(session.options().guarantee) {
    if (costs_.empty() && benchmark.cost_per_task)
      costs_.assign(session.calibration().tasks.size(), *benchmark.cost_per_task);
  }

  [[nodiscard]] const std::vector<double>& costs() const { return costs_; }
  [[nodiscard]] const Progression& progression() const { return progression_; }
  [[nodiscard]] int size() const { return taken_; }
  [[nodiscard]] double cost() const { return cost_; }

  /// Unset if no task is left.
  std::optional<double> next_cost() {
    if (taken_ == std::ssize(order_)) order_.append_range(picker_.ask(std::max(taken_, 16)));
    if (taken_ == std::ssize(order_)) return std::nullopt;
    return costs_.empty() ? 0 : costs_[order_[taken_]];
  }

  void take() {
    cost_ += next_cost().value_or(0);
    ++taken_;
    ++progression_.pending;
    // Each look at the interval takes a fit, so a long batch has them further apart.
    if (taken_ - played_ > played_ / 25) play_out();
  }

  void play_out() {
    const int count = taken_ - played_;
    if (count == 0) return;
    future_.advance(std::span(order_).subspan(std::exchange(played_, taken_), count));
    half_width_ = std::min(half_width_, future_.outlook().half_width);
    if (is_blind_) return;
    progression_.half_width = ErrorSize::of(half_width_, progression_.half_width.luck);
    progression_.tasks_run += count;
    progression_.pending -= count;
  }

  [[nodiscard]] Estimate expected() const {
    const double low = std::clamp(now_.score - half_width_, 0.0, 1 - 2 * half_width_);
    return {now_.score, low, low + 2 * half_width_, now_.level};
  }

 private:
  Session picker_;
  TypicalFuture future_;
  Estimate now_;
  std::vector<double> costs_;
  double half_width_;
  Progression progression_;
  bool is_blind_;
  std::vector<int> order_;  ///< The first `taken_` are in the batch, and `played_` in `future_`.
  int taken_ = 0;
  int played_ = 0;
  double cost_ = 0;
};

/// Some methods choose other tasks for another count, so the plan is cut to the batch's cost.
Plan plan_of(const GrowingBatch& batch, const Session& session, double level, bool has_budget) {
  Plan plan = plan_tasks(session, {.count = batch.size(), .level = level});
  if (batch.costs().empty()) return plan;
  std::vector<std::string>& tasks = plan.sets.front();
  const auto cost_of = [&](const std::string& id) {
    return batch.costs()[session.calibration().task_index(id)];
  };
  double cost = std::ranges::fold_left(tasks | std::views::transform(cost_of), 0.0, std::plus());
  for (; has_budget && cost > batch.cost() + 1e-9; tasks.pop_back()) cost -= cost_of(tasks.back());
  plan.probabilities.resize(std::min(plan.probabilities.size(), tasks.size()));
  plan.cost_usd = tasks.empty() ? 0 : cost;
  return plan;
}

}  // namespace

std::optional<double> SuitePlan::cost_usd() const {
  double total = 0;
  for (const Part& part : benchmarks) {
    if (!part.plan.cost_usd) return std::nullopt;
    total += *part.plan.cost_usd;
  }
  return total;
}

SuitePlan plan_suite(const Suite& suite, std::span<const Session> sessions,
                     const PlanOptions& options, std::optional<double> budget_usd) {
  if (options.rotate > 1 || options.mini) {
    fail("{} is for one benchmark and a number of tasks, and not for a suite or a budget",
         option_name(options.mini ? "mini" : "rotate"));
  }
  std::vector<GrowingBatch> batches;
  for (const auto& [benchmark, session] : std::views::zip(suite.benchmarks, sessions)) {
    if (batches.emplace_back(session, benchmark, options.level).costs().empty() && budget_usd) {
      fail("{} knows no costs, so {} needs {}",
           benchmark.name.empty() ? "the calibration" : benchmark.name, option_name("budget"),
           option_name("cost_per_task"));
    }
  }
  const auto expected = [&] {
    return std::vector(std::from_range, batches | std::views::transform(&GrowingBatch::expected));
  };
  std::vector<double> luck_sds;
  for (const Session& session : sessions) luck_sds.push_back(session.rerun_noise().sd);
  const auto expected_mean = [&] {
    return sessions.front().options().guarantee
               ? weighted_mean(suite.shares(), expected(), {}, 1)
               : weighted_mean(suite.shares(), expected(), luck_sds);
  };
  const auto aimed_width = [&] { return aimed_half_width(suite, expected(), expected_mean()); };

  std::optional<int> left = options.count;
  if (!left && !budget_usd && !options.until) left = usual_plan_size * std::ssize(sessions);
  double spent = 0;
  for (int taken = 0; taken != left && !(options.until && aimed_width() <= *options.until);
       ++taken) {
    const std::vector<int> order = by_priority(
        suite,
        std::vector(std::from_range, batches | std::views::transform(&GrowingBatch::progression)));
    // What is too little for the most deserving benchmark may still buy a task of another.
    const auto next = std::ranges::find_if(order, [&](int at) {
      const std::optional<double> cost = batches[at].next_cost();
      return cost && !(budget_usd && spent + *cost > *budget_usd + 1e-9);
    });
    if (next == order.end()) break;
    spent += batches[*next].next_cost().value_or(0);
    batches[*next].take();
  }

  std::ranges::for_each(batches, &GrowingBatch::play_out);
  SuitePlan made{.suite = suite, .mean = expected_mean()};
  for (const auto& [benchmark, session, batch] :
       std::views::zip(suite.benchmarks, sessions, batches)) {
    Plan plan = plan_of(batch, session, options.level, budget_usd.has_value());
    const int tasks_run = session.tasks_run() + static_cast<int>(plan.sets.front().size());
    if (tasks_run == 0 && budget_usd) {
      fail("{} of ${:g} does not cover a task{}", option_name("budget"), *budget_usd,
           sessions.size() > 1 ? " of every benchmark" : "");
    }
    if (tasks_run == 0) plan.warnings.emplace_back("it gets no task");
    add_warnings_of(benchmark, plan.warnings, made.mean.warnings);
    made.benchmarks.push_back({std::move(plan), batch.expected(), tasks_run});
  }
  if (options.until && aimed_width() > *options.until) {
    made.mean.warnings.push_back(
        fmt::format("this will probably reach only ±{:.1f} points", 100 * aimed_width()));
  }
  return made;
}

}  // namespace fewrun
