#pragma once

#include <span>
#include <vector>

#include "methods/method.hpp"

// The abilities of two systems, and which tasks would tell them apart.
//
//     P(pass) = 0.01 + 0.98 * sigmoid(intercept + slope * ability)
//
// The curves are taken as known, and tasks as independent given ability. A task counts once, by its
// mean score, however many trials it has. Ability has the prior Normal(0, variance 6), except that
// the system with fewer tasks has Normal(the other's estimate, the other's variance + 3). The
// posterior is approximated by a normal at its mode, with the gradient and information of plain
// logistic regression.
//
// One ability cannot describe a change that hits easy and hard tasks alike, such as random crashes.
// Tasks may then be chosen poorly, but the test in paired_evidence.hpp stays valid.

namespace fewrun {

/// The calibration's own curves, rescaled to a mean slope of 1. Where its method has none, the
/// intercept is the logit of the references' pass rate, and the slope is 1.
std::vector<TaskCurve> ability_curves(const Calibration& calibration);

/// It stays between 1% and 99%, so that no single outcome can dominate a likelihood.
double chance_at(const TaskCurve& curve, double ability);

/// The normal approximation to the posterior of one system's ability.
struct AbilityEstimate {
  double ability = 0;
  double variance = 1;
};

struct PairAbilities {
  AbilityEstimate first;
  AbilityEstimate second;
};

/// `first` and `second` are the tasks on which each system has a score; they need not be the same.
PairAbilities estimate_pair_abilities(std::span<const TaskCurve> curves,
                                      std::span<const Cell> first, std::span<const Cell> second);

/// How well a task separates the two systems: E[d]^2 / E[d^2], where d is the difference of two
/// independent outcomes. It is evaluated with the abilities set apart by their root-mean-square gap
/// under the posterior.
///
/// It is symmetric in the systems and does not look at their outcomes on the task. Choosing tasks
/// that one system failed would make even a rerun of that system look better.
double separating_power(const TaskCurve& curve, const PairAbilities& abilities);

}  // namespace fewrun
