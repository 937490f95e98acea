#include "fewrun/compare.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <ranges>

#include "compare/compare_experiment.hpp"
#include "compare/differences.hpp"
#include "compare/named_sessions.hpp"
#include "compare/power.hpp"
#include "core/names.hpp"
#include "estimation/picked_tasks.hpp"
#include "estimation/run_checks.hpp"
#include "explain/pairing.hpp"
#include "fewrun/error.hpp"
#include "fewrun/estimate.hpp"
#include "live/begun_folder.hpp"

namespace fewrun {
namespace {

constexpr std::array<std::string_view, 2> side_names{"A", "B"};

std::array<std::string, 2> names_of(const std::array<const Contender*, 2>& contenders,
                                    const CompareOptions& options) {
  std::array<std::string, 2> names = options.names;
  for (const int side : {0, 1}) {
    if (!names[side].empty()) continue;
    if (const auto* results = std::get_if<TargetRuns>(contenders[side])) {
      names[side] = results->system.name;
    } else if (!options.loop.folder.empty()) {
      names[side] =
          fmt::format("{}-{}", (options.loop.folder / "").parent_path().filename().string(),
                      folded_name(side_names[side]));
    }
  }
  return distinct_side_names(names);
}

/// One call of `compare`. The constructor takes in the results that were given.
class Contest {
 public:
  Contest(const std::shared_ptr<const Calibration>& calibration,
          const std::array<const Contender*, 2>& contenders, const CompareOptions& options)
      : calibration_(*calibration),
        options_(options),
        comparison_(*calibration, options.comparison),
        result_{.level = options.comparison.level,
                .margin = options.comparison.margin,
                .a = Session(calibration, options_in_study(options.comparison)),
                .b = Session(calibration, options_in_study(options.comparison)),
                .names = names_of(contenders, options),
                .guarantee = options.comparison.guarantee,
                .no_worse_than = options.comparison.no_worse_than} {
    if (const auto warning = stand_in_warning(calibration_)) result_.warnings.push_back(*warning);
    for (const int side : {0, 1}) {
      if (const auto* command = std::get_if<live::TaskCommand>(contenders[side])) {
        live_sides_.push_back(side);
        commands_.push_back({folded_name(side_names[side]), {*command}});
      } else {
        take_results(side, std::get<TargetRuns>(*contenders[side]));
      }
    }
    if (!live_sides_.empty()) comparison_.allow_reruns(live_sides_.front(), options.max_trials);
    if (live_sides_.size() == 1) keep_to_tasks_of(1 - live_sides_.front());
  }

  /// Unset if a budget is the only limit, and no cost is known.
  [[nodiscard]] std::optional<Reach> reach() const {
    const live::LoopOptions& limits = options_.loop;
    const std::vector<double> costs = costs_to_pair();
    if (limits.budget_usd && !limits.max_tasks && costs.empty()) return std::nullopt;
    std::vector<int> tasks = likely_order(comparison_);
    tasks.resize(std::min<std::size_t>(tasks.size(), limits.max_tasks.value_or(tasks.size())));
    if (limits.budget_usd && !costs.empty()) {
      double left = *limits.budget_usd + 1e-9;
      tasks.erase(std::ranges::find_if(tasks, [&](int task) { return (left -= costs[task]) < 0; }),
                  tasks.end());
    }
    const int count = static_cast<int>(tasks.size());
    return Reach{count, total_of(costs, tasks),
                 count == 0 ? std::nullopt : detectable_gap(comparison_, count)};
  }

  CompareResult decide() && {
    live_sides_.empty() ? judge_results() : run_commands();
    if (!comparison_.is_decided(result_.judgement) && result_.judgement.withheld.empty())
      price_decision();
    if (const std::string& reason = result_.judgement.withheld; !reason.empty())
      result_.warnings.push_back("there is no verdict, since " + reason);
    while (live_sides_.empty() && std::ssize(result_.next_tasks) < options_.next_tasks) {
      const std::optional<int> task = comparison_.ask();
      if (!task) break;
      result_.next_tasks.push_back(calibration_.tasks[*task].id);
    }
    for (const int side : {0, 1}) {
      if (std::ranges::contains(comparison_.joint().own(side).warnings, unconverged_warning))
        warn_of(side, unconverged_warning);
      if (const auto warning = nothing_passed(session_of(result_, side))) warn_of(side, *warning);
    }
    list_differences(comparison_, described_, options_, result_);
    result_.costs = compare_costs(result_.a, result_.b, result_.level);
    return std::move(result_);
  }

