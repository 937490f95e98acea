#include "estimation/prior_transfer.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <set>

#include "fewrun/session.hpp"
#include "math/distributions.hpp"
#include "math/folds.hpp"

namespace fewrun {
namespace {

/// Keeps the log-odds of scores of 0 and 1 finite.
constexpr double log_odds_margin = 0.02;

double score_log_odds(double score) {
  return logit(log_odds_margin + (1 - 2 * log_odds_margin) * score);
}

/// The systems that ran both benchmarks, with their scores on the other one and on this one.
struct SharedSystems {
  std::vector<SystemInfo> systems;
  std::set<std::string> models;  ///< A system that is matched by name counts as one.
  std::vector<double> other_scores;
  std::vector<double> own_scores;
};

/// The least-squares line from the other benchmark's log-odds (x) to this one's (y).
struct TransferLine {
  double mean_x = 0;
  double sum_squares_x = 0;
  double mean_y = 0;
  double slope = 0;

  TransferLine(const Eigen::ArrayXd& other_scores, const Eigen::ArrayXd& own_scores) {
    const Eigen::ArrayXd x = other_scores.unaryExpr(&score_log_odds);
    const Eigen::ArrayXd y = own_scores.unaryExpr(&score_log_odds);
    mean_x = x.mean();
    sum_squares_x = std::max((x - mean_x).square().sum(), 1e-9);
    mean_y = y.mean();
    // Doing better on one agent benchmark is never taken as evidence of doing worse on another.
    slope = std::max(((x - mean_x) * (y - mean_y)).sum() / sum_squares_x, 0.0);
  }

  [[nodiscard]] double at(double score) const {
    const double chance = sigmoid(mean_y + slope * (score_log_odds(score) - mean_x));
    return std::clamp((chance - log_odds_margin) / (1 - 2 * log_odds_margin), 0.0, 1.0);
  }
};

SharedSystems shared_systems(const Leaderboard& other, std::span<const Standing> references,
                             bool by_name, bool by_model) {
  SharedSystems shared;
  for (const Standing& reference : references) {
    std::vector<const Standing*> found;
    if (by_name) found = other.by_name(reference);
    if (found.empty() && by_model) found = other.by_model(reference);
    if (found.empty()) continue;
    shared.systems.push_back(reference.system);
    shared.models.insert(by_name || reference.model.empty() ? reference.system.name
                                                            : reference.base_model);
    shared.other_scores.push_back(mean_score(found));
    shared.own_scores.push_back(reference.score);
  }
  return shared;
}

double score_variance(std::span<const Standing> references) {
  Eigen::ArrayXd scores(references.size());
  std::ranges::transform(references, scores.begin(), &Standing::score);
  return (scores - scores.mean()).square().mean();
}

ScorePrior along_line(const SharedSystems& shared, double score, double own_variance) {
  const auto count = std::ssize(shared.systems);
  const Eigen::ArrayXd other_scores = Eigen::ArrayXd::Map(shared.other_scores.data(), count);
  const Eigen::ArrayXd own_scores = Eigen::ArrayXd::Map(shared.own_scores.data(), count);
  double squares = own_variance;
  for (const Fold& fold : inner_folds(shared.systems, 20)) {
    const TransferLine line(other_scores(fold.training), own_scores(fold.training));
    for (const int system : fold.held_out) {
      squares += square(line.at(other_scores[system]) - own_scores[system]);
    }
  }
  const TransferLine line(other_scores, own_scores);
  const double leverage = square(score_log_odds(score) - line.mean_x) / line.sum_squares_x;
  const auto models = static_cast<double>(shared.models.size());
  const double sd = std::sqrt(squares / count * models / (models - 2) * (1 + leverage));
  return {.mean = line.at(score), .sd = std::clamp(sd, 0.005, 1.0)};
}

}  // namespace

std::optional<ScorePrior> transfer_score(const Standing& target, std::optional<double> stated,
                                         const Leaderboard& other,
                                         std::span<const Standing> references) {
  constexpr std::size_t enough_by_name = 8;
  std::vector<const Standing*> own;
  if (!stated) own = other.by_name(target);
  const bool by_name = stated || !own.empty();
  if (!by_name) own = other.by_model(target);
  if (!stated && own.empty()) return std::nullopt;
  SharedSystems shared = shared_systems(other, references, by_name, !by_name);
  if (by_name && shared.systems.size() < enough_by_name)
    shared = shared_systems(other, references, true, true);
  if (shared.models.size() < fewest_shared_models) return std::nullopt;

  PriorSource source{
      .benchmark = other.benchmark, .score = stated ? *stated : mean_score(own), .weight = 1};
  for (const Standing* entry : own) source.systems.push_back(entry->system.name);
  for (const SystemInfo& system : shared.systems) source.references.push_back(system.name);
  ScorePrior prior = along_line(shared, source.score, score_variance(references));
  prior.sources.push_back(std::move(source));
  return prior;
}

ScorePrior pool_priors(std::span<const ScorePrior> priors) {
  if (priors.size() == 1) return priors.front();
  Eigen::ArrayXd means(priors.size());
  Eigen::ArrayXd precisions(priors.size());
  std::ranges::transform(priors, means.begin(), &ScorePrior::mean);
  std::ranges::transform(priors, precisions.begin(),
                         [](const ScorePrior& prior) { return 1 / square(prior.sd); });
  const Eigen::ArrayXd shares = precisions / precisions.sum();
  ScorePrior pooled{.mean = std::clamp((shares * means).sum(), 0.0, 1.0)};
  pooled.sd = std::sqrt(1 / (shares * precisions).sum() +
                        (shares * (means - pooled.mean).square()).sum() / 2);
  for (int at = 0; at < shares.size(); ++at) {
    for (const PriorSource& source : priors[at].sources)
      pooled.sources.emplace_back(source).weight *= shares[at];
  }
  std::ranges::stable_sort(pooled.sources, std::greater(), &PriorSource::weight);
  return pooled;
}

}  // namespace fewrun
