#include <algorithm>
#include <ranges>

#include "compare/race_experiment.hpp"
#include "compare/sweep.hpp"
#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "fewrun/rank.hpp"
#include "harnesses/attempt_folders.hpp"
#include "live/begun_folder.hpp"
#include "live/command_template.hpp"

namespace fewrun {
namespace {

constexpr long most_candidates = 200;

void check_candidates(std::span<const Candidate> candidates) {
  if (candidates.size() < 2 || candidates.size() > most_candidates)
    fail("a race takes from 2 to {} candidates, and has {}", most_candidates, candidates.size());
  // Names that differ only in case or separators would be read back as one system.
  std::set<std::string> seen;
  for (const Candidate& candidate : candidates) {
    if (candidate.name.empty()) fail("a candidate has no name");
    if (candidate.command.run.empty()) fail("the candidate '{}' has no command", candidate.name);
    if (!seen.insert(normalized_name(candidate.name)).second)
      fail("the candidate '{}' is named twice", candidate.name);
  }
}

void check_factor(const Factor& factor) {
  const std::string braced = "{" + factor.name + "}";
  if (live::braced_name(braced) != braced || factor.name.contains('{'))
    fail("the factor '{}' cannot be a placeholder: name it with letters, digits, - and _",
         factor.name);
  if (live::is_own_placeholder(factor.name))
    fail("a factor cannot be called '{}', since {} is a placeholder already", factor.name, braced);
  for (const std::string& level : factor.levels) {
    if (level.empty() || level.contains(','))
      fail("the factor '{}' has the level '{}', but a level needs a name without commas",
           factor.name, level);
    if (std::ranges::count(factor.levels, normalized_name(level), normalized_name) > 1)
      fail("the factor '{}' has the level '{}' twice", factor.name, level);
  }
}

/// `sweep` is null unless the candidates are its cells, in its order.
RaceResult run_race(const std::shared_ptr<const Calibration>& calibration,
                    std::span<const Candidate> candidates, const Sweep* sweep,
                    const RaceOptions& options) {
  check_candidates(candidates);
  std::vector<std::string> names;
  std::vector<live::SystemCommand> systems;
  for (const auto& [name, command] : candidates) {
    systems.push_back({name, {command}, true});
    if (sweep != nullptr) {
      for (const auto& [factor, level] :
           std::views::zip(sweep->factors, sweep->level_names(static_cast<int>(names.size()))))
        systems.back().levels[factor.name] = level;
    }
    names.push_back(name);
  }
  std::set<std::string> withdrawn;
  for (const StartedAttempt& attempt : started_attempts(options.loop.folder)) {
    if (!std::ranges::contains(names, attempt.system) && withdrawn.insert(attempt.system).second)
      systems.push_back({.system = attempt.system, .is_candidate = true});
  }
  const auto edition = live::edition_to_resume(calibration, options.loop.folder);
  RaceExperiment experiment(edition, names, options, sweep != nullptr ? sweep->levels : Levels());
  const live::LoopResult looped =
      live::run_loop(experiment, std::array{live::benchmark_to_run(*edition, options.loop)},
                     systems, {"race"}, options.loop);
  const RaceLead lead = experiment.lead();
  if (lead.runs == 0 && looped.reason != live::StopReason::interrupted)
    fail("no task was run: {}", live::why_nothing_ran(looped.reason));

  std::vector<NamedSession> standings(experiment.candidates().begin(),
                                      experiment.candidates().end());
  for (NamedSession& one : standings) {
    if (one.session.tasks_run() == 0 && sweep == nullptr)
      one.warnings.emplace_back("no run has a score, so the estimate is only a guess");
    if (auto failed = one.session.with_unscored_failed()) {
      one.warnings.push_back(
          fmt::format("{} broke on every attempt, and count as failed here",
                      counted(std::ssize(one.session.unscored_tasks()), "task")));
      one.session = *std::move(failed);
    }
  }
  Ranking ranking = rank_sessions(standings, {options.level, options.session.seed}, sweep);
  // The race is decided by outcomes alone, so measurements may not put another before its winner.
  if (looped.reason == live::StopReason::goal && ranking.systems.front().name != lead.leader)
    ranking = rank_sessions(
        standings, {.level = options.level, .seed = options.session.seed, .outcomes_only = true},
        sweep);
  ranking.warnings.append_range(looped.warnings);
  if (!withdrawn.empty()) {
    ranking.warnings.push_back(
        fmt::format("{}: no longer in the race; the runs are kept, and count against the limits",
                    abbreviated_list(withdrawn)));
  }
  // Among equal estimates the ranking puts the cheapest first.
  const RaceLead winner{ranking.systems.front().name, lead.chance, lead.runs};
  return {std::move(ranking),
          winner,
          options.margin,
          looped.reason == live::StopReason::max_tasks ? live::StopReason::max_runs : looped.reason,
          looped.status,
          options.loop.folder};
}

}  // namespace

RaceResult race(const std::shared_ptr<const Calibration>& calibration,
                std::vector<Candidate> candidates, const RaceOptions& options) {
  std::ranges::sort(candidates, {}, &Candidate::name);
  return run_race(calibration, candidates, nullptr, options);
}

RaceResult race_sweep(const std::shared_ptr<const Calibration>& calibration,
                      std::vector<Factor> factors, const live::TaskCommand& command,
                      const RaceOptions& options) {
  std::ranges::for_each(factors, check_factor);
  const Sweep sweep = Sweep::of_all(std::move(factors), most_candidates);
  std::vector<Candidate> cells;
  for (int cell = 0; cell < std::ssize(sweep.levels); ++cell)
    cells.push_back({sweep.cell_name(cell), command});
  return run_race(calibration, cells, &sweep, options);
}

}  // namespace fewrun