 private:
  void warn_of(int side, std::string_view warning) {
    result_.warnings.push_back(fmt::format("{}: {}", result_.names[side], warning));
  }

  void take_results(int side, const TargetRuns& results) {
    Session& session = session_of(result_, side);
    described_.append_range(results.tasks);
    for (const std::string& warning : tell_runs(session, results)) warn_of(side, warning);
    if (session.tasks_run() == 0)
      fail("no usable outcomes in the results of {}", result_.names[side]);
    int broken = 0;
    for (const Run& run : session.runs()) {
      if (run.score) comparison_.tell(side, calibration_.task_index(run.task), *run.score);
      broken += run.score ? 0 : 1;
    }
    if (broken > 0) warn_of(side, counted(broken, "run") + " without a score left out");
  }

  void keep_to_tasks_of(int side) {
    for (int task = 0; task < std::ssize(calibration_.tasks); ++task) {
      if (!comparison_.has_score(side, task)) comparison_.exclude(task);
    }
    if (comparison_.open_tasks().size() < comparison_.joint().own(side).seen.size() &&
        look_picked_by_outcome(comparison_.joint().own(side), comparison_.open_tasks()))
      fail("the tasks that {} leaves {}", option_name("exclude"),
           picked_by_outcome_text(result_.names[side]));
  }

  void run_commands() {
    result_.reach = reach();
    if (result_.reach && options_.on_start) options_.on_start(*result_.reach);
    live::Design design{.name = "compare", .stops_on_results = true, .is_gate = true};
    for (const live::SystemCommand& command : commands_) design.name += " --cmd-" + command.system;
    CompareExperiment experiment(comparison_, live_sides_, result_, options_);
    result_.loop =
        live::run_loop(experiment, std::array{live::benchmark_to_run(calibration_, options_.loop)},
                       commands_, design, options_.loop);
    result_.warnings.append_range(result_.loop->warnings);
    if (experiment.given_up() > 0) {
      result_.warnings.push_back(
          fmt::format("{} left out for want of a score from both; if one system's own crashes are "
                      "the cause, give --errors-as-failures",
                      counted(experiment.given_up(), "task")));
    }
    using enum live::StopReason;
    const live::StopReason reason = result_.loop->reason;
    if (result_.history.empty() && reason != interrupted)
      fail("no task was run: {}", live::why_nothing_ran(reason));
    // Costs go with outcomes, so a budget fixes the number of tasks only roughly.
    judge(experiment.with_crashes(), reason == max_tasks || reason == no_tasks_left ||
                                         (reason == budget && !result_.guarantee));
    if (live_sides_.front() == 0)
      comparison_.withhold_pass(result_.judgement,
                                live::why_pass_is_stale(result_.loop->status, options_.loop));
  }

  void judge_results() {
    const auto shared = comparison_.pairs() | std::views::transform(&PairedScore::task) |
                        std::ranges::to<std::vector>();
    const auto& [first, second] = result_.names;
    if (result_.guarantee && shared.empty())
      fail("{} and {} have no task in common, and {} uses only shared tasks", first, second,
           option_name("guarantee"));
    if (result_.guarantee &&
        std::min(result_.a.tasks_run(), result_.b.tasks_run()) > std::ssize(shared)) {
      result_.warnings.push_back(fmt::format("{} ran {} and {} {}, but they share only {}", first,
                                             counted(result_.a.tasks_run(), "task"), second,
                                             result_.b.tasks_run(), shared.size()));
    }
    judge(with_broken_tasks_failed(),
          options_.last_look || std::ssize(shared) >= gate_constants.share_of_a_full_run *
                                                          std::ssize(calibration_.tasks));
    for (const int side : {0, 1}) {
      if (picking_may_explain(comparison_.joint().own(side), comparison_.joint().own(1 - side)))
        comparison_.withhold(
            result_.judgement,
            fmt::format("the shared tasks {}", picked_by_outcome_text(result_.names[side])));
    }
    const auto excluded =
        std::ranges::count_if(options_.comparison.excluded, [&](const std::string& id) {
          return std::ranges::binary_search(shared, calibration_.task_index(id));
        });
    if (excluded > 0) {
      result_.warnings.push_back(fmt::format("{} in --exclude already ran, and so still count",
                                             counted(excluded, "task")));
    }
  }

