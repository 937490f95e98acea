#include "methods/pta/subset.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace fewrun::pta {
namespace {

using Strata = std::vector<std::vector<int>>;

Strata equal_width_strata(const std::vector<double>& rates, std::span<const int> tasks, int count) {
  const auto [hardest, easiest] =
      std::ranges::minmax(tasks, {}, [&](int task) { return rates[task]; });
  const double range = rates[easiest] - rates[hardest];
  Strata strata(count);
  for (const int task : tasks) {
    const double place = range > 1e-12 ? (rates[task] - rates[hardest]) / range : 0;
    strata[std::min(count - 1, static_cast<int>(count * place))].push_back(task);
  }
  return strata;
}

/// Shares `count` places among the strata by the largest-remainder method. A stratum that has tasks
/// but no place then takes one from the stratum with the most, if that has more than one.
std::vector<int> share_places(const Strata& strata, int tasks, int count) {
  std::vector<int> places;
  std::vector<long long> remainders;
  for (const std::vector<int>& stratum : strata) {
    const long long share = static_cast<long long>(count) * std::ssize(stratum);
    places.push_back(static_cast<int>(share / tasks));
    remainders.push_back(share % tasks);
  }
  for (int spare = count - std::reduce(places.begin(), places.end()); spare > 0; --spare) {
    const auto largest = std::ranges::max_element(remainders);
    ++places[largest - remainders.begin()];
    *largest = -1;
  }
  for (std::size_t index = 0; index < strata.size(); ++index) {
    int& most = *std::ranges::max_element(places);
    if (places[index] == 0 && !strata[index].empty() && most > 1) {
      --most;
      ++places[index];
    }
  }
  return places;
}

}  // namespace

TaskStatistics task_statistics(const TrainingData& data, const Networks& networks) {
  const std::vector<double> ability = abilities(networks);
  const std::vector<Item> item = items(networks);
  const std::vector<Shift> shift = shifts(networks.trace, data.traces);
  TaskStatistics statistics{.pass_rates = std::vector<double>(data.tasks),
                            .information = std::vector<double>(data.tasks)};
  std::vector<int> cells(data.tasks);
  std::vector<double> weights(data.tasks);
  std::vector<double> traces(data.tasks);
  for (const TrainingCell& cell : data.cells) {
    const int task = cell.task;
    const Item teacher_item = item[task].shifted(cell.trace >= 0 ? shift[cell.trace] : Shift{});
    const double weight = cell.trace >= 0 ? cell.quality : 1;
    weights[task] += weight;
    statistics.information[task] += weight * teacher_item.information(ability[cell.system]);
    statistics.pass_rates[task] += cell.score;
    ++cells[task];
    traces[task] += cell.quality;
  }
  for (int task = 0; task < data.tasks; ++task) {
    if (cells[task] == 0) {
      statistics.pass_rates[task] = 0.5;
      continue;
    }
    const double evidence = data.traces.cols() > 0 ? std::log1p(traces[task]) : 1;
    statistics.pass_rates[task] /= cells[task];
    statistics.information[task] *= evidence / weights[task];
  }
  return statistics;
}

std::vector<int> select_subset(const TaskStatistics& statistics, std::span<const int> candidates,
                               int count) {
  if (count <= 0) return {};
  Strata strata = equal_width_strata(statistics.pass_rates, candidates, std::min(7, count));
  const std::vector<int> places = share_places(strata, static_cast<int>(candidates.size()), count);
  std::vector<int> subset;
  for (std::size_t index = 0; index < strata.size(); ++index) {
    std::vector<int>& stratum = strata[index];
    std::ranges::stable_sort(stratum, std::greater{},
                             [&](int task) { return statistics.information[task]; });
    subset.insert(subset.end(), stratum.begin(), stratum.begin() + places[index]);
  }
  return subset;
}

}  // namespace fewrun::pta
