#include "live/attempt_results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "core/faults.hpp"
#include "fewrun/sources.hpp"
#include "live/result_line.hpp"

namespace fewrun::live {
namespace {

constexpr std::streamoff longest_report = 1 << 20;

ResultLine last_result_line(const std::filesystem::path& path, const ScoringOptions& options) {
  const std::string tail = file_tail(path, longest_report);
  // An indented object, as jq prints one, starts on an earlier line.
  const std::size_t before = tail.ends_with("\n}") ? tail.rfind("\n{") : tail.find_last_of("\r\n");
  return read_result_line(tail.substr(before + 1), options.numbers);
}

class ResultReader {
 public:
  ResultReader(const Calibration& calibration, int task, const ScoringOptions& options,
               bool is_batch = false)
      : calibration_(calibration), task_(task), options_(options), is_batch_(is_batch) {}

  AttemptResults results;

  void add_files(Source source, bool grades = false) {
    const std::filesystem::path out = source.paths.front();
    std::error_code error;
    if (std::filesystem::is_empty(out, error) || error) return;
    source.task_ids = {calibration_.tasks[task_].id};
    source.columns = options_.columns;
    source.metrics = options_.metrics;
    source.same_system = true;
    source.optional_evidence = options_.numbers;
    try {
      TargetRuns target = grades ? options_.load_and_grade(source, calibration_.tasks[task_].id)
                                 : load_target(source);
      results.judge_cost_usd += target.summary_cost_usd;
      for (const std::string& warning : target.warnings) {
        if (warning.starts_with(ungraded_attempt_warning)) results.warnings.push_back(warning);
      }
      if (is_batch_)
        std::erase_if(target.runs, [&](const Run& run) { return !is_this_task(run.task); });
      results.agent_broke = target.agent_broke && !is_batch_;
      add_runs(std::move(target.runs));
    } catch (const std::exception& failure) {
      results.unreadable = failure.what();
    }
  }

  /// After a regrading, takes the scores only from files written since `time`, because an earlier
  /// grader's files are still in the folder. The cost and trace that were already read are kept.
  void keep_scores_since(const std::filesystem::path& out, std::filesystem::file_time_type time) {
    ResultReader newer(calibration_, task_, options_);
    newer.add_files({.paths = {out}, .with_traces = false, .written_since = time});
    if (results.vectors.empty() && !results.scored.empty())
      results.vectors = std::move(results.scored.front().vectors);
    if (!results.scored.empty()) results.effort.fill_from(results.scored.front().effort);
    results.scored = std::move(newer.results.scored);
    results.problem = std::move(newer.results.problem);
    results.invalid = newer.results.invalid;
    results.malformed = newer.results.malformed;
    results.unreadable.clear();
  }

  void add_cost(const ResultLine& line, bool of_grader) {
    results.warnings.append_range(line.warnings);
    if (line.run.cost_usd > 0)
      (of_grader ? results.grader_cost_usd : results.command_cost_usd) = line.run.cost_usd;
  }

  void add_effort(const ResultLine& line) {
    Effort stated = line.run.effort;
    stated.fill_from(results.effort);
    results.effort = stated;
    results.vectors.append_range(line.run.vectors);
  }

  void add_score(const ResultLine& line) {
    results.has_near_miss |= line.is_near_miss;
    if (!line.states_score && !(line.reports_outage() && results.scored.empty())) return;
    const Run& run = line.run;
    results.problem = run.task.empty() || is_this_task(run.task)
                          ? line.problem
                          : fmt::format("the result is for another task, '{:.300}'", run.task);
    results.malformed = !results.problem.empty();
    if (!results.malformed && !run.score)
      results.problem =
          run.fault_detail.empty() ? "the score is null" : run.fault_detail.substr(0, 300);
    results.invalid = !results.problem.empty();
    results.scored.resize(results.invalid ? 0 : 1);
    if (results.invalid) return;
    results.scored.front().score = run.score;
    results.scored.front().fault = run.fault;
  }

  /// The SWE-bench grader's report says "error" both for a broken container and for a patch that
  /// does not apply. Only its standard output shows the latter, which is the agent's failure.
  void add_grader_output(std::string_view printed) {
    if (!results.scored.empty() || results.agent_broke ||
        !printed.contains(">>>>> Patch Apply Failed"))
      return;
    results.scored = {
        {.score = 0, .fault = Fault::agent, .fault_detail = "the patch did not apply"}};
  }

 private:
  [[nodiscard]] bool is_this_task(const std::string& id) const {
    return calibration_.match_task(id) == task_;
  }

