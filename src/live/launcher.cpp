#include "live/launcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "core/file_io.hpp"

namespace fewrun::live {
namespace {

/// Only a help to the reader: the attempt's number is what makes a folder's name unique.
std::string folder_label(std::string_view text) {
  std::string label(text.substr(0, 60));
  std::ranges::replace_if(
      label,
      [](unsigned char letter) { return letter > 'z' || !(std::isalnum(letter) || letter == '-'); },
      '_');
  return label;
}

}  // namespace

Launcher::Launcher(Ledger& ledger, const Calibration& calibration,
                   std::span<const SystemCommand> systems, const LoopOptions& options)
    : ledger_(ledger),
      calibration_(calibration),
      systems_(systems),
      options_(options),
      executor_(options.executor ? options.executor : local_executor()) {
  for (const Slot& slot : ledger.slots()) {
    for (int lane = 0; lane < std::ssize(slot.lanes); ++lane) {
      if (!slot.lanes[lane].is_running()) continue;
      const Attempt& attempt = slot.lanes[lane].attempts.back();
      if (attempt.executor != executor_->name()) {
        fail("{}: has tasks under way that only {} can collect", options.folder.string(),
             option_name("executor", attempt.executor));
      }
      flights_.push_back({slot.task, lane, job_for(slot.task, lane, attempt)});
    }
  }
}

Job Launcher::job_for(int task, int lane, const Attempt& attempt) const {
  const auto& [system, command] = systems_[lane];
  const std::string& id = calibration_.tasks[task].id;
  const std::string label = folder_label(system.empty() ? id : system + "-" + id);
  Job job{.name = fmt::format("fewrun-{}-{}", ledger_.id(), attempt.number),
          .folder = std::filesystem::absolute(options_.folder) / "attempts" /
                    fmt::format("{:04}-{}", attempt.number, label),
          .first_step = attempt.regradings > 0 ? 1 : 0,
          .timeout_seconds = options_.timeout_seconds,
          .highest_verdict_code = options_.scoring.highest_verdict_code(),
          .earlier_cost_usd = attempt.earlier_cost_usd};
  std::filesystem::create_directories(job.out());
  const Placeholders values{id, job.out(), job.name, calibration_.benchmark,
                            std::to_string(attempt.regradings + 1)};
  job.environment = {{"FEWRUN_TASK", id},
                     {"FEWRUN_OUT", job.out()},
                     {"FEWRUN_NAME", job.name},
                     {"FEWRUN_GRADING", values.grading}};
  for (const Words* words : {&command.run, &command.grade}) {
    if (!words->empty()) job.steps.push_back(fill_template(*words, values, command.harness));
  }
  return job;
}

bool Launcher::would_regrade(int lane, const Lane* earlier) const {
  if (earlier == nullptr || earlier->attempts.empty()) return false;
  const Attempt& last = earlier->attempts.back();
  return last.outcome && last.outcome->only_grading_failed && last.executor == executor_->name() &&
         executor_->can_regrade() && !systems_[lane].command.grade.empty();
}

void Launcher::start(int task, int lane, const Lane* earlier) {
  const bool regrading = would_regrade(lane, earlier);
  Job job = job_for(task, lane,
                    ledger_.record_start(task, lane, executor_->name(),
                                         command_hash(systems_[lane].command.grade), regrading));
  if (regrading) write_file_atomically(job.regrading_mark(), "");
  executor_->start(job);
  flights_.push_back({task, lane, std::move(job), errors_});
}

bool Launcher::collect() {
  return flights_.remove_if([&](const Flight& flight) {
    const std::optional<Ending> ending = executor_->poll(flight.job);
    if (ending) land(flight, *ending);
    return ending.has_value();
  }) > 0;
}

void Launcher::land(const Flight& flight, const Ending& ending) {
  using enum AttemptOutcome::Kind;
  AttemptOutcome outcome =
      read_outcome(flight.job, ending, calibration_, flight.task, options_.scoring);
  // An attempt that vanishes while it is watched must use up a retry, or it might do so for ever.
  if ((outcome.kind == interrupted || outcome.kind == unstarted) && flight.errors_at_start &&
      !cancelling_) {
    outcome.kind = broken;
    outcome.runs.resize(1, {.fault = Fault::infrastructure});
    outcome.runs.front().fault_detail = "the command was stopped from outside";
  }
  const int errors_of_lane = ledger_.record_end(flight.task, flight.lane, outcome).errors;
  if (outcome.kind == scored) errors_in_a_row_ = rounds_of_errors_ = 0;
  if (outcome.kind != broken) return;

  ++errors_;
  if (errors_in_a_row_++ == 0 || flight.errors_at_start >= errors_at_last_round_) {
    ++rounds_of_errors_;
    errors_at_last_round_ = errors_;
  }
  const double pause = options_.retry_seconds * std::exp2(std::min(errors_of_lane - 1, 8));
  rest_until_[{flight.task, flight.lane}] =
      Clock::now() + std::chrono::milliseconds(std::llround(1000 * pause));
  last_error_ = fmt::format("task '{}': {} (logs in {})", calibration_.tasks[flight.task].id,
                            outcome.runs.front().fault_detail,
                            (options_.folder / "attempts" / flight.job.folder.filename()).string());
  if (options_.on_error) options_.on_error(last_error_);
}

void Launcher::cancel_all() {
  cancelling_ = true;
  for (const Flight& flight : flights_) executor_->cancel(flight.job);
}

int Launcher::running(int lane) const {
  return static_cast<int>(std::ranges::count(flights_, lane, &Flight::lane));
}

bool Launcher::is_resting(int task, int lane) const {
  const auto rest = rest_until_.find({task, lane});
  return rest != rest_until_.end() && Clock::now() < rest->second;
}

std::chrono::milliseconds Launcher::longest_poll_pause() const {
  return executor_->longest_poll_pause();
}

}  // namespace fewrun::live
