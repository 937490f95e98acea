#include <fmt/ranges.h>

#include <ranges>

#include "calibration/task_alignment.hpp"
#include "commands/judge_options.hpp"
#include "commands/report_file.hpp"
#include "commands/shared_options.hpp"
#include "core/file_lock.hpp"
#include "core/names.hpp"
#include "core/output_file.hpp"
#include "fewrun/backtest.hpp"
#include "fewrun/error.hpp"
#include "fewrun/fit.hpp"
#include "fewrun/show.hpp"
#include "methods/method.hpp"

namespace fewrun::commands {
namespace {

std::string method_names() {
  return fmt::to_string(fmt::join(methods() | std::views::transform(&Method::name), ", "));
}

struct ReferenceArguments : SourceArguments {
  bool no_traces = false;

  Option& declare(Options& options) {
    Option& positional = options.add(
        "SOURCE", inputs, "A bank, or any files, folders or archives that `import` reads");
    declare_for_references(options);
    options.add("--no-traces", no_traces,
                "Use outcomes and --evidence alone, and not traces, steps, tokens or cost");
    return positional;
  }

  [[nodiscard]] LoadedReferences load(const Context& context) const {
    return load_references(source(context, !no_traces));
  }
};

struct FitCommand final : Operation {
  ReferenceArguments references;
  std::optional<std::filesystem::path> path;  ///< Python may leave it out.
  std::optional<Input> base;
  std::optional<Input> only_tasks;
  std::vector<std::string> retired;
  FitRequest request;
  bool no_backtest = false;
  JudgeArguments judge;

  void declare(Options& options) override {
    references.declare(options);
    options.add("-o,--output", path, "The calibration file to write", "FILE").required();
    options.add("--base", base, "A calibration to add these runs to; they may be partial", "CAL")
        .of_kind(Kind::calibration);
    options.add("--only-tasks", only_tasks, "The benchmark's tasks now; any others are retired",
                "FILE");
    options
        .add("--retire", retired,
             "A task to leave out from now on, or a file of them; may be repeated", "ID")
        .of_kind(Kind::path);
    options.add("--conditions", request.conditions,
                "With --base: a name for the new runs' conditions, if they differ from the base's",
                "NAME");
    options.add("--system", references.system, "The system, where the files name none", "NAME");
    options.add("--method", request.method, "One of " + method_names() + " (default: auto)",
                "NAME");
    options.add("--max-factors", request.max_factors, "Keep at most this many factors", "N");
    options.add("--public-runs", request.public_runs,
                "The runs are no secret: keep detail from which they could be worked out");
    options.add("--credit", request.credits, "A source to credit in the calibration", "TEXT");
    options.add("--no-backtest", no_backtest, "Do not measure the error on held-out systems");
    judge.declare(options);
    judge.declare_budget(options);
    options
        .add("--judge-max-chars", judge.judge.grading.max_chars,
             "Most of a trace to show the grader", "N")
        .at_least(100);
    options.add("--panel", judge.judge.panel, "How many tasks to grade the references on", "N")
        .at_least(2);
    options.add("--dry-run", judge.judge.grading.dry_run,
                "Price the grading; send and write nothing");
  }

  Output run(const Context& context) override {
    const std::string name = path.value_or("");
    // Held from before the base is read, so that of two updates of one file neither is lost.
    std::optional<FileLock> lock;
    if (path) {
      check_output(*path, OutputKind::calibration);
      lock.emplace(*path, context.progress);
    }
    request.backtest = !no_backtest;
    request.seed = context.seed;
    if (base) request.base = calibration_of(*base);
    if (only_tasks) request.only_tasks = listed_tasks(*only_tasks);
    const std::optional<JudgeOptions> grading =
        judge.resolve(context, {.outcomes_only = references.no_traces});
    const GradedReferences loaded =
        grading ? load_graded(*grading, context) : GradedReferences{load(context)};
    Json graded = grading ? report::summarize_json(loaded.grading) : Json();
    if (grading) graded["panel"] = loaded.panel;
    if (loaded.grading.dry_run || loaded.grading.chat.interrupted) {
      return {{{"judge", graded}, {"warnings", loaded.grading.warnings}},
              report::summarize_text(loaded.grading),
              loaded.grading.dry_run ? ExitCode::success : ExitCode::interrupted};
    }
    if (!retired.empty()) retire_tasks(loaded.references);
    FitResult result = fit(loaded.references, request);
    prepend_warnings(result.warnings, loaded.warnings);
    if (path) save_calibration(result.calibration, *path);
    Output output{.json = report::fit_json(result),
                  .text = report::fit_text(result, name),
                  .fitted = {.calibration = std::make_shared<Calibration>(result.calibration)}};
    output.json.update({{"path", name}, {"judge", graded}});
    if (loaded.grading.spent_usd)
      output.text += fmt::format("Grading cost ${:.2f}.\n", *loaded.grading.spent_usd);
    return output;
  }

