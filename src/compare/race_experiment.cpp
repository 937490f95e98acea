#include "compare/race_experiment.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>
#include <set>

#include "calibration/fitted_model.hpp"
#include "math/distributions.hpp"

namespace fewrun {

RaceExperiment::RaceExperiment(const std::shared_ptr<const Calibration>& calibration,
                               std::span<const std::string> names, const RaceOptions& options,
                               Levels levels)
    : options_(options),
      levels_(std::move(levels)),
      scored_runs_(names.size()),
      costs_(names.size()),
      model_(curves_model_of(*calibration)),
      study_(*model_->start({.deterministic = options.session.target.deterministic})->posterior(),
             static_cast<int>(names.size()), {.levels = levels_}, options.session.seed),
      counted_as_failed_(names.size()) {
  check_level(options.level);
  check_margin(options.margin);
  const Session fresh(calibration, options.session);
  for (const std::string& name : names) candidates_.push_back({{name}, fresh});
}

const RaceExperiment::Standings& RaceExperiment::standings() const {
  if (standings_) return *standings_;
  const JointPosterior joint = study_.fit();
  std::vector<std::pair<double, int>> order;
  order.reserve(joint.size());
  for (int at = 0; at < joint.size(); ++at)
    order.emplace_back(-joint.expected(at, Score::over_reruns), at);
  std::ranges::partial_sort(order, order.begin() + 2);
  const Eigen::ArrayXXf draws = joint.mean_draws();
  const int leader = order[0].second;
  const auto is_within =
      draws.col(leader) + static_cast<float>(options_.margin + 1e-4) >= draws.rowwise().maxCoeff();
  return standings_.emplace(leader, order[1].second, is_within.cast<double>().mean(),
                            joint.information_values());
}

std::vector<double> RaceExperiment::relative_costs() const {
  // A candidate of unknown cost counts as the cheapest, so that it is soon tried.
  std::optional<double> least;
  for (const std::optional<double>& cost : costs_) {
    if (cost && !(least && least < cost)) least = cost;
  }
  std::vector<double> costs;
  costs.reserve(costs_.size());
  for (const std::optional<double>& cost : costs_)
    costs.push_back(options_.session.per_dollar && cost ? *cost / *least : 1);
  return costs;
}

bool RaceExperiment::has_clear_leader() const {
  const auto is_untried = [](const NamedSession& one) { return one.session.runs().empty(); };
  const auto has_untried_level = [](const std::vector<int>& runs) { return runs.front() == 0; };
  if (levels_.empty() ? std::ranges::any_of(candidates_, is_untried)
                      : std::ranges::any_of(runs_of_levels(), has_untried_level))
    return false;
  // There is a look after every run, so half of the error rate is set aside for lucky moments.
  return lead().chance >= (1 + options_.level) / 2;
}

std::vector<live::Choice> RaceExperiment::unmatched_runs() const {
  const Calibration& calibration = candidates_.front().session.calibration();
  std::vector<live::Choice> unmatched;
  const auto add = [&](int candidate, int rival) {
    std::set<int> closed;
    for (const std::string& id : options_.session.excluded)
      closed.insert(calibration.task_index(id));
    for (const Run& run : candidates_[candidate].session.runs())
      closed.insert(calibration.task_index(run.task));
    for (const Run& run : candidates_[rival].session.runs()) {
      const int task = calibration.task_index(run.task);
      if (run.score && closed.insert(task).second) unmatched.push_back({task, candidate});
    }
  };
  add(standings().leader, standings().second);
  add(standings().second, standings().leader);
  return unmatched;
}

std::vector<std::vector<int>> RaceExperiment::runs_of_levels() const {
  std::map<std::pair<int, int>, int> counts;
  std::vector<int> own_runs;
  for (const auto& [one, cell] : std::views::zip(candidates_, levels_)) {
    own_runs.push_back(static_cast<int>(one.session.runs().size() + one.session.pending().size()));
    for (int factor = 0; const int level : cell) counts[{factor++, level}] += own_runs.back();
  }
  std::vector<std::vector<int>> all;
  for (const auto& [cell, own] : std::views::zip(levels_, own_runs)) {
    std::vector<int>& runs = all.emplace_back();
    for (int factor = 0; const int level : cell) runs.push_back(counts[{factor++, level}]);
    std::ranges::sort(runs);
    runs.insert(runs.begin() + 1, own);
  }
  return all;
}

std::vector<int> RaceExperiment::by_worth() const {
  auto order =
      std::views::iota(0, static_cast<int>(candidates_.size())) | std::ranges::to<std::vector>();
  if (!levels_.empty()) {
    // Ties would otherwise pair the factors' levels in step, and so confound them.
    Random(options_.session.seed).fork("cells").shuffle(order);
    const std::vector<std::vector<int>> runs = runs_of_levels();
    int total = 0;
    for (const std::vector<int>& own : runs) total += own[1];
    if (total % sweep_constants.balancing_interval == 0 ||
        std::ranges::min(runs).front() < sweep_constants.first_runs) {
      std::ranges::stable_sort(order, {},
                               [&](int candidate) -> const auto& { return runs[candidate]; });
      return order;
    }
  }
  std::vector<double> worth = standings().information_values;
  const std::vector<double> costs = relative_costs();
  for (std::size_t at = 0; at < worth.size(); ++at) {
    const Session& session = candidates_[at].session;
    const double done = scored_runs_[at] + 1;
    const double planned = done + std::ssize(session.pending());
    const bool must_try = levels_.empty() && session.runs().empty() && session.pending().empty();
    worth[at] = must_try ? 1 : worth[at] * done / (planned * (planned + 1)) / costs[at];
  }
  std::ranges::stable_sort(order, std::greater(), [&](int candidate) { return worth[candidate]; });
  return order;
}

std::optional<live::Choice> RaceExperiment::ask() {
  if (has_clear_leader()) {
    bool is_under_way = false;
    for (const live::Choice& choice : unmatched_runs()) {
      if (std::ranges::contains(candidates_[*choice.system].session.pending(), choice.task))
        is_under_way = true;
      else if (reserve(choice))
        return choice;
    }
    // A new task would need a match in its turn, and spare workers would keep the race going.
    if (is_under_way) return std::nullopt;
  }
  for (const int candidate : by_worth()) {
    const std::vector<int> tasks = candidates_[candidate].session.ask();
    if (!tasks.empty()) return live::Choice{tasks.front(), candidate};
  }
  return std::nullopt;
}

bool RaceExperiment::reserve(live::Choice choice) {
  return choice.system < std::ssize(candidates_) &&
         live::reserve_task(candidates_[*choice.system].session, choice.task);
}

void RaceExperiment::tell(const live::TaskRuns& runs) {
  const int candidate = *runs.system;
  if (candidate >= std::ssize(candidates_)) return;
  Session& session = candidates_[candidate].session;
  scored_runs_[candidate] += live::tell_task(session, runs.task, runs.by_system[candidate]) ? 1 : 0;
  costs_[candidate] = cost_per_task(session);
  for (const Run& run : runs.by_system[candidate]) {
    if (run.score) study_.tell(candidate, runs.task, *run.score);
  }
  // The tasks that a candidate keeps breaking on must not leave it hopeful for ever.
  if (session.with_unscored_failed()) {
    for (const int task : session.unscored_tasks()) {
      if (counted_as_failed_[candidate].insert(task).second) study_.tell(candidate, task, 0);
    }
  }
  standings_.reset();
}

RaceLead RaceExperiment::lead() const {
  return {candidates_[standings().leader].system.name, standings().chance,
          std::reduce(scored_runs_.begin(), scored_runs_.end())};
}

bool RaceExperiment::has_enough(std::span<const live::TaskRuns> /*waiting*/) const {
  return has_clear_leader() && unmatched_runs().empty();
}

void RaceExperiment::show(const live::LoopStatus& status) const {
  if (options_.on_progress) options_.on_progress(lead(), status);
}

}  // namespace fewrun
