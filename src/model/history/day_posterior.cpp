#include "model/history/day_posterior.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "math/distributions.hpp"
#include "model/constants.hpp"

namespace fewrun {

DayPosterior::DayPosterior(TaskChances before, RunNoise noise, double odd_task)
    : before_(std::move(before)), noise_(noise) {
  static const ChanceWeights anew = chance_prior(0.5);
  for (auto& [weight, by_task] : before_.accounts) {
    by_task = (static_cast<float>(1 - odd_task) * by_task).colwise() +
              static_cast<float>(odd_task) * anew;
    accounts_.emplace_back(Moves::expected_chances() * by_task,
                           ByMoveAndTask::Zero(Moves::count, before_.tasks()),
                           Moves::Values::Constant(std::log(weight)));
    sizes_ += weight * accounts_.back().next_passes.rowwise().mean().cast<double>();
  }
  sizes_ -= double(sizes_[0]);
  weigh_accounts();
}

void DayPosterior::set_likelihood(int task, const Observed& seen) {
  const ChanceWeights& likelihood =
      (observed_[task] = {(seen.likelihood / seen.likelihood.maxCoeff()).cwiseMax(1e-12F),
                          seen.mean})
          .likelihood;
  for (auto [prior, own] : std::views::zip(before_.accounts, accounts_)) {
    const auto moved = Moves::apply(prior.by_task.col(task));
    const Eigen::Array<float, Moves::count, 1> evidence = moved.transpose() * likelihood;
    own.next_passes.col(task) =
        (moved.transpose() * likelihood.cwiseProduct(chance_grid())).array() / evidence;
    if (!before_.is_known[task]) continue;
    own.log_likelihoods += (evidence.log() - own.log_evidence.col(task)).cast<double>();
    own.log_evidence.col(task) = evidence.log();
  }
}

void DayPosterior::weigh_accounts() {
  const double highest =
      std::ranges::max(accounts_ | std::views::transform([](const UnderAccount& one) {
                         return one.log_likelihoods.maxCoeff();
                       }));
  likelihoods_.setZero();
  for (UnderAccount& own : accounts_)
    likelihoods_ += own.shares = (own.log_likelihoods - highest).max(-600).exp();
  for (UnderAccount& own : accounts_) own.shares /= likelihoods_;
}

void DayPosterior::observe(const SeenTask& runs) {
  set_likelihood(runs.task, {noise_.likelihood(runs), runs.mean});
  weigh_accounts();
}

void DayPosterior::observe(std::span<const DayRuns* const> days) {
  std::map<int, Observed> pooled;
  for (const DayRuns* day : days) {
    for (const auto& [task, runs] : *day) {
      ChanceWeights& likelihood =
          pooled.try_emplace(task, ChanceWeights::Ones(), runs.mean).first->second.likelihood;
      likelihood = likelihood.cwiseProduct(noise_.likelihood(runs)).cwiseMax(1e-30F);
      likelihood /= likelihood.maxCoeff();
    }
  }
  for (const auto& [task, seen] : pooled) set_likelihood(task, seen);
  weigh_accounts();
}

double DayPosterior::evidence_at(Side side, double size, const Moves::Values& against) const {
  double total = 0;
  for (const MoveKind kind : move_kinds) {
    int rung = 0;
    while (rung + 1 < Moves::rungs && std::abs(sizes_[Moves::of(side, kind, rung)]) < size) ++rung;
    const int above = Moves::of(side, kind, rung);
    const int below = rung > 0 ? above - 1 : 0;
    const double share = std::min(
        (size - std::abs(sizes_[below])) / (std::abs(sizes_[above] - sizes_[below]) + 1e-12), 1.0);
    total +=
        std::exp(std::lerp(std::log(likelihoods_[below]), std::log(likelihoods_[above]), share));
  }
  return total / move_kinds.size() / (against * likelihoods_).sum();
}

Moves::Values DayPosterior::any_size() const {
  // Each move stands for the sizes up to half way to its neighbours on the ladder.
  Moves::Values prior = Moves::Values::Zero();
  for (const Side side : {Side::down, Side::up}) {
    for (const MoveKind kind : move_kinds) {
      for (int rung = 0, below = 0; rung < Moves::rungs; ++rung) {
        const int move = Moves::of(side, kind, rung);
        const double gap = std::abs(sizes_[move] - sizes_[below]) + 1e-9;
        prior[move] += gap;
        prior[std::exchange(below, move)] += gap;
      }
    }
  }
  prior /= prior.sum();
  prior[Moves::outage] = history_constants.outage;
  return prior / prior.sum();
}

Moves::Values DayPosterior::next_pass(int task) const {
  Moves::Values chances = Moves::Values::Zero();
  for (const UnderAccount& own : accounts_)
    chances += own.shares * own.next_passes.col(task).cast<double>();
  return chances;
}

DayPosterior::Total DayPosterior::total(const Moves::Values& prior, const auto& means_of) const {
  Total made;
  for (const UnderAccount& own : accounts_) {
    const Moves::Values shares = posterior(prior) * own.shares;
    const auto [means, variances] = means_of(own);
    const Moves::Values totals = means.template cast<double>().rowwise().mean();
    made.mean += (shares * totals).sum();
    made.variance += (shares * (totals.square() + variances / square(before_.tasks()))).sum();
  }
  return {made.mean, std::max(made.variance - square(made.mean), 0.0)};
}

DayPosterior::Total DayPosterior::full_pass(const Moves::Values& prior) const {
  return total(prior, [&](const UnderAccount& own) {
    ByMoveAndTask means = own.next_passes;
    ByMoveAndTask variances = means * (1 - means);
    for (const auto& [task, seen] : observed_) {
      means.col(task) = static_cast<float>(seen.mean);
      variances.col(task) = 0;
    }
    return std::pair<ByMoveAndTask, Moves::Values>(means, variances.rowwise().sum().cast<double>());
  });
}

DayPosterior::Total DayPosterior::over_reruns(const Moves::Values& prior) const {
  double variance = 0;
  for (const auto& [weight, by_task] : after(prior).accounts) {
    const Eigen::ArrayXf means = by_task.transpose() * chance_grid();
    variance +=
        weight * ((by_task.transpose() * chance_grid().cwiseAbs2()).array() - means.square()).sum();
  }
  return total(prior, [&](const UnderAccount& own) {
    return std::pair<const ByMoveAndTask&, double>(own.next_passes, variance);
  });
}

TaskChances DayPosterior::after(const Moves::Values& prior) const {
  constexpr double least_weight = 1e-4;
  TaskChances left{.is_known = before_.is_known};
  for (const auto& [account, own] : std::views::zip(before_.accounts, accounts_)) {
    Moves::Values shares = posterior(prior) * own.shares;
    const double weight = shares.sum();
    if (weight < least_weight) continue;
    shares /= weight;
    auto& by_task =
        left.accounts.emplace_back(weight, Moves::mixed(shares) * account.by_task).by_task;
    for (const auto& [task, seen] : observed_) {
      const Eigen::Matrix<float, chance_points, Moves::count> weighed =
          seen.likelihood.asDiagonal() * Moves::apply(account.by_task.col(task));
      by_task.col(task) =
          weighed * (shares.cast<float>() / weighed.colwise().sum().transpose().array()).matrix();
      left.is_known[task] = true;
    }
  }
  return left;
}

}  // namespace fewrun
