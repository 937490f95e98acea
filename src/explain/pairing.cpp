#include "explain/pairing.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "explain/quotes.hpp"
#include "fewrun/error.hpp"
#include "harnesses/attempt_folders.hpp"

namespace fewrun {
namespace {

/// One side's runs of one task.
struct OwnRuns {
  std::vector<const Run*> runs;
  std::filesystem::path attempt;  ///< The folder of the last, if fewrun ran it.
};

std::map<std::string, OwnRuns> runs_by_task(const SideRuns& side, bool with_benchmark,
                                            const Calibration* calibration) {
  std::map<std::string, OwnRuns> by_task;
  std::map<std::filesystem::path, std::string> systems_by_file;
  for (const Run& run : side.runs) {
    const auto known = calibration == nullptr ? std::nullopt : calibration->match_task(run.task);
    by_task[known            ? calibration->tasks[*known].id
            : with_benchmark ? run.benchmark + "/" + run.task
                             : run.task]
        .runs.push_back(&run);
    systems_by_file[run.file.empty() ? side.live_table : std::filesystem::path(run.file)] =
        run.system;
  }
  for (const auto& [file, system] : systems_by_file) {
    if (file.extension() != ".csv") continue;
    for (const StartedAttempt& attempt : started_attempts(file.parent_path())) {
      const auto own =
          by_task.find(with_benchmark ? attempt.benchmark + "/" + attempt.task : attempt.task);
      if (own != by_task.end() &&
          (attempt.benchmark.empty() || attempt.benchmark == own->second.runs.front()->benchmark) &&
          (attempt.system == system || file.filename() == results_table_name(attempt.system)))
        own->second.attempt = attempt.folder;
    }
  }
  return by_task;
}

std::shared_ptr<const TraceFile> trace_of_attempt(const std::filesystem::path& folder,
                                                  const std::string& task) {
  try {
    const std::vector<Run> runs = load_target({.paths = {folder / "out"},
                                               .with_traces = false,
                                               .task_ids = {task},
                                               .same_system = true,
                                               .keep_traces = true})
                                      .runs;
    // A batch leaves several tasks' traces.
    const bool is_named = std::ranges::contains(runs, task, &Run::task);
    for (const Run& run : runs) {
      if (run.trace && (run.task == task || !is_named)) return run.trace;
    }
  } catch (const Error&) {
    return nullptr;  // A command need leave no files.
  }
  return nullptr;
}

/// Those with a trace come first, and then those with a score.
std::vector<PairedRun> best_first(const OwnRuns& own, int task, bool with_traces) {
  std::vector<PairedRun> runs;
  for (const Run* run : own.runs) {
    std::shared_ptr<const TraceFile> file = with_traces ? run->trace : nullptr;
    if (with_traces && run->file.empty() && !file && !own.attempt.empty() && run == own.runs.back())
      file = trace_of_attempt(own.attempt, run->task);
    runs.emplace_back(task, run, file ? file->read() : nullptr,
                      file && !file->name.empty() ? file->name : run->file);
  }
  std::ranges::stable_sort(runs, {}, [](const PairedRun& one) {
    return std::pair(one.trace == nullptr, !one.run->score);
  });
  return runs;
}

void add_scores(const std::array<const OwnRuns*, 2>& sides, SharedTask& task) {
  double repeats = 0;
  double changes = 0;
  for (const int side : {0, 1}) {
    std::map<double, double> counts;
    for (const Run* run : sides[side]->runs) {
      if (run->score) ++counts[*run->score];
    }
    double scored = 0;
    double total = 0;
    for (const auto [score, count] : counts) {
      changes += count * scored;
      scored += count;
      total += count * score;
    }
    if (scored > 0) task.scores[side] = total / scored;
    repeats += scored * (scored - 1) / 2;
  }
  if (repeats > 0) task.flip_rate = changes / repeats;
}

/// Where a task's text is not listed, it is what the agent was told, less the lines with which
/// every task opens.
void add_instructions(Pairing& pairing) {
  std::optional<std::string_view> opening;
  std::vector<std::string_view> told(pairing.tasks.size());
  for (const PairedRun& run : pairing.runs | std::views::stride(2)) {
    if (!run.trace || run.trace->instruction.empty()) continue;
    const std::string_view text = told[run.task] = run.trace->instruction;
    opening =
        text.substr(0, std::ranges::mismatch(text, opening.value_or(text)).in1 - text.begin());
  }
  const std::size_t shared = opening.value_or("").rfind('\n') + 1;
  for (const auto [task, text] : std::views::zip(pairing.tasks, told)) {
    if (task.text.empty()) task.text = text.substr(shared < text.size() ? shared : 0);
  }
}

}  // namespace

std::array<std::string, 2> distinct_side_names(std::array<std::string, 2> names) {
  if (names[0].empty()) names[0] = "A";
  if (names[1].empty()) names[1] = "B";
  if (names[0] == names[1]) names = {names[0] + " (A)", names[1] + " (B)"};
  return names;
}

Pairing::Pairing(const std::array<SideRuns, 2>& sides, std::span<const TaskInfo> described,
                 const Calibration* calibration)
    : names{sides[0].name, sides[1].name} {
  const bool with_benchmark = std::ranges::all_of(sides, [](const SideRuns& side) {
    return std::ranges::adjacent_find(side.runs, std::not_equal_to(), &Run::benchmark) !=
           side.runs.end();
  });
  const auto of_a = runs_by_task(sides[0], with_benchmark, calibration);
  const auto of_b = runs_by_task(sides[1], with_benchmark, calibration);
  std::map<std::string_view, const TaskInfo*> listed;
  for (const TaskInfo& task : described) listed[task.id] = &task;
  std::vector<std::array<const OwnRuns*, 2>> shared;
  for (const auto& [id, own] : of_a) {
    const auto other = of_b.find(id);
    if (other == of_b.end()) continue;
    SharedTask& task = tasks.emplace_back(id);
    add_scores(shared.emplace_back(std::array{&own, &other->second}), task);
    if (const auto known = calibration == nullptr ? std::nullopt : calibration->find_task(id)) {
      task.category = calibration->tasks[*known].category;
      if (const auto rate = calibration->tasks[*known].pass_rate)
        task.flip_rate = 2 * *rate * (1 - *rate);
    }
    if (const auto info = listed.find(own.runs.front()->task); info != listed.end()) {
      task.text = info->second->text;
      if (task.category.empty()) task.category = info->second->category;
    }
  }

  std::vector<std::array<std::vector<PairedRun>, 2>> read(tasks.size());
  parallel_for(static_cast<int>(tasks.size()), [&](int task) {
    for (const int side : {0, 1})
      read[task][side] = best_first(*shared[task][side], task, sides[side].with_traces);
  });
  for (auto [task, own, both] : std::views::zip(tasks, shared, read)) {
    for (const int side : {0, 1})
      task.logs[side] =
          own[side]->attempt.empty() ? both[side].front().file : own[side]->attempt.string();
    for (const auto [first, second] : std::views::zip(both[0], both[1])) {
      ++task.pairs;
      task.traced_pairs += first.trace && second.trace ? 1 : 0;
      runs.push_back(std::move(first));
      runs.push_back(std::move(second));
    }
  }
  add_instructions(*this);
}

std::vector<Flip> Pairing::flips() const {
  constexpr std::size_t shown_bytes = 200;
  std::vector<Flip> flips;
  for (const SharedTask& task : tasks) {
    if (std::abs(task.difference()) < 1e-9) continue;
    flips.push_back({task.id,
                     {*task.scores[0], *task.scores[1]},
                     task.flip_rate,
                     task.logs,
                     one_line(masked(task.text), shown_bytes)});
  }
  std::ranges::stable_sort(flips, {}, [](const Flip& flip) {
    return std::pair(flip.scores[0] > flip.scores[1], flip.flip_rate);
  });
  return flips;
}

}  // namespace fewrun
