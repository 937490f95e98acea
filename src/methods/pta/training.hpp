#pragma once

#include <Eigen/Core>
#include <array>
#include <span>
#include <vector>

#include "methods/pta/network.hpp"
#include "methods/pta/response.hpp"

namespace fewrun::pta {

struct Attempt {
  int system = 0;
  int task = 0;
  float score = 0;
  int trace = -1;  ///< Its column of `TrainingData::traces`, or -1.
};

/// A task that a system did not run has no attempt; it is not a failure.
struct TrainingData {
  int systems = 0;
  int tasks = 0;
  std::vector<Attempt> attempts;
  Eigen::MatrixXf traces;
};

struct Networks {
  Network agent;
  Network task;
  Network trace;
};

Networks random_networks(const TrainingData& data, const Random& random);

struct BatchLoss {
  double value = 0;
  std::array<Network::Parameters, 3> gradients;  ///< Of the agent, task and trace nets.
};

BatchLoss batch_loss(const Networks& networks, const TrainingData& data,
                     std::span<const Attempt> batch, const LossWeights& weights);

/// Adam on 80% of the attempts, for at most 50 epochs, keeping the weights whose student has the
/// best F1 on the rest and stopping after four epochs without a better one.
Networks train(const TrainingData& data, const LossWeights& weights, Random random);

std::vector<double> abilities(const Networks& networks);
std::vector<Item> items(const Networks& networks);
std::vector<Shift> shifts(const Network& trace_network, const Eigen::MatrixXf& traces);

}  // namespace fewrun::pta
