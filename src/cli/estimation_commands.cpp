#include <fmt/ranges.h>

#include <algorithm>

#include "cli/command.hpp"
#include "cli/report_option.hpp"
#include "cli/shared_options.hpp"
#include "estimation/run_checks.hpp"
#include "fewrun/error.hpp"
#include "fewrun/estimate.hpp"
#include "fewrun/plan.hpp"
#include "harnesses/inputs.hpp"

namespace fewrun::cli {
namespace {

TargetRuns target_runs_from(const Arguments& arguments, std::string_view key,
                            const Calibration& calibration) {
  TargetRuns target = load_target(target_source_from(arguments, key, calibration));
  // Here the message can still name the files.
  try {
    return on_calibrated_benchmark(std::move(target), calibration);
  } catch (const Error& error) {
    fail("{}: {}", fmt::join(arguments.texts(key), ", "), error.what());
  }
}

Output estimate_command(const Arguments& arguments) {
  const ReportFile report_file(arguments);
  const auto calibration = calibration_from(arguments);
  Session session(calibration, session_options_from(arguments, *calibration));
  TargetRuns target = target_runs_from(arguments, "RESULTS", *calibration);
  const auto is_live_folder = [](const std::filesystem::path& path) {
    return exists(path / run_journal_name);
  };
  if (session.options().guarantee && !session.options().stops_early &&
      std::ranges::any_of(arguments.texts("RESULTS"), is_live_folder)) {
    target.warnings.emplace_back(
        "if --until stopped this run, the guarantee holds only with --stopped-early");
  }
  const EstimateResult result = estimate_runs(session, target, level_from(arguments));
  return report_file.beside({report::estimate_json(result), report::estimate_text(result)},
                            [&] { return report::estimate_page(session, result); });
}

Output plan_command(const Arguments& arguments) {
  const auto calibration = calibration_from(arguments);
  SessionOptions options = session_options_from(arguments, *calibration);
  options.stops_early = false;  // Here --until sizes a plan in advance.
  Session session(calibration, options);
  std::vector<std::string> warnings = unmatched_hints(session);
  if (arguments.has("--given")) {
    warnings = tell_runs(session, target_runs_from(arguments, "--given", *calibration));
  }
  Plan plan = plan_tasks(session, {.count = arguments.integer("--count", 1),
                                   .until = until_from(arguments),
                                   .level = level_from(arguments),
                                   .rotate = *arguments.integer("--rotate", 1)});
  plan.warnings.insert(plan.warnings.begin(), warnings.begin(), warnings.end());

  const std::string format = task_flag_format(arguments.text("--format"));
  if (format != "ids" && plan.until && plan.sets.front().empty()) {
    fail("there are no tasks to select: the interval is already within --until");
  }
  std::vector<TaskFlags> flags;
  std::vector<std::string> lines;
  for (const std::vector<std::string>& set : plan.sets) {
    flags.push_back(task_flags(format, set, {.benchmark = plan.benchmark}));
    if (!set.empty()) lines.push_back(flags.back().line + "\n");
  }
  if (format == "ids") flags.clear();
  Output output{report::plan_json(plan, flags), fmt::format("{}", fmt::join(lines, "\n"))};
  if (plan.until && format == "ids" && !arguments.has("--count")) {
    output.text = report::until_text(*plan.until);
  } else if (plan.until && !arguments.has("--json")) {
    fmt::print(stderr, "{}", report::until_text(*plan.until));
  }
  return output;
}

}  // namespace

std::vector<Command> estimation_commands() {
  return {{"estimate", "Estimate the full score from the runs so far",
           "fewrun estimate swe-bench-verified results/",
           joined({{calibration_option(),
                    {.names = "RESULTS",
                     .help = "The target's result files, folders or archives",
                     .arity = Arity::many,
                     .required = true},
                    level_option(),
                    report_option(),
                    target_benchmark_option()},
                   result_options(),
                   target_options(),
                   {{"--stopped-early", "With --guarantee: the results decided when to stop", "",
                     Arity::flag}}}),
           estimate_command},
          {"plan", "Choose the tasks to run next", "fewrun plan swe-bench-verified -n 20",
           joined({{calibration_option(),
                    {"-n,--count", "How many tasks (default: 20, or what --until needs)", "N"},
                    {"--given", "Results so far", "PATH", Arity::many},
                    {"--format",
                     fmt::format("A harness's own flags: {}", fmt::join(task_flag_formats(), ", ")),
                     "NAME", Arity::one, "ids"},
                    {"--until", "Say what an interval of ± this many points would take", "POINTS"},
                    {"--rotate", "Give this many near-equal sets with little overlap", "K",
                     Arity::one, "1"},
                    level_option(),
                    target_benchmark_option()},
                   selection_options(),
                   result_options(),
                   target_options()}),
           plan_command}};
}

}  // namespace fewrun::cli
