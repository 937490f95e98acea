#include <algorithm>

#include "commands/calibration_choice.hpp"
#include "commands/candidate_file.hpp"
#include "commands/factor_options.hpp"
#include "commands/loop_options.hpp"
#include "commands/report_file.hpp"
#include "commands/suite_options.hpp"
#include "fewrun/error.hpp"
#include "fewrun/rank.hpp"
#include "methods/method.hpp"

namespace fewrun::commands {
namespace {

struct RankCommand final : Operation {
  CalibratedResults results;
  RankOptions ranking;
  ReportFile page;

  void declare(Options& options) override {
    results.declare(options, "The systems' result files, folders or archives", true);
    options
        .add("--factor", ranking.factors, "A column of --systems that is a factor of a sweep",
             "COLUMN")
        .comma_separated();
    results.declare_systems(options);
    declare_level(options, ranking.level);
    declare_deterministic(options, ranking.deterministic);
    declare_outcomes_only(options, ranking.outcomes_only);
    page.declare(options);
    results.declare_benchmark_to_read(options);
    results.declare_errors_as_failures(options);
    results.declare_reading(options);
  }

  Output run(const Context& context) override {
    page.check();
    std::vector<std::string> warnings;
    ranking.seed = context.seed;
    if (is_suite(results.calibration)) return run_on_suite(context);
    const auto opened = results.open(warnings);
    if (!ranking.factors.empty()) ranking.levels = read_levels(results, ranking.factors);
    Ranking result = rank(opened, results.targets(*opened, context), ranking);
    prepend_warnings(result.warnings, warnings);
    return page.beside({report::rank_json(result), report::rank_text(result)},
                       [=] { return report::rank_page(result); });
  }

  Output run_on_suite(const Context& context) {
    if (results.inputs.empty())
      fail("RESULTS is required: {} is a suite", results.calibration.name);
    if (!ranking.factors.empty()) fail("{} takes one benchmark", option_name("factor"));
    const OpenSuite suite(results.calibration);
    std::vector<std::string> warnings;
    SuiteRanking result =
        rank_suite(suite, SuiteResults(suite, results, context, warnings).targets(), ranking);
    prepend_warnings(result.warnings, warnings);
    return page.beside({report::suite_rank_json(result), report::suite_rank_text(result)},
                       [=] { return report::suite_rank_page(result); });
  }
};

struct RaceCommand final : Operation {
  Input calibration;
  std::string command;
  std::vector<Input> names;
  std::vector<std::string> factors;
  std::string harness;
  LoopArguments loop;
  SourceArguments reading;
  SessionArguments choosing;
  RaceOptions racing;
  ReportFile page;

  void declare(Options& options) override {
    declare_calibration(options, calibration);
    options
        .add("--cmd", command,
             "Runs one task, as --cmd of `run`; {candidate} is the candidate's name", "TEMPLATE")
        .of_kind(Kind::words);
    options
        .add("--candidates", names, "Their names, or a file that may give each its own command",
             "NAMES")
        .of_kind(Kind::name_or_data)
        .comma_separated();
    options.add("--factor", factors,
                "Race every combination of the factors' levels; {NAME} is the level", "NAME=A,B");
    options
        .add("--out", loop.loop.folder, "Folder for the results; the same command resumes from it",
             "DIR")
        .required();
    options
        .add("--margin", racing.margin,
             "Stop once the leader is this close to the best, at --level", "POINTS")
        .of_kind(Kind::points);
    declare_level(options, racing.level);
    declare_deterministic(options, choosing.session.target.deterministic);
    declare_outcomes_only(options, choosing.session.outcomes_only);
    page.declare(options);
    options.add("--harness", harness, "Whose flags {select} stands for in the commands", "NAME");
    loop.declare(options, true);
    reading.declare_score_choice(options);
    choosing.declare_task_limits(options);
  }

  Output run(const Context& context) override {
    page.check(loop.loop.folder);
    if (names.empty() == factors.empty())
      fail("give either {} or {}", option_name("candidates"), option_name("factor"));
    const auto opened = calibration_or_stand_in(calibration);
    racing.session = choosing.resolve(*opened, context.seed);
    racing.session.per_dollar |= loop.loop.budget_usd.has_value();
    racing.session.max_trials = loop.trials_allowed(std::max(opened->model->usual_trials(), 2));
    report::LiveLine line;
    racing.loop = loop.resolve(context, reading, line);
    racing.on_progress = [&](const RaceLead& lead, const live::LoopStatus& status) {
      line.show(report::race_line(lead, status), lead.runs);
    };
    const RaceResult result =
        factors.empty()
            ? race(opened, candidates(line), racing)
            : race_sweep(opened, sweep_factors(line), loop.task_command(command, harness), racing);
    count_results_table(result.lead.runs, result.status.broken, context.inputs);
    const bool interrupted = result.reason == live::StopReason::interrupted;
    return page.beside({report::race_json(result), report::race_text(result),
                        interrupted ? ExitCode::interrupted : ExitCode::success},
                       [=] { return report::race_page(result); });
  }

  [[nodiscard]] std::vector<Factor> sweep_factors(report::LiveLine& line) const {
    if (command.empty()) fail("{} needs {}", option_name("factor"), option_name("cmd"));
    std::vector<Factor> parsed;
    for (const std::string& text : factors) {
      const std::string& name = parsed.emplace_back(parse_factor(text)).name;
      if (!command.contains("{" + name + "}") && !command.contains("{candidate}") &&
          !command.contains("FEWRUN_"))
        line.note(fmt::format(
            "warning: the command has no {{{}}}, so it must read the level from its environment",
            name));
    }
    return parsed;
  }

  [[nodiscard]] std::vector<Candidate> candidates(report::LiveLine& line) const {
    std::vector<ListedCandidate> listed;
    if (names.size() > 1) {
      for (const Input& input : names) listed.push_back({input.name});
    } else if (names.front().data || std::filesystem::exists(names.front().name)) {
      listed = read_candidates(names.front());
    } else {
      fail("{} is '{}', but must be two or more names, or a file of them",
           option_name("candidates"), names.front().name);
    }
    std::vector<Candidate> field;
    for (const auto& [name, own] : listed) {
      if (own.empty() && command.empty())
        fail("the candidate '{}' has no command of its own, so give {}", name, option_name("cmd"));
      field.push_back({name, loop.task_command(own.empty() ? command : own, harness)});
    }
    const bool is_shared = std::ranges::count(listed, "", &ListedCandidate::command) > 1;
    if (is_shared && !command.contains("{candidate}") && !command.contains("FEWRUN_CANDIDATE"))
      line.note(
          "warning: the command has no {candidate}, so it must read $FEWRUN_CANDIDATE to tell the "
          "candidates apart");
    return field;
  }
};

}  // namespace

std::vector<Command> ranking_commands() {
  return {{"rank", "Estimate several systems from their results, and say which is best",
           "fewrun rank swe-bench-verified results/", make_operation<RankCommand>,
           "--factor --systems --report"},
          {"race", "Run several candidates on one budget, to find the best",
           "fewrun race swe-bench-verified --cmd './one.sh {candidate} {task}' --candidates a,b,c "
           "--max-runs 200 --out race1",
           make_operation<RaceCommand>,
           "--cmd --candidates --factor --out --budget --max-runs --jobs --report"}};
}

}  // namespace fewrun::commands
