#pragma once

#include <Eigen/Core>
#include <array>
#include <span>

#include "core/random.hpp"

// The two-layer perceptron of which PTA-IRT's three networks are made, and its optimiser:
//
//   outputs = W2 activation(W1 inputs + b1) + b2.

namespace fewrun::pta {

enum class Activation { relu, gelu };

/// A batch has one column for each example.
struct Network {
  /// The first layer's weights and biases, then the second's.
  using Parameters = std::array<Eigen::MatrixXf, 4>;

  struct Pass {
    Eigen::MatrixXf hidden;  ///< After the activation.
    Eigen::MatrixXf slopes;  ///< The activation's derivative at each hidden unit.
    Eigen::MatrixXf outputs;
  };

  Parameters parameters;
  Activation activation = Activation::relu;

  [[nodiscard]] Pass forward(const Eigen::MatrixXf& inputs) const;
  /// For one-hot inputs, given by the index of the 1.
  [[nodiscard]] Pass forward(std::span<const int> inputs) const;

  /// A loss's gradient in the parameters, from its gradient in `pass.outputs`.
  [[nodiscard]] Parameters backward(const Eigen::MatrixXf& inputs, const Pass& pass,
                                    const Eigen::MatrixXf& output_gradient) const;
  [[nodiscard]] Parameters backward(std::span<const int> inputs, const Pass& pass,
                                    const Eigen::MatrixXf& output_gradient) const;
};

/// Makes a network of 64 hidden units, each parameter uniform on ±1/sqrt(its layer's input width).
Network random_network(int inputs, int outputs, Activation activation, Random random);

/// Adam with rate 0.001 and coupled weight decay 1e-4.
class Adam {
 public:
  explicit Adam(const Network& network);
  void step(Network& network, const Network::Parameters& gradient);

 private:
  Network::Parameters means_;
  Network::Parameters squares_;
  int steps_ = 0;
};

}  // namespace fewrun::pta
