#include "cli/prior_options.hpp"

#include <algorithm>
#include <filesystem>

#include "cli/shared_options.hpp"
#include "fewrun/error.hpp"

namespace fewrun::cli {
namespace {

Option prior_benchmark_option() {
  return {"--prior-benchmark", "The prior's benchmark, where its source has several", "NAME"};
}

bool has_prior(const Arguments& arguments) {
  if (arguments.has("--prior")) return true;
  for (const std::string_view key : {"--prior-benchmark", "--prior-system"}) {
    if (arguments.has(key)) fail("{} needs --prior", key);
  }
  return false;
}

std::string prior_system_from(const Arguments& arguments) {
  for (const std::string_view key : {"--prior-system", "--system"}) {
    if (arguments.has(key)) return arguments.text(key);
  }
  // Looking the name up reads the results a second time, which a pipe would not survive.
  Source results = source_from(arguments, arguments.has("RESULTS") ? "RESULTS" : "--given");
  results.with_traces = false;
  const auto is_pipe = [](const auto& path) { return std::filesystem::is_other(path); };
  const std::string prior = arguments.text("--prior");
  const bool needed = std::filesystem::exists(prior) || names_calibration(prior);
  if (!needed || results.paths.empty() || std::ranges::any_of(results.paths, is_pipe)) return "";
  return load_target(results).system.name;
}

}  // namespace

Options prior_options() {
  return {{"--prior",
           "A forecast that runs can overrule: SCORE[:SD], the JSON of `proxy estimate`, or a bank "
           "or calibration of another benchmark, as SOURCE or SOURCE=SCORE",
           "PRIOR"},
          prior_benchmark_option(),
          {"--prior-system", "The target's name in the prior's source", "NAME"}};
}

std::optional<ScorePrior> prior_from(const Arguments& arguments, const Calibration& calibration) {
  if (!has_prior(arguments)) return std::nullopt;
  return resolve_prior(
      arguments.text("--prior"), calibration,
      {.system = prior_system_from(arguments), .benchmark = arguments.text("--prior-benchmark")});
}

Options backtest_prior_options() {
  return {{"--prior",
           "Start each target from its score on another benchmark in this bank, table or "
           "calibration; or from one fixed SCORE[:SD]",
           "PRIOR"},
          prior_benchmark_option()};
}

std::vector<std::optional<ScorePrior>> backtest_priors_from(const Arguments& arguments,
                                                            const References& references,
                                                            Holdout holdout) {
  if (!has_prior(arguments)) return {};
  return backtest_priors(references, arguments.text("--prior"),
                         {.benchmark = arguments.text("--prior-benchmark")}, holdout,
                         arguments.seed());
}

}  // namespace fewrun::cli
