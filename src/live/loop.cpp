#include "live/loop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <thread>

#include "core/names.hpp"
#include "live/launcher.hpp"
#include "live/results_table.hpp"
#include "live/spending.hpp"

namespace fewrun::live {
namespace {

using namespace std::chrono_literals;

/// After this many errors in a row, attempts go one at a time until one succeeds.
constexpr int errors_before_caution = 3;
constexpr auto longest_wait_for_cancelled = 20s;

RunIdentity identity_of(std::span<const SystemCommand> systems, const std::string& design,
                        const LoopOptions& options) {
  RunIdentity identity{.design = design, .commands_may_change = options.commands_may_change};
  for (const auto& [system, command] : systems) {
    identity.commands[system] = command_hash(command.run);
  }
  return identity;
}

class Loop {
 public:
  Loop(Experiment& experiment, const Calibration& calibration,
       std::span<const SystemCommand> systems, const std::string& design,
       const LoopOptions& options)
      : experiment_(experiment),
        systems_(systems),
        options_(options),
        ledger_(options.folder, calibration, identity_of(systems, design, options)),
        launcher_(ledger_, calibration, systems, options),
        told_runs_(systems.size()) {
    for (const Slot& slot : ledger_.slots()) {
      if (!experiment.reserve(slot.task)) barred_.insert(slot.task);
      status_.reused += static_cast<int>(std::ranges::count_if(slot.lanes, &Lane::is_scored));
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
    take_stock();
    const auto shortest_pause = launcher_.longest_poll_pause() / 50;
    for (auto pause = shortest_pause; !is_interrupted();) {
      const int running_before = launcher_.running();
      const std::optional<StopReason> stop = start_what_is_due();
      if (launcher_.running() != running_before) show();
      if (launcher_.running() == 0 && (stop || must_halt())) return finish(stop);
      write_tables(false);
      std::this_thread::sleep_for(pause);
      pause = std::min(pause + pause / 4 + 1ms, launcher_.longest_poll_pause());
      if (!launcher_.collect()) continue;
      take_stock();
      pause = shortest_pause;
    }
    return interrupt();
  }

  /// A grader may have been mended since the last time, and trying it costs no agent run.
  void reopen_gradings() {
    if (options_.regrade) ledger_.record_ungrading();
    for (const Slot& slot : ledger_.slots()) {
      for (int lane = 0; lane < std::ssize(systems_); ++lane) {
        if (launcher_.would_regrade(lane, &slot.lanes[lane]))
          ledger_.forget_errors(slot.task, lane);
      }
    }
  }

  [[nodiscard]] bool is_interrupted() const {
    return options_.interrupted && options_.interrupted();
  }

  [[nodiscard]] std::span<const Slot> untold() const {
    return std::span(ledger_.slots()).subspan(told_);
  }

  [[nodiscard]] bool kept_breaking(const Lane& lane) const {
    return !lane.is_scored() && lane.errors > options_.retries;
  }

  [[nodiscard]] bool is_given_up(const Slot& slot, const Lane& lane) const {
    return kept_breaking(lane) || (!lane.is_scored() && barred_.contains(slot.task));
  }

  [[nodiscard]] bool is_given_up(const Slot& slot) const {
    return std::ranges::any_of(slot.lanes,
                               [&](const Lane& lane) { return is_given_up(slot, lane); });
  }

  /// The other systems still run a task that one has given up, since that may be its failure.
  [[nodiscard]] bool is_settled(const Slot& slot) const {
    return std::ranges::all_of(slot.lanes, [&](const Lane& lane) {
      return lane.is_scored() || (is_given_up(slot, lane) && !lane.is_running());
    });
  }

  [[nodiscard]] TaskRuns runs_of(const Slot& slot) const {
    TaskRuns runs{.task = slot.task};
    for (const Lane& lane : slot.lanes) {
      runs.by_system.push_back(lane.runs());
      runs.kept_breaking.push_back(kept_breaking(lane));
    }
    return runs;
  }

  void tell_next() {
    const Slot& slot = untold().front();
    const TaskRuns runs = runs_of(slot);
    experiment_.tell(runs);
    for (std::size_t lane = 0; lane < systems_.size(); ++lane) {
      told_runs_[lane].append_range(runs.by_system[lane]);
    }
    ++told_;
    if (std::ranges::all_of(slot.lanes, &Lane::is_scored)) ++told_with_score_;
  }

  /// Brings the experiment and the accounts up to date with the ledger.
  void take_stock() {
    while (!untold().empty() && is_settled(untold().front())) tell_next();
    std::vector<TaskRuns> waiting;
    for (const Slot& slot : untold()) {
      if (is_settled(slot)) waiting.push_back(runs_of(slot));
    }
    has_enough_ = experiment_.has_enough(waiting);
    spending_.clear();
    status_.charged_usd = status_.broken = 0;
    for (int lane = 0; lane < std::ssize(systems_); ++lane) {
      spending_.push_back(spending_of(ledger_.slots(), lane, options_.cost_per_task));
      status_.charged_usd += spending_.back().charged_usd;
      for (const Slot& slot : ledger_.slots()) status_.broken += slot.lanes[lane].broken_attempts();
    }
    write_tables(false);
    show();
  }

  void show() {
    status_.running = launcher_.running();
    experiment_.show(status_);
  }

  /// The journal is the record; the tables are a view of it, so long ones may lag by a second.
  void write_tables(bool at_end) {
    const auto now = std::chrono::steady_clock::now();
    if (written_ == told_ || (!at_end && told_ > 1000 && now - written_at_ < 1s)) return;
    for (std::size_t lane = 0; lane < systems_.size(); ++lane) {
      write_results_table(options_.folder, systems_[lane].system, told_runs_[lane]);
    }
    written_ = told_;
    written_at_ = now;
  }

  [[nodiscard]] bool lacks_a_cost() const {
    return options_.budget_usd && std::ranges::any_of(spending_, &Spending::has_unpriced_run);
  }

  [[nodiscard]] bool must_halt() const {
    return launcher_.rounds_of_errors() >= options_.max_errors || lacks_a_cost();
  }

  /// Whether the budget covers what is under way and one more attempt in each of these lanes. Until
  /// a system's first cost is known, it runs alone.
  [[nodiscard]] bool can_afford(int first_lane, int last_lane) const {
    if (!options_.budget_usd) return true;
    double needed = status_.charged_usd;
    for (int lane = 0; lane < std::ssize(systems_); ++lane) {
      const int attempts = launcher_.running(lane) + int(first_lane <= lane && lane <= last_lane);
      const std::optional<double>& reserve = spending_[lane].reserve_usd;
      if (!reserve && attempts > 1) return false;
      needed += attempts * reserve.value_or(0);
    }
    return status_.charged_usd < *options_.budget_usd && needed <= *options_.budget_usd + 1e-9;
  }

  [[nodiscard]] std::optional<StopReason> reason_not_to_choose() const {
    if (has_enough_) return StopReason::goal;
    const auto hoped_for =
        std::ranges::count_if(untold(), [&](const Slot& slot) { return !is_given_up(slot); });
    if (options_.max_tasks && told_with_score_ + hoped_for >= *options_.max_tasks) {
      return StopReason::max_tasks;
    }
    if (!can_afford(0, static_cast<int>(systems_.size()) - 1)) return StopReason::budget;
    if (has_run_out_) return StopReason::no_tasks_left;
    return std::nullopt;
  }

  /// Fills the free places: first with attempts at tasks already chosen, then with new tasks.
  /// Returns the reason to stop, should nothing be under way.
  std::optional<StopReason> start_what_is_due() {
    if (must_halt()) return std::nullopt;
    const int places = launcher_.errors_in_a_row() >= errors_before_caution ? 1 : options_.jobs;
    int free = places - launcher_.running();
    bool resting = false;
    int hoped_for = told_with_score_;
    for (std::size_t at = told_; free > 0 && !is_interrupted(); ++at) {
      if (at == ledger_.slots().size()) {
        if (const auto reason = reason_not_to_choose()) return resting ? std::nullopt : reason;
        const std::optional<int> task = experiment_.ask();
        has_run_out_ = !task;
        if (!task) return std::nullopt;
        launcher_.start(*task, 0, nullptr);
        --free;
      }
      const Slot& slot = ledger_.slots()[at];
      // After a halt, the tasks that were given up are all due again.
      hoped_for += is_given_up(slot) ? 0 : 1;
      const bool is_surplus = options_.max_tasks && hoped_for > *options_.max_tasks;
      for (int lane = 0; lane < std::ssize(systems_) && free > 0; ++lane) {
        const Lane& own = slot.lanes[lane];
        if (own.is_running() || own.is_scored() || is_given_up(slot, own)) continue;
        const bool is_paid_for = launcher_.would_regrade(lane, &own);
        if (!is_paid_for && is_surplus) continue;
        if (!is_paid_for && !can_afford(lane, lane)) return StopReason::budget;
        --free;
        if (launcher_.is_resting(slot.task, lane)) {
          resting = true;
        } else {
          launcher_.start(slot.task, lane, &own);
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
          "a run reported no cost, so {} cannot be kept: give {}, or have the command print "
          "cost_usd. What has finished is kept in {}",
          option_name("budget"), option_name("cost_per_task"), options_.folder.string());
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
    take_stock();
    write_tables(true);
    LoopResult stopped = result(StopReason::interrupted);
    const auto held_back =
        std::ranges::count_if(untold(), [&](const Slot& slot) { return is_settled(slot); });
    if (held_back > 0) {
      stopped.warnings.push_back(
          fmt::format("not counted until the run is resumed and slower tasks end: {}",
                      counted(held_back, "finished task")));
    }
    return stopped;
  }

  [[nodiscard]] LoopResult result(StopReason reason) const {
    std::set<std::string> warnings;
    const std::string grader = command_hash(systems_.front().command.grade);
    for (const Slot& slot : ledger_.slots()) {
      for (const Lane& lane : slot.lanes) {
        for (const Attempt& attempt : lane.attempts) {
          if (!attempt.outcome) continue;
          warnings.insert_range(attempt.outcome->warnings);
          if (!attempt.outcome->graded || attempt.grader == grader) continue;
          warnings.insert(
              "some scores are from another --grade-cmd; --regrade grades those runs again");
        }
      }
    }
    return {reason, status_, {warnings.begin(), warnings.end()}};
  }

  Experiment& experiment_;
  std::span<const SystemCommand> systems_;
  const LoopOptions& options_;
  Ledger ledger_;
  Launcher launcher_;
  std::set<int> barred_;
  std::size_t told_ = 0;  ///< Slots, from the first.
  int told_with_score_ = 0;
  std::vector<std::vector<Run>> told_runs_;
  std::size_t written_ = 0;
  std::chrono::steady_clock::time_point written_at_;
  std::vector<Spending> spending_;
  LoopStatus status_;
  bool has_enough_ = false;
  bool has_run_out_ = false;
};

}  // namespace

std::string_view stop_reason_name(StopReason reason) {
  constexpr std::array<std::string_view, 5> names{"goal", "budget", "max_tasks", "no_tasks_left",
                                                  "interrupted"};
  return names[static_cast<int>(reason)];
}

std::string_view why_nothing_ran(StopReason reason) {
  return reason == StopReason::budget ? "the budget does not cover one"
                                      : "every task is excluded or has used up its retries";
}

LoopResult run_loop(Experiment& experiment, const Calibration& calibration,
                    std::span<const SystemCommand> systems, const std::string& design,
                    const LoopOptions& options) {
  if (options.folder.empty())
    fail("a live run needs {}, a folder for its results", option_name("out"));
  if (options.jobs < 1) fail("the number of jobs is {}, but must be at least 1", options.jobs);
  if (options.timeout_seconds && *options.timeout_seconds <= 0)
    fail("{} must exceed 0", option_name("timeout"));
  const std::vector<std::string> ids = calibration.task_ids();
  for (const SystemCommand& system : systems) check_command(system.command, ids);
  const bool can_regrade = !systems.front().command.grade.empty() &&
                           (!options.executor || options.executor->can_regrade());
  if (options.regrade && !can_regrade)
    fail("{} needs {} and the local executor", option_name("regrade"), option_name("grade_cmd"));
  return Loop(experiment, calibration, systems, design, options).run();
}

}  // namespace fewrun::live