  [[nodiscard]] Comparison with_broken_tasks_failed() {
    Comparison harsher = comparison_;
    for (const int side : {0, 1}) {
      for (const int task : session_of(result_, side).unscored_tasks()) harsher.tell(side, task, 0);
    }
    return harsher;
  }

  /// A missing score may be the system's own crash, so the verdict is withheld unless it also holds
  /// with those tasks scored 0. If they are more than a few, the intervals cover that reading too.
  void judge(const Comparison& with_crashes, bool last_look) {
    Judgement& judgement = result_.judgement = comparison_.judge(last_look);
    if (!comparison_.weigh(judgement, {reading_of(result_.a), reading_of(result_.b)}))
      result_.warnings.emplace_back(
          "the runs' measurements are left out of the scores, since they point to a difference "
          "that the outcomes rule out");
    if (result_.a.unscored_tasks().empty() && result_.b.unscored_tasks().empty()) return;
    const Judgement harsher = with_crashes.judge(last_look);
    const bool turns_verdict =
        judgement.verdict != Verdict::undecided && harsher.verdict != judgement.verdict;
    const bool turns_gate =
        judgement.no_worse != GateResult::undecided && harsher.no_worse != judgement.no_worse;
    if (turns_verdict || turns_gate || result_.a.with_unscored_failed() ||
        result_.b.with_unscored_failed()) {
      widen_to_cover(judgement, harsher);
      widen_to_cover(judgement.a, harsher.a);
      widen_to_cover(judgement.b, harsher.b);
    }
    if (!turns_verdict && !turns_gate) return;
    const GateResult gate = turns_gate ? GateResult::undecided : judgement.no_worse;
    comparison_.withhold(result_.judgement,
                         fmt::format("with the unscored tasks as failures it would be '{}'",
                                     turns_verdict ? verdict_name(harsher.verdict)
                                                   : gate_result_name(harsher.no_worse)));
    judgement.no_worse = gate;
  }

  /// By task: what the runs that it lacks would cost. Empty if that is not known.
  [[nodiscard]] std::vector<double> costs_to_pair() const {
    std::vector<double> costs(calibration_.tasks.size());
    for (const int side : {0, 1}) {
      const Session& own = side == 0 ? result_.a : result_.b;
      const Session& other = side == 0 ? result_.b : result_.a;
      std::vector<double> expected = expected_costs(cost_per_task(own) ? own : other);
      if (!cost_per_task(own) && options_.loop.cost_per_task)
        expected.assign(costs.size(), *options_.loop.cost_per_task);
      if (expected.empty()) return {};
      for (int task = 0; task < std::ssize(costs); ++task)
        costs[task] += comparison_.has_score(side, task) ? 0 : expected[task];
    }
    return costs;
  }

  static std::optional<double> total_of(std::span<const double> costs, std::span<const int> tasks) {
    if (costs.empty()) return std::nullopt;
    double total = 0;
    for (const int task : tasks) total += costs[task];
    return total;
  }

  void price_decision() {
    std::vector<int> tasks = likely_order(comparison_);
    const std::optional<int> needed = tasks_to_decide(comparison_, tasks);
    tasks.resize(needed.value_or(tasks.size()));
    result_.decision_cost = {needed.has_value(), static_cast<int>(tasks.size()),
                             total_of(costs_to_pair(), tasks)};
  }

  const Calibration& calibration_;
  const CompareOptions& options_;
  Comparison comparison_;
  CompareResult result_;
  std::vector<TaskInfo> described_;
  std::vector<int> live_sides_;
  std::vector<live::SystemCommand> commands_;  ///< Those of `live_sides_`.
};

}  // namespace

CompareResult compare(const std::shared_ptr<const Calibration>& calibration, const Contender& a,
                      const Contender& b, const CompareOptions& options) {
  return Contest(live::edition_to_resume(calibration, options.loop.folder), {&a, &b}, options)
      .decide();
}

Reach compare_reach(const std::shared_ptr<const Calibration>& calibration, const Contender& a,
                    const Contender& b, const CompareOptions& options) {
  const std::optional<Reach> reach = Contest(calibration, {&a, &b}, options).reach();
  if (!reach)
    fail("no cost is known, so give {} to tell how far the budget goes",
         option_name("cost_per_task"));
  return *reach;
}

}  // namespace fewrun
