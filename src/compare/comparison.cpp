#include "compare/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "calibration/fitted_model.hpp"
#include "compare/judgement.hpp"
#include "compare/separation.hpp"
#include "fewrun/error.hpp"
#include "math/distributions.hpp"
#include "model/choice_request.hpp"
#include "model/system/task_choice.hpp"

namespace fewrun {

std::string_view verdict_name(Verdict verdict) {
  constexpr std::array<std::string_view, 4> names{"undecided", "better", "worse", "equivalent"};
  return names[static_cast<int>(verdict)];
}

Comparison::Comparison(const Calibration& calibration, ComparisonOptions options)
    : options_(std::move(options)),
      model_(curves_model_of(calibration)),
      study_(*model_->start({.deterministic = options_.deterministic})->posterior(), 2,
             Relation::series),
      states_(calibration.tasks.size(), TaskState::open) {
  check_level(options_.level);
  check_margin(options_.margin);
  check_margin(options_.no_worse_than.value_or(0));
  for (int task = 0; task < std::ssize(states_); ++task) cells_[0].push_back({.task = task});
  cells_[1] = cells_[0];
  if (options_.per_dollar) costs_ = costs_for_choice(calibration.task_costs());
  for (const std::string& id : options_.excluded) exclude(calibration.task_index(id));
}

std::optional<int> Comparison::ask() {
  std::vector<int> candidates = open_tasks();
  if (candidates.empty()) candidates = tasks_to_rerun();
  if (candidates.empty()) return std::nullopt;
  const std::size_t first = study_.runs_of(0).seen().size();
  const std::size_t second = study_.runs_of(1).seen().size();
  const std::size_t turn = std::min(first, second) + pending_.size() + 1;
  const std::size_t interval = gate_constants.probing_interval;
  const ChoiceRequest request{.candidates = candidates, .pending = pending_, .costs = costs_};
  // The side with fewer tasks is probed, and two that both run take turns.
  const int side = first == second ? static_cast<int>(turn / interval % 2) : int(second < first);
  const bool probes = turn % interval == 0 && !may_rerun(candidates.front());
  const int task = (probes ? choose_tasks(study_.runs_of(side), request)
                           : highest_gains(separating_powers(joint()), request))
                       .front();
  reserve(task);
  return task;
}

bool Comparison::reserve(int task) {
  if (states_.at(task) != TaskState::open && !may_rerun(task)) return false;
  states_[task] = TaskState::pending;
  pending_.push_back(task);
  return true;
}

void Comparison::exclude(int task) {
  states_.at(task) = TaskState::excluded;
  std::erase(pending_, task);
}

void Comparison::allow_reruns(int side, int max_trials) {
  rerun_side_ = side;
  max_trials_ = max_trials;
}

bool Comparison::may_rerun(int task) const {
  return states_[task] == TaskState::paired && cell(rerun_side_, task).trials < max_trials_;
}

std::vector<int> Comparison::tasks_to_rerun() const {
  std::vector<int> tasks;
  int fewest = max_trials_;
  for (int task = 0; task < std::ssize(states_); ++task) {
    const int trials = cell(rerun_side_, task).trials;
    if (!may_rerun(task) || trials > fewest) continue;
    if (trials < std::exchange(fewest, trials)) tasks.clear();
    tasks.push_back(task);
  }
  return tasks;
}

void Comparison::tell(int side, int task, double score) {
  Cell& cell = cells_.at(side).at(task);
  ++cell.trials;
  cell.mean += static_cast<float>((score - cell.mean) / cell.trials);
  study_.tell(side, task, score);
  joint_.reset();
  if (!has_score(1 - side, task) || states_[task] == TaskState::excluded) return;
  states_[task] = TaskState::paired;
  std::erase(pending_, task);
}

const JointPosterior& Comparison::joint() const {
  if (!joint_) joint_ = study_.fit();
  return *joint_;
}

std::vector<PairedScore> Comparison::pairs() const {
  std::vector<PairedScore> paired;
  for (const Cell& first : cells_[0]) {
    const Cell& second = cells_[1][first.task];
    if (first.trials == 0 || second.trials == 0) continue;
    const double difference = first.mean - second.mean;
    // The same trials in another order give the same mean only to within rounding.
    paired.push_back(
        {first.task, std::abs(difference) < 1e-6 ? 0 : difference, first.trials == second.trials});
  }
  return paired;
}

double Comparison::best_score(int side) const {
  return std::ranges::max(cells_[side], {}, &Cell::mean).mean;
}

Judgement Comparison::judge(bool last_look) const {
  return judge_together(std::array{this}, std::array{1.0}, last_look);
}

bool Comparison::weigh(Judgement& judgement,
                       const std::array<std::optional<ScoreReading>, 2>& readings) const {
  if (!readings[0] && !readings[1]) return true;
  Study study = study_;
  for (const int side : {0, 1}) study.weigh(side, readings[side]);
  const JointPosterior measured = study.fit();
  Estimate a = measured.score(0, Score::this_pass, options_.level);
  Estimate b = measured.score(1, Score::this_pass, options_.level);
  const double difference = without_rounding_noise(a.score - b.score);
  if (difference < judgement.low || difference > judgement.high) return false;
  if (options_.no_worse_than) a.low = std::min(a.low, judgement.a.low);
  judgement.difference = difference;
  judgement.a = std::move(a);
  judgement.b = std::move(b);
  return true;
}

void Comparison::withhold(Judgement& judgement, std::string reason) const {
  judgement.verdict = Verdict::undecided;
  judgement.no_worse = GateResult::undecided;
  judgement.withheld = std::move(reason);
  if (options_.no_worse_than) return;
  judgement.low = std::min(judgement.low, 0.0);
  judgement.high = std::max(judgement.high, 0.0);
}

void Comparison::withhold_pass(Judgement& judgement, std::string reason) const {
  const bool passes = options_.no_worse_than ? judgement.no_worse == GateResult::passed
                                             : judgement.verdict == Verdict::better ||
                                                   judgement.verdict == Verdict::equivalent;
  if (passes && !reason.empty()) withhold(judgement, std::move(reason));
}

bool Comparison::is_decided(const Judgement& judgement) const {
  return options_.no_worse_than ? judgement.no_worse != GateResult::undecided
                                : judgement.verdict != Verdict::undecided;
}

std::vector<int> Comparison::open_tasks() const {
  std::vector<int> tasks;
  for (int task = 0; task < std::ssize(states_); ++task) {
    if (states_[task] == TaskState::open) tasks.push_back(task);
  }
  return tasks;
}

}  // namespace fewrun
