#pragma once

#include <Eigen/Core>
#include <array>
#include <span>
#include <vector>

#include "methods/pta/network.hpp"
#include "methods/pta/response.hpp"

// Trains PTA-IRT's three networks together, on the mean over cells of the loss in response.hpp:
//
//   theta        = agent network(one-hot system)
//   (b, a, c, d) = task network(one-hot task)
//   (da, db)     = trace network(trace vector)
//
// The one-hot inputs mean that the first two networks say nothing of a new system or task. Early
// stopping validates on held-out cells of the same systems, so it does not measure how well the
// task parameters carry over to a new system.

namespace fewrun::pta {

/// One system's mean score on one task.
struct TrainingCell {
  int system = 0;
  int task = 0;
  float score = 0;
  int trace = -1;     ///< Its column of `TrainingData::traces`, or -1.
  float quality = 0;  ///< Of its trace: 1 if whole, less if damaged, and 0 if there is none.
};

/// A task that a system did not run has no cell, and does not count as a failure.
struct TrainingData {
  int systems = 0;
  int tasks = 0;
  std::vector<TrainingCell> cells;
  Eigen::MatrixXf traces;
};

struct Networks {
  Network agent;
  Network task;
  Network trace;
  /// Whether training stopped by itself, with a student that clearly beats a constant chance.
  bool converged = false;
};

Networks random_networks(const TrainingData& data, const Random& random);

struct BatchLoss {
  double value = 0;
  std::array<Network::Parameters, 3> gradients;  ///< Of the agent, task and trace nets.
};

BatchLoss batch_loss(const Networks& networks, const TrainingData& data,
                     std::span<const TrainingCell> batch, const LossWeights& weights);

/// Runs Adam on 80% of the cells for at most 200 epochs, and returns the weights whose student has
/// the least log loss on the rest. It stops after four epochs without a lower one. The authors stop
/// on F1, which levels off at once and so often keeps the random start.
Networks train(const TrainingData& data, const LossWeights& weights, Random random);

std::vector<double> abilities(const Networks& networks);
std::vector<Item> items(const Networks& networks);
std::vector<Shift> shifts(const Network& trace_network, const Eigen::MatrixXf& traces);

}  // namespace fewrun::pta
