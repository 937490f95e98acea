#pragma once

#include <Eigen/Core>
#include <map>

#include "methods/geometry/trace_table.hpp"

// The product-kernel perspective space of Johnson and Helm. With phi a task-centred trace vector
// and D the squared distance between two tasks' texts, the inner product of systems a and b is
//
//   <a, b> = sum k(t, u) phi(a, t) . phi(b, u) / sum k(t, u),  k(t, u) = exp(-D(t, u) / (2 h))
//
// over the tasks t that a ran and u that b ran. Classical multidimensional scaling of the squared
// distances <a, a> + <b, b> - 2 <a, b> gives each system coordinates, and ridge regression maps the
// coordinates to scores.
//
// The method assumes that systems with similar traces have similar scores, and ignores the target's
// outcomes. Ridge regression shrinks towards the references' mean, so the method tends to underrate
// a target that is better than every reference.

namespace fewrun {

/// Squared distances between tasks, from vectors of their texts.
class TaskDistances {
 public:
  /// `vectors` has a column of unit length for each task. A task without a text has a zero column,
  /// and is then equally far from all others.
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

/// Predicts a target's score from its centred traces, keyed by task. Each reference is restricted
/// to the target's tasks, or the nearest that it ran. The bandwidth h, the dimension and the
/// penalty are those with the least leave-one-out error among the references. If the target has no
/// traces, or fewer than two references have any, the result is the references' mean score.
double perspective_score(const PerspectiveSpace& space,
                         const std::map<int, Eigen::VectorXf>& target);

}  // namespace fewrun
