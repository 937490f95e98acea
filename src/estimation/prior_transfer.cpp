#include "estimation/prior_transfer.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "core/lineage.hpp"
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

struct SharedSystems {
  std::vector<SystemInfo> systems;
  std::vector<double> there;
  std::vector<double> here;
};

struct TransferLine {
  double centre = 0;
  double spread = 0;  ///< The sum of squares about the centre.
  double height = 0;
  double slope = 0;

  TransferLine(const Eigen::ArrayXd& there, const Eigen::ArrayXd& here) {
    const Eigen::ArrayXd from = there.unaryExpr(&score_log_odds);
    const Eigen::ArrayXd to = here.unaryExpr(&score_log_odds);
    centre = from.mean();
    spread = std::max((from - centre).square().sum(), 1e-9);
    height = to.mean();
    // Doing better on one agent benchmark is never taken as evidence of doing worse on another.
    slope = std::max(((from - centre) * (to - height)).sum() / spread, 0.0);
  }

  [[nodiscard]] double at(double score) const {
    const double chance = sigmoid(height + slope * (score_log_odds(score) - centre));
    return std::clamp((chance - log_odds_margin) / (1 - 2 * log_odds_margin), 0.0, 1.0);
  }
};

std::optional<double> mean_score_of_model(const Leaderboard& board, const std::string& model) {
  const std::string key = model_key(model);
  double total = 0;
  int count = 0;
  for (const ReferenceSummary& entry : board.entries) {
    if (key.empty() || model_key(entry.system.model) != key) continue;
    total += entry.score;
    ++count;
  }
  return count > 0 ? std::optional(total / count) : std::nullopt;
}

SharedSystems shared_systems(const Leaderboard& other, std::span<const ReferenceSummary> references,
                             bool by_model) {
  SharedSystems shared;
  for (const ReferenceSummary& reference : references) {
    std::optional<double> score = other.score_of(reference.system.name);
    if (!score && by_model) score = mean_score_of_model(other, reference.system.model);
    if (!score) continue;
    shared.systems.push_back(reference.system);
    shared.there.push_back(*score);
    shared.here.push_back(reference.score);
  }
  return shared;
}

double score_variance(std::span<const ReferenceSummary> references) {
  Eigen::ArrayXd scores(references.size());
  std::ranges::transform(references, scores.begin(), &ReferenceSummary::score);
  return (scores - scores.mean()).square().mean();
}

}  // namespace

std::optional<double> Leaderboard::score_of(std::string_view system) const {
  for (const ReferenceSummary& entry : entries) {
    if (entry.system.name == system) return entry.score;
  }
  return std::nullopt;
}

Leaderboard leaderboard_of(const Calibration& calibration) {
  Leaderboard board{.benchmark = calibration.benchmark};
  for (const ReferenceSummary& reference : calibration.references) {
    if (2 * reference.tasks_run >= calibration.tasks.size()) board.entries.push_back(reference);
  }
  return board;
}

Leaderboard leaderboard_of(const References& references) {
  Leaderboard board{.benchmark = references.benchmark};
  for (int system = 0; system < references.outcomes.systems(); ++system) {
    const auto tasks_run = references.outcomes.tasks_run(system);
    const std::optional<double> score = references.outcomes.mean_score(system);
    if (score && 2 * tasks_run >= references.outcomes.tasks()) {
      board.entries.push_back({references.systems[system], *score, tasks_run});
    }
  }
  return board;
}

std::optional<ScorePrior> transfer_score(double score, const Leaderboard& other,
                                         std::span<const ReferenceSummary> references) {
  constexpr std::size_t enough_by_name = 8;
  SharedSystems shared = shared_systems(other, references, false);
  if (shared.systems.size() < enough_by_name) shared = shared_systems(other, references, true);
  const auto count = std::ssize(shared.systems);
  if (count < fewest_shared_systems) return std::nullopt;

  const Eigen::ArrayXd there = Eigen::ArrayXd::Map(shared.there.data(), count);
  const Eigen::ArrayXd here = Eigen::ArrayXd::Map(shared.here.data(), count);
  // One imagined error as large as the references' own spread keeps a lucky few from looking sure.
  double squares = score_variance(references);
  for (const Fold& fold : inner_folds(shared.systems, 20)) {
    const TransferLine line(there(fold.training), here(fold.training));
    for (const int system : fold.held_out) {
      squares += square(line.at(there[system]) - here[system]);
    }
  }
  const TransferLine line(there, here);
  const double leverage = square(score_log_odds(score) - line.centre) / line.spread;
  const double sd = std::sqrt(squares / (count - 2.0) * (1 + leverage));
  return ScorePrior{.mean = line.at(score), .sd = std::clamp(sd, 0.005, 1.0)};
}

}  // namespace fewrun
