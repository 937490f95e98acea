#include "fewrun/watch.hpp"

#include <algorithm>
#include <ranges>

#include "core/names.hpp"
#include "core/random.hpp"
#include "explain/findings.hpp"
#include "fewrun/error.hpp"
#include "live/command_template.hpp"
#include "math/distributions.hpp"
#include "model/constants.hpp"
#include "watch/day_experiment.hpp"
#include "watch/task_records.hpp"

namespace fewrun {
namespace {

DayIdentity identity_of(const Contender& today, const WatchOptions& options) {
  live::Words words;
  if (const auto* command = std::get_if<live::TaskCommand>(&today)) {
    words = command->run;
  } else {
    std::set<std::string> files;
    for (const Run& run : std::get<TargetRuns>(today).runs) {
      words.push_back(fmt::format("{} {} {} {} {}", run.file, run.task, run.trial,
                                  run.score.value_or(-1), run.cost_usd.value_or(-1)));
      // With no name to go by, a file that was written anew is another night's, even if it is the
      // same.
      if (std::error_code absent; options.system.empty() && files.insert(run.file).second)
        words.push_back(std::to_string(
            std::filesystem::last_write_time(run.file, absent).time_since_epoch().count()));
    }
  }
  return {options.system, live::command_hash(words),
          std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now())};
}

/// With no version's name, only the clock tells a restart from the next night's call.
bool resumes(const DayIdentity& call, const DayIdentity& open) {
  return call.system == open.system && call.source == open.source &&
         (call.time - open.time < std::chrono::hours(20) || !call.system.empty());
}

/// A live run's table, with its traces if they are wanted. Empty if nothing has a score.
std::vector<Run> runs_in_folder(const std::filesystem::path& folder, bool with_traces) {
  if (!exists(folder / results_table_name(""))) return {};
  std::vector<Run> runs =
      load_target({.paths = {folder}, .with_traces = false, .keep_traces = with_traces}).runs;
  std::erase_if(runs, [](const Run& run) { return !run.score && run.fault == Fault::none; });
  return runs;
}

class Watch {
 public:
  Watch(const std::shared_ptr<const Calibration>& calibration, const WatchOptions& options)
      : calibration_(*calibration),
        options_(options),
        history_(options.history, calibration->benchmark),
        baseline_(Session(calibration).expected_scores()),
        result_{.calibration = calibration} {}

  WatchResult add(const Contender& today) && {
    const DayIdentity call = identity_of(today, options_);
    const auto* command = std::get_if<live::TaskCommand>(&today);
    if (!history_.open_day() || !resumes(call, history_.open_day()->identity)) {
      if (history_.open_day()) close_open_day();
      if (repeats_latest_day(call, command != nullptr)) {
        result_.warnings.push_back(
            fmt::format("'{}' is in the history already, so this is its answer again{}",
                        history_.days().back().summary.name,
                        command != nullptr ? "; give another name to run it anew" : ""));
        return std::move(*this).recall();
      }
      if (options_.accept) accept_latest_day();
      history_.begin(call);
    }
    learn_days(history_.days().size());
    const std::vector<Run> runs =
        command != nullptr ? run_day(*command) : std::get<TargetRuns>(today).runs;
    WatchedDay summary = judge(history_.open_day()->summary, runs);
    describe(summary, runs, history_.days());
    const bool is_over = !result_.loop || result_.loop->reason != live::StopReason::interrupted;
    summary.is_accepted = is_over && options_.accept && is_change(summary.verdict);
    if (is_over) history_.end(summary, runs);
    list_days();
    if (!is_over) result_.days.push_back(summary);
    return std::move(result_);
  }

