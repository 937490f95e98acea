#include "commands/suite_results.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "core/names.hpp"
#include "estimation/run_checks.hpp"
#include "estimation/suite_parts.hpp"
#include "fewrun/error.hpp"
#include "reconcile/naming.hpp"

namespace fewrun::commands {
namespace {

/// Those of the places at which `merit` is highest.
std::vector<int> best_of(std::span<const int> places, const std::function<long(int)>& merit) {
  std::map<long, std::vector<int>> by_merit;
  for (const int place : places) by_merit[merit(place)].push_back(place);
  return by_merit.empty() ? std::vector<int>() : by_merit.rbegin()->second;
}

/// How well a text names a benchmark: all of its name counts for more than some of its words.
long likeness(std::string_view text, const std::string& name) {
  const std::vector<std::string> words = name_words(text);
  const std::vector<std::string> own = name_words(name);
  if (std::ranges::contains_subrange(words, own)) return 100 + std::ssize(own);
  return std::ranges::count_if(
      own, [&](const std::string& word) { return std::ranges::contains(words, word); });
}

/// The benchmark that has this very name in the suite, or else the only calibration that has.
std::optional<int> stated_benchmark(const Suite& suite, const std::string& stated) {
  if (stated.empty()) return std::nullopt;
  if (const SuiteBenchmark* named = find_named(suite.benchmarks, stated, &SuiteBenchmark::name))
    return named - suite.benchmarks.data();
  const auto is_it = [&](const SuiteBenchmark& one) {
    return match_benchmark_name({.benchmark = stated}, *one.calibration) == BenchmarkMatch::same;
  };
  if (std::ranges::count_if(suite.benchmarks, is_it) != 1) return std::nullopt;
  return std::ranges::find_if(suite.benchmarks, is_it) - suite.benchmarks.begin();
}

}  // namespace

SuiteResults::SuiteResults(const Suite& suite, SourceArguments results, const Context& context,
                           std::vector<std::string>& warnings)
    : suite_(suite), results_(std::move(results)), context_(context) {
  if (!results_.benchmark.empty())
    fail("{} picks one benchmark, and is not for a suite", option_name("benchmark"));
  results_.read_pipes();
  std::map<std::tuple<std::size_t, std::string, std::string>, std::set<std::string>> tasks;
  std::exception_ptr unread;
  for (std::size_t at = 0; at < results_.inputs.size(); ++at) {
    SourceArguments own = results_;
    own.inputs = {results_.inputs[at]};
    const Context alone;
    try {
      for (const TargetRuns& target : load_targets(own.source(alone, false))) {
        for (const Run& run : target.runs) tasks[{at, run.file, run.benchmark}].insert(run.task);
      }
    } catch (const Error&) {
      // If it is at fault, it throws again when it is read with the rest.
      unread = std::current_exception();
      ungraded_.push_back(results_.inputs[at]);
    }
    // Runs count as ignored until a benchmark takes them.
    const InputCounts& runs = alone.inputs.runs;
    context.inputs.files += alone.inputs.files;
    context.inputs.runs +=
        {.read = runs.read, .replaced = runs.replaced, .ignored = runs.read - runs.replaced};
  }
  if (tasks.empty() && unread) std::rethrow_exception(unread);

  std::set<int> named;
  for (auto& [key, ids] : tasks) {
    Batch& batch =
        batches_.emplace_back(std::get<0>(key), std::get<1>(key), std::get<2>(key), std::move(ids));
    if (const std::optional<int> benchmark = stated_benchmark(suite, batch.stated))
      named.insert(batch.benchmarks.emplace_back(*benchmark));
  }
  std::set<std::string> elsewhere;
  for (Batch& batch : batches_) {
    if (!batch.benchmarks.empty()) continue;
    batch.benchmarks = holders_of(batch, batch.stated.empty() ? std::set<int>() : named);
    const auto has_first_task = [&](int benchmark) {
      return suite.benchmarks[benchmark].calibration->match_task(*batch.tasks.begin()).has_value();
    };
    if (std::ranges::count_if(batch.benchmarks, has_first_task) > 1)
      batch.benchmarks = {settle(batch, batch.benchmarks, warnings)};
    if (batch.benchmarks.empty())
      elsewhere.insert(batch.stated.empty() ? batch.file : batch.stated);
  }
  if (!elsewhere.empty())
    warnings.push_back(
        fmt::format("the runs of {} are on no benchmark of the suite, and were left out",
                    abbreviated_list(elsewhere)));
}

std::vector<int> SuiteResults::holders_of(const Batch& batch, const std::set<int>& taken) const {
  std::vector<long> held(suite_.benchmarks.size());
  long known = 0;
  std::string shared;
  for (const std::string& task : batch.tasks) {
    int holders = 0;
    for (int at = 0; at < std::ssize(held); ++at) {
      if (taken.contains(at) || !suite_.benchmarks[at].calibration->match_task(task)) continue;
      ++held[at];
      ++holders;
    }
    known += holders > 0 ? 1 : 0;
    if (holders > 1) shared = task;
  }
  std::vector<int> holders;
  for (int at = 0; at < std::ssize(held) && 2 * known > std::ssize(batch.tasks); ++at) {
    if (held[at] > 0) holders.push_back(at);
  }
  if (std::ranges::contains(held, known)) {
    std::erase_if(holders, [&](int at) { return held[at] < known; });
  } else if (!shared.empty() && !holders.empty()) {
    fail(
        "{}: has runs on several benchmarks, and more than one has the task '{}'; add a column "
        "'benchmark'",
        batch.file, shared);
  }
  return holders;
}

int SuiteResults::settle(const Batch& batch, std::span<const int> holders,
                         std::vector<std::string>& warnings) const {
  std::vector<std::string> clues{batch.stated};
  for (const std::filesystem::path& part : std::filesystem::path(batch.file) | std::views::reverse)
    clues.push_back(part);
  for (const std::string& clue : clues) {
    const std::vector<int> best =
        best_of(holders, [&](int at) { return likeness(clue, suite_.benchmarks[at].name); });
    if (best.size() == 1) return best.front();
  }
  const int place = static_cast<int>(batch.input);
  if (results_.inputs.size() != suite_.benchmarks.size() ||
      !std::ranges::contains(holders, place)) {
    fail(
        "{}: its tasks are in both {} and {}; name the file or its folder after its benchmark, or "
        "add a column 'benchmark'",
        batch.file, suite_.benchmarks[holders[0]].name, suite_.benchmarks[holders[1]].name);
  }
  const std::string warning =
      fmt::format("{} is taken for {} by its place alone", results_.inputs[place].name,
                  suite_.benchmarks[place].name);
  if (!std::ranges::contains(warnings, warning)) warnings.push_back(warning);
  return place;
}

Input SuiteResults::part_around(const Batch& batch) const {
  const Input& whole = results_.inputs[batch.input];
  const auto is_clear = [&](const std::filesystem::path& part) {
    return std::ranges::none_of(batches_, [&](const Batch& other) {
      return other.stated == batch.stated && other.benchmarks != batch.benchmarks &&
             other.file.starts_with((part / "").native());
    });
  };
  if (whole.data || is_clear(whole.name) || !std::filesystem::exists(batch.file)) return whole;
  std::filesystem::path part = batch.file;
  while (part.has_parent_path() && is_clear(part.parent_path())) part = part.parent_path();
  return {part};
}

SourceArguments SuiteResults::reading_for(int benchmark) const {
  SourceArguments reading = results_;
  reading.inputs.clear();
  std::map<std::pair<std::string, std::string>, bool> is_whole;
  std::set<std::string> stated;
  for (const Batch& batch : batches_) {
    if (!std::ranges::contains(batch.benchmarks, benchmark)) continue;
    is_whole[{batch.file, batch.stated}] = batch.benchmarks.size() == 1;
    stated.insert(batch.stated);
    const auto holds_it = [&](const Input& part) {
      return batch.file.starts_with((std::filesystem::path(part.name) / "").native());
    };
    if (std::ranges::any_of(reading.inputs, holds_it)) continue;
    if (Input part = part_around(batch);
        !std::ranges::contains(reading.inputs, part.name, &Input::name))
      reading.inputs.push_back(std::move(part));
  }
  if (!reading.inputs.empty()) reading.inputs.append_range(ungraded_);
  if (stated.size() == 1) reading.benchmark = *stated.begin();
  reading.sift = [is_whole, &own = suite_.benchmarks[benchmark]](std::vector<Run>& runs) {
    std::erase_if(runs, [&](const Run& run) {
      const auto batch = is_whole.find({run.file, run.benchmark});
      return batch == is_whole.end()
                 ? run.score.has_value() || !own.calibration->match_task(run.task)
                 : !batch->second && !own.calibration->match_task(run.task);
    });
    for (Run& run : runs) {
      if (names_match(run.benchmark, own.name)) run.benchmark = own.calibration->benchmark;
    }
  };
  return reading;
}

std::string SuiteResults::label_of(const std::filesystem::path& path) const {
  std::filesystem::path rest;
  for (const std::filesystem::path& part : std::filesystem::absolute(path).lexically_normal()) {
    std::string name = bare_name(part);
    for (const SuiteBenchmark& benchmark : suite_.benchmarks) {
      const std::vector<std::string> words = name_words(name);
      if (!words.empty() && std::ranges::contains_subrange(name_words(benchmark.name), words))
        name.clear();
      const std::size_t at = normalized_name(name).find(normalized_name(benchmark.name));
      if (at == std::string::npos || at > name.size() || likeness(name, benchmark.name) < 100)
        continue;
      name.erase(at > 0 ? at - 1 : 0, benchmark.name.size() + 1);
    }
    if (!name.empty()) rest /= name;
  }
  return Input{"/" / rest}.label();
}

std::string SuiteResults::label() const {
  const Input& first = results_.inputs.front();
  return first.label().empty() ? "" : label_of(first.name);
}

void SuiteResults::account_for(const TargetRuns& target) const {
  const InputCounts taken = used_and_broken(target.runs);
  context_.inputs.runs +=
      {.used = taken.used, .broken = taken.broken, .ignored = -taken.used - taken.broken};
}

std::vector<TargetRuns> SuiteResults::target(const std::optional<JudgeOptions>& judge,
                                             bool may_lack) const {
  std::vector<TargetRuns> all;
  std::set<std::string> systems;
  for (const SuiteBenchmark& benchmark : suite_.benchmarks) {
    const SourceArguments reading = reading_for(static_cast<int>(all.size()));
    TargetRuns& own = all.emplace_back();
    if (reading.inputs.empty() && may_lack) continue;
    if (reading.inputs.empty()) {
      fail("{}: no run is on {}",
           fmt::join(results_.inputs | std::views::transform(&Input::name), ", "), benchmark.name);
    }
    own = reading.target_runs(*benchmark.calibration, {.progress = context_.progress},
                              takes_judge(suite_, *benchmark.calibration) ? judge : std::nullopt);
    account_for(own);
    if (!own.system.name.empty()) systems.insert(own.system.name);
  }
  if (systems.size() > 1 && !results_.same_system)
    all.front().warnings.push_back(fmt::format(
        "the results name {}, and are taken for one system's", abbreviated_list(systems)));
  return all;
}

std::vector<std::vector<TargetRuns>> SuiteResults::targets() const {
  std::vector<std::vector<TargetRuns>> all;
  for (const SuiteBenchmark& benchmark : suite_.benchmarks) {
    SourceArguments reading = reading_for(static_cast<int>(all.size()));
    if (reading.inputs.empty()) fail("no run is on {}", benchmark.name);
    std::vector<TargetRuns>& systems = all.emplace_back();
    // Read together, files that are all named after the benchmark would be one system's.
    for (const Input& part : std::exchange(reading.inputs, {})) {
      reading.inputs = {part};
      for (TargetRuns& target :
           reading.targets(*benchmark.calibration, {.progress = context_.progress})) {
        if (target.runs.empty()) continue;
        account_for(target);
        const std::string file = target.runs.front().file;
        if (target.system.name == Input{file}.label())
          target.system.name = label_of(file);
        else if (target.system.name == part.label())
          target.system.name = label_of(part.name);
        for (Run& run : target.runs) run.system = target.system.name;
        const auto earlier = std::ranges::find(
            systems, target.system.name, [](const TargetRuns& one) { return one.system.name; });
        if (earlier == systems.end())
          systems.push_back(std::move(target));
        else
          earlier->runs.append_range(target.runs);
      }
    }
  }
  return all;
}

}  // namespace fewrun::commands
