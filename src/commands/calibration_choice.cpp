#include "commands/calibration_choice.hpp"

#include <fmt/ranges.h>

#include <ranges>
#include <set>

#include "commands/suite_file.hpp"
#include "core/names.hpp"
#include "core/run_table.hpp"
#include "estimation/guarantee.hpp"
#include "fewrun/error.hpp"
#include "live/begun_folder.hpp"

namespace fewrun::commands {
namespace {

bool holds_results(const Input& first, bool is_alone) {
  if (first.calibration || first.proxy) return false;
  if (first.is_pipe()) return is_alone;
  if (!is_alone && !shipped_editions(first.name).empty()) return false;
  return std::filesystem::exists(first.name) && !names_calibration(first.name) &&
         !is_proxy_calibration(first) && !is_suite(first);
}

/// The ids of the tasks that have a run, and of those that have a score.
struct TasksRun {
  std::set<std::string> all;
  std::vector<std::string> scored;
  std::string benchmark;
};

TasksRun tasks_run(SourceArguments results, bool one_by_one) {
  TasksRun tasks;
  std::set<std::string> scored;
  const std::vector<Input> inputs = results.inputs;
  for (std::size_t at = 0; at < (one_by_one ? inputs.size() : 1); ++at) {
    if (one_by_one) results.inputs = {inputs[at]};
    for (const TargetRuns& target : load_targets(results.source({}, false))) {
      for (const Run& run : target.runs) {
        if (run.score || run.fault == Fault::infrastructure) tasks.all.insert(run.task);
        if (run.score) scored.insert(run.task);
        if (tasks.benchmark.empty()) tasks.benchmark = run.benchmark;
      }
    }
  }
  tasks.scored.assign_range(scored);
  return tasks;
}

std::shared_ptr<const Calibration> bare_calibration(std::vector<TaskInfo> tasks,
                                                    const std::string& benchmark) {
  const int count = static_cast<int>(tasks.size());
  return std::make_shared<Calibration>(
      fit_calibration({.benchmark = benchmark.empty() ? std::string(default_benchmark) : benchmark,
                       .tasks = std::move(tasks),
                       .outcomes = OutcomeMatrix(count)}));
}

References references_in(const Input& input) {
  return load_references(SourceArguments{.inputs = {input}}.source({}, false)).references;
}

/// Null unless the file lists tasks, and has no runs.
std::shared_ptr<const Calibration> calibration_of_task_list(const Input& input) {
  if (!input.data && !std::filesystem::is_regular_file(input.name)) return nullptr;
  try {
    const References listed = references_in(input);
    return listed.systems.empty() ? std::make_shared<Calibration>(fit_calibration(listed))
                                  : nullptr;
  } catch (const Error&) {
    return nullptr;  // It is read again as results, with the options that they may need.
  }
}

long plan_agreement(const Calibration& calibration, const TargetRuns& runs, std::uint64_t seed) {
  std::vector<bool> tried(calibration.tasks.size());
  for (const Run& run : runs.runs) {
    if (const std::optional<int> task = calibration.match_task(run.task)) tried[*task] = true;
  }
  const auto [matching, skipped] = GuaranteePlan(calibration, seed).agreement(tried);
  return matching - skipped;
}

std::shared_ptr<const Calibration> planned_edition(const Input& named,
                                                   std::shared_ptr<const Calibration> opened,
                                                   TargetRuns& runs, std::uint64_t seed) {
  if (named.calibration || opened->edition == 0 || runs.runs.empty()) return opened;
  const int newest = opened->edition;
  for (const std::string& name : shipped_editions(named.name) | std::views::drop(1)) {
    auto earlier = std::make_shared<Calibration>(open_calibration(name));
    if (plan_agreement(*earlier, runs, seed) > plan_agreement(*opened, runs, seed))
      opened = earlier;
  }
  if (opened->edition != newest) {
    runs.warnings.push_back(
        fmt::format("using {}, since the tasks follow that edition's plan", opened->name()));
  }
  return opened;
}

bool were_stopped_on_results(std::span<const Run> runs) {
  std::set<std::filesystem::path> folders;
  for (const Run& run : runs) folders.insert(std::filesystem::path(run.file).parent_path());
  return std::ranges::any_of(folders, live::stops_on_results);
}

}  // namespace

std::shared_ptr<const Calibration> calibration_or_stand_in(const Input& input) {
  if (!holds_results(input, false)) return calibration_of(input);
  return std::make_shared<Calibration>(fit_calibration(references_in(input), "auto-outcomes"));
}

void CalibratedResults::declare(Options& options, std::string results_help, bool takes_suite) {
  options
      .add("CAL", calibration,
           fmt::format("A calibration file, a shipped one or a task list{}; if left out, the "
                       "results' tasks decide",
                       takes_suite ? suite_help : ""))
      .of_kind(Kind::calibration)
      .required();
  options.add("RESULTS", inputs, std::move(results_help));
}

std::shared_ptr<const Calibration> CalibratedResults::open(std::vector<std::string>& warnings,
                                                           std::optional<int> wanted) {
  if (!calibration.name.empty()) {
    if (wanted == std::ssize(inputs)) return calibration_or_stand_in(calibration);
    if (!holds_results(calibration, inputs.empty() || wanted)) {
      std::shared_ptr<const Calibration> named = calibration_of(calibration);
      if (inputs.empty() && !wanted)
        fail("RESULTS is required: {} is a calibration", calibration.name);
      return named;
    }
    inputs.insert(inputs.begin(), std::exchange(calibration, {}));
  }
  if (inputs.empty()) fail("CAL is required");
  read_pipes();
  if (inputs.size() > 1 && !wanted) {
    SourceArguments others = *this;
    others.inputs.erase(others.inputs.begin());
    const auto listed = calibration_of_task_list(inputs.front());
    const auto is_listed = [&](const std::string& id) {
      return listed->match_task(id).has_value();
    };
    // One part of a run that lacks its scores has other tasks than the rest.
    if (listed && std::ranges::any_of(tasks_run(others, false).all, is_listed)) {
      calibration = inputs.front();
      inputs.erase(inputs.begin());
      warnings.push_back(fmt::format("{} is read as the list of the benchmark's {}",
                                     calibration.name, counted(std::ssize(listed->tasks), "task")));
      return listed;
    }
  }
  const TasksRun tasks = tasks_run(*this, wanted.has_value());
  if (tasks.scored.empty()) fail("{}: no usable outcomes: no run has a score", inputs.front().name);
  const std::vector<std::string> fitting = shipped_with_tasks(tasks.scored);
  if (fitting.empty()) {
    warnings.push_back(fmt::format(
        "no shipped calibration has these tasks, so scores are of the {} in the results alone; if "
        "the benchmark has more, name its task list or a calibration first",
        counted(std::ssize(tasks.all), "task")));
    std::vector<TaskInfo> listed;
    for (const std::string& id : tasks.all) listed.push_back({.id = id});
    return bare_calibration(std::move(listed), tasks.benchmark);
  }
  if (fitting.size() > 1) {
    fail("{}: its tasks fit several calibrations, so name one first: {}", inputs.front().name,
         fmt::join(fitting, ", "));
  }
  calibration.name = fitting.front();
  std::shared_ptr<const Calibration> found = calibration_of(calibration);
  warnings.push_back(
      fmt::format("using {}, the only shipped calibration with these tasks", found->name()));
  return found;
}

Session session_for(const Input& named, std::shared_ptr<const Calibration> opened, TargetRuns& runs,
                    SessionOptions settings) {
  if (settings.guarantee) {
    opened = planned_edition(named, opened, runs, settings.seed);
    settings.stops_early |= were_stopped_on_results(runs.runs);
  }
  return {std::move(opened), std::move(settings)};
}

}  // namespace fewrun::commands