  /// The latest day again. A change that has been accepted is now the baseline, and so steady.
  WatchResult recall() && {
    if (history_.days().empty()) {
      fail("{}: has no finished day yet; give results, or {}", options_.history.string(),
           option_name("cmd"));
    }
    if (options_.accept && !accept_latest_day())
      result_.warnings.emplace_back("there is no change to accept");
    const std::span<const StoredDay> days = history_.days();
    learn_days(days.size() - 1);
    judge(days.back().summary, days.back().runs);
    describe(days.back().summary, days.back().runs, days.first(days.size() - 1));
    list_days();
    if (WatchedDay& latest = result_.days.back(); latest.is_accepted) {
      latest.verdict = DayVerdict::steady;
      latest.baseline = latest.estimate.score;
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool repeats_latest_day(const DayIdentity& call, bool is_live) const {
    if (history_.days().empty() || (is_live && call.system.empty())) return false;
    const DayIdentity& latest = history_.days().back().identity;
    return call.system == latest.system && call.source == latest.source &&
           call.date() == latest.date();
  }

  bool accept_latest_day() {
    if (history_.days().empty() || !is_change(history_.days().back().summary.verdict)) return false;
    if (!history_.days().back().summary.is_accepted) history_.accept();
    return true;
  }

  [[nodiscard]] Today fresh_day() const {
    const bool has_traces = !options_.outcomes_only && !history_.days().empty() &&
                            std::ranges::any_of(history_.days().back().runs, [](const Run& run) {
                              return run.trace != nullptr;
                            });
    const std::uint64_t seed = Random(options_.seed).fork(std::to_string(days_learnt_)).bits();
    return {baseline_, {options_.margin, options_.level, seed, options_.max_trials, has_traces}};
  }

  void learn_days(std::size_t count) {
    for (; days_learnt_ < count; ++days_learnt_) {
      const StoredDay& day = history_.days()[days_learnt_];
      baseline_.add_day(scores_by_task(calibration_, day.runs), day.summary.verdict);
      if (day.summary.is_accepted) baseline_.accept();
    }
  }

  /// Keeps what a day that was cut short has paid for.
  void close_open_day() {
    std::vector<Run> runs;
    try {
      runs = runs_in_folder(history_.open_folder(), !options_.outcomes_only);
    } catch (const Error&) {
      return;  // Every run broke.
    }
    if (std::ranges::none_of(runs, &Run::has_score)) return;
    learn_days(history_.days().size());
    const std::vector<std::string> warnings = result_.warnings;
    const WatchedDay summary = judge(history_.open_day()->summary, runs);
    history_.end(summary, runs);
    result_.warnings = warnings;
    result_.warnings.push_back(fmt::format("'{}' was cut short, and is kept with its {}",
                                           summary.name, counted(summary.runs, "run")));
  }

  std::vector<Run> run_day(const live::TaskCommand& command) {
    DayExperiment experiment(fresh_day(), options_);
    live::LoopOptions loop = options_.loop;
    loop.folder = history_.open_folder();
    const live::SystemCommand system{.commands = {command},
                                     .stated_name = history_.open_day()->summary.name};
    result_.loop =
        live::run_loop(experiment, std::array{live::benchmark_to_run(calibration_, loop)},
                       std::span(&system, 1), {"watch"}, loop);
    result_.warnings.append_range(result_.loop->warnings);
    std::vector<Run> runs = experiment.runs();
    if (std::ranges::none_of(runs, &Run::has_score)) {
      if (result_.loop->reason == live::StopReason::interrupted) return runs;
      fail("no task was run: {}", live::why_nothing_ran(result_.loop->reason));
    }
    std::map<std::pair<std::string, std::string>, std::shared_ptr<const TraceFile>> traces;
    for (const Run& run :
         options_.outcomes_only ? std::vector<Run>() : runs_in_folder(loop.folder, true))
      traces[{run.task, run.trial}] = run.trace;
    for (Run& run : runs) {
      run.trace = traces[{run.task, run.trial}];
      run.file = loop.folder / results_table_name("");
      if (!run.cost_usd) run.cost_usd = loop.cost_per_task;
    }
    return runs;
  }

  /// Sets what the result says of the verdict. The baseline must be that of the day before.
  WatchedDay judge(const WatchedDay& day, std::span<const Run> runs) {
    Today today = fresh_day();
    std::set<std::string> unscored;
    std::optional<double> spent_usd;
    for (const Run& run : runs) {
      if (run.cost_usd) spent_usd = spent_usd.value_or(0) + *run.cost_usd;
      const std::optional<int> task = calibration_.match_task(run.task);
      if (task && run.score) today.tell(*task, *run.score);
      if (task && run.fault == Fault::infrastructure) unscored.insert(calibration_.tasks[*task].id);
    }
    for (const int task : today.runs() | std::views::keys)
      unscored.erase(calibration_.tasks[task].id);
    DayJudgement judgement = today.judge();
    if (!unscored.empty()) allow_for_unscored(today, unscored, judgement);
    if (judgement.is_open) {
      result_.warnings.push_back(fmt::format(
          "the runs are too few to rule out a drop of {:.0f} points", 100 * today.margin()));
    }
    result_.margin = today.margin();
    result_.is_open = judgement.is_open;
    result_.could_miss = judgement.could_miss;
    result_.slide_days = judgement.days > 1 ? judgement.days : 0;
    return {day.name,           day.date,
            judgement.verdict,  judgement.estimate,
            judgement.baseline, static_cast<int>(today.runs().size()),
            today.runs_told(),  baseline_.tasks(),
            spent_usd,          cost_of_pass(calibration_, history_.days(), runs)};
  }

  /// An agent that has begun to crash gives no scores, and must not pass for steady.
  void allow_for_unscored(Today failed, const std::set<std::string>& unscored,
                          DayJudgement& judgement) {
    for (const std::string& id : unscored) failed.tell(calibration_.task_index(id), 0);
    const DayJudgement harsher = failed.judge();
    judgement.estimate.low = std::min(judgement.estimate.low, harsher.estimate.low);
    const bool decides =
        harsher.verdict == DayVerdict::worse && judgement.verdict != DayVerdict::worse;
    if (decides) judgement = harsher;
    result_.warnings.push_back(
        fmt::format("{} broke on every attempt{}: {}", counted(std::ssize(unscored), "task"),
                    decides ? ", and count as failed, since that decides the verdict" : "",
                    abbreviated_list(unscored)));
  }

  /// Sets the flips and the findings.
  void describe(const WatchedDay& day, std::span<const Run> runs,
                std::span<const StoredDay> before) {
    const std::vector<Run> first = first_runs(runs);
    const std::vector<Run> earlier = baseline_runs(calibration_, before);
    const bool with_traces = !options_.outcomes_only;
    const Pairing pairing({SideRuns{day.name, first, {}, with_traces},
                           SideRuns{"the baseline", earlier, {}, with_traces}},
                          {}, &calibration_);
    if (!pairing.tasks.empty() &&
        (is_change(day.verdict) || std::ranges::any_of(pairing.tasks, &SharedTask::traced_pairs)))
      result_.findings = test_behaviours(pairing, ExplainOptions().level, options_.seed).findings;

    DayRuns seen = scores_by_task(calibration_, runs);
    for (const SharedTask& task : pairing.tasks) {
      const int index = calibration_.task_index(task.id);
      const double usual = baseline_.accepted().mean(index);
      const SeenTask& own = seen[index];
      // On a steady day, only a surprise that a rerun bore out is news.
      if (std::abs(own.mean - usual) > 1 - watch_constants.surprise &&
          (is_change(day.verdict) || own.trials > 1))
        result_.flips.push_back(
            {task.id, {own.mean, usual}, 2 * usual * (1 - usual), task.logs, task.text});
    }
    std::ranges::stable_sort(result_.flips, {},
                             [](const Flip& flip) { return flip.scores[0] - flip.scores[1]; });
  }

  void list_days() {
    result_.days.assign_range(history_.days() | std::views::transform(&StoredDay::summary));
    result_.flaky = flaky_tasks(calibration_, history_.days());
  }

  const Calibration& calibration_;
  const WatchOptions& options_;
  History history_;
  Baseline baseline_;
  std::size_t days_learnt_ = 0;
  WatchResult result_;
};

}  // namespace

WatchResult watch(const std::shared_ptr<const Calibration>& calibration,
                  const std::optional<Contender>& today, const WatchOptions& options) {
  check_level(options.level);
  if (options.margin && !(*options.margin > 0 && *options.margin < 1))
    fail("{} must lie between 0 and 100 points", option_name("margin"));
  if (!today && !exists(options.history))
    fail("{}: is no history; give results, or {}, to begin one", options.history.string(),
         option_name("cmd"));
  const auto* results = today ? std::get_if<TargetRuns>(&*today) : nullptr;
  if (results != nullptr && std::ranges::none_of(results->runs, &Run::has_score))
    fail("no usable outcomes: no run has a score");
  Watch watching(calibration, options);
  return today ? std::move(watching).add(*today) : std::move(watching).recall();
}

}  // namespace fewrun
