#include "live/attempt_results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "fewrun/sources.hpp"

namespace fewrun::live {
namespace {

constexpr std::streamoff longest_report = 1 << 20;

Json last_json_line(const std::filesystem::path& path) {
  const std::string tail = file_tail(path, longest_report);
  // An indented object, as jq prints one, starts on an earlier line.
  const std::size_t before = tail.ends_with("\n}") ? tail.rfind("\n{") : tail.find_last_of("\r\n");
  return Json::parse(tail.substr(before + 1), nullptr, false);
}

class Finder {
 public:
  Finder(const Calibration& calibration, int task) : calibration_(calibration), task_(task) {}

  AttemptResults found;

  void add_files(Source source) {
    const std::filesystem::path out = source.paths.front();
    std::error_code error;
    if (std::filesystem::is_empty(out, error) || error) return;
    source.task_ids = {calibration_.tasks[task_].id};
    try {
      TargetRuns target = load_target(source);
      found.agent_broke = target.agent_broke;
      add_runs(std::move(target.runs));
    } catch (const std::exception& failure) {
      found.unreadable = failure.what();
    }
  }

  /// An earlier grader's files are still there. What the agent's files say holds as before.
  void keep_scores_since(const std::filesystem::path& out, std::filesystem::file_time_type time) {
    Finder newer(calibration_, task_);
    newer.add_files({.paths = {out}, .with_traces = false, .written_since = time});
    if (found.vectors.empty() && !found.scored.empty())
      found.vectors = std::move(found.scored.front().vectors);
    found.scored = std::move(newer.found.scored);
    found.problem = std::move(newer.found.problem);
    found.refused = newer.found.refused;
    found.unreadable.clear();
  }

  void add_cost(const Json& report, bool of_grader) {
    if (!report.contains("cost_usd") || report["cost_usd"].is_null()) return;
    if (const Json& cost = report["cost_usd"]; cost.is_number() && cost >= 0) {
      (of_grader ? found.grader_cost_usd : found.command_cost_usd) = cost.get<double>();
    } else {
      found.warnings.emplace_back(
          "a cost_usd that is not a number of at least 0 was taken as unknown");
    }
  }

  void add_score(const Json& report) {
    if (!report.contains("score")) return;
    found.problem = fault_of(report);
    found.refused = !found.problem.empty();
    found.scored.resize(found.refused ? 0 : 1);
    if (found.refused) return;
    const Json& score = report["score"];
    found.scored.front().score =
        score.is_boolean() ? double(score.get<bool>()) : score.get<double>();
    found.scored.front().fault = Fault::none;
  }

  /// The SWE-bench grader's report has one word for a broken container and a patch that does not
  /// apply. What it prints tells them apart.
  void add_graders_words(std::string_view printed) {
    if (!found.scored.empty() || found.agent_broke || !printed.contains(">>>>> Patch Apply Failed"))
      return;
    found.scored = {{.score = 0, .fault = Fault::agent, .fault_detail = "the patch did not apply"}};
  }

 private:
  [[nodiscard]] bool is_asked(const std::string& id) const {
    return calibration_.match_task(id) == task_;
  }

  static std::string shown(const Json& value) {
    if (value.is_structured()) return value.type_name();
    return (value.is_string() ? value.get<std::string>() : value.dump()).substr(0, 300);
  }

  [[nodiscard]] std::string fault_of(const Json& report) const {
    if (report.contains("task") && !is_asked(shown(report["task"]))) {
      return fmt::format("the result is for another task, '{}'", shown(report["task"]));
    }
    const Json& score = report["score"];
    if (score.is_null()) {
      return report.contains("error") ? shown(report["error"]) : "the score is null";
    }
    if (score.is_boolean() || (score.is_number() && score >= 0 && score <= 1)) return {};
    return fmt::format("the score is '{}', but must be a JSON number from 0 to 1, true or false",
                       shown(score));
  }

  void add_runs(std::vector<Run> runs) {
    // A trace in this attempt's own folder is of this task, whatever its file is called.
    const auto is_ungraded = [](const Run& run) {
      return !run.score && run.fault != Fault::infrastructure;
    };
    if (runs.size() == 1 && is_ungraded(runs.front())) {
      found.vectors = std::move(runs.front().vectors);
      found.command_cost_usd = runs.front().cost_usd;
    }
    std::erase_if(runs, is_ungraded);
    const auto others =
        std::ranges::stable_partition(runs, [&](const Run& run) { return is_asked(run.task); });
    if (!others.empty() && others.size() == runs.size()) {
      found.problem = fmt::format("the result is for another task, '{}'", runs.front().task);
      found.refused = true;
    } else if (!others.empty()) {
      found.warnings.emplace_back(
          "the command wrote results for tasks that it was not asked to run; they were left out");
    }
    runs.erase(others.begin(), others.end());
    for (Run& run : runs) {
      if (run.cost_usd) found.command_cost_usd = found.command_cost_usd.value_or(0) + *run.cost_usd;
      if (run.score) {
        found.scored.push_back(std::move(run));
      } else {
        found.problem = run.fault_detail.empty() ? "the result has no score" : run.fault_detail;
        found.refused = true;
      }
    }
  }

  const Calibration& calibration_;
  int task_;
};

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
                            int task, bool with_traces) {
  Finder finder(calibration, task);
  AttemptResults& found = finder.found;
  finder.add_files({.paths = {job.out()}, .with_traces = with_traces});
  // A file that is absent has the earliest time.
  std::error_code absent;
  const auto since = std::filesystem::last_write_time(job.regrading_mark(), absent);
  if (job.first_step > 0) finder.keep_scores_since(job.out(), since);

  const bool graded = ending.step > 0;
  if (const auto own = job.out() / "result.json";
      found.scored.empty() && !found.refused &&
      std::filesystem::last_write_time(own, absent) >= since) {
    const Json report = Json::parse(file_tail(own, longest_report), nullptr, false);
    finder.add_cost(report, graded && report.contains("score"));
    finder.add_score(report);
  }
  const Json commands_line = last_json_line(job.log(0, "stdout"));
  const Json last_line = graded ? last_json_line(job.log(ending.step, "stdout")) : commands_line;
  finder.add_cost(commands_line, false);
  if (graded) finder.add_cost(last_line, true);
  // A grader would fail the missing work of an agent that reports an outage.
  const bool reports_error =
      commands_line.contains("error") && commands_line.value("score", Json(0)).is_null();
  found.agent_broke |= reports_error;
  finder.add_score(reports_error ? commands_line : last_line);
  finder.add_graders_words(file_tail(job.log(ending.step, "stdout"), longest_report));
  return std::move(found);
}

}  // namespace fewrun::live
