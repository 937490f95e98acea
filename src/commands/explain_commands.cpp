#include <algorithm>

#include "commands/calibration_choice.hpp"
#include "commands/judge_options.hpp"
#include "commands/report_file.hpp"
#include "commands/shared_options.hpp"
#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "fewrun/explain.hpp"

namespace fewrun::commands {
namespace {

struct ExplainCommand final : Operation {
  SourceArguments results;
  std::array<std::string, 2> systems;
  Input calibration;
  ExplainOptions explaining;
  JudgeArguments judging;
  ReportFile page;
  MarkdownFile markdown;

  void declare(Options& options) override {
    options
        .add("RESULTS", results.inputs,
             "A's runs with their traces, then B's; or any files that hold both named systems")
        .required();
    options.add("--system-a", systems[0], "A, where its results hold several systems", "NAME");
    options.add("--system-b", systems[1], "The same for B", "NAME");
    options
        .add("--level", explaining.level, "How often two runs of one system give no finding",
             "FRACTION")
        .of_kind(Kind::level);
    page.declare(options);
    markdown.declare(options);
    options
        .add("--calibration", calibration,
             "Says how often each task flips anyway, and its category", "CAL")
        .of_kind(Kind::calibration);
    options.add("--tasks", results.tasks, "The tasks' texts and categories", "FILE");
    results.declare_benchmark_to_read(options);
    results.declare_errors_as_failures(options);
    results.declare_reading(options);
    options.add("--ask", explaining.questions,
                "A yes-or-no question for the model to answer of each run", "QUESTION");
    judging.declare(options);
    judging.declare_budget(options);
    options.add("--judge-tasks", explaining.judged_tasks, "The most tasks whose runs it reads", "N")
        .at_least(1);
    options.add("--dry-run", judging.judge.grading.dry_run,
                "Send nothing, and say what it would cost");
  }

  Output run(const Context& context) override {
    page.check();
    markdown.check();
    if (results.inputs.size() != 2 && (systems[0].empty() || systems[1].empty()))
      fail("give two systems: results A and B, or else {} and {}", option_name("system_a"),
           option_name("system_b"));
    results.keep_traces = true;
    explaining.seed = context.seed;
    explaining.judge = judging.resolve(context, {});
    if (!calibration.name.empty()) explaining.calibration = calibration_or_stand_in(calibration);
    const std::array<TargetRuns, 2> sides =
        read_sides(context, results.inputs.size() == 2 && !is_table_and_traces());
    for (const int side : {0, 1}) {
      if (sides[side].system.name.empty())
        explaining.names[side] = results.inputs[side % results.inputs.size()].label();
    }
    const ExplainResult result = explain(sides[0], sides[1], explaining);
    return page.beside(markdown.beside({report::explain_json(result), report::explain_text(result)},
                                       [&] { return report::explain_markdown(result); }),
                       [result] { return report::explain_page(result); });
  }

  /// Whether the two inputs are not A's and B's, but a table of both systems and their traces.
  [[nodiscard]] bool is_table_and_traces() const {
    if (systems[0].empty() || systems[1].empty() || systems[0] == systems[1]) return false;
    return std::ranges::any_of(results.inputs, [&](const Input& input) {
      if (input.is_pipe() || std::filesystem::is_directory(input.name)) return false;
      SourceArguments own = results;
      own.inputs = {input};
      std::vector<TargetRuns> held;
      try {
        held = load_targets(own.source({}, false));
      } catch (const Error&) {
        return false;  // It has no scores by itself.
      }
      return std::ranges::all_of(systems, [&](const std::string& name) {
        const TargetRuns* found =
            find_named(held, name, [](const TargetRuns& one) { return one.system.name; });
        return found != nullptr && std::ranges::none_of(found->runs, [](const Run& run) {
                 return run.trace != nullptr;
               });
      });
    });
  }

  /// Reading takes most of the time, so both sides are read at once.
  [[nodiscard]] std::array<TargetRuns, 2> read_sides(const Context& context, bool one_each) const {
    std::array<TargetRuns, 2> sides;
    std::array<InputAccount, 2> accounts;
    std::array<std::exception_ptr, 2> errors;
    parallel_for(2, [&](int side) {
      SourceArguments own = results;
      if (one_each) own.inputs = {own.inputs[side]};
      own.system = systems[side];
      Source source = own.source(context, false);
      source.account = &accounts[side];
      if (side == 1) source.progress = {};
      try {
        sides[side] = with_system_option(side == 0 ? "system_a" : "system_b",
                                         [&] { return load_target(source); });
      } catch (const Error&) {
        errors[side] = std::current_exception();
      }
    });
    for (const int side : {0, 1}) {
      if (errors[side]) std::rethrow_exception(errors[side]);
      context.inputs.files += accounts[side].files;
      context.inputs.runs += accounts[side].runs;
    }
    return sides;
  }
};

}  // namespace

std::vector<Command> explain_commands() {
  return {{"explain", "Say what two systems do differently, from their traces",
           "fewrun explain tonight/ last-week/ --report why.html", make_operation<ExplainCommand>,
           "--system-a --system-b --report"}};
}

}  // namespace fewrun::commands
