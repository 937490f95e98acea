#include "methods/geometry/linear_probe.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <vector>

#include "math/linear_algebra.hpp"

namespace fewrun {
namespace {

constexpr int probe_folds = 5;

/// The labels that a fit to the `training` columns gives to the `tested` ones.
std::vector<int> predicted_labels(const Eigen::MatrixXf& vectors, std::span<const int> labels,
                                  const std::vector<int>& training,
                                  const std::vector<int>& tested) {
  std::map<int, std::vector<int>> members;
  for (const int column : training) members[labels[column]].push_back(column);

  // With classes weighted equally, the right-hand side of a one-hot regression is the class means.
  std::vector<int> classes;
  Eigen::MatrixXf means(vectors.rows(), members.size());
  for (const auto& [label, columns] : members) {
    means.col(std::ssize(classes)) = vectors(Eigen::placeholders::all, columns).rowwise().mean();
    classes.push_back(label);
  }
  const Eigen::VectorXf middle = means.rowwise().mean();
  Eigen::MatrixXf weighted = vectors(Eigen::placeholders::all, training).colwise() - middle;
  for (int index = 0; index < training.size(); ++index) {
    weighted.col(index) /= std::sqrt(static_cast<float>(members[labels[training[index]]].size()));
  }
  Eigen::MatrixXd scatter = (weighted * weighted.transpose()).cast<double>();
  scatter.diagonal().array() += (0.1 * scatter.diagonal().mean()) + 1e-9;
  const Eigen::MatrixXf weights =
      solve_positive_definite(scatter, (means.colwise() - middle).cast<double>()).cast<float>();

  std::vector<int> predicted;
  for (const int column : tested) {
    const Eigen::VectorXf votes = weights.transpose() * (vectors.col(column) - middle);
    predicted.push_back(classes[std::ranges::max_element(votes) - votes.begin()]);
  }
  return predicted;
}

}  // namespace

std::optional<ProbeScore> linear_probe(const Eigen::MatrixXf& vectors, std::span<const int> labels,
                                       std::span<const int> groups) {
  std::map<int, int> class_sizes;
  std::map<int, int> fold_of_group;
  for (int column = 0; column < labels.size(); ++column) {
    if (labels[column] < 0) continue;
    ++class_sizes[labels[column]];
    fold_of_group.emplace(groups[column], fold_of_group.size() % probe_folds);
  }
  if (class_sizes.size() < 2 || fold_of_group.size() < 2) return std::nullopt;

  ProbeScore score{.classes = static_cast<int>(class_sizes.size())};
  for (int fold = 0; fold < std::min<int>(probe_folds, fold_of_group.size()); ++fold) {
    std::vector<int> training;
    std::vector<int> tested;
    for (int column = 0; column < labels.size(); ++column) {
      if (labels[column] < 0) continue;
      (fold_of_group[groups[column]] == fold ? tested : training).push_back(column);
    }
    const std::vector<int> predicted = predicted_labels(vectors, labels, training, tested);
    for (const auto [column, label] : std::views::zip(tested, predicted)) {
      if (label == labels[column]) score.accuracy += 1.0 / class_sizes[label] / score.classes;
    }
  }
  return score;
}

}  // namespace fewrun
