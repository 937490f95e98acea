#include "commands/suite_options.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "commands/calibration_choice.hpp"
#include "core/names.hpp"
#include "core/run_table.hpp"
#include "fewrun/error.hpp"
#include "reconcile/naming.hpp"

namespace fewrun::commands {

OpenSuite::OpenSuite(const Input& input, std::optional<double> cost_per_task)
    : listed(listed_benchmarks(input)) {
  // This checks the size and the weights before any calibration is opened.
  for (const ListedBenchmark& one : listed)
    benchmarks.push_back({fmt::format("benchmark {}", benchmarks.size() + 1), nullptr, one.weight,
                          one.cost_per_task ? one.cost_per_task : cost_per_task});
  std::ignore = shares();
  std::multiset<std::string> fitted;
  for (auto [benchmark, one] : std::views::zip(benchmarks, listed)) {
    benchmark.calibration = calibration_or_stand_in(one.calibration);
    fitted.insert(benchmark.calibration->benchmark);
  }
  for (auto [benchmark, one] : std::views::zip(benchmarks, listed)) {
    const std::string& own = benchmark.calibration->benchmark;
    if (!one.name.empty()) {
      benchmark.name = one.name;
    } else if (own != default_benchmark && fitted.count(own) == 1) {
      benchmark.name = own;
    } else if (!one.calibration.calibration) {
      const std::string stem = bare_name(one.calibration.name);
      benchmark.name =
          stem == "tasks" || is_generic_name(stem)
              ? Input{std::filesystem::absolute(one.calibration.name).parent_path()}.label()
              : stem;
    }
  }
  std::ignore = shares();
}

std::vector<std::string> OpenSuite::excluded(const SessionArguments& arguments) const {
  const auto is_task = [&](const std::string& id) {
    return std::ranges::any_of(benchmarks, [&](const SuiteBenchmark& one) {
      return one.calibration->match_task(id).has_value();
    });
  };
  std::vector<std::string> ids = excluded_tasks(arguments.session.excluded, is_task);
  if (const auto unknown = std::ranges::find_if_not(ids, is_task); unknown != ids.end())
    fail("{} names '{}', which no benchmark of the suite has", option_name("exclude"), *unknown);
  return ids;
}

std::vector<SessionOptions> OpenSuite::settings(const SessionArguments& arguments,
                                                std::uint64_t seed, const SourceArguments& reading,
                                                std::vector<std::string>& warnings) const {
  if (!arguments.prior.sources.empty())
    fail("{} is for one benchmark; {} and {} serve a whole suite", option_name("prior"),
         option_name("model"), option_name("like"));
  const auto has_reference = [&](const SuiteBenchmark& one) {
    return find_named(one.calibration->references, arguments.like.name,
                      [](const ReferenceSummary& other) -> const std::string& {
                        return other.system.name;
                      }) != nullptr;
  };
  const bool is_reference = std::ranges::any_of(benchmarks, has_reference);
  std::vector<TargetRuns> earlier;
  if (!is_reference && names_results(arguments.like, *benchmarks.front().calibration)) {
    SourceArguments like = reading;
    like.inputs = {arguments.like};
    like.system = arguments.like_system;
    like.evidence.clear();
    const Context apart;
    earlier = SuiteResults(*this, like, apart, warnings).target({}, true);
  }
  const std::vector<std::string> ids = excluded(arguments);
  std::vector<SessionOptions> all;
  for (const SuiteBenchmark& benchmark : benchmarks) {
    SessionArguments own = arguments;
    own.session.excluded = ids;
    std::erase_if(own.session.excluded,
                  [&](const std::string& id) { return !benchmark.calibration->match_task(id); });
    if (!earlier.empty() || (is_reference && !has_reference(benchmark)))
      std::tie(own.like, own.like_system) = std::pair<Input, std::string>();
    if (!earlier.empty()) {
      own.session.target.like_runs = std::move(earlier[all.size()].runs);
      std::erase_if(own.session.target.like_runs, [](const Run& run) { return !run.score; });
    }
    all.push_back(own.resolve(*benchmark.calibration, seed, reading, &warnings));
  }
  return all;
}

std::vector<Session> OpenSuite::sessions_for(std::span<TargetRuns> results,
                                             std::vector<SessionOptions> settings) {
  std::vector<Session> sessions;
  for (auto [benchmark, one, runs, own] : std::views::zip(benchmarks, listed, results, settings)) {
    sessions.push_back(session_for(one.calibration, benchmark.calibration, runs, std::move(own)));
    benchmark.calibration = sessions.back().shared_calibration();
  }
  return sessions;
}

void warn_if_alike(const Suite& suite, std::span<const live::TaskCommand> commands,
                   report::LiveLine& line) {
  std::map<std::pair<std::string, std::string>, std::string> owners;
  for (const auto& [benchmark, command] : std::views::zip(suite.benchmarks, commands)) {
    const std::string words =
        fmt::format("{} {}", fmt::join(command.run, " "), fmt::join(command.grade, " "));
    if (words.contains("{benchmark}") || words.contains("FEWRUN_BENCHMARK")) continue;
    for (const TaskSummary& task : benchmark.calibration->tasks) {
      const auto [owner, is_new] = owners.try_emplace({words, task.id}, benchmark.name);
      if (is_new) continue;
      line.note(
          fmt::format("warning: {} and {} both have the task '{}', and the command has no "
                      "{{benchmark}}, so it must read $FEWRUN_BENCHMARK",
                      owner->second, benchmark.name, task.id));
      return;
    }
  }
}

void AimArgument::declare(Options& options) {
  options.add("--aim", name, "Which interval of a suite the money and --until are for", "WHICH")
      .one_of({"widest", "mean"});
}

SuiteEstimate as_suite(const Session& session, const EstimateResult& result) {
  return {{{{result.benchmark, session.shared_calibration()}}},
          {result},
          result.estimate,
          result.at_least};
}

}  // namespace fewrun::commands
