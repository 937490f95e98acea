#pragma once

#include <Eigen/Core>
#include <map>

#include "methods/geometry/trace_table.hpp"

// The product-kernel perspective space of Johnson and Helm. With k a kernel on tasks and phi a
// task-centred trace vector,
//
//   <a, b> = sum k(t, u) phi(a, t).phi(b, u) / sum k(t, u)
//
// over the tasks t that a ran and u that b ran. Classical scaling of the resulting distances gives
// each system coordinates, and ridge regression maps coordinates to scores. It cannot tell that a
// target is better than every reference.

namespace fewrun {

/// Squared distances between tasks, from vectors of their texts.
class TaskDistances {
 public:
  /// One column a task, of unit length; zero for a task without a text, which is then equally far
  /// from all others.
  explicit TaskDistances(Eigen::MatrixXf vectors);

  [[nodiscard]] float operator()(int first, int second) const;
  [[nodiscard]] float median() const { return median_; }
  [[nodiscard]] const Eigen::MatrixXf& vectors() const { return vectors_; }

 private:
  Eigen::MatrixXf vectors_;
  float median_ = 2;
};

/// Some systems' traces on a common list of tasks.
struct Panel {
  Eigen::MatrixXf present;  ///< Tasks by systems: 1 where there is a trace, else 0.
  /// A column for each system: its tasks-by-entries matrix, flattened, with zeros where absent.
  Eigen::MatrixXf vectors;
};

/// The matrix of <a, b>; 0 for two systems whose tasks the kernel does not connect.
Eigen::MatrixXd perspective_products(const Panel& panel, const Eigen::MatrixXf& task_kernel);

/// Classical multidimensional scaling: a row for each point, the widest axis first. Axes of no
/// width are left out, so there may be fewer than `dimensions`.
Eigen::MatrixXd classical_scaling(const Eigen::MatrixXd& squared_distances, int dimensions);

struct PerspectiveSpace {
  TraceTable references;   ///< Centred by task.
  Eigen::VectorXd scores;  ///< Of each system.
  TaskDistances task_distances;
};

/// The score of a target with these centred traces, by task. Each reference is cut
/// down to the target's tasks, or the nearest that it ran; bandwidth, dimension and penalty are
/// those with the least leave-one-out error among the references. With nothing to compare,
/// it is their mean.
double perspective_score(const PerspectiveSpace& space,
                         const std::map<int, Eigen::VectorXf>& target);

}  // namespace fewrun
