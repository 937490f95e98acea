#include "live/launcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/file_io.hpp"
#include "harnesses/attempt_folders.hpp"
#include "live/command_template.hpp"

namespace fewrun::live {

Launcher::Launcher(Ledger& ledger, std::span<const Benchmark> benchmarks,
                   std::span<const SystemCommand> systems, const LoopOptions& options)
    : ledger_(ledger),
      benchmarks_(benchmarks),
      systems_(systems),
      options_(options),
      executor_(options.executor ? options.executor : local_executor()) {
  std::map<int, ActiveJob> by_batch;
  for (const ChosenTask& chosen : ledger.chosen_tasks()) {
    for (int system_index = 0; system_index < std::ssize(chosen.by_system); ++system_index) {
      if (!chosen.by_system[system_index].is_running()) continue;
      const Attempt& attempt = chosen.by_system[system_index].attempts.back();
      if (attempt.executor != executor_->name()) {
        fail("{}: has tasks under way that only {} can collect", options.folder.string(),
             option_name("executor", attempt.executor));
      }
      ActiveJob& active = by_batch
                              .try_emplace(attempt.batch, std::vector<TaskTrial>(), system_index,
                                           attempt, std::nullopt, true)
                              .first->second;
      active.tasks.push_back(chosen);
    }
  }
  jobs_.assign_range(by_batch | std::views::values);
  for (ActiveJob& active : jobs_) active.job = job_for(active);
}

Job Launcher::job_for(const ActiveJob& active) const {
  const Choice choice = active.tasks.front();
  const Attempt& attempt = active.first;
  const int system_index = active.system_index;
  const SystemCommand& runner = systems_[system_index];
  const Benchmark& benchmark = benchmarks_[choice.benchmark];
  // Some of a batch's attempts may have been recorded as ended before a kill.
  const std::vector<int> batch = ledger_.tasks_in_batch(attempt.batch);
  const std::string& id = benchmark.calibration->tasks[batch.front()].id;
  Job job{.name = fmt::format("fewrun-{}-{}", ledger_.id(), attempt.batch),
          .folder = attempt_folder(std::filesystem::absolute(options_.folder),
                                   command_key(runner.system, benchmark.name), id, attempt.batch),
          .first_step = attempt.regradings > 0 ? 1 : 0,
          .timeout_seconds = options_.timeout_seconds,
          .highest_verdict_code = options_.scoring.highest_verdict_code(),
          .earlier_cost_usd = attempt.earlier_cost_usd,
          .is_batch = batch.size() > 1};
  std::filesystem::create_directories(job.out());
  Placeholders values{id,
                      job.out(),
                      job.name,
                      benchmark.calibration->benchmark,
                      std::to_string(attempt.regradings + 1),
                      settings_of(runner, benchmark)};
  for (const int task : batch) values.batch.push_back(benchmark.calibration->tasks[task].id);
  job.environment = {{"FEWRUN_TASK", id},
                     {"FEWRUN_OUT", job.out()},
                     {"FEWRUN_NAME", job.name},
                     {"FEWRUN_GRADING", values.grading}};
  for (const Setting& setting : values.settings) job.environment[setting.variable] = setting.value;
  // An attempt of a candidate that has withdrawn is only collected.
  if (runner.has_withdrawn()) return job;
  const TaskCommand& command = runner.commands[choice.benchmark];
  for (const Words* words : {&command.run, &command.grade}) {
    if (!words->empty()) job.steps.push_back(fill_template(*words, values, command.harness));
  }
  return job;
}

bool Launcher::would_regrade(Choice choice, int system_index, const AttemptHistory* earlier) const {
  const SystemCommand& runner = systems_[system_index];
  if (earlier == nullptr || earlier->attempts.empty() || runner.has_withdrawn()) return false;
  const Attempt& last = earlier->attempts.back();
  return last.outcome && last.outcome->only_grading_failed && last.executor == executor_->name() &&
         executor_->can_regrade() && !runner.commands[choice.benchmark].grade.empty();
}

int Launcher::batch_size(Choice choice, int system_index, const AttemptHistory* earlier) const {
  const TaskCommand& command = systems_[system_index].commands[choice.benchmark];
  // One task's time-out or crash must not cost the others theirs.
  const bool runs_alone = !command.grade.empty() || options_.timeout_seconds ||
                          options_.scoring.exit_code || (earlier != nullptr && earlier->errors > 0);
  return runs_alone ? 1 : command.batch;
}

bool Launcher::would_join(Choice choice, int system_index, const AttemptHistory* earlier) const {
  return batch_size(choice, system_index, earlier) > 1 &&
         std::ranges::any_of(jobs_,
                             [&](const ActiveJob& one) { return one.takes(choice, system_index); });
}

void Launcher::start(TaskTrial chosen, int system_index, const AttemptHistory* earlier) {
  const int size = batch_size(chosen, system_index, earlier);
  auto active = std::ranges::find_if(
      jobs_, [&](const ActiveJob& one) { return size > 1 && one.takes(chosen, system_index); });
  const Attempt& attempt =
      ledger_.record_start(chosen, system_index, executor_->name(),
                           command_hash(systems_[system_index].commands[chosen.benchmark].grade),
                           would_regrade(chosen, system_index, earlier),
                           active == jobs_.end() ? 0 : active->first.number);
  if (active == jobs_.end()) active = jobs_.insert(active, {{}, system_index, attempt, errors_});
  active->tasks.push_back(chosen);
  if (std::ssize(active->tasks) == size) launch(active);
}

void Launcher::start_batches() {
  for (auto active = jobs_.begin(); active != jobs_.end(); ++active) {
    if (!active->has_started) launch(active);
  }
}

void Launcher::launch(std::list<ActiveJob>::iterator active) try {
  active->job = job_for(*active);
  if (active->first.regradings > 0) write_file_atomically(active->job.regrade_marker(), "");
  executor_->start(active->job);
  active->has_started = true;
} catch (...) {
  jobs_.erase(active);
  throw;
}

bool Launcher::collect() {
  return jobs_.remove_if([&](const ActiveJob& active) {
    const std::optional<Ending> ending = executor_->poll(active.job);
    if (!ending) return false;
    for (const TaskTrial& chosen : active.tasks) record_outcome(active, chosen, *ending);
    return true;
  }) > 0;
}

void Launcher::record_outcome(const ActiveJob& active, TaskTrial chosen, const Ending& ending) {
  using enum AttemptOutcome::Kind;
  const Benchmark& benchmark = benchmarks_[chosen.benchmark];
  AttemptOutcome outcome =
      read_outcome(active.job, ending, *benchmark.calibration, chosen.task, benchmark.scoring);
  if (outcome.uncounted_judge_usd > 0 && benchmark.cost_per_task) {
    for (Run& run : outcome.runs)
      run.cost_usd =
          (*benchmark.cost_per_task + outcome.uncounted_judge_usd) / std::ssize(outcome.runs);
  }
  // If an attempt that this process started vanishes without being cancelled, it must use up a
  // retry. Otherwise the task could be restarted for ever.
  if ((outcome.kind == interrupted || outcome.kind == unstarted) && active.errors_at_start &&
      !cancelling_ && ending.kind != Ending::Kind::unscheduled) {
    outcome.kind = broken;
    outcome.runs.resize(1, {.fault = Fault::infrastructure});
    outcome.runs.front().fault_detail = "the command was stopped from outside";
  }
  const int task_errors = ledger_.record_end(chosen, active.system_index, outcome).errors;
  const std::string& task = benchmark.calibration->tasks[chosen.task].id;
  if (ending.kind == Ending::Kind::unscheduled && options_.on_error) {
    options_.on_error(
        fmt::format("task '{}': the cluster had no room for it yet; it is queued again", task));
  }
  if (outcome.kind == scored) errors_in_a_row_ = rounds_of_errors_ = 0;
  if (outcome.kind != broken) return;

  ++errors_;
  if (errors_in_a_row_++ == 0 || active.errors_at_start >= errors_at_last_round_) {
    ++rounds_of_errors_;
    errors_at_last_round_ = errors_;
  }
  const double pause = options_.retry_seconds * std::exp2(std::min(task_errors - 1, 8));
  retry_at_[{chosen, active.system_index}] =
      Clock::now() + std::chrono::milliseconds(std::llround(1000 * pause));
  const SystemCommand& runner = systems_[active.system_index];
  const std::string whose = command_key(runner.is_candidate ? runner.system : "", benchmark.name);
  last_error_ = fmt::format("{}task '{}': {} (logs in {})", whose.empty() ? "" : whose + ", ", task,
                            outcome.runs.front().fault_detail,
                            (options_.folder / "attempts" / active.job.folder.filename()).string());
  if (options_.on_error) options_.on_error(last_error_);
  // No result at all may be a stumble, if the command has given a score before.
  const auto has_score = [&](const ChosenTask& other) {
    return other.benchmark == chosen.benchmark && other.by_system[active.system_index].is_scored();
  };
  if (outcome.output == AttemptOutcome::Output::malformed ||
      (outcome.output == AttemptOutcome::Output::missing &&
       std::ranges::none_of(ledger_.chosen_tasks(), has_score))) {
    not_understood_ = last_error_;
  }
}

void Launcher::cancel_all() {
  cancelling_ = true;
  for (const ActiveJob& active : jobs_) executor_->cancel(active.job);
}

int Launcher::running() const {
  std::size_t attempts = 0;
  for (const ActiveJob& active : jobs_) attempts += active.tasks.size();
  return static_cast<int>(attempts);
}

int Launcher::running(int system_index, int benchmark) const {
  std::size_t attempts = 0;
  for (const ActiveJob& active : jobs_) {
    if (active.system_index == system_index && active.tasks.front().benchmark == benchmark)
      attempts += active.tasks.size();
  }
  return static_cast<int>(attempts);
}

bool Launcher::is_backing_off(TaskTrial chosen, int system_index) const {
  const auto retry = retry_at_.find({chosen, system_index});
  return retry != retry_at_.end() && Clock::now() < retry->second;
}

std::chrono::milliseconds Launcher::longest_poll_pause() const {
  return executor_->longest_poll_pause();
}

}  // namespace fewrun::live
