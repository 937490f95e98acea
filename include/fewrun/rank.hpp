#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fewrun/live.hpp"

// Which of several systems is best: `rank` answers from their results, and `race` runs them on one
// budget. See docs/model.md.

namespace fewrun {

struct RankedSystem {
  std::string name;
  /// Its mean over reruns, in the light of the others' runs too. A leader is partly lucky, so in a
  /// close field it is drawn towards the rest.
  Estimate estimate;
  double chance_best = 0;
  int tasks_run = 0;
  int runs = 0;  ///< Scored runs, counting every trial of a task.
  /// The likely mean cost of a task, over the whole benchmark. Unset if its runs report no cost.
  std::optional<double> cost_per_task_usd;
  std::optional<double> spent_usd;
  /// Whether its cost is known, and every system that scores more also costs more.
  bool on_frontier = false;
  std::shared_ptr<const Session> session;  ///< Told its runs.
  Estimate alone;                          ///< From its own runs, as `estimate_runs` would give it.
  std::vector<std::string> levels;         ///< In a sweep, by factor.
};

/// A sweep's systems are its cells, each at one level of every factor.
struct Factor {
  std::string name;
  std::vector<std::string> levels;
};

/// A level's mean score over all the other factors' levels, against the mean of the factor's
/// levels.
struct Effect {
  std::string factor;
  std::string level;
  Estimate size;
};

/// How far two levels together score from what their effects add up to.
struct Interaction {
  std::array<std::string, 2> factors;
  std::array<std::string, 2> levels;
  Estimate size;
};

struct Ranking {
  std::shared_ptr<const Calibration> calibration;
  double level = 0;
  std::vector<RankedSystem> systems;  ///< The highest estimate first.
  std::vector<std::string> warnings;
  std::vector<Factor> factors;  ///< These three are empty unless the systems are a sweep.
  std::vector<Effect> effects;
  std::vector<Interaction> interactions;  ///< Only those that are large and beyond doubt.
};

struct RankOptions {
  double level = 0.9;
  std::uint64_t seed = 0;
  bool deterministic = false;  ///< As in `TargetInfo`, of all systems.
  bool outcomes_only = false;  ///< As in `SessionOptions`.
  /// The names of a sweep's factors, and each system's level of each. A system that `levels` lacks
  /// must be named as `race_sweep` names its cells. Cells that did not run are estimated too.
  std::vector<std::string> factors;
  std::map<std::string, std::vector<std::string>> levels;
};

/// Estimates each system, whichever tasks it ran. One with no score is left out, with a warning.
Ranking rank(const std::shared_ptr<const Calibration>& calibration,
             std::span<const TargetRuns> systems, const RankOptions& options = {});

struct Candidate {
  std::string name;
  live::TaskCommand command;
};

/// How a race stands.
struct RaceLead {
  std::string leader;  ///< The candidate with the highest estimate.
  double chance = 0;   ///< That no other candidate is ahead of it by more than the margin.
  int runs = 0;        ///< Scored runs, of all candidates.
};

struct RaceOptions {
  /// The race ends once the leader is within `margin` of the best. That is to hold at `level`,
  /// although there is a look after every run.
  double margin = 0.01;
  double level = 0.9;
  /// How each candidate's tasks are chosen. With `per_dollar`, candidates are chosen so too.
  SessionOptions session;
  live::LoopOptions loop;  ///< Its `max_tasks` counts the runs of all candidates.
  /// Called after every change. May be empty.
  std::function<void(const RaceLead& lead, const live::LoopStatus& status)> on_progress;
};

struct RaceResult {
  Ranking ranking;  ///< Its warnings include the loop's.
  RaceLead lead;
  double margin = 0;
  live::StopReason reason = live::StopReason::goal;
  live::LoopStatus status;
  std::filesystem::path folder;
};

/// Gives each run to the candidate whose result is likeliest to change the winner. Called again
/// with the same folder it resumes, and candidates may then be added or left out.
RaceResult race(const std::shared_ptr<const Calibration>& calibration,
                std::vector<Candidate> candidates, const RaceOptions& options);

/// The same among all combinations of the levels, which share evidence. The command's placeholder
/// {NAME} is a factor's level, and a cell is called "model=small,prompt=short".
RaceResult race_sweep(const std::shared_ptr<const Calibration>& calibration,
                      std::vector<Factor> factors, const live::TaskCommand& command,
                      const RaceOptions& options);

struct SuiteRanking {
  struct System {
    std::string name;
    Estimate mean;
    double chance_best = 0;
    std::vector<RankedSystem> benchmarks;
  };

  Suite suite;
  std::vector<System> systems;  ///< The highest mean first.
  std::vector<std::string> warnings;
};

/// `results` are by benchmark, and then by system. A system that has no score on some benchmark is
/// left out, with a warning.
SuiteRanking rank_suite(const Suite& suite, std::span<const std::vector<TargetRuns>> results,
                        const RankOptions& options = {});

namespace report {

/// "model=small with prompt=long"
std::string interaction_name(const Interaction& interaction);

Json rank_json(const Ranking& ranking);
std::string rank_text(const Ranking& ranking);
std::string rank_page(const Ranking& ranking);

Json race_json(const RaceResult& result);
std::string race_text(const RaceResult& result);
std::string race_page(const RaceResult& result);
std::string race_stop_text(const RaceResult& result);
/// The status line shown while a race runs.
std::string race_line(const RaceLead& lead, const live::LoopStatus& status);

Json suite_rank_json(const SuiteRanking& ranking);
std::string suite_rank_text(const SuiteRanking& ranking);
std::string suite_rank_page(const SuiteRanking& ranking);

}  // namespace report

}  // namespace fewrun
