// Replays recorded systems through the objects behind `--like`, a live `compare`, `race` and
// `watch`, without starting a process for each run. related_cases.py drives it: a request and its
// answer are each a line of JSON. A request names a calibration file, and lists cases of one kind.

#include <iostream>

#include "compare/comparison.hpp"
#include "compare/power.hpp"
#include "compare/race_experiment.hpp"
#include "compare/sweep.hpp"
#include "fewrun/parallel.hpp"
#include "watch/today.hpp"

namespace {

using namespace fewrun;
using SharedCalibration = std::shared_ptr<const Calibration>;

Json ends_of(const Estimate& estimate) { return {estimate.score, estimate.low, estimate.high}; }

/// `earlier` has pairs of a task and a score, and `later` a score for each task.
Json replay_version(const SharedCalibration& calibration, const Json& pair, const Json& budgets) {
  SessionOptions options;
  for (const Json& run : pair["earlier"])
    options.target.like_runs.push_back(
        {.task = calibration->tasks[run[0]].id, .score = run[1].get<double>()});
  Session session(calibration, options);
  Json estimates;
  for (const int budget : budgets) {
    while (session.tasks_run() < budget) {
      const int task = session.ask().at(0);
      session.tell(
          {.task = calibration->tasks[task].id, .score = pair["later"][task].get<double>()});
    }
    estimates.push_back(ends_of(session.estimate()));
  }
  return estimates;
}

/// For each budget: how far the score rises, at most, if one pass among that many planned tasks
/// becomes a failure. `later` has a score for each task.
Json replay_flips(const SharedCalibration& calibration, const Json& system, const Json& budgets) {
  Json rises;
  for (const int budget : budgets) {
    const std::vector<int> tasks = Session(calibration).ask(budget);
    const auto score_without = [&](int failed) {
      Session session(calibration);
      for (const int task : tasks) {
        session.tell({.task = calibration->tasks[task].id,
                      .score = task == failed ? 0 : system["later"][task].get<double>()});
      }
      return session.estimate().score;
    };
    double highest = 0;
    for (const int task : tasks) {
      if (system["later"][task] > 0) highest = std::max(highest, score_without(task));
    }
    rises.push_back(highest - score_without(-1));
  }
  return rises;
}

/// For each cap on the tasks, the judgement with which `compare --cmd-a` would end. Without earlier
/// runs, B is run too, and has the scores `other`.
Json replay_gate(const SharedCalibration& calibration, const Json& pair, const Json& caps) {
  ComparisonOptions options{.guarantee = pair.value("guarantee", false)};
  if (pair.contains("no_worse_than")) options.no_worse_than = pair["no_worse_than"].get<double>();
  Comparison comparison(*calibration, options);
  for (const Json& run : pair["earlier"]) comparison.tell(1, run[0], run[1]);
  for (const int task : comparison.open_tasks()) {
    if (!pair.contains("other") && !comparison.has_score(1, task)) comparison.exclude(task);
  }
  std::optional<double> promised;
  if (pair.value("with_reach", false)) promised = detectable_gap(comparison, caps[0]);
  Judgement latest;
  Json judgements;
  for (const int cap : caps) {
    while (!comparison.is_decided(latest) && latest.tasks_paired < cap) {
      const std::optional<int> task = comparison.ask();
      if (!task) break;
      comparison.tell(0, *task, pair["later"][*task]);
      if (pair.contains("other")) comparison.tell(1, *task, pair["other"][*task]);
      latest = comparison.judge();
    }
    const Judgement last = comparison.is_decided(latest) ? latest : comparison.judge(true);
    judgements.push_back({{"verdict", verdict_name(last.verdict)},
                          {"gate", gate_result_name(last.no_worse)},
                          {"difference", last.difference},
                          {"low", last.low},
                          {"high", last.high},
                          {"tasks", last.tasks_paired},
                          {"promised", promised.value_or(1)}});
  }
  return judgements;
}

/// For each budget: the leader, the runs made, whether the race was decided, and each candidate's
/// chance of being best. `rows` has a score for each candidate and task. A sweep has each one's
/// `levels`, and gets the sign of each effect, or 0 where that is in doubt.
Json replay_race(const SharedCalibration& calibration, const Json& field, const Json& budgets) {
  std::vector<std::string> names;
  while (names.size() < field["rows"].size()) names.push_back(std::to_string(names.size()));
  const RaceOptions options{.margin = field["margin"]};
  Sweep sweep{.levels = field.value("levels", Levels())};
  for (const int last : sweep.levels.empty() ? std::vector<int>() : sweep.levels.back())
    sweep.factors.push_back({"", std::vector<std::string>(last + 1)});
  RaceExperiment race(calibration, names, options, sweep.levels);
  Json standings;
  int runs = 0;
  for (const int budget : budgets) {
    for (; runs < budget && !race.has_enough({}); ++runs) {
      const std::optional<live::Choice> choice = race.ask();
      if (!choice) break;
      live::TaskRuns made{*choice, std::vector<std::vector<Run>>(names.size())};
      made.by_system[*choice->system] = {
          {.task = calibration->tasks[choice->task].id,
           .score = field["rows"][*choice->system][choice->task].get<double>()}};
      race.tell(made);
    }
    std::vector<double> chances(names.size());
    const Ranking ranking =
        rank_sessions(race.candidates(), {}, sweep.levels.empty() ? nullptr : &sweep);
    for (const RankedSystem& one : ranking.systems) chances[std::stoi(one.name)] = one.chance_best;
    std::vector<int> signs;
    for (const Effect& one : ranking.effects)
      signs.push_back(one.size.low > 0 ? 1 : one.size.high < 0 ? -1 : 0);
    standings.push_back({{"leader", std::stoi(race.lead().leader)},
                         {"runs", runs},
                         {"decided", race.has_enough({})},
                         {"signs", signs},
                         {"chances", chances}});
  }
  return standings;
}

/// For each day: its verdict, its runs, and its score with the interval's ends. `systems` has each
/// one's recorded trials by task, of which a run draws one, and `days` names each day's system.
Json replay_watch(const SharedCalibration& calibration, const Json& series,
                  const Json& /*budgets*/) {
  Random random(series["seed"].get<std::uint64_t>());
  Baseline baseline(Session(calibration).expected_scores());
  Json answers;
  for (const int system : series["days"]) {
    Today today(baseline, {.seed = random.bits()});
    while (const std::optional<int> task = today.ask()) {
      const Json& trials = series["systems"][system][*task];
      today.tell(*task, trials[random.below(static_cast<int>(trials.size()))]);
    }
    const DayJudgement judgement = today.judge();
    answers.push_back({{"verdict", day_verdict_name(judgement.verdict)},
                       {"runs", today.runs_told()},
                       {"ends", ends_of(judgement.estimate)}});
    baseline.add_day(today.runs(), judgement.verdict);
    if (series.value("accepts", false)) baseline.accept();
  }
  return answers;
}

}  // namespace

int main() try {
  const std::map<std::string, decltype(&replay_race)> kinds{{"version", replay_version},
                                                            {"flips", replay_flips},
                                                            {"gate", replay_gate},
                                                            {"race", replay_race},
                                                            {"watch", replay_watch}};
  for (std::string line; std::getline(std::cin, line);) {
    const Json request = Json::parse(line);
    const auto calibration = std::make_shared<const Calibration>(
        open_calibration(request["calibration"].get<std::string>()));
    std::vector<Json> answers(request["cases"].size());
    parallel_for(static_cast<int>(answers.size()), [&](int at) {
      answers[at] =
          kinds.at(request["kind"])(calibration, request["cases"][at], request["budgets"]);
    });
    std::cout << json_text(answers) << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
