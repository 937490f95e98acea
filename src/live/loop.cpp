#include "live/loop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <thread>

#include "core/names.hpp"
#include "files/tables/column_choices.hpp"
#include "live/command_checks.hpp"
#include "live/command_template.hpp"
#include "live/launcher.hpp"
#include "live/named_files.hpp"
#include "live/results_table.hpp"
#include "live/spending.hpp"

namespace fewrun::live {
namespace {

using namespace std::chrono_literals;

/// After this many errors in a row, attempts go one at a time until one succeeds.
constexpr int errors_before_one_at_a_time = 3;
constexpr auto longest_wait_for_cancelled = 20s;

RunIdentity identity_of(std::span<const Benchmark> benchmarks,
                        std::span<const SystemCommand> systems, const Design& design,
                        const LoopOptions& options) {
  RunIdentity identity{.design = design,
                       .commands_may_change = options.commands_may_change,
                       .is_race = systems.front().is_candidate};
  for (const SystemCommand& one : systems) {
    identity.systems.push_back(one.system);
    for (const auto& [benchmark, command] : std::views::zip(benchmarks, one.commands)) {
      const std::string key = command_key(one.system, benchmark.name);
      identity.commands[key] =
          command_hash(command.identity.empty() ? command.run : command.identity);
      identity.files[key] = named_files(command.run);
    }
  }
  return identity;
}

class Loop {
 public:
  Loop(Experiment& experiment, std::span<const Benchmark> benchmarks,
       std::span<const SystemCommand> systems, const Design& design, const LoopOptions& options)
      : experiment_(experiment),
        benchmarks_(benchmarks),
        systems_(systems),
        options_(options),
        ledger_(options.folder, benchmarks, identity_of(benchmarks, systems, design, options)),
        launcher_(ledger_, benchmarks, systems, options),
        earlier_attempts_(ledger_.attempts()) {
    for (const ChosenTask& chosen : ledger_.chosen_tasks()) {
      if (!experiment.reserve(chosen)) excluded_.insert(chosen);
      status_.reused +=
          static_cast<int>(std::ranges::count_if(chosen.by_system, &AttemptHistory::is_scored));
    }
  }

  LoopResult run() {
    try {
      return work();
    } catch (const std::exception& error) {
      if (launcher_.running() == 0) throw;
      fail("{}; the same command resumes, and collects the {} still under way", cause_text(error),
           counted(launcher_.running(), "attempt"));
    }
  }

 private:
  LoopResult work() {
    launcher_.collect();
    reopen_gradings();
    sync_with_ledger();
    const auto shortest_pause = launcher_.longest_poll_pause() / 50;
    for (auto pause = shortest_pause; !is_interrupted();) {
      const int running_before = launcher_.running();
      const std::optional<StopReason> stop = start_due_attempts();
      launcher_.start_batches();
      if (launcher_.running() != running_before) show();
      if (launcher_.running() == 0 && (stop || must_halt())) return finish(stop);
      write_tables(false);
      std::this_thread::sleep_for(pause);
      pause = std::min(pause + pause / 4 + 1ms, launcher_.longest_poll_pause());
      if (!launcher_.collect()) continue;
      sync_with_ledger();
      pause = shortest_pause;
    }
    return interrupt();
  }

  /// Resets the retries of attempts that need only grading. The grader may have been fixed since
  /// the last call, and trying it again costs no agent run.
  void reopen_gradings() {
    if (options_.regrade) ledger_.record_ungrading();
    for (const ChosenTask& chosen : ledger_.chosen_tasks()) {
      for (const int system_index : chosen.runners()) {
        if (launcher_.would_regrade(chosen, system_index, &chosen.by_system[system_index]))
          ledger_.forget_errors(chosen, system_index);
      }
    }
  }

  [[nodiscard]] bool is_interrupted() const {
    return options_.interrupted && options_.interrupted();
  }

  /// The chosen tasks whose results have not yet been passed to the experiment.
  [[nodiscard]] std::span<const ChosenTask> untold() const {
    return std::span(ledger_.chosen_tasks()).subspan(told_);
  }

  [[nodiscard]] bool retries_exhausted(const AttemptHistory& history) const {
    return !history.is_scored() && history.errors > options_.retries;
  }

  [[nodiscard]] bool is_given_up(const ChosenTask& chosen, const AttemptHistory& history) const {
    return retries_exhausted(history) || (!history.is_scored() && excluded_.contains(chosen));
  }

  [[nodiscard]] bool is_given_up(const ChosenTask& chosen) const {
    return std::ranges::any_of(chosen.histories(), [&](const AttemptHistory& history) {
      return is_given_up(chosen, history);
    });
  }

