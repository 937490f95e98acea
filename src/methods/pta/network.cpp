#include "methods/pta/network.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace fewrun::pta {
namespace {

constexpr int hidden_units = 64;

enum Part { first_weights, first_biases, second_weights, second_biases };

Network::Pass finish_pass(const Network& network, Eigen::MatrixXf sums) {
  sums.colwise() += network.parameters[first_biases].col(0);
  Network::Pass pass;
  if (network.activation == Activation::relu) {
    pass.hidden = sums.cwiseMax(0);
    pass.slopes = (sums.array() > 0).cast<float>();
  } else {
    constexpr float root_two = std::numbers::sqrt2_v<float>;
    const Eigen::ArrayXXf cdf =
        sums.unaryExpr([](float x) { return (1 + std::erf(x / root_two)) / 2; });
    pass.hidden = sums.array() * cdf;
    pass.slopes = cdf + sums.array() * (-sums.array().square() / 2).exp() *
                            (std::numbers::inv_sqrtpi_v<float> / root_two);
  }
  pass.outputs = network.parameters[second_weights] * pass.hidden;
  pass.outputs.colwise() += network.parameters[second_biases].col(0);
  return pass;
}

/// Fills in `gradient` except for the first layer's weights, and returns the gradient with respect
/// to that layer's pre-activations.
Eigen::MatrixXf backward_to_sums(const Network& network, const Network::Pass& pass,
                                 const Eigen::MatrixXf& output_gradient,
                                 Network::Parameters& gradient) {
  gradient[second_weights] = output_gradient * pass.hidden.transpose();
  gradient[second_biases] = output_gradient.rowwise().sum();
  Eigen::MatrixXf sums = network.parameters[second_weights].transpose() * output_gradient;
  sums.array() *= pass.slopes.array();
  gradient[first_biases] = sums.rowwise().sum();
  return sums;
}

}  // namespace

Network::Pass Network::forward(const Eigen::MatrixXf& inputs) const {
  return finish_pass(*this, parameters[first_weights] * inputs);
}

Network::Pass Network::forward(std::span<const int> inputs) const {
  Eigen::MatrixXf sums(parameters[first_weights].rows(), inputs.size());
  for (int example = 0; example < inputs.size(); ++example) {
    sums.col(example) = parameters[first_weights].col(inputs[example]);
  }
  return finish_pass(*this, std::move(sums));
}

Network::Parameters Network::backward(const Eigen::MatrixXf& inputs, const Pass& pass,
                                      const Eigen::MatrixXf& output_gradient) const {
  Parameters gradient;
  const Eigen::MatrixXf sums = backward_to_sums(*this, pass, output_gradient, gradient);
  gradient[first_weights] = sums * inputs.transpose();
  return gradient;
}

Network::Parameters Network::backward(std::span<const int> inputs, const Pass& pass,
                                      const Eigen::MatrixXf& output_gradient) const {
  Parameters gradient;
  const Eigen::MatrixXf sums = backward_to_sums(*this, pass, output_gradient, gradient);
  gradient[first_weights].setZero(sums.rows(), parameters[first_weights].cols());
  for (int example = 0; example < inputs.size(); ++example) {
    gradient[first_weights].col(inputs[example]) += sums.col(example);
  }
  return gradient;
}

Network random_network(int inputs, int outputs, Activation activation, Random random) {
  const auto uniform = [&](int rows, int columns, int width) {
    Eigen::MatrixXf matrix(rows, columns);
    for (float& entry : matrix.reshaped()) {
      entry = static_cast<float>(((2 * random.uniform()) - 1) / std::sqrt(std::max(width, 1)));
    }
    return matrix;
  };
  return {.parameters = {uniform(hidden_units, inputs, inputs), uniform(hidden_units, 1, inputs),
                         uniform(outputs, hidden_units, hidden_units),
                         uniform(outputs, 1, hidden_units)},
          .activation = activation};
}

Adam::Adam(const Network& network) : means_(network.parameters) {
  for (Eigen::MatrixXf& part : means_) part.setZero();
  squares_ = means_;
}

void Adam::step(Network& network, const Network::Parameters& gradient) {
  constexpr float rate = 1e-3F;
  constexpr float decay = 1e-4F;
  constexpr float beta1 = 0.9F;
  constexpr float beta2 = 0.999F;
  ++steps_;
  const auto mean_scale = static_cast<float>(1 / (1 - std::pow(beta1, steps_)));
  const auto square_scale = static_cast<float>(1 / (1 - std::pow(beta2, steps_)));
  for (std::size_t part = 0; part < gradient.size(); ++part) {
    auto values = network.parameters[part].array();
    auto mean = means_[part].array();
    auto square = squares_[part].array();
    // The offset keeps weights that only decay from sinking into slow denormal numbers.
    const Eigen::ArrayXXf slope = gradient[part].array() + decay * values + 1e-12F;
    mean = beta1 * mean + (1 - beta1) * slope;
    square = beta2 * square + (1 - beta2) * (slope.square() + 1e-24F);
    values -= rate * mean_scale * mean / ((square_scale * square).sqrt() + 1e-8F);
  }
}

}  // namespace fewrun::pta
