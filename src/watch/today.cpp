#include "watch/today.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/random.hpp"
#include "math/distributions.hpp"
#include "model/constants.hpp"

namespace fewrun {
namespace {

/// The move of this kind whose size is nearest to this one.
int move_near(const DayPosterior& day, Side side, MoveKind kind, double size) {
  return std::ranges::min(
      std::views::iota(Moves::of(side, kind, 0), Moves::of(side, kind, Moves::rungs)), {},
      [&](int move) { return std::abs(std::abs(day.sizes()[move]) - size); });
}

/// How far the score can move at all.
double room_to_move(const DayPosterior& day, Side side) {
  return std::abs(day.sizes()[Moves::of(side, MoveKind::uneven, Moves::rungs - 1)]);
}

/// The task of the highest merit, if any has some.
std::optional<int> task_of_most(std::span<const int> tasks, const auto& merit_of) {
  std::optional<int> best;
  double most = 0;
  for (const int task : tasks) {
    if (const double merit = merit_of(task); merit > most)
      std::tie(best, most) = std::pair(task, merit);
  }
  return best;
}

}  // namespace

Today::Today(const Baseline& baseline, const DayRules& rules)
    : baseline_(&baseline),
      rules_(rules),
      margin_(rules.margin.value_or(
          std::clamp(watch_constants.margin_scale / std::sqrt(baseline.tasks()), 0.04, 0.25))),
      against_accepted_(baseline.against_accepted()),
      against_latest_(baseline.against_latest()),
      order_(Random(rules.seed).fork("watch").permutation(baseline.tasks())) {
  if (baseline.is_empty()) return;
  const WatchConstants& usual = watch_constants;
  Question drop{Side::down, false, margin_, usual.evidence_for_worse, usual.evidence_left_for_drop};
  Question rise{Side::up, false, usual.rise_margins * margin_, usual.evidence_for_better,
                usual.evidence_left_for_rise};
  // A gain that nobody has accepted can still be lost, if it was more than one lucky day.
  const bool has_gain = baseline.open_verdict() == DayVerdict::better &&
                        (baseline.open_days() > 1 || baseline.open_size() > 1.5 * margin_);
  if (has_gain) questions_.emplace_back(drop).is_against_latest = true;
  if (baseline.open_days() > 0) {
    Question& again = baseline.open_verdict() == DayVerdict::worse ? drop : rise;
    const double size = static_cast<int>(again.side) * baseline.open_size();
    again = {again.side, false, std::clamp(size, margin_ / 2, again.margin),
             usual.evidence_to_repeat, again.evidence_left};
  }
  questions_.append_range(std::array{drop, rise});
}

const DayPosterior& Today::posterior_for(const Question& question) const {
  return question.is_against_latest ? against_latest_ : against_accepted_;
}

Moves::Values Today::unchanged_for(const Question& question) const {
  return question.is_against_latest ? Moves::unchanged(baseline_->tasks()) : baseline_->unchanged();
}

double Today::evidence(const Question& question) const {
  return posterior_for(question).evidence(Moves::changed(question.side), unchanged_for(question));
}

bool Today::rules_out(const Question& question, double size) const {
  return posterior_for(question).evidence_at(question.side, size, unchanged_for(question)) <=
         question.evidence_left;
}

std::optional<double> Today::not_ruled_out(const Question& question) const {
  constexpr double step = 0.005;
  int steps = static_cast<int>(room_to_move(posterior_for(question), question.side) / step);
  if (!rules_out(question, step * steps)) return std::nullopt;
  while (steps > 0 && rules_out(question, step * (steps - 1))) --steps;
  return step * steps;
}

const Today::Question* Today::proven() const {
  const auto found = std::ranges::find_if(
      questions_, [&](const Question& one) { return evidence(one) >= one.evidence_for; });
  return found == questions_.end() ? nullptr : &*found;
}

std::vector<const Today::Question*> Today::open_questions() const {
  std::vector<const Question*> open;
  const Question* const answered = proven();
  for (const Question& question : questions_) {
    if (answered != nullptr && (&question >= answered || !question.is_against_latest)) break;
    // A score near 0 cannot fall by the margin, nor one near 1 rise by it.
    const double room = room_to_move(posterior_for(question), question.side);
    if (room > question.margin / 3 && !rules_out(question, std::min(question.margin, room)))
      open.push_back(&question);
  }
  return open;
}

bool Today::may_run(int task) const {
  constexpr int usual_most_trials = 3;
  const auto seen = runs_.find(task);
  return !pending_.contains(task) && !given_up_.contains(task) &&
         (seen == runs_.end() ||
          seen->second.trials < rules_.most_trials.value_or(usual_most_trials));
}

std::optional<int> Today::most_telling(std::span<const Question* const> questions,
                                       bool may_rerun) const {
  std::vector<std::pair<const DayPosterior*, int>> moves;
  for (const Question* question : questions) {
    const DayPosterior& day = posterior_for(*question);
    for (const MoveKind kind : move_kinds)
      moves.emplace_back(&day, move_near(day, question->side, kind, question->margin));
  }
  return task_of_most(order_, [&](int task) {
    if (!may_run(task) || !baseline_->accepted().is_known[task] ||
        (!may_rerun && runs_.contains(task)))
      return 0.0;
    double divergence = 0;
    for (const auto& [day, move] : moves) {
      const Moves::Values passes = day->next_pass(task);
      divergence += (passes[move] - passes[0]) * (logit(passes[move]) - logit(passes[0]));
    }
    const double fresh = runs_.contains(task) ? square(1 - baseline_->noise().stickiness) : 1;
    constexpr double least_worth = 0.01;
    return fresh * divergence - least_worth;
  });
}

std::optional<int> Today::most_overdue() const {
  return task_of_most(order_, [&](int task) {
    return may_run(task) && !runs_.contains(task) ? 1 - baseline_->days_left(task) : 0;
  });
}

std::optional<int> Today::surprise_to_rerun() const {
  const Question* const answered = proven();
  constexpr double hopeless_stickiness = 0.85;
  if (answered == nullptr || baseline_->noise().stickiness > hopeless_stickiness)
    return std::nullopt;
  const auto is_rerun = [&](const auto& one) {
    return one.second.trials > 1 || pending_.contains(one.first);
  };
  if (std::ranges::count_if(runs_, is_rerun) >= watch_constants.surprises_rerun)
    return std::nullopt;
  return task_of_most(order_, [&](int task) {
    const auto seen = runs_.find(task);
    if (seen == runs_.end() || is_rerun(*seen) || !may_run(task) ||
        !baseline_->accepted().is_known[task])
      return 0.0;
    return static_cast<int>(answered->side) *
               (seen->second.mean - baseline_->accepted().mean(task)) -
           (1 - watch_constants.surprise);
  });
}

std::optional<int> Today::best_for_score() const {
  if (against_latest_.full_pass(baseline_->daily()).variance <=
      square(watch_constants.score_sd_margins * margin_))
    return std::nullopt;
  const Moves::Values shares = against_latest_.posterior(baseline_->daily());
  const Moves::Values moved = against_latest_.sizes() - (shares * against_latest_.sizes()).sum();
  return task_of_most(order_, [&](int task) {
    if (!may_run(task) || runs_.contains(task)) return 0.0;
    const Moves::Values passes = against_latest_.next_pass(task);
    const double chance = (shares * passes).sum();
    const double variance = chance * (1 - chance);
    return square(variance / baseline_->tasks() + (shares * moved * passes).sum()) / variance;
  });
}

std::optional<int> Today::next_task() const {
  const int chosen = told_ + static_cast<int>(pending_.size());
  const std::optional<int> due = most_overdue();
  // One run in three goes to a task that is due, so that a tight limit starves none for ever.
  if (baseline_->is_empty() || (due && chosen % 3 == 2) ||
      chosen >= watch_constants.most_passes * baseline_->tasks())
    return due;
  if (const std::optional<int> task = surprise_to_rerun()) return task;
  if (const std::optional<int> task = most_telling(open_questions(), true)) return task;
  // A new change needs a fair spread of tasks, to be sized and to become a baseline. A drop also
  // needs all that may show it, to be explained.
  if (const Question* answered = proven(); answered != nullptr && baseline_->open_days() == 0) {
    const auto is_unrun = [&](int task) { return may_run(task) && !runs_.contains(task); };
    if (const auto task = std::ranges::find_if(order_, is_unrun);
        task - order_.begin() < watch_constants.share_for_change * baseline_->tasks())
      return *task;
    if (rules_.has_traces && answered->side == Side::down) {
      if (const std::optional<int> task = most_telling({&answered, 1}, false)) return task;
    }
  }
  return due ? due : best_for_score();
}

std::optional<int> Today::ask() {
  const std::optional<int> task = next_task();
  if (task) reserve(*task);
  return task;
}

void Today::tell(int task, double score) {
  pending_.erase(task);
  SeenTask& seen = runs_.try_emplace(task, task).first->second;
  seen.add(score);
  against_accepted_.observe(seen);
  against_latest_.observe(seen);
  ++told_;
}

void Today::give_up(int task) {
  pending_.erase(task);
  given_up_.insert(task);
}

bool Today::is_settled() const { return pending_.empty() && !next_task(); }

Estimate Today::estimate_of(const DayPosterior::Total& total) const {
  const double reach =
      two_sided_z(rules_.level) * std::sqrt(total.variance + baseline_->unseen_variance(runs_));
  return {total.mean, std::max(total.mean - reach, 0.0), std::min(total.mean + reach, 1.0),
          rules_.level};
}

Estimate Today::full_pass() const {
  return estimate_of(against_latest_.full_pass(baseline_->daily()));
}

DayJudgement Today::judge() const {
  DayJudgement made{.verdict = DayVerdict::first, .estimate = full_pass()};
  // A quiet history makes a move seem unlikely, yet the interval must hold on the day of one too.
  const Moves::Values any_size = against_latest_.any_size();
  for (const Moves::Values& prior : {baseline_->daily(), any_size}) {
    const Estimate over_reruns = estimate_of(against_latest_.over_reruns(prior));
    made.estimate.low = std::min(made.estimate.low, over_reruns.low);
    made.estimate.high = std::max(made.estimate.high, over_reruns.high);
  }
  made.baseline = made.estimate.score;
  if (baseline_->is_empty()) return made;
  const Question* answered = proven();
  const std::vector<const Question*> open = open_questions();
  for (const Question* question : open) {
    if (answered == nullptr &&
        evidence(*question) >= watch_constants.last_look_share * question->evidence_for)
      answered = question;
  }
  const TaskChances& level = answered != nullptr && answered->is_against_latest
                                 ? baseline_->latest()
                                 : baseline_->accepted();
  made.baseline = 0;
  for (int task = 0; task < level.tasks(); ++task) {
    const auto seen = runs_.find(task);
    made.baseline +=
        (level.is_known[task] || seen == runs_.end() ? level.mean(task) : seen->second.mean) /
        level.tasks();
  }
  made.could_miss = not_ruled_out(questions_[questions_.size() - 2]);
  const auto verdict_of = [](Side side) {
    return side == Side::down ? DayVerdict::worse : DayVerdict::better;
  };
  made.verdict = answered != nullptr ? verdict_of(answered->side) : DayVerdict::steady;
  for (const Side side : {Side::down, Side::up}) {
    if (made.verdict != DayVerdict::steady) break;
    const Baseline::Slide slide = baseline_->slide(runs_, side);
    const double needed =
        watch_constants.evidence_for_slide *
        (side == Side::up ? watch_constants.evidence_for_better / watch_constants.evidence_for_worse
                          : 1);
    if (slide.evidence < needed) continue;
    made.verdict = verdict_of(side);
    made.days = slide.days;
    made.baseline = slide.start;
  }
  made.is_open = made.verdict == DayVerdict::steady &&
                 std::ranges::contains(open, Side::down, &Question::side);
  return made;
}

}  // namespace fewrun
