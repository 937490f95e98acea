#include "watch/today.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "core/random.hpp"
#include "math/distributions.hpp"

namespace fewrun {
namespace {

/// A simulated agent with known chances, watched day after day.
class WatchedAgent {
 public:
  static constexpr int tasks = 60;

  std::vector<double> chances;
  Baseline baseline{std::vector(tasks, 0.5)};
  std::vector<int> last_runs = std::vector(tasks, 0);
  int days = 0;
  int runs = 0;
  bool repeats_within_day = false;
  double partial_sd = 0;  ///< If set, a score is its chance plus this much noise.

  WatchedAgent(int seed, double spread) : random_(seed) {
    for (int task = 0; task < tasks; ++task)
      chances.push_back(sigmoid(0.5 + spread * random_.normal()));
  }

  [[nodiscard]] double truth() const { return std::reduce(chances.begin(), chances.end()) / tasks; }

  void lose(double points) {
    const double kept = 1 - points / truth();
    for (double& chance : chances) chance *= kept;
  }

  DayJudgement day() {
    Today today(baseline, {.seed = random_.bits()});
    ++days;
    while (const std::optional<int> task = today.ask()) {
      double score = random_.uniform() < chances[*task] ? 1 : 0;
      if (partial_sd > 0)
        score = std::clamp(chances[*task] + partial_sd * random_.normal(), 0.0, 1.0);
      today.tell(*task, repeats_within_day && today.runs().contains(*task)
                            ? today.runs().at(*task).mean
                            : score);
      last_runs[*task] = days;
    }
    runs += today.runs_told();
    const DayJudgement judgement = today.judge();
    baseline.add_day(today.runs(), judgement.verdict);
    return judgement;
  }

  /// On how many of them there was a change.
  int alarms_in(int count) {
    int alarms = 0;
    for (int at = 0; at < count; ++at) alarms += is_change(day().verdict) ? 1 : 0;
    return alarms;
  }

 private:
  Random random_;
};

TEST(Watch, StaysHonestOnUnchangedAgentsOfEveryKind) {
  for (const auto& [spread, repeats, most_share] :
       {std::tuple(30.0, false, 0.35), {3, false, 0.55}, {3, true, 0.55}, {1, false, 0.85}}) {
    int alarms = 0;
    int held = 0;
    double share_run = 0;
    for (int seed = 0; seed < 12; ++seed) {
      WatchedAgent agent(seed, spread);
      agent.repeats_within_day = repeats;
      alarms += agent.alarms_in(24);
      const Estimate last = agent.day().estimate;
      held += last.low <= agent.truth() && agent.truth() <= last.high ? 1 : 0;
      EXPECT_GT(std::ranges::min(agent.last_runs), agent.days - 7);
      share_run += agent.runs / (12.0 * agent.days * WatchedAgent::tasks);
    }
    EXPECT_LT(share_run, most_share) << spread;
    EXPECT_LE(alarms, 12) << spread;
    EXPECT_GE(held, 10) << spread;
  }
}

TEST(Watch, StaysHonestOnAnEvenDropAndOnceThatIsAccepted) {
  int caught = 0;
  int alarms_once_accepted = 0;
  for (int seed = 0; seed < 40; ++seed) {
    WatchedAgent agent(seed, 3);
    agent.alarms_in(7);
    agent.lose(0.17);
    if (agent.day().verdict != DayVerdict::worse) continue;
    ++caught;
    agent.baseline.accept();
    alarms_once_accepted += agent.alarms_in(3);
  }
  EXPECT_GE(caught, 32);
  EXPECT_LE(alarms_once_accepted, 8);
}

TEST(Watch, CoversTheScoreOnTheDayOfAMoveAfterQuietDays) {
  for (const double loss : {0.12, -0.12}) {
    int held = 0;
    for (int seed = 0; seed < 40; ++seed) {
      WatchedAgent agent(seed, 1);
      agent.lose(0.2);
      agent.alarms_in(8);
      agent.lose(loss);
      const Estimate moved = agent.day().estimate;
      held += moved.low <= agent.truth() && agent.truth() <= moved.high ? 1 : 0;
    }
    EXPECT_GE(held, 32) << loss;
  }
}

TEST(Watch, CatchesASlideThatNoDayShows) {
  WatchedAgent agent(1, 3);
  agent.alarms_in(10);
  for (; agent.days < 45 && agent.day().verdict != DayVerdict::worse;) agent.lose(0.005);
  EXPECT_LT(agent.days, 45);
}

TEST(Watch, AnAgentThatPassesNothingOrEverythingIsSteady) {
  for (const double chance : {0.0, 1.0}) {
    WatchedAgent agent(0, 0);
    agent.chances.assign(WatchedAgent::tasks, chance);
    EXPECT_EQ(agent.alarms_in(5), 0);
    agent.chances.assign(WatchedAgent::tasks, 0.5);
    EXPECT_EQ(agent.day().verdict, chance == 0 ? DayVerdict::better : DayVerdict::worse);
  }
}

TEST(Watch, AGainThatWasNeverAcceptedCanStillBeLost) {
  WatchedAgent agent(2, 3);
  const std::vector<double> strong = agent.chances;
  agent.lose(0.4);
  const std::vector<double> weak = agent.chances;
  agent.alarms_in(3);
  agent.chances = strong;
  EXPECT_EQ(agent.alarms_in(3), 3);
  agent.chances = weak;
  EXPECT_EQ(agent.day().verdict, DayVerdict::worse);
}

TEST(Watch, LearnsThatPartialScoresVaryLittle) {
  WatchedAgent agent(3, 1);
  agent.partial_sd = 0.05;
  EXPECT_EQ(agent.alarms_in(10), 0);
  EXPECT_LT(agent.runs, 0.5 * agent.days * WatchedAgent::tasks);
  agent.lose(0.2);
  EXPECT_EQ(agent.day().verdict, DayVerdict::worse);
}

}  // namespace
}  // namespace fewrun
