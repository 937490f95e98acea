#include "live/outcome.hpp"

#include <algorithm>

#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "live/attempt_results.hpp"
#include "text/secrets.hpp"

namespace fewrun::live {
namespace {

/// Returns the end of a step's stderr, or else of its stdout, which usually says why it broke.
std::string output_tail(const Job& job, int step) {
  std::string tail = file_tail(job.log(step, "stderr"), 600);
  return tail.empty() ? file_tail(job.log(step, "stdout"), 600) : tail;
}

/// The question that a command put to a user who was not there, such as "Proceed? (Y/n):".
std::optional<std::string> unanswered_question(const Job& job, const Ending& ending) {
  for (const char* stream : {"stdout", "stderr"}) {
    const std::string tail = file_tail(job.log(ending.step, stream), 200);
    std::string line = tail.substr(tail.rfind('\n') + 1);
    const std::string lower = normalized_name(line);
    if (lower.contains("y/n") || lower.contains("yes/no")) return line;
  }
  return std::nullopt;
}

std::string describe_error(const Job& job, const Ending& ending, const AttemptResults& results) {
  const bool ended_well = ending.kind == Ending::Kind::exited && ending.code == 0;
  const std::string& problem =
      results.problem.empty() && ended_well ? results.unreadable : results.problem;
  std::string message =
      ending.step == 0 || (results.agent_broke && ended_well) ? "the command " : "the grader ";
  if (ending.kind == Ending::Kind::timed_out) {
    message += "ran out of time";
  } else if (ending.kind == Ending::Kind::disk_full) {
    message += fmt::format("exited with code {} while the disk was full", ending.code);
  } else if (ending.kind == Ending::Kind::signalled) {
    message += fmt::format("was killed by signal {}", ending.code);
  } else if (ending.code != 0) {
    message += fmt::format("exited with code {}", ending.code);
  } else if (results.problem.empty()) {
    message += "gave no result: no last line like {\"score\": 1}, and no result file in {out}";
  } else {
    message += "gave no usable result";
  }
  if (!problem.empty()) message += fmt::format(" ({})", problem);
  const std::string printed = file_tail(job.log(ending.step, "stdout"), 600);
  const std::string tail = output_tail(job, ending.step);
  const bool quotes_output = (ended_well || results.has_near_miss) && !printed.empty();
  if (results.has_near_miss && !ended_well)
    message += ", and its last line is not like {\"score\": 1}";
  if (quotes_output) message += "; it printed: " + printed;
  if (!tail.empty() && !(quotes_output && tail == printed))
    message += (quotes_output ? "\n" : ": ") + tail;
  if (const auto question = unanswered_question(job, ending)) {
    message += fmt::format(
        "\nIt asked \"{}\", and nobody can answer. If you agree, give it the flag that says yes: "
        "for Harbor, add -y to --harness-args",
        *question);
  }
  return text::mask_environment_secrets(std::move(message), "***");
}

/// Scores a job that reported no result by its time-out or exit code, where the options allow that.
std::optional<Run> run_from_ending(const Ending& ending, bool last_step,
                                   const ScoringOptions& options) {
  if (ending.kind == Ending::Kind::timed_out && ending.step == 0 && !options.timeouts_are_errors) {
    return Run{.score = 0, .fault = Fault::agent, .fault_detail = "time-out"};
  }
  if (ending.kind == Ending::Kind::exited && options.exit_code && last_step &&
      ending.code <= options.highest_verdict_code()) {
    return Run{.score = ending.code == 0 ? 1 : 0};
  }
  return std::nullopt;
}

bool never_started(const Job& job, const Ending& ending) {
  if (ending.step > 0 || (ending.code != 126 && ending.code != 127)) return false;
  const std::string tail = output_tail(job, 0);
  return tail.ends_with(program_not_found) || tail.ends_with(program_not_runnable);
}

/// Returns the command's cost plus the grader's. A grader that reports exactly the command's cost
/// is taken to be repeating it, and adds nothing.
std::optional<double> attempt_cost(const Job& job, const Ending& ending,
                                   const AttemptResults& results) {
  if (never_started(job, ending)) return 0;
  const std::optional<double> before =
      job.earlier_cost_usd ? job.earlier_cost_usd : results.command_cost_usd;
  if (!results.grader_cost_usd || results.grader_cost_usd == results.command_cost_usd)
    return before;
  return before.value_or(0) + *results.grader_cost_usd;
}

/// Whether an unscored attempt needs only grading: its grader gave no score, or the command exited
/// with 0 and left files but no grader was given. False if the agent itself reported an error.
bool awaits_grading(const Job& job, const Ending& ending, const AttemptResults& results) {
  if (results.agent_broke && results.invalid) return false;
  if (ending.step > 0 || job.first_step > 0) return true;
  std::error_code absent;
  return ending.kind == Ending::Kind::exited && ending.code == 0 && !results.invalid &&
         !std::filesystem::is_empty(job.out(), absent) && !absent;
}

}  // namespace

std::optional<double> AttemptOutcome::cost_usd() const {
  std::optional<double> total;
  for (const Run& run : runs) {
    if (run.cost_usd) total = total.value_or(0) + *run.cost_usd;
  }
  return total;
}

AttemptOutcome read_outcome(const Job& job, const Ending& ending, const Calibration& calibration,
                            int task, const ScoringOptions& options) {
  using enum AttemptOutcome::Kind;
  const bool never_ran =
      ending.kind == Ending::Kind::unstarted || ending.kind == Ending::Kind::unscheduled;
  if (never_ran && job.first_step == 0) return {};

  const bool last_step = ending.step + 1 >= std::ssize(job.steps);
  AttemptResults results = find_results(job, ending, calibration, task, options);
  if (!last_step || (ending.kind == Ending::Kind::cancelled && !job.is_batch))
    results.scored.clear();
  // In a batch, the samples that had ended without a fault owe nothing to the cancellation.
  if (ending.kind == Ending::Kind::cancelled)
    std::erase_if(results.scored, [](const Run& run) { return run.fault != Fault::none; });

  // A harness that is killed by the time-out may report an error, so the time-out overrides that.
  const bool timed_out = ending.kind == Ending::Kind::timed_out;
  const bool ended_itself = timed_out || ending.kind == Ending::Kind::exited ||
                            ending.kind == Ending::Kind::signalled ||
                            ending.kind == Ending::Kind::disk_full;
  if (results.scored.empty() && results.nothing_to_grade && ended_itself && !results.agent_broke)
    results.scored = {*results.nothing_to_grade};
  if (results.scored.empty() && (timed_out || !results.invalid)) {
    if (const std::optional<Run> run = run_from_ending(ending, last_step, options)) {
      results.scored = {*run};
      if (timed_out) results.warnings.emplace_back("runs that hit --timeout count as failures");
    }
  }

  // A grader takes work that the provider or the sandbox cut short for a failure.
  if (results.agent_broke && !timed_out && results.scored.size() == 1 &&
      results.scored[0].score == 0) {
    results.scored.clear();
    results.invalid = true;
    if (results.problem.empty()) results.problem = "the agent's log shows an outage";
  }
  if (results.scored.size() == 1) {
    results.scored[0].vectors.insert_range(results.scored[0].vectors.begin(), results.vectors);
    results.scored[0].effort.fill_from(results.effort);
  }

  AttemptOutcome outcome{
      .kind = scored, .runs = std::move(results.scored), .warnings = std::move(results.warnings)};
  outcome.graded = !outcome.runs.empty() && ending.step > 0;
  if (outcome.runs.empty()) {
    outcome.kind = ended_itself ? broken : interrupted;
    if (ending.kind == Ending::Kind::exited && !results.agent_broke) {
      // A failed task often exits with 1, and would be paid for again to no purpose.
      const bool came_to_an_end =
          ending.code == 0 || results.has_near_miss || unanswered_question(job, ending);
      if (came_to_an_end && !results.invalid) outcome.output = AttemptOutcome::Output::missing;
      if (results.malformed) outcome.output = AttemptOutcome::Output::malformed;
    }
    outcome.only_grading_failed = awaits_grading(job, ending, results);
    outcome.runs = {
        {.fault = Fault::infrastructure,
         .fault_detail = ended_itself ? describe_error(job, ending, results) : "interrupted"}};
  }
  const double of_judge = job.earlier_cost_usd ? 0 : results.judge_cost_usd;
  if (const std::optional<double> cost = attempt_cost(job, ending, results)) {
    for (Run& run : outcome.runs) run.cost_usd = (*cost + of_judge) / std::ssize(outcome.runs);
  } else {
    outcome.uncounted_judge_usd = of_judge;
  }
  return outcome;
}

}  // namespace fewrun::live
