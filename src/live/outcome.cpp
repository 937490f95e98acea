#include "live/outcome.hpp"

#include <unistd.h>

#include <algorithm>

#include "fewrun/error.hpp"
#include "live/attempt_results.hpp"

namespace fewrun::live {
namespace {

/// What the command last said, which is the best account of why it broke.
std::string last_words(const Job& job, int step) {
  std::string words = file_tail(job.log(step, "stderr"), 600);
  return words.empty() ? file_tail(job.log(step, "stdout"), 600) : words;
}

/// Keys go from the environment into commands, and from there into error messages.
std::string without_keys(std::string text) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view pair = *entry;
    const std::string_view name = pair.substr(0, pair.find('='));
    const std::string_view value = pair.substr(std::min(pair.size(), name.size() + 1));
    const bool secret = name.contains("KEY") || name.contains("TOKEN") || name.contains("SECRET") ||
                        name.contains("PASSWORD");
    if (!secret || value.size() < 8) continue;
    for (std::size_t at = 0; (at = text.find(value, at)) != std::string::npos; ++at) {
      text.replace(at, value.size(), "***");
    }
  }
  return text;
}

std::string describe_break(const Job& job, const Ending& ending, const AttemptResults& found) {
  const bool ended_well = ending.kind == Ending::Kind::exited && ending.code == 0;
  const std::string& problem =
      found.problem.empty() && ended_well ? found.unreadable : found.problem;
  std::string text =
      ending.step == 0 || (found.agent_broke && ended_well) ? "the command " : "the grader ";
  if (ending.kind == Ending::Kind::timed_out) {
    text += "ran out of time";
  } else if (ending.kind == Ending::Kind::signalled) {
    text += fmt::format("was killed by signal {}", ending.code);
  } else if (ending.code != 0) {
    text += fmt::format("exited with code {}", ending.code);
  } else if (found.problem.empty()) {
    text += "gave no result: no last line like {\"score\": 1}, and no result file in {out}";
  } else {
    text += "gave no usable result";
  }
  if (!problem.empty()) text += fmt::format(" ({})", problem);
  if (const std::string words = last_words(job, ending.step); !words.empty()) text += ": " + words;
  return without_keys(std::move(text));
}

/// The score of a job that reported none, where the way it ended is one.
std::optional<Run> run_from_ending(const Ending& ending, bool last_step,
                                   const ScoringOptions& options) {
  if (ending.kind == Ending::Kind::timed_out && ending.step == 0 && !options.timeouts_are_errors) {
    return Run{.score = 0, .fault = Fault::agent, .fault_detail = std::string(time_out_detail)};
  }
  if (ending.kind == Ending::Kind::exited && options.exit_code && last_step &&
      ending.code <= options.highest_verdict_code()) {
    return Run{.score = ending.code == 0 ? 1 : 0};
  }
  return std::nullopt;
}

bool never_started(const Job& job, const Ending& ending) {
  if (ending.step > 0 || (ending.code != 126 && ending.code != 127)) return false;
  const std::string words = last_words(job, 0);
  return words.ends_with(program_not_found) || words.ends_with(program_not_runnable);
}

/// A grader's cost is its own, unless it only repeats the command's.
std::optional<double> attempt_cost(const Job& job, const Ending& ending,
                                   const AttemptResults& found) {
  if (never_started(job, ending)) return 0;
  const std::optional<double> before =
      job.earlier_cost_usd ? job.earlier_cost_usd : found.command_cost_usd;
  if (!found.grader_cost_usd || found.grader_cost_usd == found.command_cost_usd) return before;
  return before.value_or(0) + *found.grader_cost_usd;
}

/// Also where the command ended well and left files, but no grader was given.
bool awaits_grading(const Job& job, const Ending& ending, const AttemptResults& found) {
  if (found.agent_broke && found.refused) return false;
  if (ending.step > 0 || job.first_step > 0) return true;
  std::error_code absent;
  return ending.kind == Ending::Kind::exited && ending.code == 0 && !found.refused &&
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
  if (ending.kind == Ending::Kind::unstarted && job.first_step == 0) return {};

  const bool last_step = ending.step + 1 >= std::ssize(job.steps);
  AttemptResults found = find_results(job, ending, calibration, task, options.with_traces);
  if (!last_step || ending.kind == Ending::Kind::cancelled) found.scored.clear();

  // A harness that is ended for being slow may call that an error of its own.
  const bool timed_out = ending.kind == Ending::Kind::timed_out;
  if (found.scored.empty() && (timed_out || !found.refused)) {
    if (const std::optional<Run> run = run_from_ending(ending, last_step, options)) {
      found.scored = {*run};
      if (timed_out) found.warnings.emplace_back("runs that hit --timeout count as failures");
    }
  }

  if (found.scored.size() == 1 && !found.vectors.empty()) found.scored[0].vectors = found.vectors;

  AttemptOutcome outcome{
      .kind = scored, .runs = std::move(found.scored), .warnings = std::move(found.warnings)};
  outcome.graded = !outcome.runs.empty() && ending.step > 0;
  if (outcome.runs.empty()) {
    const bool ended_itself =
        timed_out || ending.kind == Ending::Kind::exited || ending.kind == Ending::Kind::signalled;
    outcome.kind = ended_itself ? broken : interrupted;
    outcome.only_grading_failed = awaits_grading(job, ending, found);
    outcome.runs = {
        {.fault = Fault::infrastructure,
         .fault_detail = ended_itself ? describe_break(job, ending, found) : "interrupted"}};
  }
  if (const std::optional<double> cost = attempt_cost(job, ending, found)) {
    for (Run& run : outcome.runs) run.cost_usd = *cost / std::ssize(outcome.runs);
  }
  return outcome;
}

}  // namespace fewrun::live
