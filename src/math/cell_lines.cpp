#include "math/cell_lines.hpp"

#include <algorithm>
#include <utility>

#include "fewrun/parallel.hpp"

namespace fewrun {
namespace {

CellLine line_of_size(std::size_t size) {
  return {std::vector<int>(size), std::vector<float>(size), std::vector<float>(size)};
}

}  // namespace

std::span<const float> CellLine::gather(const Eigen::VectorXf& values,
                                        std::vector<float>& buffer) const {
  if (std::ssize(others) == values.size()) return {values.data(), others.size()};
  buffer.resize(others.size());
  std::ranges::transform(others, buffer.begin(), [&](int other) { return values[other]; });
  return buffer;
}

std::vector<CellLine> lines_by_system(const OutcomeMatrix& outcomes, double trial_correlation) {
  std::vector<CellLine> lines;
  for (int system = 0; system < outcomes.systems(); ++system) {
    const std::vector<Cell> cells = outcomes.cells(system);
    CellLine& line = lines.emplace_back(line_of_size(cells.size()));
    for (std::size_t place = 0; place < cells.size(); ++place) {
      const Cell& cell = cells[place];
      line.others[place] = cell.task;
      line.scores[place] = cell.mean;
      line.weights[place] = cell.trials == 1 ? 1 : trials_weight(cell.trials, trial_correlation);
    }
  }
  return lines;
}

std::vector<CellLine> lines_by_task(std::span<const CellLine> by_system, int tasks,
                                    std::span<const float> system_weights) {
  std::vector<int> filled(tasks);
  for (const CellLine& line : by_system) {
    for (const int task : line.others) ++filled[task];
  }
  std::vector<CellLine> lines;
  for (int& size : filled) lines.push_back(line_of_size(std::exchange(size, 0)));

  // Tasks are filled one band at a time, so that the lines being written stay in the cache.
  constexpr int band = 128;
  std::vector<std::size_t> cursors(by_system.size());
  for (int first = 0; first < tasks; first += band) {
    for (int system = 0; system < std::ssize(by_system); ++system) {
      const CellLine& row = by_system[system];
      const float weight = system_weights.empty() ? 1 : system_weights[system];
      std::size_t cell = cursors[system];
      for (; cell < row.others.size() && row.others[cell] < first + band; ++cell) {
        CellLine& line = lines[row.others[cell]];
        const int place = filled[row.others[cell]]++;
        line.others[place] = system;
        line.scores[place] = row.scores[cell];
        line.weights[place] = row.weights[cell] * weight;
      }
      cursors[system] = cell;
    }
  }
  return lines;
}

void for_line_ranges(std::span<const CellLine> lines, const std::function<void(int, int)>& work) {
  std::size_t cells = 0;
  for (const CellLine& line : lines) cells += line.others.size();
  const int ranges = 1 + static_cast<int>(cells / 100'000);
  parallel_for(ranges, [&](int range) {
    work(std::ssize(lines) * range / ranges, std::ssize(lines) * (range + 1) / ranges);
  });
}

}  // namespace fewrun
