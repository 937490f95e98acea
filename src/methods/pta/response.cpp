#include "methods/pta/response.hpp"

#include <algorithm>
#include <cmath>

#include "math/distributions.hpp"

namespace fewrun::pta {
namespace {

constexpr double largest_shift = 1.5;
constexpr double largest_floor = 0.3;
constexpr double shift_penalty = 0.01;

double logistic_part(const Item& item, double ability) {
  return sigmoid(std::clamp(item.slope * (ability - item.difficulty), -40.0, 40.0));
}

/// The derivative in `chance` of the cross-entropy, and so also of the divergence from `truth`.
double cross_entropy_derivative(double truth, double chance) {
  return (chance - truth) / (chance * (1 - chance));
}

/// The derivatives of the chance in ability, difficulty, slope, floor and ceiling.
Eigen::Vector<double, 5> chance_gradient(const Item& item, double ability) {
  const double part = logistic_part(item, ability);
  const double height = (item.ceiling - item.floor) * part * (1 - part);
  return {item.slope * height, -item.slope * height, (ability - item.difficulty) * height, 1 - part,
          part};
}

double ability_gradient(std::span<const Response> responses, double ability) {
  double outcomes = 0;
  double teacher = 0;
  int traced = 0;
  for (const Response& response : responses) {
    const double chance = response.item.chance(ability);
    const double derivative = response.item.derivative(ability);
    outcomes += derivative * cross_entropy_derivative(response.score, chance);
    if (!response.shift) continue;
    teacher += derivative * cross_entropy_derivative(
                                response.item.shifted(*response.shift).chance(ability), chance);
    ++traced;
  }
  return (outcomes / static_cast<double>(responses.size())) +
         (0.45 * teacher / std::max(traced, 1)) + (0.02 * ability);
}

}  // namespace

double cross_entropy(double truth, double chance) {
  return (-truth * std::log(chance)) - ((1 - truth) * std::log(1 - chance));
}

Shift Shift::from_outputs(const Eigen::Vector2d& outputs) {
  return {.slope = largest_shift * std::tanh(outputs[0]),
          .difficulty = largest_shift * std::tanh(outputs[1])};
}

Item Item::from_outputs(const Eigen::Vector4d& outputs) {
  const double softplus = std::max(outputs[1], 0.0) + std::log1p(std::exp(-std::abs(outputs[1])));
  const double floor = largest_floor * sigmoid(outputs[2]);
  return {.slope = 0.1 + softplus,
          .difficulty = outputs[0],
          .floor = floor,
          .ceiling = floor + ((1 - floor) * sigmoid(outputs[3]))};
}

Item Item::shifted(const Shift& shift) const {
  return {slope + shift.slope, difficulty + shift.difficulty, floor, ceiling};
}

double Item::chance(double ability) const {
  return std::clamp(floor + ((ceiling - floor) * logistic_part(*this, ability)), 1e-6, 1 - 1e-6);
}

double Item::derivative(double ability) const { return chance_gradient(*this, ability)[0]; }

double Item::information(double ability) const {
  const double probability = chance(ability);
  return square(derivative(ability)) / (probability * (1 - probability));
}

CellLoss cell_loss(const CellOutputs& outputs, double score, double quality,
                   const LossWeights& whole_weights, std::optional<double> fixed_teacher_chance) {
  const double ability = outputs[0];
  const Item item = Item::from_outputs(outputs.segment<4>(1));
  const double student = item.chance(ability);
  CellLoss loss{.value = cross_entropy(score, student)};
  double student_derivative = cross_entropy_derivative(score, student);
  Eigen::Vector<double, 5> parameter_gradient = Eigen::Vector<double, 5>::Zero();

  if (quality > 0) {
    const LossWeights weights{quality * whole_weights.teacher,
                              quality * whole_weights.distillation};
    const Shift shift = Shift::from_outputs(outputs.tail<2>());
    const Item teacher_item = item.shifted(shift);
    loss.teacher_chance = teacher_item.chance(ability);
    const double soft_target = fixed_teacher_chance.value_or(loss.teacher_chance);
    loss.value += (weights.teacher * cross_entropy(score, loss.teacher_chance)) +
                  (weights.distillation * (cross_entropy(soft_target, student) -
                                           cross_entropy(soft_target, soft_target))) +
                  (shift_penalty * (square(shift.slope) + square(shift.difficulty)));
    student_derivative += weights.distillation * cross_entropy_derivative(soft_target, student);
    parameter_gradient = weights.teacher * cross_entropy_derivative(score, loss.teacher_chance) *
                         chance_gradient(teacher_item, ability);
    const auto through_tanh = [](double slope, double size) {
      return (slope + (2 * shift_penalty * size)) *
             (largest_shift - (square(size) / largest_shift));
    };
    loss.gradient[5] = through_tanh(parameter_gradient[2], shift.slope);
    loss.gradient[6] = through_tanh(parameter_gradient[1], shift.difficulty);
  }

  parameter_gradient += student_derivative * chance_gradient(item, ability);
  const double ceiling_share = sigmoid(outputs[4]);
  loss.gradient[0] = parameter_gradient[0];
  loss.gradient[1] = parameter_gradient[1];
  loss.gradient[2] = parameter_gradient[2] * sigmoid(outputs[2]);
  loss.gradient[3] = (parameter_gradient[3] + (parameter_gradient[4] * (1 - ceiling_share))) *
                     item.floor * (1 - sigmoid(outputs[3]));
  loss.gradient[4] = parameter_gradient[4] * (1 - item.floor) * ceiling_share * (1 - ceiling_share);
  return loss;
}

double fit_ability(std::span<const Response> responses) {
  double rate = 0;
  for (const Response& response : responses) rate += response.score;
  rate /= static_cast<double>(responses.size());

  // The gradient ignores how the teacher's chance moves with ability, so a line search on the loss
  // can stall. Walk downhill until the gradient changes sign, which the prior ensures, then bisect.
  double near = logit(std::clamp(rate, 0.001, 0.999));
  const double direction = ability_gradient(responses, near) > 0 ? -1 : 1;
  const auto falls_at = [&](double ability) {
    return ability_gradient(responses, ability) * direction < 0;
  };
  double step = direction / 4;
  while (falls_at(near + step)) near += step;
  while (std::abs(step) > 1e-7) {
    step /= 2;
    if (falls_at(near + step)) near += step;
  }
  return near;
}

}  // namespace fewrun::pta
