#include "methods/curves/explanations.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "math/distributions.hpp"
#include "math/kernels.hpp"

namespace fewrun {
namespace {

/// An explanation with these latitudes, and as yet no prior on ability.
Explanation with_latitude(const TaskFeatures& features, const Latitude& latitude) {
  Explanation made{.widening = latitude.widening,
                   .mean = Eigen::VectorXd::Zero(features.count()),
                   .sd = Eigen::VectorXd::Constant(features.count(), latitude.groups)};
  made.sd[TaskFeatures::stretch] = latitude.stretch;
  made.sd.segment(TaskFeatures::first_band, features.bands).setConstant(latitude.bands);
  made.sd.segment(features.first_factor(), features.factors).setConstant(latitude.factors);
  return made;
}

/// Sets the prior on ability so that the explanation expects this score, and sets the noise to that
/// of the curves at that ability.
void expect_score(Explanation& explanation, const NormalForecast& arcsine, const Latitude& latitude,
                  const CurvesCalibration& calibration) {
  const TaskFeatures& features = calibration.features;
  // The logit of a score runs off near 0 and 1, so the prior's ends stay this far inside.
  constexpr double margin = 0.06;
  const auto logit_at = [&](double deviations) {
    const double angle =
        std::clamp(arcsine.mean + deviations * arcsine.sd, margin, std::numbers::pi / 2 - margin);
    return logit(square(std::sin(angle)));
  };
  const double centre = (logit_at(1) + logit_at(-1)) / 2;
  double& ability = explanation.mean[TaskFeatures::ability];
  ability = centre - calibration.model.curves.centre;
  // At a middling score the logit moves four times as fast as the arcsine, and elsewhere faster.
  const double sd = explanation.sd[TaskFeatures::ability] =
      std::max((logit_at(1) - logit_at(-1)) / 2, 4 * arcsine.sd);

  explanation.noise = static_cast<float>(latitude.curve_doubt) *
                      calibration.model.curves.variances(static_cast<float>(centre));
  explanation.variances = explanation.noise + (features.columns.array().square().matrix() *
                                               explanation.sd.cast<float>().cwiseAbs2())
                                                  .array();

  // Noise draws chances towards a half, so Newton's method corrects the ability for it.
  const double wanted = sigmoid(centre / std::sqrt(1 + logistic_flattening * square(sd)));
  for (int round = 0; round < 3; ++round) {
    const auto [chances, slopes] =
        mean_chances(features.log_odds(explanation.mean), explanation.variances, 1);
    const double steepness = (slopes * features.columns.col(TaskFeatures::ability).array()).mean();
    ability += std::clamp((wanted - chances.mean()) / std::max(steepness, 0.01), -1.0, 1.0);
  }
}

Explanation expecting(const CurvesCalibration& calibration, const NormalForecast& score,
                      const Latitude& latitude) {
  Explanation made = with_latitude(calibration.features, latitude);
  expect_score(made, score, latitude, calibration);
  return made;
}

Explanation later_version(const CurvesCalibration& calibration, int like) {
  const MixtureConstants& constants = calibration.constants.mixture;
  const TaskFeatures& features = calibration.features;
  Explanation version = with_latitude(features, constants.ordinary);
  version.mean.segment(features.first_factor(), features.factors) =
      calibration.model.factors.factor_scores.row(like).cast<double>();
  expect_score(version, {arcsine_of(calibration.model.scores[like]), constants.version_step},
               constants.ordinary, calibration);
  return version;
}

}  // namespace

CurvesCalibration::CurvesCalibration(CurveModel fitted, std::vector<SystemInfo> references,
                                     const std::vector<TaskGroup>& groups,
                                     const CurveConstants& used)
    : constants(used),
      model(std::move(fitted)),
      features(model, groups, constants),
      prior(std::move(references), model, constants) {}

std::vector<Explanation> explanations(const CurvesCalibration& calibration,
                                      std::optional<NormalForecast> hinted,
                                      std::optional<int> like) {
  using enum Explanation::Kind;
  const MixtureConstants& constants = calibration.constants.mixture;
  const TargetPrior& prior = calibration.prior;
  std::vector<Explanation> all;
  const auto add = [&](Explanation explanation, Explanation::Kind kind, double weight,
                       double crash_rate = 0) {
    explanation.kind = kind;
    explanation.weight = weight;
    explanation.crash_rate = crash_rate;
    if (weight > 0) all.push_back(std::move(explanation));
  };

  const NormalForecast score = hinted.value_or(prior.usual());
  const Explanation plain = expecting(calibration, score, constants.ordinary);
  add(plain, ordinary, 1);
  add(expecting(calibration, hinted.value_or(prior.stronger()), constants.stranger), stranger,
      constants.stranger_weight);
  add(plain, crashes, constants.few_crashes_weight, constants.few_crashes);
  add(plain, crashes, constants.many_crashes_weight, constants.many_crashes);
  if (!calibration.features.groups.empty()) {
    Latitude free_groups = constants.ordinary;
    free_groups.groups = constants.group_latitude;
    add(expecting(calibration, score, free_groups), group, constants.group_weight);
  }
  if (like) add(later_version(calibration, *like), version, constants.version_weight);
  if (hinted) {
    const double wrong = calibration.constants.prior.wrong_hint_weight;
    add(expecting(calibration, prior.usual(), constants.ordinary), ordinary, wrong);
    add(expecting(calibration, prior.stronger(), constants.stranger), stranger,
        wrong * constants.stranger_weight);
  }
  return all;
}

}  // namespace fewrun
