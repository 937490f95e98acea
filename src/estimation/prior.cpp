#include "estimation/prior.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <set>

#include "core/file_io.hpp"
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
  const ScorePrior prior{.mean = checked_prior_score(*score, spec), .sd = guessed_prior_sd};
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
std::vector<Leaderboard> other_leaderboards(const std::string& source, const std::string& own,
                                            const PriorOptions& options) {
  const std::string& wanted = options.benchmark;
  if (file_has_format(source, proxy_calibration_format)) {
    fail("{}: is a proxy calibration; give the output of `fewrun proxy estimate --json`",
         option_name("prior", source));
  }
  std::vector<Leaderboard> boards;
  if (options.calibration) {
    boards.push_back(leaderboard_of(*options.calibration));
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

/// Removes the boards whose scores equal `own`'s. They are the same benchmark under another name,
/// and would leak the target's true score into its prior.
void drop_copies_of(const Leaderboard& own, std::vector<Leaderboard>& boards,
                    const std::string& source) {
  std::erase_if(boards, [&](const Leaderboard& board) {
    int shared = 0;
    int equal = 0;
    for (const ReferenceSummary& entry : own.entries) {
      const std::optional<double> score = board.score_of(entry.system.name);
      shared += score ? 1 : 0;
      equal += score && std::abs(*score - entry.score) < 1e-5 ? 1 : 0;
    }
    return shared >= fewest_shared_systems && equal >= 0.9 * shared;
  });
  if (boards.empty())
    fail("{}: holds this same benchmark's scores, and no other's", option_name("prior", source));
}

/// Of the priors that the boards give, the one with the least standard deviation. If `score` is
/// set, it is used in place of the system's score on the board.
std::optional<ScorePrior> most_precise_transfer(std::span<const Leaderboard> boards,
                                                const std::string& system,
                                                std::optional<double> score,
                                                std::span<const ReferenceSummary> references) {
  std::optional<ScorePrior> best;
  for (const Leaderboard& board : boards) {
    const std::optional<double> known = score ? score : board.score_of(system);
    const auto prior = known ? transfer_score(*known, board, references) : std::nullopt;
    if (prior && (!best || prior->sd < best->sd)) best = prior;
  }
  return best;
}

void require_system_in(std::span<const Leaderboard> boards, const std::string& system,
                       const std::string& source) {
  if (system.empty()) {
    fail("{}: name the target in it with {}, or give its score: {}=0.41",
         option_name("prior", source), option_name("prior_system"), source);
  }
  std::vector<std::string> names;
  for (const Leaderboard& board : boards) {
    for (const ReferenceSummary& entry : board.entries) names.push_back(entry.system.name);
  }
  if (std::ranges::contains(names, system)) return;
  fail("{}: '{}' has not run half of another benchmark in it; the closest name is '{}'",
       option_name("prior", source), system, closest_name(system, names));
}

ScorePrior transferred_prior(const std::string& spec, const Calibration& calibration,
                             const PriorOptions& options) {
  std::string source = spec;
  std::optional<double> score;
  if (const std::size_t equals = spec.rfind('=');
      equals != std::string::npos && !std::filesystem::exists(spec)) {
    source = spec.substr(0, equals);
    score = checked_prior_score(parse_prior_number(spec.substr(equals + 1)).value_or(-1), spec);
  }
  Leaderboard own = leaderboard_of(calibration);
  std::vector<Leaderboard> boards = other_leaderboards(source, own.benchmark, options);
  drop_copies_of(own, boards, source);
  if (!score) require_system_in(boards, options.system, source);
  if (score && boards.size() > 1) {
    fail("{}: say which benchmark the score is on with {}", option_name("prior", spec),
         option_name("prior_benchmark"));
  }
  std::erase_if(own.entries,
                [&](const auto& entry) { return entry.system.name == options.system; });
  if (const auto prior = most_precise_transfer(boards, options.system, score, own.entries))
    return *prior;
  fail("{}: fewer than {} of the calibration's references are in it, by name or by model",
       option_name("prior", source), fewest_shared_systems);
}

}  // namespace

ScorePrior resolve_prior(const std::string& spec, const Calibration& calibration,
                         const PriorOptions& options) {
  if (const auto prior = stated_prior(spec)) return *prior;
  const Json forecast = read_proxy_forecast(spec, options);
  if (forecast.is_null()) return transferred_prior(spec, calibration, options);
  try {
    return forecast_prior(forecast, spec, calibration, options);
  } catch (const Json::exception& error) {
    fail("{}: the proxy forecast is damaged: {}", spec, error.what());
  }
}

std::vector<std::optional<ScorePrior>> backtest_priors(const References& references,
                                                       const std::string& spec,
                                                       const PriorOptions& options, Holdout holdout,
                                                       std::uint64_t seed) {
  std::vector<std::optional<ScorePrior>> priors(references.systems.size(), stated_prior(spec));
  if (stated_prior(spec)) return priors;
  std::vector<Leaderboard> boards = other_leaderboards(spec, references.benchmark, options);
  const Leaderboard own = leaderboard_of(references);
  drop_copies_of(own, boards, spec);
  for (const Fold& fold :
       make_folds(references.systems, holdout, seed, completed_scores(references))) {
    std::set<std::string_view> names;
    for (const int system : fold.training) names.insert(references.systems[system].name);
    std::vector<ReferenceSummary> training = own.entries;
    std::erase_if(training, [&](const auto& entry) { return !names.contains(entry.system.name); });
    for (const int system : fold.held_out) {
      priors[system] =
          most_precise_transfer(boards, references.systems[system].name, std::nullopt, training);
    }
  }
  if (std::ranges::none_of(priors, [](const auto& prior) { return prior.has_value(); })) {
    fail("{}: fewer than {} training systems are in it under the same names",
         option_name("prior", spec), fewest_shared_systems);
  }
  return priors;
}

}  // namespace fewrun