  /// Whether every system has scored the task or given it up. When one system gives up, the others
  /// still run the task, because the experiment may count the errors as that system's failure.
  [[nodiscard]] bool is_settled(const ChosenTask& chosen) const {
    return std::ranges::all_of(chosen.histories(), [&](const AttemptHistory& history) {
      return history.is_scored() || (is_given_up(chosen, history) && !history.is_running());
    });
  }

  [[nodiscard]] TaskRuns runs_of(const ChosenTask& chosen) const {
    TaskRuns runs{chosen};
    for (const AttemptHistory& history : chosen.by_system) {
      runs.by_system.push_back(history.runs());
      runs.retries_exhausted.push_back(retries_exhausted(history));
    }
    return runs;
  }

  void tell_next() {
    const ChosenTask& chosen = untold().front();
    TaskRuns runs = runs_of(chosen);
    // The first system is the one that a gate judges.
    for (const Attempt& attempt : chosen.by_system.front().attempts) {
      if (!attempt.outcome || attempt.number <= earlier_attempts_) continue;
      for (const Run& run : attempt.outcome->runs) status_.has_fresh_pass |= run.score > 0;
    }
    for (const int system_index : chosen.runners()) {
      const SystemCommand& runner = systems_[system_index];
      std::vector<Run>& table =
          tables_[results_table_name(runner.is_candidate ? "" : runner.system)];
      for (Run& run : runs.by_system[system_index]) {
        run.system = runner.is_candidate ? runner.system : runner.stated_name;
        run.benchmark = benchmarks_[chosen.benchmark].name;
        run.trial = std::to_string(++told_trials_[{chosen.task, system_index, chosen.benchmark}]);
        table.push_back(run);
      }
    }
    experiment_.tell(runs);
    out_of_tasks_ = false;
    // After a restart, the task's next trial may already be under way.
    if (ledger_.times_chosen(chosen) > chosen.trial) experiment_.reserve(chosen);
    ++told_;
    if (std::ranges::all_of(chosen.histories(), &AttemptHistory::is_scored)) ++told_with_score_;
  }

  /// Brings the experiment, the spending and the result tables up to date with the ledger.
  void sync_with_ledger() {
    while (!untold().empty() && is_settled(untold().front())) tell_next();
    std::vector<TaskRuns> waiting;
    for (const ChosenTask& chosen : untold()) {
      if (is_settled(chosen)) waiting.push_back(runs_of(chosen));
    }
    has_enough_ = experiment_.has_enough(waiting);
    spending_.clear();
    status_.charged_usd = status_.broken = 0;
    for (int system_index = 0; system_index < std::ssize(systems_); ++system_index) {
      for (int benchmark = 0; benchmark < std::ssize(benchmarks_); ++benchmark) {
        spending_.push_back(spending_of(ledger_.chosen_tasks(), system_index, benchmark,
                                        benchmarks_[benchmark].cost_per_task));
        status_.charged_usd += spending_.back().charged_usd;
      }
      for (const ChosenTask& chosen : ledger_.chosen_tasks())
        status_.broken += chosen.by_system[system_index].broken_attempts();
    }
    write_tables(false);
    show();
  }

  void show() {
    status_.running = launcher_.running();
    experiment_.show(status_);
  }

  /// Rewrites the result tables if there are new results. Long tables are written at most once a
  /// second, which is safe because the journal is the authoritative record.
  void write_tables(bool at_end) {
    const auto now = std::chrono::steady_clock::now();
    if (written_ == told_ || (!at_end && told_ > 1000 && now - written_at_ < 1s)) return;
    for (const auto& [name, runs] : tables_) write_results_table(options_.folder / name, runs);
    written_ = told_;
    written_at_ = now;
  }

  [[nodiscard]] bool lacks_a_cost() const {
    return options_.budget_usd && std::ranges::any_of(spending_, &Spending::knows_no_price);
  }

  [[nodiscard]] bool must_halt() const {
    return launcher_.rounds_of_errors() >= options_.max_errors || lacks_a_cost() ||
           !launcher_.not_understood().empty();
  }

  /// Whether the budget covers the running attempts plus one more on this benchmark, for this
  /// system or else for each. Until a command's first cost is known, it runs one attempt at a time.
  [[nodiscard]] bool can_afford(int benchmark, std::optional<int> system) const {
    if (!options_.budget_usd) return true;
    double needed = status_.charged_usd;
    for (const Spending& spending : spending_) {
      const bool is_next =
          spending.benchmark == benchmark && system.value_or(spending.system) == spending.system;
      const int attempts = launcher_.running(spending.system, spending.benchmark) + int(is_next);
      if (!spending.reserve_usd && attempts > 1) return false;
      needed += attempts * spending.reserve_usd.value_or(0);
    }
    return status_.charged_usd < *options_.budget_usd && needed <= *options_.budget_usd + 1e-9;
  }

