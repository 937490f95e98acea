#include "methods/pta/training.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace fewrun::pta {
namespace {

constexpr std::size_t batch_size = 256;
constexpr int most_epochs = 200;
constexpr int patience = 4;
/// An epoch of the paper's smallest benchmark has this many batches. With fewer, early stopping
/// ends training before the networks have learnt anything, so an epoch repeats a smaller data set.
constexpr int least_batches_per_epoch = 25;

Eigen::MatrixXd outputs_for_each_input(const Network& network) {
  std::vector<int> inputs(network.parameters.front().cols());
  std::ranges::iota(inputs, 0);
  return network.forward(inputs).outputs.cast<double>();
}

double mean_log_loss(std::span<const TrainingCell> cells, const auto& chance_of) {
  double total = 0;
  for (const TrainingCell& cell : cells) total += cross_entropy(cell.score, chance_of(cell));
  return total / static_cast<double>(cells.size());
}

double student_loss(const Networks& networks, std::span<const TrainingCell> cells) {
  const std::vector<double> ability = abilities(networks);
  const std::vector<Item> item = items(networks);
  return mean_log_loss(cells, [&](const TrainingCell& cell) {
    return item[cell.task].chance(ability[cell.system]);
  });
}

double loss_of_constant(std::span<const TrainingCell> fitting,
                        std::span<const TrainingCell> cells) {
  double passes = 1;
  for (const TrainingCell& cell : fitting) passes += cell.score;
  const double chance = passes / static_cast<double>(fitting.size() + 2);
  return mean_log_loss(cells, [&](const TrainingCell& /*cell*/) { return chance; });
}

}  // namespace

Networks random_networks(const TrainingData& data, const Random& random) {
  return {.agent = random_network(data.systems, 1, Activation::relu, random.fork("agent")),
          .task = random_network(data.tasks, 4, Activation::relu, random.fork("task")),
          .trace = random_network(data.traces.rows(), 2, Activation::gelu, random.fork("trace"))};
}

BatchLoss batch_loss(const Networks& networks, const TrainingData& data,
                     std::span<const TrainingCell> batch, const LossWeights& weights) {
  const Eigen::Index size = std::ssize(batch);
  std::vector<int> systems;
  std::vector<int> tasks;
  Eigen::MatrixXf traces = Eigen::MatrixXf::Zero(data.traces.rows(), size);
  for (const TrainingCell& cell : batch) {
    if (cell.trace >= 0) traces.col(std::ssize(systems)) = data.traces.col(cell.trace);
    systems.push_back(cell.system);
    tasks.push_back(cell.task);
  }
  const Network::Pass agent = networks.agent.forward(systems);
  const Network::Pass task = networks.task.forward(tasks);
  const Network::Pass trace = networks.trace.forward(traces);

  Eigen::MatrixXf outputs(CellOutputs::RowsAtCompileTime, size);
  outputs << agent.outputs, task.outputs, trace.outputs;
  Eigen::MatrixXf slopes(outputs.rows(), size);
  double total = 0;
  for (int index = 0; index < size; ++index) {
    const CellLoss loss = cell_loss(outputs.col(index).cast<double>(), batch[index].score,
                                    batch[index].quality, weights);
    total += loss.value;
    slopes.col(index) = (loss.gradient / size).cast<float>();
  }
  return {.value = total / static_cast<double>(size),
          .gradients = {networks.agent.backward(systems, agent, slopes.topRows(1)),
                        networks.task.backward(tasks, task, slopes.middleRows(1, 4)),
                        networks.trace.backward(traces, trace, slopes.bottomRows(2))}};
}

Networks train(const TrainingData& data, const LossWeights& weights, Random random) {
  Networks networks = random_networks(data, random);
  std::vector<TrainingCell> fitting = data.cells;
  random.shuffle(fitting);
  const std::vector<TrainingCell> validation(fitting.begin() + (std::ssize(fitting) * 4 / 5),
                                             fitting.end());
  fitting.resize(fitting.size() - validation.size());

  Adam agent(networks.agent);
  Adam task(networks.task);
  Adam trace(networks.trace);
  Networks best = networks;
  double least_loss = std::numeric_limits<double>::infinity();
  int stale = 0;
  for (int epoch = 0; epoch < most_epochs && stale < patience; ++epoch, ++stale) {
    for (int batches = 0; batches < least_batches_per_epoch && !fitting.empty();) {
      random.shuffle(fitting);
      for (std::size_t first = 0; first < fitting.size(); first += batch_size, ++batches) {
        const std::span batch(&fitting[first], std::min(batch_size, fitting.size() - first));
        const BatchLoss loss = batch_loss(networks, data, batch, weights);
        agent.step(networks.agent, loss.gradients[0]);
        task.step(networks.task, loss.gradients[1]);
        trace.step(networks.trace, loss.gradients[2]);
      }
    }
    if (const double loss = student_loss(networks, validation); loss < least_loss - 1e-4) {
      least_loss = loss;
      best = networks;
      stale = -1;
    }
  }
  best.converged = stale >= patience && least_loss < 0.98 * loss_of_constant(fitting, validation);
  return best;
}

std::vector<double> abilities(const Networks& networks) {
  const Eigen::MatrixXd outputs = outputs_for_each_input(networks.agent);
  return {outputs.data(), outputs.data() + outputs.size()};
}

std::vector<Item> items(const Networks& networks) {
  const Eigen::MatrixXd outputs = outputs_for_each_input(networks.task);
  std::vector<Item> all;
  for (const auto& task : outputs.colwise()) all.push_back(Item::from_outputs(task));
  return all;
}

std::vector<Shift> shifts(const Network& trace_network, const Eigen::MatrixXf& traces) {
  const Eigen::MatrixXd outputs = trace_network.forward(traces).outputs.cast<double>();
  std::vector<Shift> all;
  for (const auto& trace : outputs.colwise()) all.push_back(Shift::from_outputs(trace));
  return all;
}

}  // namespace fewrun::pta
