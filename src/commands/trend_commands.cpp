#include <algorithm>
#include <map>
#include <set>

#include "commands/calibration_choice.hpp"
#include "commands/report_file.hpp"
#include "commands/shared_options.hpp"
#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "fewrun/trend.hpp"

namespace fewrun::commands {
namespace {

/// Whether some system ran one task under two arguments, which the parts of one run would not.
bool repeats_a_task(const std::vector<TargetRuns>& versions) {
  std::map<std::pair<std::string_view, std::string_view>, const TargetRuns*> first_runner;
  for (const TargetRuns& version : versions) {
    for (const Run& run : version.runs) {
      if (run.score &&
          first_runner.try_emplace({version.system.name, run.task}, &version).first->second !=
              &version)
        return true;
    }
  }
  return false;
}

struct TrendCommand final : Operation {
  CalibratedResults results;
  SessionArguments choosing;
  TrendOptions following;
  ReportFile page;
  MarkdownFile markdown;

  void declare(Options& options) override {
    results.declare(options, "The versions' results, oldest first unless dated or numbered");
    options.add("--margin", following.margin, "A step of at most this is no change", "POINTS")
        .of_kind(Kind::points);
    options.add("--next", following.next_tasks, "Plan this many tasks for the next version", "N");
    declare_level(options, following.level);
    declare_deterministic(options, following.deterministic);
    declare_outcomes_only(options, following.outcomes_only);
    page.declare(options);
    markdown.declare(options);
    results.declare_systems(options);
    results.declare_benchmark_to_read(options);
    results.declare_errors_as_failures(options);
    results.declare_reading(options);
    choosing.declare_task_limits(options);
  }

  Output run(const Context& context) override {
    page.check();
    markdown.check();
    std::vector<std::string> warnings;
    const auto opened = results.open(warnings);
    const SessionOptions limits = choosing.resolve(*opened, context.seed);
    following.per_dollar = limits.per_dollar;
    following.excluded = limits.excluded;
    following.seed = context.seed;
    results.keep_traces = !following.outcomes_only;
    std::vector<TargetRuns> versions = results.targets(*opened, context);
    if (versions.size() < results.inputs.size()) part_by_argument(versions, *opened, context);
    Trend result = trend(opened, versions, following);
    prepend_warnings(result.warnings, warnings);
    return page.beside(markdown.beside({report::trend_json(result), report::trend_text(result)},
                                       [&] { return report::trend_markdown(result); }),
                       [=] { return report::trend_page(result); });
  }

  /// A harness gives every night's run the same name. So if each argument holds one system, each
  /// becomes a version, unless they look like the parts of several systems' runs.
  void part_by_argument(std::vector<TargetRuns>& versions, const Calibration& opened,
                        const Context& context) const {
    if (results.same_system || std::ranges::any_of(results.inputs, &Input::is_pipe)) return;
    const Context apart{.progress = context.progress};
    std::vector<TargetRuns> parts;
    std::multiset<std::string> names;
    CalibratedResults one = results;
    for (const Input& input : results.inputs) {
      one.inputs = {input};
      std::vector<TargetRuns> own;
      try {
        own = one.targets(opened, apart);
      } catch (const Error&) {
        return;  // It has no outcomes by itself, as with a folder of traces.
      }
      if (own.size() > 1) return;
      names.insert(parts.emplace_back(std::move(own.front())).system.name);
    }
    if (versions.size() > 1 && !repeats_a_task(parts)) return;
    std::set<std::string> shared;
    for (std::size_t at = 0; at < parts.size(); ++at) {
      std::string& name = parts[at].system.name;
      if (names.count(name) == 1) continue;
      shared.insert(name);
      name = fmt::format("{} ({})", name, results.inputs[at].name);
    }
    parts.front().warnings.push_back(fmt::format(
        "each argument with runs of {} is taken for a version; --same-system pools them",
        abbreviated_list(shared)));
    versions = std::move(parts);
    context.inputs = apart.inputs;
  }
};

}  // namespace

std::vector<Command> trend_commands() {
  return {{"trend", "Follow the score over versions or checkpoints, and say where it changed",
           "fewrun trend swe-bench-verified checkpoints/", make_operation<TrendCommand>,
           "--systems --next --report"}};
}

}  // namespace fewrun::commands
