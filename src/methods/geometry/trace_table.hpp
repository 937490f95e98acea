#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "fewrun/runs.hpp"

namespace fewrun {

/// Trace vectors as the columns of one matrix, ordered by task and then by system.
struct TraceTable {
  int systems = 0;
  Eigen::MatrixXf vectors;
  std::vector<int> system;    ///< The system of each column.
  std::vector<int> first{0};  ///< Each task's first column, then the number of columns.

  [[nodiscard]] int tasks() const { return static_cast<int>(first.size()) - 1; }
  [[nodiscard]] int count(int task) const { return first[task + 1] - first[task]; }
  [[nodiscard]] auto of_task(int task) const {
    return vectors.middleCols(first[task], count(task));
  }
  /// The column of a system's trace of a task, or -1 if it has none.
  [[nodiscard]] int column(int of_system, int task) const;
};

struct ViewShape {
  int length = 0;  ///< Of one vector.
  int traces = 0;
  int systems = 0;  ///< With at least one trace.
};

/// Throws Error where the vectors differ in length.
ViewShape view_shape(const TraceView& view);

/// A count sketch: adds the entries into `size` slots with fixed random signs. That preserves dot
/// products in expectation, and needs no stored projection.
Eigen::VectorXf shortened(std::span<const float> values, int size);

/// The view's traces of `kept` tasks (ascending), each shortened to `size`. Other tasks stay empty.
TraceTable make_trace_table(const TraceView& view, int tasks, std::span<const int> kept, int size);
TraceTable make_trace_table(const TraceView& view, int tasks, int size);

/// Draws traced tasks at random until they hold at least `traces` traces and number at least
/// `least_tasks`, or none is left. Returns them in ascending order.
std::vector<int> sample_traced_tasks(const TraceView& view, int tasks, int traces, int least_tasks,
                                     std::uint64_t seed);

enum class Centre { mean, median };

/// Subtracts each task's centre from its traces, so that they describe the system and not the task.
/// Returns the centres as columns. A task with fewer than two traces gets the mean of all traces.
Eigen::MatrixXf centre_by_task(TraceTable& table, Centre centre = Centre::mean);

}  // namespace fewrun
