#include "methods/geometry/trace_table.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "core/random.hpp"
#include "fewrun/error.hpp"

namespace fewrun {
namespace {

Eigen::VectorXf row_medians(const Eigen::MatrixXf& columns) {
  Eigen::VectorXf medians(columns.rows());
  std::vector<float> row(columns.cols());
  for (Eigen::Index index = 0; index < columns.rows(); ++index) {
    std::ranges::copy(columns.row(index), row.begin());
    std::ranges::sort(row);
    medians[index] = (row[(row.size() - 1) / 2] + row[row.size() / 2]) / 2;
  }
  return medians;
}

}  // namespace

int TraceTable::column(int of_system, int task) const {
  const auto end = system.begin() + first[task + 1];
  const auto found = std::lower_bound(system.begin() + first[task], end, of_system);
  return found != end && *found == of_system ? static_cast<int>(found - system.begin()) : -1;
}

ViewShape view_shape(const TraceView& view) {
  ViewShape shape;
  for (const auto& traces : view.systems) {
    shape.systems += traces->empty() ? 0 : 1;
    for (const std::vector<float>& values : std::views::values(*traces)) {
      if (shape.traces++ == 0) shape.length = static_cast<int>(values.size());
      if (values.size() != shape.length) {
        fail("the references' '{}' vectors have both {} and {} entries", view.space.kind,
             shape.length, values.size());
      }
    }
  }
  return shape;
}

Eigen::VectorXf shortened(std::span<const float> values, int size) {
  const int length = static_cast<int>(values.size());
  if (length == size) return Eigen::Map<const Eigen::VectorXf>(values.data(), size);
  Eigen::VectorXf slots = Eigen::VectorXf::Zero(size);
  Random random(0);
  std::uint64_t signs = 0;
  for (int index = 0, slot = 0; index < length; ++index, signs >>= 1) {
    if (index % 64 == 0) signs = random.bits();
    slots[slot] += values[index] * static_cast<float>(1 - (2 * static_cast<int>(signs & 1)));
    if (++slot == size) slot = 0;
  }
  return slots;
}

TraceTable make_trace_table(const TraceView& view, int tasks, std::span<const int> kept, int size) {
  TraceTable table{.systems = static_cast<int>(view.systems.size())};
  std::vector<std::vector<std::pair<int, const std::vector<float>*>>> by_task(tasks);
  for (int system = 0; system < table.systems; ++system) {
    for (const auto& [task, values] : *view.systems[system]) {
      if (std::ranges::binary_search(kept, task)) by_task[task].emplace_back(system, &values);
    }
  }
  std::vector<const std::vector<float>*> sources;
  for (const auto& traces : by_task) {
    for (const auto& [system, values] : traces) {
      sources.push_back(values);
      table.system.push_back(system);
    }
    table.first.push_back(static_cast<int>(sources.size()));
  }
  table.vectors.resize(size, std::ssize(sources));
  for (int column = 0; column < sources.size(); ++column) {
    table.vectors.col(column) = shortened(*sources[column], size);
  }
  return table;
}

TraceTable make_trace_table(const TraceView& view, int tasks, int size) {
  std::vector<int> all(tasks);
  std::ranges::iota(all, 0);
  return make_trace_table(view, tasks, all, size);
}

std::vector<int> sample_traced_tasks(const TraceView& view, int tasks, int traces, int least_tasks,
                                     std::uint64_t seed) {
  std::vector<int> sample;
  for (const int task : Random(seed).fork("traced tasks").permutation(tasks)) {
    if (traces <= 0 && sample.size() >= least_tasks) break;
    const auto count = std::ranges::count_if(
        view.systems, [&](const auto& vectors) { return vectors->contains(task); });
    if (count > 0) sample.push_back(task);
    traces -= static_cast<int>(count);
  }
  std::ranges::sort(sample);
  return sample;
}

Eigen::MatrixXf centre_by_task(TraceTable& table, Centre centre) {
  Eigen::VectorXf overall = Eigen::VectorXf::Zero(table.vectors.rows());
  for (const auto& trace : table.vectors.colwise()) overall += trace;
  overall /= std::max<float>(table.vectors.cols(), 1);

  Eigen::MatrixXf centres(table.vectors.rows(), table.tasks());
  for (int task = 0; task < table.tasks(); ++task) {
    auto traces = table.vectors.middleCols(table.first[task], table.count(task));
    if (traces.cols() < 2) {
      centres.col(task) = overall;
    } else if (centre == Centre::median) {
      centres.col(task) = row_medians(traces);
    } else {
      centres.col(task) = traces.rowwise().mean();
    }
    traces.colwise() -= centres.col(task);
  }
  return centres;
}

}  // namespace fewrun