  [[nodiscard]] std::optional<StopReason> reason_not_to_choose() const {
    if (has_enough_) return StopReason::goal;
    const auto expected_scored = std::ranges::count_if(
        untold(), [&](const ChosenTask& chosen) { return !is_given_up(chosen); });
    if (options_.max_tasks && told_with_score_ + expected_scored >= *options_.max_tasks) {
      return StopReason::max_tasks;
    }
    // In a race or a suite, what the next run costs is known only once it is chosen.
    if (!systems_.front().is_candidate && benchmarks_.size() == 1 && !can_afford(0, std::nullopt))
      return StopReason::budget;
    if (out_of_tasks_) return StopReason::no_tasks_left;
    return std::nullopt;
  }

  /// Starts attempts up to the job limit: first at tasks already chosen, then at new tasks. Returns
  /// the reason to stop, if there is one; the caller acts on it only once nothing is running.
  std::optional<StopReason> start_due_attempts() {
    if (must_halt()) return std::nullopt;
    const int job_limit =
        launcher_.errors_in_a_row() >= errors_before_one_at_a_time ? 1 : options_.jobs;
    int free = job_limit - launcher_.jobs();
    const auto takes_place = [&](Choice choice, int system_index, const AttemptHistory* earlier) {
      return launcher_.would_join(choice, system_index, earlier) || free-- > 0;
    };
    bool backing_off = false;
    int expected_scored = told_with_score_;
    for (std::size_t at = told_; (free > 0 || launcher_.has_open_batch()) && !is_interrupted();
         ++at) {
      if (at == ledger_.chosen_tasks().size()) {
        if (const auto reason = reason_not_to_choose()) return backing_off ? std::nullopt : reason;
        if (!next_) next_ = experiment_.ask();
        out_of_tasks_ = !next_;
        if (!next_) return std::nullopt;
        if (!can_afford(next_->benchmark, next_->system))
          return backing_off ? std::nullopt : std::optional(StopReason::budget);
        if (!takes_place(*next_, next_->system.value_or(0), nullptr)) return std::nullopt;
        launcher_.start({*next_, ledger_.times_chosen(*next_) + 1}, next_->system.value_or(0),
                        nullptr);
        next_.reset();
      }
      const ChosenTask& chosen = ledger_.chosen_tasks()[at];
      // After a halt, the tasks that were given up are all due again, and may exceed `max_tasks`.
      expected_scored += is_given_up(chosen) ? 0 : 1;
      const bool is_surplus = options_.max_tasks && expected_scored > *options_.max_tasks;
      for (const int system_index : chosen.runners()) {
        if (free <= 0 && !launcher_.has_open_batch()) break;
        const AttemptHistory& history = chosen.by_system[system_index];
        if (history.is_running() || history.is_scored() || is_given_up(chosen, history)) continue;
        const bool only_grader_runs = launcher_.would_regrade(chosen, system_index, &history);
        if (!only_grader_runs && is_surplus) continue;
        if (!only_grader_runs && !can_afford(chosen.benchmark, system_index))
          return StopReason::budget;
        if (!takes_place(chosen, system_index, &history)) return std::nullopt;
        if (launcher_.is_backing_off(chosen, system_index)) {
          backing_off = true;
        } else {
          launcher_.start(chosen, system_index, &history);
        }
      }
    }
    return std::nullopt;
  }

  LoopResult finish(std::optional<StopReason> reason) {
    while (!untold().empty()) tell_next();
    write_tables(true);
    if (lacks_a_cost()) {
      fail(
          "the runs report no cost, so {} cannot be kept: give {}, or have the command print "
          "cost_usd. What has finished is kept in {}",
          option_name("budget"), option_name("cost_per_task"), options_.folder.string());
    }
    if (!launcher_.not_understood().empty()) {
      if (told_with_score_ == 0) ledger_.record_halt();
      fail(
          "stopped, since a run's output was not understood; once that is mended, the same "
          "command resumes. {}",
          launcher_.not_understood());
    }
    if (must_halt() || (told_with_score_ == 0 && launcher_.errors_in_a_row() > 0)) {
      ledger_.record_halt();
      fail("stopped after {} in a row; once the cause is mended, the same command resumes. {}",
           counted(launcher_.errors_in_a_row(), "infrastructure error"), launcher_.last_error());
    }
    return result(*reason);
  }

  LoopResult interrupt() {
    launcher_.cancel_all();
    const auto deadline = std::chrono::steady_clock::now() + longest_wait_for_cancelled;
    while (launcher_.running() > 0 && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(launcher_.longest_poll_pause() / 5);
      launcher_.collect();
    }
    sync_with_ledger();
    write_tables(true);
    LoopResult stopped = result(StopReason::interrupted);
    const auto held_back = std::ranges::count_if(
        untold(), [&](const ChosenTask& chosen) { return is_settled(chosen); });
    if (held_back > 0) {
      stopped.warnings.push_back(
          fmt::format("not counted until the run is resumed and slower tasks end: {}",
                      counted(held_back, "finished task")));
    }
    return stopped;
  }

