#include "watch/today.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/random.hpp"
#include "math/distributions.hpp"
#include "model/constants.hpp"

namespace fewrun {
namespace {

Moves::Values only_move(int move) { return Eigen::Matrix<double, Moves::count, 1>::Unit(move); }

/// The rung of the ladder whose size is nearest to this one.
int rung_near(const DayPosterior& day, Side side, double size) {
  return std::ranges::min(std::views::iota(0, Moves::rungs), {}, [&](int rung) {
    return std::abs(std::abs(day.sizes()[Moves::of(side, rung)]) - size);
  });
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
          std::min(watch_constants.margin_scale / std::sqrt(baseline.tasks()), 0.25))),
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
  return question.is_against_latest ? Moves::unchanged(history_constants.level_doubt)
                                    : baseline_->unchanged();
}

double Today::evidence(const Question& question) const {
  return posterior_for(question).evidence(Moves::changed(question.side), unchanged_for(question));
}

std::optional<double> Today::not_ruled_out(const Question& question) const {
  const DayPosterior& day = posterior_for(question);
  std::optional<double> size;
  double excess = 0;
  for (int rung = Moves::rungs - 1; rung >= -1; --rung) {
    const int move = rung < 0 ? 0 : Moves::of(question.side, rung);
    const double own_size = std::abs(day.sizes()[move]);
    const double own_excess =
        std::log(day.evidence(only_move(move), unchanged_for(question)) / question.evidence_left);
    if (own_excess > 0)
      return size.transform([&](double larger) {
        return std::lerp(own_size, larger, own_excess / (own_excess - excess));
      });
    std::tie(size, excess) = std::pair(own_size, own_excess);
  }
  return size;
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
    const double room =
        std::abs(posterior_for(question).sizes()[Moves::of(question.side, Moves::rungs - 1)]);
    if (room < question.margin / 3) continue;
    if (not_ruled_out(question).value_or(1) > std::min(question.margin, room))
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
  std::vector<int> moves;
  for (const Question* question : questions)
    moves.push_back(Moves::of(
        question->side, rung_near(posterior_for(*question), question->side, question->margin)));
  return task_of_most(order_, [&](int task) {
    if (!may_run(task) || !baseline_->accepted().is_known[task] ||
        (!may_rerun && runs_.contains(task)))
      return 0.0;
    double divergence = 0;
    for (const auto& [question, move] : std::views::zip(questions, moves)) {
      const Moves::Values passes = posterior_for(*question).next_pass(task);
      divergence += (passes[move] - passes[0]) * (logit(passes[move]) - logit(passes[0]));
    }
    const double fresh = runs_.contains(task) ? square(1 - baseline_->noise().stickiness) : 1;
    constexpr double least_worth = 0.005;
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
  // A new change needs enough tasks to be explained, and to become a baseline.
  if (const Question* answered = proven();
      answered != nullptr && baseline_->open_days() == 0 &&
      std::ssize(runs_) + std::ssize(pending_) <
          watch_constants.share_for_change * baseline_->tasks()) {
    if (const std::optional<int> task = most_telling({&answered, 1}, false)) return task;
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

Estimate Today::estimate() const {
  const Moves::Values prior = baseline_->daily();
  const double z = two_sided_z(rules_.level);
  const auto pass = against_latest_.full_pass(prior);
  const auto reruns = against_latest_.over_reruns(prior);
  const auto end = [&](int sign) {
    const double furthest = std::max(sign * pass.mean + z * std::sqrt(pass.variance),
                                     sign * reruns.mean + z * std::sqrt(reruns.variance));
    return std::clamp(sign * furthest, 0.0, 1.0);
  };
  return {pass.mean, end(-1), end(1), rules_.level};
}

DayJudgement Today::judge() const {
  DayJudgement made{.verdict = DayVerdict::first, .estimate = estimate()};
  made.baseline = made.estimate.score;
  if (baseline_->is_empty()) return made;
  const Question* answered = proven();
  for (const Question* question :
       answered == nullptr ? open_questions() : std::vector<const Question*>()) {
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
                 std::ranges::contains(open_questions(), Side::down, &Question::side);
  return made;
}

}  // namespace fewrun
