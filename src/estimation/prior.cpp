#include "estimation/prior.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <ranges>
#include <set>

#include "core/file_io.hpp"
#include "core/lineage.hpp"
#include "core/names.hpp"
#include "core/run_table.hpp"
#include "core/stored_format.hpp"
#include "estimation/prior_transfer.hpp"
#include "fewrun/error.hpp"
#include "fewrun/session.hpp"
#include "fewrun/sources.hpp"
#include "math/irt.hpp"

namespace fewrun {
namespace {

/// The default for a score given without a standard deviation. It suits a guess that is seldom more
/// than 15 or 20 points out.
constexpr double guessed_prior_sd = 0.1;

/// Parses a fraction, or a percentage if `text` ends in % or `in_points` is set.
std::optional<double> parse_prior_number(std::string_view text, bool in_points = false) {
  if (text.ends_with('%')) return parse_prior_number(text.substr(0, text.size() - 1), true);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return in_points ? value / 100 : value;
}

double checked_prior_score(double score, const std::string& spec) {
  if (!(score >= 0 && score <= 1)) {
    fail("{}: a score is a fraction such as 0.62, or a percentage such as 62%",
         option_name("prior", spec));
  }
  return score;
}

std::optional<ScorePrior> stated_prior(const std::string& spec) {
  const std::size_t colon = spec.find(':');
  const std::string score_text = spec.substr(0, colon);
  const std::optional<double> score = parse_prior_number(score_text);
  if (!score) return std::nullopt;
  ScorePrior prior{.mean = checked_prior_score(*score, spec), .sd = guessed_prior_sd};
  if (colon == std::string::npos) return prior;
  const std::optional<double> sd =
      parse_prior_number(spec.substr(colon + 1), score_text.ends_with('%'));
  if (!sd || !(*sd > 0 && *sd <= 1)) {
    fail("{}: the standard deviation must be above 0 and at most 1, as in 0.62:0.05",
         option_name("prior", spec));
  }
  return ScorePrior{.mean = prior.mean, .sd = *sd};
}

bool is_named_benchmark(std::string_view name) {
  return !name.empty() && name != default_benchmark;
}

/// Null unless the source is what `proxy estimate` or `proxy screen` wrote.
Json read_proxy_forecast(const std::string& source, const PriorOptions& options) {
  std::string text;
  if (const auto held = options.in_memory.find(source); held != options.in_memory.end()) {
    if (const auto* bytes = std::get_if<std::string>(held->second.get())) text = *bytes;
  } else if (!std::filesystem::is_directory(source) &&
             (std::ifstream(source) >> std::ws).peek() == '{') {
    text = read_file(source);
  }
  const Json json = Json::parse(text, nullptr, false);
  const bool forecast = json.contains("sd") || json.contains("candidates");
  return forecast && json.contains("target") ? json : Json();
}

ScorePrior forecast_prior(const Json& forecast, const std::string& path,
                          const Calibration& calibration, const PriorOptions& options) {
  const std::string target = forecast.at("target");
  if (is_named_benchmark(calibration.benchmark) && !names_match(target, calibration.benchmark) &&
      !names_match(target, options.benchmark)) {
    fail("{}: forecasts {}, but the calibration is for {}; if they are one benchmark, add {}", path,
         target, calibration.benchmark, option_name("prior_benchmark", target));
  }
  if (!forecast.contains("candidates")) {
    const std::string system = forecast.value("system", "");
    if (!system.empty() && !options.system.empty() && system != options.system) {
      fail("{}: forecasts {}, but the target is {}; if they are one system, add {}", path, system,
           options.system, option_name("prior_system", system));
    }
    return {forecast.at("score"), forecast.at("sd")};
  }
  std::vector<std::string> names;
  for (const Json& candidate : forecast["candidates"]) {
    if (names.emplace_back(candidate.at("system")) == options.system) {
      return {candidate.at("score"), candidate.at("sd")};
    }
  }
  fail("{}: say which candidate is the target with {}: {}", path, option_name("prior_system"),
       fmt::join(names, ", "));
}

/// The source's benchmarks other than `own`, or the one that was asked for.
std::vector<Leaderboard> other_leaderboards(const PriorInput& input, const std::string& own,
                                            const PriorOptions& options) {
  const std::string& source = input.spec;
  if (file_has_format(source, proxy_calibration_format)) {
    fail("{}: is a proxy calibration; give the output of `fewrun proxy estimate --json`",
         option_name("prior", source));
  }
  std::vector<Leaderboard> boards;
  if (input.calibration) {
    boards.push_back(leaderboard_of(*input.calibration));
  } else if (names_calibration(source)) {
    boards.push_back(leaderboard_of(open_calibration(source)));
  } else if (options.in_memory.contains(source) || std::filesystem::exists(source)) {
    for (const References& benchmark :
         load_benchmarks({.paths = {source}, .with_traces = false, .in_memory = options.in_memory})
             .benchmarks) {
      boards.push_back(leaderboard_of(benchmark));
    }
  } else {
    fail("{}: is not a score, a file or a shipped calibration ({})", option_name("prior", source),
         fmt::join(shipped_calibrations(), ", "));
  }
  // Among several sources, the benchmark is named for one that offers a choice.
  const std::string wanted =
      options.inputs.size() > 1 && boards.size() == 1 ? "" : options.benchmark;
  std::vector<std::string> names;
  names.reserve(boards.size());
  for (const Leaderboard& board : boards) names.push_back("'" + board.benchmark + "'");
  std::erase_if(boards, [&](const Leaderboard& board) {
    return (is_named_benchmark(own) && names_match(board.benchmark, own)) ||
           (!wanted.empty() && !names_match(board.benchmark, wanted));
  });
  if (boards.empty()) {
    fail("{}: needs {} besides '{}', but has {}", option_name("prior", source),
         wanted.empty() ? "a benchmark" : "the benchmark '" + wanted + "'", own,
         fmt::join(names, ", "));
  }
  return boards;
}

/// Whether the board's scores equal `own`'s. It is then the same benchmark under another name, and
/// would leak the target's true score into its prior.
bool is_copy_of(const Leaderboard& own, const Leaderboard& board) {
  int shared = 0;
  int equal = 0;
  for (const Standing& entry : own.entries) {
    const std::vector<const Standing*> found = board.by_name(entry);
    shared += found.empty() ? 0 : 1;
    equal += !found.empty() && std::abs(found.front()->score - entry.score) < 1e-5 ? 1 : 0;
  }
  return shared >= fewest_shared_models && equal >= 0.9 * shared;
}

/// The leaderboards that one input names, and the target's score on it if the input states that.
struct ScoreSource {
  std::string name;
  std::vector<Leaderboard> boards;
  std::optional<double> stated;
  bool knows_name = true;  ///< False where the user's name for the target would mean nothing.
};

ScoreSource open_score_source(const PriorInput& input, const Leaderboard& own,
                              const PriorOptions& options) {
  const std::string& spec = input.spec;
  ScoreSource source{.name = spec};
  if (const std::size_t equals = spec.rfind('=');
      equals != std::string::npos && !std::filesystem::exists(spec)) {
    source.name = spec.substr(0, equals);
    source.stated =
        checked_prior_score(parse_prior_number(spec.substr(equals + 1)).value_or(-1), spec);
  }
  source.boards = other_leaderboards({source.name, input.calibration}, own.benchmark, options);
  std::erase_if(source.boards, [&](const Leaderboard& board) { return is_copy_of(own, board); });
  if (source.boards.empty())
    fail("{}: holds this same benchmark's scores, and no other's",
         option_name("prior", source.name));
  if (source.stated && source.boards.size() > 1) {
    fail("{}: say which benchmark the score is on with {}", option_name("prior", spec),
         option_name("prior_benchmark"));
  }
  return source;
}

bool names_catalogue(const PriorInput& input) {
  return input.spec == "catalogue" && !std::filesystem::is_regular_file(input.spec);
}

/// The shipped leaderboards but `own`, and but those that the user gave.
ScoreSource open_catalogue(const Leaderboard& own, std::span<const std::string> task_ids,
                           std::span<const ScoreSource> given) {
  ScoreSource catalogue{
      .name = "catalogue", .boards = shipped_leaderboards(task_ids), .knows_name = false};
  std::erase_if(catalogue.boards, [&](const Leaderboard& board) {
    const auto has_board = [&](const ScoreSource& source) {
      return find_named(source.boards, board.benchmark, &Leaderboard::benchmark) != nullptr;
    };
    return names_match(board.benchmark, own.benchmark) || is_copy_of(own, board) ||
           std::ranges::any_of(given, has_board);
  });
  return catalogue;
}

std::vector<ScorePrior> transfers_from(const ScoreSource& source, Standing target,
                                       std::span<const Standing> references) {
  if (!source.knows_name) target.system.name.clear();
  std::vector<ScorePrior> priors;
  for (const Leaderboard& board : source.boards) {
    if (auto prior = transfer_score(target, source.stated, board, references))
      priors.push_back(*std::move(prior));
  }
  return priors;
}

[[noreturn]] void refuse_source(const ScoreSource& source, const Standing& target) {
  const std::string flag = option_name("prior", source.name);
  const auto has_target = [&](const Leaderboard& board) {
    return !board.by_name(target).empty() || !board.by_model(target).empty();
  };
  if (source.stated || std::ranges::any_of(source.boards, has_target)) {
    fail("{}: fewer than {} of the calibration's references are in it, by name or by model", flag,
         fewest_shared_models);
  }
  const bool by_name = !target.system.name.empty();
  const std::string& wanted = by_name ? target.system.name : target.system.model;
  if (wanted.empty()) {
    fail("{}: name the target in it with {} or {}, or give its score: {}=0.41", flag,
         option_name("prior_system"), option_name("model"), source.name);
  }
  std::vector<std::string> names;
  for (const Leaderboard& board : source.boards) {
    for (const Standing& entry : board.entries)
      names.push_back(by_name ? entry.system.name : entry.system.model);
  }
  fail("{}: '{}' has not run half of another benchmark in it; the closest name is '{}'", flag,
       wanted, closest_name(wanted, names));
}

/// Unset if the spec is neither a score nor a proxy's forecast.
std::optional<ScorePrior> direct_prior(const std::string& spec, const Calibration& calibration,
                                       const PriorOptions& options) {
  if (auto prior = stated_prior(spec)) return prior;
  const Json forecast = read_proxy_forecast(spec, options);
  if (forecast.is_null()) return std::nullopt;
  try {
    return forecast_prior(forecast, spec, calibration, options);
  } catch (const Json::exception& error) {
    fail("{}: the proxy forecast is damaged: {}", spec, error.what());
  }
}

/// Takes the held-out systems' families out of the boards that have the target's tasks.
std::vector<ScoreSource> without_relatives(std::vector<ScoreSource> sources,
                                           std::span<const Standing> held_out) {
  std::set<std::string> kin;
  const auto marks_of = [](const Standing& one) {
    return std::array{one.system.name, family_of(one.system), model_family(one.system.model),
                      one.base_model};
  };
  for (const Standing& one : held_out) kin.insert_range(marks_of(one));
  kin.erase("");
  for (ScoreSource& source : sources) {
    for (Leaderboard& board : source.boards) {
      std::erase_if(board.entries, [&](const Standing& entry) {
        return board.has_targets_tasks &&
               std::ranges::any_of(marks_of(entry),
                                   [&](const auto& mark) { return kin.contains(mark); });
      });
    }
  }
  return sources;
}

}  // namespace

std::optional<ScorePrior> resolve_prior(const Calibration& calibration,
                                        const PriorOptions& options) {
  if (options.inputs.empty() && options.model.empty()) return std::nullopt;
  const Leaderboard own = leaderboard_of(calibration);
  const Standing target({.name = options.system, .model = options.model});
  std::vector<Standing> references = own.entries;
  std::erase_if(references,
                [&](const Standing& entry) { return entry.system.name == options.system; });

  std::vector<ScorePrior> priors;
  std::vector<ScoreSource> sources;
  for (const PriorInput& input : options.inputs) {
    if (names_catalogue(input)) {
      if (options.model.empty())
        fail("{} needs {}", option_name("prior", input.spec), option_name("model"));
    } else if (auto prior = direct_prior(input.spec, calibration, options)) {
      priors.push_back(*std::move(prior));
    } else {
      const ScoreSource& source = sources.emplace_back(open_score_source(input, own, options));
      const std::vector<ScorePrior> found = transfers_from(source, target, references);
      if (found.empty()) refuse_source(source, target);
      priors.append_range(found);
    }
  }
  if (!options.model.empty()) {
    priors.append_range(
        transfers_from(open_catalogue(own, calibration.task_ids(), sources), target, references));
  }
  return priors.empty() ? std::nullopt : std::optional(pool_priors(priors));
}

std::vector<std::optional<ScorePrior>> backtest_priors(const References& references,
                                                       const PriorOptions& options, Holdout holdout,
                                                       std::uint64_t seed) {
  const Leaderboard own = leaderboard_of(references);
  std::vector<ScorePrior> stated;
  std::vector<ScoreSource> sources;
  for (const PriorInput& input : options.inputs) {
    if (auto prior = stated_prior(input.spec)) {
      stated.push_back(*std::move(prior));
    } else if (!names_catalogue(input)) {
      sources.push_back(open_score_source(input, own, options));
    }
  }
  if (std::ranges::any_of(options.inputs, names_catalogue)) {
    const std::vector ids(std::from_range, references.tasks | std::views::transform(&TaskInfo::id));
    sources.push_back(open_catalogue(own, ids, sources));
  }

  std::vector<std::optional<ScorePrior>> priors(references.systems.size());
  for (const Fold& fold :
       make_folds(references.systems, holdout, seed, completed_scores(references))) {
    std::set<std::string_view> names;
    for (const int system : fold.training) names.insert(references.systems[system].name);
    std::vector<Standing> training = own.entries;
    std::erase_if(training,
                  [&](const Standing& entry) { return !names.contains(entry.system.name); });
    std::vector<Standing> held_out;
    for (const int system : fold.held_out) held_out.emplace_back(references.systems[system]);
    const std::vector<ScoreSource> allowed = without_relatives(sources, held_out);
    for (const auto& [system, target] : std::views::zip(fold.held_out, held_out)) {
      std::vector<ScorePrior> found = stated;
      for (const ScoreSource& source : allowed)
        found.append_range(transfers_from(source, target, training));
      if (!found.empty()) priors[system] = pool_priors(found);
    }
  }
  if (std::ranges::none_of(priors, [](const auto& prior) { return prior.has_value(); })) {
    fail("{}: fewer than {} training systems are in it, by name or by model",
         option_name("prior", options.inputs.front().spec), fewest_shared_models);
  }
  return priors;
}

}  // namespace fewrun
