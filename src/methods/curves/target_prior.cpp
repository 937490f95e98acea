#include "methods/curves/target_prior.hpp"

#include <algorithm>

#include "fewrun/error.hpp"
#include "math/distributions.hpp"

namespace fewrun {
namespace {

/// The standard deviation of the change between two versions of an agent, on the arcsine scale. It
/// is about 5 points at a middling score.
constexpr double version_drift = 0.05;
constexpr double share_of_wrong_hints = 0.1;

Eigen::VectorXd arcsine_scores(const Eigen::VectorXf& scores) {
  return scores.cast<double>().unaryExpr(&arcsine_of);
}

}  // namespace

TargetPrior::TargetPrior(std::vector<SystemInfo> references, const Eigen::VectorXf& scores)
    : references_(std::move(references)),
      arcsines_(arcsine_scores(scores)),
      variances_(LineageRegression(references_, arcsines_).fit_variances()) {}

TargetPrior::TargetPrior(const Json& saved, const Eigen::VectorXf& scores)
    : arcsines_(arcsine_scores(scores)), variances_(saved.at("variances")) {
  for (const Json& row : saved.at("references")) {
    references_.push_back(
        {.name = row.at(0), .model = row.at(1), .harness = row.at(2), .date = row.at(3)});
  }
  if (std::ssize(references_) != arcsines_.size()) fail("its references and their scores disagree");
}

Json TargetPrior::save() const {
  Json rows = Json::array();
  for (const SystemInfo& system : references_) {
    rows.push_back({system.name, system.model, system.harness, system.date});
  }
  return {{"references", rows}, {"variances", variances_}};
}

std::optional<int> TargetPrior::find_reference(std::string_view name) const {
  const auto found = std::ranges::find(references_, name, &SystemInfo::name);
  if (name.empty() || found == references_.end()) return std::nullopt;
  return found - references_.begin();
}

std::vector<NormalForecast> TargetPrior::forecasts(const TargetInfo& target) const {
  std::vector<NormalForecast> all;
  if (const auto like = find_reference(target.like))
    all.push_back({arcsines_[*like], version_drift});
  if (const auto& prior = target.prior) {
    const double width = arcsine_of(prior->mean + prior->sd) - arcsine_of(prior->mean - prior->sd);
    all.push_back({arcsine_of(prior->mean), width / 2});
  }
  if (!(target.model.empty() && target.harness.empty() && target.date.empty())) {
    const auto forecast =
        LineageRegression(references_, arcsines_)
            .predict({.model = target.model, .harness = target.harness, .date = target.date},
                     variances_);
    if (forecast) all.push_back(*forecast);
  }
  return all;
}

Eigen::ArrayXd TargetPrior::weights(const TargetInfo& target, const ScoreGrid& grid) const {
  const std::vector<NormalForecast> hints = forecasts(target);
  if (hints.empty()) return grid.population;

  const double grid_step = grid.arcsines[1] - grid.arcsines[0];
  double precision = 0;
  double centre = 0;
  double variance = 1;
  for (const auto& [mean, sd] : hints) {
    const double own_variance = square(std::max(sd, grid_step));
    precision += 1 / own_variance;
    centre += (mean - centre) / own_variance / precision;
    variance = std::min(variance, own_variance);
  }
  for (const auto& [mean, sd] : hints) {
    variance += square((mean - centre) / std::max(sd, grid_step)) / precision / 2;
  }
  // Student's t with 5 degrees of freedom and this variance.
  const Eigen::ArrayXd hinted =
      (1 + (grid.arcsines - centre).square() / (3 * variance)).cube().inverse();
  return (1 - share_of_wrong_hints) * hinted / hinted.sum() +
         share_of_wrong_hints * grid.population;
}

}  // namespace fewrun
