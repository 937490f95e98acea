#include "cli/shared_options.hpp"

#include "cli/prior_options.hpp"
#include "fewrun/error.hpp"
#include "fewrun/terminal.hpp"
#include "methods/method.hpp"

namespace fewrun::cli {
namespace {

Option errors_as_failures_option() {
  return {"--errors-as-failures", "Score 0 for runs that the infrastructure broke", "",
          Arity::flag};
}

/// Each value is a task id, or a file of them such as `plan` writes.
std::vector<std::string> excluded_tasks(const Arguments& arguments,
                                        const Calibration& calibration) {
  std::vector<std::string> ids;
  for (const std::string& value : arguments.texts("--exclude")) {
    if (calibration.find_task(value) || !std::filesystem::is_regular_file(value)) {
      ids.push_back(value);
      continue;
    }
    if (std::filesystem::is_empty(value)) continue;  // A loop's first round.
    for (const TaskInfo& task : load_references({.tasks_file = value}).references.tasks) {
      ids.push_back(task.id);
    }
  }
  return ids;
}

}  // namespace

Options reference_options() {
  return {{"--benchmark", "The benchmark, where the source has several or names none", "NAME"},
          {"--systems", "Table of each system's model, family, harness and date", "FILE"},
          {"--tasks", "The benchmark's task ids, with texts if known", "FILE"},
          errors_as_failures_option()};
}

Options result_options() {
  return {{"--system", "The target, where the results hold several systems", "NAME"},
          errors_as_failures_option()};
}

Option target_benchmark_option() {
  return {"--benchmark", "The benchmark to read, where the results hold several", "NAME"};
}

Source source_from(const Arguments& arguments, std::string_view key) {
  return {.paths = {arguments.texts(key).begin(), arguments.texts(key).end()},
          .benchmark = arguments.text("--benchmark"),
          .system = arguments.text("--system"),
          .systems_file = arguments.text("--systems"),
          .tasks_file = arguments.text("--tasks"),
          .errors_as_failures = arguments.has("--errors-as-failures"),
          .progress = report::progress_bar()};
}

Source target_source_from(const Arguments& arguments, std::string_view key,
                          const Calibration& calibration) {
  Source source = source_from(arguments, key);
  source.with_traces = !calibration.model->spaces().empty();
  source.task_ids = calibration.task_ids();
  return source;
}

Option calibration_option() {
  return {
      .names = "CAL", .help = "A calibration file, or the name of a shipped one", .required = true};
}

std::shared_ptr<const Calibration> calibration_from(const Arguments& arguments) {
  return std::make_shared<Calibration>(open_calibration(arguments.text("CAL")));
}

Options target_options() {
  return joined(
      {{{"--model", "The target's model, as a hint that runs can overrule", "NAME"},
        {"--harness", "The target's harness, as a hint", "NAME"},
        {"--date", "When the target was made, as a hint", "YYYY-MM-DD"},
        {"--like", "A reference of which the target is a later version", "SYSTEM"},
        {"--guarantee", "Randomised tasks, and an interval that holds even if the model is wrong",
         "", Arity::flag}},
       prior_options()});
}

Options selection_options() {
  return {{"--select",
           "How to choose tasks",
           "RULE",
           Arity::one,
           "best",
           {"best", "fisher", "stratified", "random"}},
          {"--per-dollar", "Choose by information per dollar", "", Arity::flag},
          {"--exclude", "Tasks never to choose: ids, or a file of them", "IDS", Arity::list}};
}

SessionOptions session_options_from(const Arguments& arguments, const Calibration& calibration) {
  return {.target = {.model = arguments.text("--model"),
                     .harness = arguments.text("--harness"),
                     .date = arguments.text("--date"),
                     .like = arguments.text("--like"),
                     .prior = prior_from(arguments, calibration)},
          .selection = arguments.has("--select") ? parse_selection(arguments.text("--select"))
                                                 : Selection::best,
          .per_dollar = arguments.has("--per-dollar"),
          .guarantee = arguments.has("--guarantee"),
          .stops_early = arguments.has("--stopped-early") || arguments.has("--until"),
          .excluded = excluded_tasks(arguments, calibration),
          .seed = arguments.seed()};
}

Option level_option(std::string_view default_level) {
  return {"--level", "The interval's level", "FRACTION", Arity::one, std::string(default_level)};
}

double level_from(const Arguments& arguments) {
  const double given = *arguments.number("--level");
  const double level = given >= 50 ? given / 100 : given;
  if (!(level > 0 && level < 1)) {
    fail("--level is {}, but must lie between 0 and 1, such as 0.9", given);
  }
  return level;
}

std::optional<double> until_from(const Arguments& arguments) {
  const std::optional<double> points = arguments.number("--until");
  // Said at once and not with the result: a run would by then have paid for every task.
  if (points > 0 && points <= 0.2) {
    fmt::print(stderr,
               "warning: --until {:g} asks for ±{:g} points; for ±{:g}%, write --until {:g}\n",
               *points, *points, 100 * *points, 100 * *points);
  }
  return points.transform([](double given) { return given / 100; });
}

}  // namespace fewrun::cli