  void retire_tasks(const References& runs) {
    if (!request.only_tasks) request.only_tasks = base ? task_list(*request.base) : runs.tasks;
    std::vector<TaskInfo>& tasks = *request.only_tasks;
    const std::vector ids(std::from_range, tasks | std::views::transform(&TaskInfo::id));
    const auto is_task = [&](const std::string& id) { return std::ranges::contains(ids, id); };
    for (const std::string& id : excluded_tasks(retired, is_task)) {
      if (!is_task(id))
        fail("{}: there is no task '{}'; the closest is '{}'", option_name("retire"), id,
             closest_name(id, ids));
      std::erase_if(tasks, [&](const TaskInfo& task) { return task.id == id; });
    }
    if (tasks.empty()) fail("{} leaves no task", option_name("retire"));
  }

  [[nodiscard]] GradedReferences load_graded(const JudgeOptions& grading,
                                             const Context& context) const {
    const text::ChatOptions& chat = grading.grading.chat;
    if (base || request.method.value_or("auto") != "auto")
      fail("grades are learnt only by the method 'auto', and not with {}", option_name("base"));
    if (chat.endpoint.model.empty() && !grading.grading.dry_run)
      fail("{} needs {}", option_name("judge_endpoint"), option_name("judge_model"));
    GradedReferences loaded = load_graded_references(references.source(context), grading);
    if (!loaded.references.systems.empty())
      loaded.warnings.append_range(check_references(loaded.references));
    return loaded;
  }

  [[nodiscard]] LoadedReferences load(const Context& context) const {
    if (references.inputs.empty()) {
      if (base && (only_tasks || !retired.empty()))
        return {.references = {.outcomes = OutcomeMatrix()}};
      fail("SOURCE is required, unless {} comes with {} or {}", option_name("base"),
           option_name("only_tasks"), option_name("retire"));
    }
    if (!base) {
      LoadedReferences loaded = references.load(context);
      loaded.warnings.append_range(check_references(loaded.references));
      return loaded;
    }
    Source source = references.source(context, false);
    source.task_ids = request.base->task_ids();
    const auto [benchmarks, warnings] = load_benchmarks(source);
    return {benchmark_of(*request.base, benchmarks), warnings};
  }
};

struct BacktestCommand final : Operation {
  ReferenceArguments references;
  std::optional<Holdout> holdout;
  BacktestOptions testing;
  PriorArguments prior;
  bool with_probes = false;
  bool with_predictions = false;
  ReportFile page;

  void declare(Options& options) override {
    references.declare(options).required();
    declare_holdout(options, holdout,
                    "What to hold out together (default: the strictest that is known)");
    options.add("--budgets", testing.budgets, "Numbers of tasks", "N,...").comma_separated();
    options.add("--method", testing.methods, "Any of " + method_names() + ", guarantee", "NAME,...")
        .comma_separated();
    options
        .add("--select", testing.selections, "Any of best, fisher, stratified, random", "RULE,...")
        .comma_separated();
    options.add("--draws", testing.draws, "Replays of each system where chance plays a part", "N")
        .at_least(1);
    options.add("--metadata", testing.with_metadata, "Tell each target's model, harness and date");
    options.add("--per-dollar", testing.per_dollar, "Choose by information per dollar");
    options.add("--batch", testing.batch, "Choose all tasks before seeing any outcome");
    options
        .add("--exclude", testing.excluded, "Tasks never to choose: ids, or a file of them", "IDS")
        .of_kind(Kind::path)
        .comma_separated();
    options.add("--probes", with_probes, "Also measure what trace vectors give away");
    options.add("--predictions", with_predictions, "With --json: add every single prediction");
    declare_level(options, testing.level);
    page.declare(options);
    prior.declare(options,
                  "Start each target from its scores on other benchmarks in this bank, table or "
                  "calibration, or in the `catalogue`; or from one fixed SCORE[:SD]");
  }

  Output run(const Context& context) override {
    page.check();
    const auto [loaded, warnings] = references.load(context);
    testing.holdout = holdout ? *holdout : default_holdout(loaded.systems);
    testing.excluded = excluded_tasks(testing.excluded, [&](const std::string& id) {
      return std::ranges::contains(loaded.tasks, id, &TaskInfo::id);
    });
    testing.seed = context.seed;
    testing.progress = context.progress;
    if (const PriorOptions options = prior.prior_options(); !options.inputs.empty())
      testing.priors = backtest_priors(loaded, options, testing.holdout, context.seed);
    if (page.wanted()) testing.other_levels.assign_range(report::page_levels);
    BacktestResult result = backtest(loaded, testing);
    prepend_warnings(result.warnings, warnings);
    Output output{report::backtest_json(result, with_predictions), report::backtest_text(result)};
    if (with_probes) {
      const std::vector<ProbeRow> probes = probe_traces(loaded, context.seed);
      output.json["probes"] = report::probes_json(probes);
      output.text += "\n" + report::probes_text(probes);
    }
    return page.beside(std::move(output),
                       [result = std::move(result)] { return report::backtest_page(result); });
  }
};

}  // namespace

std::vector<Command> fitting_commands() {
  return {{"fit", "Make a calibration from earlier systems' runs, or add runs to one",
           "fewrun fit runs.csv --systems systems.csv -o mine.json", make_operation<FitCommand>,
           "--output --base --systems --benchmark --tasks"},
          {"backtest", "Measure methods on systems that they were not fitted to",
           "fewrun backtest runs.csv --systems systems.csv --holdout family --budgets 1,5,20",
           make_operation<BacktestCommand>, "--holdout --budgets --method --systems --report"}};
}

}  // namespace fewrun::commands
