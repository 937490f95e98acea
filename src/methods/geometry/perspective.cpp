#include "methods/geometry/perspective.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

#include "math/linear_algebra.hpp"
#include "methods/geometry/ridge.hpp"

namespace fewrun {
namespace {

constexpr int bandwidth_halvings = 8;
constexpr int most_dimensions = 16;

/// The tasks on which a reference is compared with the target: for each of the target's tasks, that
/// task or else the nearest unused one that the reference has a trace of.
std::set<int> matched_tasks(const PerspectiveSpace& space, int system,
                            const std::map<int, Eigen::VectorXf>& target) {
  const TraceTable& table = space.references;
  std::set<int> tasks;
  for (const int wanted : std::views::keys(target)) {
    int nearest = -1;
    float least = std::numeric_limits<float>::infinity();
    for (int offset = 0; offset < table.tasks() && least > 0; ++offset) {
      const int task = (wanted + offset) % table.tasks();
      if (table.column(system, task) < 0 || (offset > 0 && tasks.contains(task))) continue;
      if (const float distance = space.task_distances(wanted, task); distance < least) {
        least = distance;
        nearest = task;
      }
    }
    if (nearest >= 0) tasks.insert(nearest);
  }
  return tasks;
}

/// A panel whose columns are the references that have traces and then the target. `scores` holds
/// only those references' scores.
struct TargetPanel {
  Panel panel;
  Eigen::MatrixXf task_distances;
  Eigen::VectorXd scores;
};

TargetPanel make_target_panel(const PerspectiveSpace& space,
                              const std::map<int, Eigen::VectorXf>& target) {
  const TraceTable& table = space.references;
  std::vector<int> systems;
  std::vector<std::set<int>> matched_by_system;
  std::map<int, int> rows;
  for (const int task : std::views::keys(target)) rows.emplace(task, rows.size());
  for (int system = 0; system < table.systems; ++system) {
    std::set<int> matched = matched_tasks(space, system, target);
    if (matched.empty()) continue;
    for (const int task : matched) rows.emplace(task, rows.size());
    systems.push_back(system);
    matched_by_system.push_back(std::move(matched));
  }

  const Eigen::Index tasks = std::ssize(rows);
  const Eigen::Index entries = table.vectors.rows();
  const Eigen::Index references = std::ssize(systems);
  TargetPanel made{.panel = {.present = Eigen::MatrixXf::Zero(tasks, references + 1),
                             .vectors = Eigen::MatrixXf::Zero(tasks * entries, references + 1)},
                   .task_distances = Eigen::MatrixXf(tasks, tasks),
                   .scores = space.scores(systems)};
  const auto place = [&](Eigen::Index column, int task, const Eigen::VectorXf& trace) {
    const int row = rows.at(task);
    made.panel.present(row, column) = 1;
    made.panel.vectors.col(column)(Eigen::seqN(row, entries, tasks)) = trace;
  };
  for (int index = 0; index < references; ++index) {
    for (const int task : matched_by_system[index]) {
      place(index, task, table.vectors.col(table.column(systems[index], task)));
    }
  }
  for (const auto& [task, trace] : target) place(references, task, trace);
  for (const auto& [first, row] : rows) {
    for (const auto& [second, column] : rows) {
      made.task_distances(row, column) = space.task_distances(first, second);
    }
  }
  return made;
}

/// Negligible entries become 0: denormal floats would slow the products many times over.
Eigen::MatrixXf radial_kernel(const Eigen::MatrixXf& squared_distances, float squared_bandwidth) {
  return squared_distances.unaryExpr([&](float distance) {
    const float exponent = distance / (2 * squared_bandwidth);
    return exponent < 12 ? std::exp(-exponent) : 0;
  });
}

/// The coordinates have a mean squared length of 1, so that a penalty suits any encoder.
Eigen::MatrixXd perspective_coordinates(const Panel& panel, const Eigen::MatrixXf& task_kernel) {
  const Eigen::MatrixXd products = perspective_products(panel, task_kernel);
  const Eigen::MatrixXd own = products.diagonal().replicate(1, products.cols());
  const Eigen::MatrixXd coordinates =
      classical_scaling((own + own.transpose() - 2 * products).cwiseMax(0), most_dimensions);
  return coordinates.normalized() * std::sqrt(coordinates.rows());
}

}  // namespace

TaskDistances::TaskDistances(Eigen::MatrixXf vectors) : vectors_(std::move(vectors)) {
  const int tasks = static_cast<int>(vectors_.cols());
  const int stride = 1 + (tasks / 100);
  std::vector<float> distances;
  for (int first = 0; first < tasks; first += stride) {
    for (int second = 0; second < first; second += stride) {
      distances.push_back((*this)(first, second));
    }
  }
  if (distances.empty()) return;
  const auto middle = distances.begin() + (std::ssize(distances) / 2);
  std::ranges::nth_element(distances, middle);
  median_ = *middle;
}

float TaskDistances::operator()(int first, int second) const {
  if (first == second) return 0;
  // Two tasks with the same text are still not the same task.
  return std::max(2 - (2 * vectors_.col(first).dot(vectors_.col(second))), 1e-2F);
}

Eigen::MatrixXd perspective_products(const Panel& panel, const Eigen::MatrixXf& task_kernel) {
  const Eigen::Index tasks = panel.present.rows();
  const Eigen::Index width = panel.vectors.size() / tasks;
  Eigen::MatrixXf smoothed(panel.vectors.rows(), panel.vectors.cols());
  Eigen::Map<Eigen::MatrixXf>(smoothed.data(), tasks, width).noalias() =
      task_kernel * Eigen::Map<const Eigen::MatrixXf>(panel.vectors.data(), tasks, width);
  const Eigen::MatrixXf sums = panel.vectors.transpose() * smoothed;
  const Eigen::MatrixXf weights = panel.present.transpose() * (task_kernel * panel.present);
  return (weights.array() > 0).select(sums.array() / weights.array(), 0).cast<double>();
}

Eigen::MatrixXd classical_scaling(const Eigen::MatrixXd& squared_distances, int dimensions) {
  const Eigen::VectorXd means = squared_distances.rowwise().mean();
  const Eigen::MatrixXd centred =
      ((squared_distances.colwise() - means).rowwise() - means.transpose()).array() + means.mean();
  const Spectrum spectrum = symmetric_spectrum(-0.5 * centred);
  const double least = std::max(1e-6 * spectrum.values[0], 1e-10);
  const auto axes = std::min<Eigen::Index>(dimensions, (spectrum.values.array() > least).count());
  return spectrum.vectors.leftCols(axes) * spectrum.values.head(axes).cwiseSqrt().asDiagonal();
}

double perspective_score(const PerspectiveSpace& space,
                         const std::map<int, Eigen::VectorXf>& target) {
  const TargetPanel target_panel = make_target_panel(space, target);
  const Eigen::Index references = target_panel.scores.size();
  double score = space.scores.mean();
  if (references < 2) return score;
  double least_error = std::numeric_limits<double>::infinity();
  for (int halvings = 0; halvings <= bandwidth_halvings; ++halvings) {
    const Eigen::MatrixXf kernel = radial_kernel(
        target_panel.task_distances, std::ldexp(space.task_distances.median(), -halvings));
    const Eigen::MatrixXd coordinates = perspective_coordinates(target_panel.panel, kernel);
    for (const int dimensions : {most_dimensions / 2, most_dimensions}) {
      const auto axes =
          coordinates.leftCols(std::min<Eigen::Index>(dimensions, coordinates.cols()));
      for (const double penalty : {0.1, 1.0}) {
        const Ridge ridge = fit_ridge(axes.topRows(references), target_panel.scores, penalty);
        if (const double error = ridge.left_out_errors.lpNorm<1>(); error < least_error) {
          least_error = error;
          score = ridge.predict(axes.row(references));
        }
      }
    }
    if (kernel.isIdentity()) break;  // Narrower kernels are the same.
  }
  return std::clamp(score, 0.0, 1.0);
}

}  // namespace fewrun
