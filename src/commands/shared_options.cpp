#include "commands/shared_options.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "commands/suite_file.hpp"
#include "core/file_io.hpp"
#include "core/names.hpp"
#include "estimation/run_checks.hpp"
#include "fewrun/error.hpp"
#include "fewrun/estimate.hpp"
#include "fewrun/proxy_calibration.hpp"
#include "math/folds.hpp"
#include "methods/method.hpp"

namespace fewrun::commands {
namespace {

/// The name of the system in `results`, if a prior is a source in which to look it up.
std::string target_name_for(std::span<const Input> priors, const SourceArguments& results) {
  if (!results.system.empty()) return results.system;
  const bool is_source = std::ranges::any_of(priors, [](const Input& prior) {
    return prior.data || prior.calibration || std::filesystem::exists(prior.name) ||
           names_calibration(prior.name);
  });
  // This reads the results a second time, which a pipe would not survive.
  if (!is_source || results.inputs.empty() || std::ranges::any_of(results.inputs, &Input::is_pipe))
    return "";
  return load_target(results.source({}, false)).system.name;
}

/// Corrects the account for the runs that were read and are not among those kept.
void ignore_others(const InputCounts& read, const InputCounts& kept, InputCounts& counts) {
  for (const auto use : {&InputCounts::used, &InputCounts::broken}) {
    const long others = read.*use - kept.*use;
    counts.*use -= others;
    counts.ignored += others;
  }
}

Source target_source(const SourceArguments& results, const Calibration& calibration,
                     const Context& context) {
  Source source = results.source(context, calibration.model->reads_traces());
  source.optional_evidence = calibration.model->numbers();
  // A number goes by the calibration's name for it, however that is spelled here.
  for (std::string& name : source.evidence) {
    if (const std::string* known =
            find_named(source.optional_evidence, name, {}, NameMatch::normalized))
      name = *known;
  }
  source.task_ids = calibration.task_ids();
  return source;
}

TargetRuns keep_to_benchmark(const SourceArguments& results, TargetRuns target,
                             const Calibration& calibration, const Context& context) {
  const InputCounts read = used_and_broken(target.runs);
  if (results.sift) results.sift(target.runs);
  try {
    TargetRuns own = on_calibrated_benchmark(std::move(target), calibration);
    ignore_others(read, used_and_broken(own.runs), context.inputs.runs);
    return own;
  } catch (const Error& error) {
    fail("{}: {}", fmt::join(results.inputs | std::views::transform(&Input::name), ", "),
         cause_text(error));
  }
}

TargetRuns earlier_version(const SessionArguments& arguments, SourceArguments reading,
                           const Calibration& calibration) {
  reading.inputs = {arguments.like};
  reading.system = arguments.like_system;
  reading.evidence.clear();
  TargetRuns earlier =
      with_system_option("like_system", [&] { return reading.target_runs(calibration, {}); });
  std::erase_if(earlier.runs, [](const Run& run) { return !run.score; });
  if (earlier.runs.empty()) fail("{}: no usable outcomes: no run has a score", arguments.like.name);
  return earlier;
}

}  // namespace

InputCounts used_and_broken(std::span<const Run> runs) {
  return {.used = std::ranges::count_if(runs, &Run::has_score),
          .broken = std::ranges::count(runs, Fault::infrastructure, &Run::fault)};
}

bool names_results(const Input& like, const Calibration& calibration) {
  const auto is_named = [&](const ReferenceSummary& one) { return one.system.name == like.name; };
  return like.data || (std::ranges::none_of(calibration.references, is_named) &&
                       std::filesystem::exists(like.name));
}

void SourceArguments::declare_for_references(Options& options) {
  options.add("--benchmark", benchmark, "The benchmark, where the source has several or names none",
              "NAME");
  declare_systems(options);
  options.add("--tasks", tasks, "The benchmark's task ids, with texts and categories if known",
              "FILE");
  declare_errors_as_failures(options);
  declare_reading(options);
}

void SourceArguments::declare_for_target(Options& options) {
  declare_benchmark_to_read(options);
  declare_system(options);
  declare_errors_as_failures(options);
  declare_reading(options);
}

void SourceArguments::declare_reading(Options& options) {
  declare_score_choice(options);
  options.add("--same-system", same_system,
              "Pool runs as one system's although their settings or files differ");
}

void SourceArguments::declare_score_choice(Options& options) {
  options.add("--column", columns, "The heading that holds a field, such as score=verdict",
              "FIELD=HEADING");
  options.add("--remember-columns", remember_columns,
              "Keep those choices in a file fewrun.columns, for later commands");
  options
      .add("--evidence", evidence,
           "Columns of numbers measured on runs, such as grades; a calibration knows its own",
           "COLUMN,...")
      .comma_separated();
  options
      .add("--metric", metrics, "The scorer, reward, filter, reducer or part of a score to read",
           "NAME")
      .comma_separated();
}

void SourceArguments::declare_benchmark_to_read(Options& options) {
  options.add("--benchmark", benchmark, "The benchmark to read, where the results hold several",
              "NAME");
}

void SourceArguments::declare_system(Options& options) {
  options.add("--system", system, "The target, where the results hold several systems", "NAME");
}

void SourceArguments::declare_systems(Options& options) {
  options.add("--systems", systems, "Table of each system's model, family, harness and date",
              "FILE");
}

void SourceArguments::declare_errors_as_failures(Options& options) {
  options.add("--errors-as-failures", errors_as_failures,
              "Score 0 for runs that the infrastructure broke");
}

void SourceArguments::read_pipes() {
  for (Input& input : inputs) {
    if (!input.is_pipe() || input.data) continue;
    if (input.name == "-") input.name = "/dev/stdin";
    input.data = std::make_shared<InMemory>(read_file(input.name));
  }
}

Source SourceArguments::source(const Context& context, bool with_traces) const {
  Source source{.benchmark = benchmark,
                .system = system,
                .errors_as_failures = errors_as_failures,
                .with_traces = with_traces,
                .progress = context.progress,
                .columns = columns,
                .metrics = metrics,
                .same_system = same_system,
                .account = &context.inputs,
                .evidence = evidence,
                .keep_traces = keep_traces,
                .remember_columns = remember_columns,
                .is_for_suite = sift != nullptr};
  for (const Input& input : inputs) source.paths.push_back(input.add_to(source.in_memory));
  source.systems_file = systems.add_to(source.in_memory);
  source.tasks_file = tasks.add_to(source.in_memory);
  return source;
}

TargetRuns SourceArguments::target_runs(const Calibration& calibration, const Context& context,
                                        const std::optional<JudgeOptions>& judge) const {
  const Source read = target_source(*this, calibration, context);
  TargetRuns target = judge ? load_graded_target(read, calibration, *judge) : load_target(read);
  for (const std::string& name : read.evidence) {
    const auto has_it = [&](const Run& run) { return numbers_among(run.vectors).contains(name); };
    if (!std::ranges::contains(read.optional_evidence, name) &&
        std::ranges::any_of(target.runs, has_it))
      target.warnings.push_back(fmt::format("the calibration does not weigh '{}'", name));
  }
  return keep_to_benchmark(*this, std::move(target), calibration, context);
}

std::vector<TargetRuns> SourceArguments::targets(const Calibration& calibration,
                                                 const Context& context) const {
  std::vector<TargetRuns> all = load_targets(target_source(*this, calibration, context));
  // A system that ran only other benchmarks is no target here.
  const auto is_on_it = [&](const Run& run) {
    return match_benchmark_name(run, calibration) == BenchmarkMatch::same;
  };
  const auto names_it = [&](const TargetRuns& target) {
    return std::ranges::any_of(target.runs, is_on_it);
  };
  const bool is_named = std::ranges::any_of(all, names_it);
  for (TargetRuns& target : all) {
    const bool is_elsewhere =
        is_named && !names_it(target) && std::ranges::none_of(target.runs, [&](const Run& run) {
          return run.benchmark.empty() || calibration.match_task(run.task);
        });
    if (is_elsewhere)
      ignore_others(used_and_broken(std::exchange(target.runs, {})), {}, context.inputs.runs);
    target = keep_to_benchmark(*this, std::move(target), calibration, context);
  }
  return all;
}

void PriorArguments::declare(Options& options, std::string help) {
  options.add("--prior", sources, std::move(help), "PRIOR").of_kind(Kind::prior);
  options.add("--prior-benchmark", benchmark, "The prior's benchmark, where its source has several",
              "NAME");
}

PriorOptions PriorArguments::prior_options() const {
  if (sources.empty() && !benchmark.empty())
    fail("{} needs {}", option_name("prior_benchmark"), option_name("prior"));
  PriorOptions options{.benchmark = benchmark};
  for (const Input& source : sources)
    options.inputs.push_back({source.add_to(options.in_memory), source.calibration});
  return options;
}

void SessionArguments::declare_target(Options& options, std::string harness_help) {
  TargetInfo& target = session.target;
  options.add(
      "--model", target.model,
      "The target's model: a hint, with its scores in the catalogue, that runs can overrule",
      "NAME");
  options.add("--harness", target.harness, std::move(harness_help), "NAME");
  options.add("--date", target.date, "When the target was made, as a hint", "YYYY-MM-DD");
  options
      .add("--like", like, "An earlier version of the target: its results, or a reference's name",
           "RESULTS")
      .of_kind(Kind::name_or_data);
  options.add("--like-system", like_system,
              "The earlier version, where --like holds several systems", "NAME");
  options.add("--guarantee", session.guarantee,
              "Randomised tasks, and an interval that holds even if the model is wrong");
  prior.declare(
      options,
      "A forecast that runs can overrule: SCORE[:SD], the JSON of `proxy estimate`, or a bank "
      "or calibration of another benchmark, as SOURCE or SOURCE=SCORE; several are pooled");
  declare_outcomes_only(options, session.outcomes_only);
  declare_deterministic(options, target.deterministic);
  options.add("--prior-system", prior_system, "The target's name in the prior's source", "NAME");
}

void SessionArguments::declare_selection(Options& options) {
  options.add("--select", session.selection, "How to choose tasks", "RULE")
      .one_of({"best", "fisher", "stratified", "random"});
  declare_task_limits(options);
}

void SessionArguments::declare_task_limits(Options& options) {
  options.add("--per-dollar", session.per_dollar, "Choose by information per dollar");
  options.add("--exclude", session.excluded, "Tasks never to choose: ids, or a file of them", "IDS")
      .of_kind(Kind::path)
      .comma_separated();
}

void SessionArguments::declare_stopped_early(Options& options) {
  options.add("--stopped-early", session.stops_early,
              "With --guarantee: the results decided when to stop");
}

SessionOptions SessionArguments::resolve(const Calibration& calibration, std::uint64_t seed,
                                         const SourceArguments& results,
                                         std::vector<std::string>* warnings) const {
  SessionOptions resolved = session;
  if (names_results(like, calibration)) {
    TargetRuns earlier = earlier_version(*this, results, calibration);
    resolved.target.like_runs = std::move(earlier.runs);
    if (warnings != nullptr) warnings->append_range(earlier.warnings);
  } else if (!like_system.empty()) {
    fail("{} needs results as {}", option_name("like_system"), option_name("like"));
  } else {
    resolved.target.like = like.name;
  }
  if (prior.sources.empty() && !prior_system.empty())
    fail("{} needs {}", option_name("prior_system"), option_name("prior"));
  PriorOptions options = prior.prior_options();
  options.system = prior_system.empty() ? target_name_for(prior.sources, results) : prior_system;
  options.model = session.target.model;
  resolved.target.prior = resolve_prior(calibration, options);
  resolved.excluded = excluded_tasks(session.excluded, [&](const std::string& id) {
    return calibration.find_task(id).has_value();
  });
  resolved.evidence = results.evidence;
  resolved.seed = seed;
  return resolved;
}

void BreakdownArguments::declare(Options& options) {
  options.add("--by", by, "Also score each group of tasks", "WHAT").one_of({"category"});
  options.add("--predictions", breakdown.predictions, "Also give each task's chance of a pass");
  options
      .add("--pass-k", breakdown.pass_k,
           "The k of pass@k and pass^k (default: the references' number of trials)", "K")
      .at_least(1);
}

Breakdown BreakdownArguments::resolve() const {
  Breakdown resolved = breakdown;
  resolved.by_category = by.has_value();
  return resolved;
}

void declare_calibration(Options& options, Input& calibration, bool takes_suite) {
  options
      .add("CAL", calibration,
           fmt::format(
               "A calibration file or a shipped one; or else a task list, or earlier results{}",
               takes_suite ? suite_help : ""))
      .of_kind(Kind::calibration)
      .required();
}

std::shared_ptr<const Calibration> calibration_of(const Input& input) {
  if (input.proxy) fail("{}: is a proxy calibration, for the `fewrun proxy` commands", input.name);
  if (is_suite(input)) fail("{}: is a suite, and this takes one benchmark", input.name);
  return input.calibration ? input.calibration
                           : std::make_shared<Calibration>(open_calibration(input.name));
}

bool is_proxy_calibration(const Input& input) {
  return input.proxy || names_proxy_calibration(input.name);
}

std::shared_ptr<const ProxyCalibration> proxy_calibration_of(const Input& input) {
  if (input.calibration)
    fail("{}: is not a proxy calibration; `fewrun proxy fit` makes one", input.name);
  return input.proxy ? input.proxy
                     : std::make_shared<ProxyCalibration>(open_proxy_calibration(input.name));
}

std::vector<TaskInfo> listed_tasks(const Input& input) {
  return load_references(SourceArguments{.tasks = input}.source({})).references.tasks;
}

std::vector<std::string> excluded_tasks(const std::vector<std::string>& values,
                                        const std::function<bool(const std::string&)>& is_task) {
  std::vector<std::string> ids;
  for (const std::string& value : values) {
    if (is_task(value) || !std::filesystem::is_regular_file(value)) {
      ids.push_back(value);
      continue;
    }
    if (std::filesystem::is_empty(value)) continue;  // A script's first round excludes nothing.
    for (const TaskInfo& task : listed_tasks({value})) ids.push_back(task.id);
  }
  return ids;
}

void declare_outcomes_only(Options& options, bool& outcomes_only) {
  options.add("--no-traces", outcomes_only,
              "Use outcomes alone, and not traces, grades, steps, tokens or cost");
}

void declare_deterministic(Options& options, bool& deterministic) {
  options.add("--deterministic", deterministic, "A rerun of a task always gives the same score");
}

void declare_level(Options& options, double& level) {
  options.add("--level", level, "The interval's level", "FRACTION").of_kind(Kind::level);
}

void declare_floor(Options& options, std::optional<double>& floor, std::string help) {
  options.add("--at-least", floor, std::move(help), "SCORE").of_kind(Kind::score);
}

ExitCode gate_exit_code(GateResult result) {
  if (result == GateResult::undecided) return ExitCode::gate_undecided;
  return result == GateResult::passed ? ExitCode::success : ExitCode::gate_failed;
}

ExitCode gate_exit_code(const std::optional<FloorGate>& gate) {
  return gate ? gate_exit_code(gate->result) : ExitCode::success;
}

void declare_rotation(Options& options, int& sets) {
  options.add("--rotate", sets, "Give this many near-equal sets with little overlap", "K")
      .at_least(1);
}

void declare_holdout(Options& options, std::optional<Holdout>& holdout, std::string help) {
  options.add("--holdout", holdout, std::move(help), "KIND")
      .one_of(all_holdout_names() | std::ranges::to<std::vector<std::string>>());
}

void prepend_warnings(std::vector<std::string>& warnings, const std::vector<std::string>& first) {
  warnings.insert(warnings.begin(), first.begin(), first.end());
}

}  // namespace fewrun::commands