  [[nodiscard]] LoopResult result(StopReason reason) const {
    std::set<std::string> warnings;
    for (const ChosenTask& chosen : ledger_.chosen_tasks()) {
      const std::string grader = command_hash(systems_.front().commands[chosen.benchmark].grade);
      for (const AttemptHistory& history : chosen.by_system) {
        for (const Attempt& attempt : history.attempts) {
          if (!attempt.outcome) continue;
          warnings.insert_range(attempt.outcome->warnings);
          if (!attempt.outcome->graded || attempt.grader == grader) continue;
          warnings.insert(
              "some scores are from another --grade-cmd; --regrade grades those runs again");
        }
      }
    }
    if (!ledger_.changed_files().empty()) {
      warnings.insert(fmt::format(
          "{} changed after some of these runs; if that made another agent, give it a folder of "
          "its own",
          abbreviated_list(ledger_.changed_files())));
    }
    for (const Spending& spending : spending_) {
      if (!options_.budget_usd || spending.unpriced_runs == 0) continue;
      warnings.insert(
          fmt::format("{} reported no cost, and the budget is charged the mean of the others",
                      counted(spending.unpriced_runs, "run")));
    }
    return {reason, status_, {warnings.begin(), warnings.end()}};
  }

  Experiment& experiment_;
  std::span<const Benchmark> benchmarks_;
  std::span<const SystemCommand> systems_;
  const LoopOptions& options_;
  Ledger ledger_;
  Launcher launcher_;
  int earlier_attempts_;        ///< How many attempts earlier calls started.
  std::optional<Choice> next_;  ///< A choice that waits for room in the budget.
  std::set<Choice> excluded_;   ///< Tasks chosen before a restart that may no longer be run.
  std::size_t told_ = 0;        ///< How many chosen tasks have been passed to the experiment.
  int told_with_score_ = 0;
  std::map<std::string, std::vector<Run>> tables_;  ///< The runs told, by their table's name.
  std::map<Choice, int> told_trials_;
  std::size_t written_ = 0;  ///< The value of `told_` when the tables were last written.
  std::chrono::steady_clock::time_point written_at_;
  std::vector<Spending> spending_;
  LoopStatus status_;
  bool has_enough_ = false;
  bool out_of_tasks_ = false;
};

}  // namespace

std::string_view stop_reason_name(StopReason reason) {
  constexpr std::array<std::string_view, 7> names{
      "goal", "budget", "max_tasks", "no_tasks_left", "interrupted", "unscored", "max_runs"};
  return names[static_cast<int>(reason)];
}

std::string_view why_nothing_ran(StopReason reason) {
  return reason == StopReason::budget ? "the budget does not cover one"
                                      : "every task is excluded or has used up its retries";
}

std::string why_pass_is_stale(const LoopStatus& status, const LoopOptions& options) {
  if (status.has_fresh_pass || options.commands_may_change) return "";
  return "only runs from an earlier call have passed, and the agent may have changed since; give "
         "another --out, or --same-system if it has not";
}

bool reserve_task(Session& session, int task) {
  session.reserve(task);
  return std::ranges::contains(session.pending(), task);
}

bool tell_task(Session& session, int task, std::span<const Run> runs) {
  for (const Run& run : runs) session.tell(run);
  const bool scored = std::ranges::any_of(runs, &Run::has_score);
  session.release(task, !scored);
  return scored;
}

LoopResult run_loop(Experiment& experiment, std::span<const Benchmark> benchmarks,
                    std::span<const SystemCommand> systems, const Design& design,
                    const LoopOptions& options) {
  if (options.folder.empty())
    fail("a live run needs {}, a folder for its results", option_name("out"));
  if (options.jobs < 1) fail("the number of jobs is {}, but must be at least 1", options.jobs);
  if (options.timeout_seconds && *options.timeout_seconds <= 0)
    fail("{} must exceed 0", option_name("timeout"));
  std::ignore = ColumnChoices(options.scoring.columns, {});  // Throws before anything is paid for.
  bool has_grader = false;
  for (const SystemCommand& one : systems) {
    for (const auto& [benchmark, command] : std::views::zip(benchmarks, one.commands)) {
      check_command(command, benchmark.calibration->task_ids(), options.folder,
                    settings_of(one, benchmark));
      has_grader |= !command.grade.empty();
    }
  }
  if (options.regrade && !(has_grader && (!options.executor || options.executor->can_regrade())))
    fail("{} needs {} and the local executor", option_name("regrade"), option_name("grade_cmd"));
  return Loop(experiment, benchmarks, systems, design, options).run();
}

}  // namespace fewrun::live