  void add_runs(std::vector<Run> runs) {
    // A lone trace in this attempt's folder belongs to this task, whatever its file is called.
    const auto is_ungraded = [](const Run& run) {
      return !run.score && run.fault != Fault::infrastructure;
    };
    if (runs.size() == 1 && is_ungraded(runs.front())) {
      results.vectors = std::move(runs.front().vectors);
      if (runs.front().cost_usd > 0) results.command_cost_usd = runs.front().cost_usd;
      results.effort = runs.front().effort;
      if (runs.front().grade == Grade::awaits_rerun) {
        const std::string& cause = runs.front().fault_detail;
        results.nothing_to_grade =
            Run{.score = 0, .fault = classify_fault(cause), .fault_detail = cause};
      }
    }
    std::erase_if(runs, is_ungraded);
    const auto others =
        std::ranges::stable_partition(runs, [&](const Run& run) { return is_this_task(run.task); });
    if (!others.empty() && others.size() == runs.size()) {
      results.problem = fmt::format("the result is for another task, '{}'", runs.front().task);
      results.invalid = results.malformed = true;
    } else if (!others.empty()) {
      results.warnings.emplace_back(
          "the command wrote results for tasks that it was not asked to run; they were left out");
    }
    runs.erase(others.begin(), others.end());
    for (Run& run : runs) {
      if (const auto cost = std::exchange(run.cost_usd, {}); cost > 0)
        results.command_cost_usd = results.command_cost_usd.value_or(0) + *cost;
      if (run.score) {
        results.scored.push_back(std::move(run));
      } else {
        results.problem = run.fault_detail.empty() ? "the result has no score" : run.fault_detail;
        results.invalid = true;
      }
    }
  }

  const Calibration& calibration_;
  int task_;
  const ScoringOptions& options_;
  bool is_batch_;
};

/// Before 5.0, and with --modal, the SWE-bench grader ignores --report_dir, and writes
/// <model>.<run id>.json to the current folder. The run id holds the attempt's unique name.
void collect_stray_reports(const Job& job) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(".", ignored)) {
    const std::string name = entry.path().filename();
    const bool is_own = name.contains("." + job.name + ".") || name.contains("." + job.name + "-");
    if (is_own && name.ends_with(".json") && copy_file(entry, job.out() / name, ignored))
      remove(entry.path(), ignored);
  }
}

}  // namespace

std::string file_tail(const std::filesystem::path& path, std::streamoff bytes) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (!file || !std::filesystem::is_regular_file(path)) return {};
  bytes = std::min<std::streamoff>(bytes, file.tellg());
  std::string tail(bytes, '\0');
  file.seekg(-bytes, std::ios::end).read(tail.data(), bytes);
  tail.erase(tail.find_last_not_of(" \t\r\n") + 1);
  return tail;
}

AttemptResults find_results(const Job& job, const Ending& ending, const Calibration& calibration,
                            int task, const ScoringOptions& options) {
  collect_stray_reports(job);
  ResultReader reader(calibration, task, options, job.is_batch);
  AttemptResults& results = reader.results;
  // An attempt that was cut short, or has yet to be graded, will be read again.
  const bool is_over =
      ending.kind == Ending::Kind::timed_out ||
      (ending.kind == Ending::Kind::exited && ending.step + 1 >= std::ssize(job.steps));
  reader.add_files({.paths = {job.out()}, .with_traces = options.with_traces},
                   is_over && options.load_and_grade);
  if (job.is_batch) {
    // What the command prints is no one task's. One that has no result is tried again alone.
    results.invalid |= results.scored.empty();
    return std::move(results);
  }
  // Without a marker file, `since` is the earliest possible time, so that no file is too old.
  std::error_code absent;
  const auto since = std::filesystem::last_write_time(job.regrade_marker(), absent);
  if (job.first_step > 0) reader.keep_scores_since(job.out(), since);

  const bool graded = ending.step > 0;
  if (const auto own = job.out() / "result.json";
      results.scored.empty() && !results.invalid &&
      std::filesystem::last_write_time(own, absent) >= since) {
    const ResultLine report = read_result_line(file_tail(own, longest_report), options.numbers);
    reader.add_cost(report, graded && report.states_score);
    reader.add_effort(report);
    reader.add_score(report);
  }
  const ResultLine command_report = last_result_line(job.log(0, "stdout"), options);
  const ResultLine last_report =
      graded ? last_result_line(job.log(ending.step, "stdout"), options) : command_report;
  reader.add_cost(command_report, false);
  reader.add_effort(command_report);
  if (graded) {
    reader.add_cost(last_report, true);
    results.vectors.append_range(last_report.run.vectors);
  }
  // An outage that the command reports overrides the grader, which would score the missing work as
  // a failure.
  const bool reports_outage = command_report.reports_outage();
  results.agent_broke |= reports_outage;
  reader.add_score(reports_outage && command_report.states_score ? command_report : last_report);
  reader.add_grader_output(file_tail(job.log(ending.step, "stdout"), longest_report));
  return std::move(results);
}

}  // namespace fewrun::live
