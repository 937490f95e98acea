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

/// By largest remainder; then a stratum left with none takes one from the stratum with most.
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

TaskMerits task_merits(const TrainingData& data, const Networks& networks) {
  const std::vector<double> ability = abilities(networks);
  const std::vector<Item> item = items(networks);
  const std::vector<Shift> shift = shifts(networks.trace, data.traces);
  TaskMerits merits{.pass_rates = std::vector<double>(data.tasks),
                    .worth = std::vector<double>(data.tasks)};
  std::vector<int> attempts(data.tasks);
  std::vector<int> traces(data.tasks);
  for (const Attempt& attempt : data.attempts) {
    const int task = attempt.task;
    const Item seen = item[task].shifted(attempt.trace >= 0 ? shift[attempt.trace] : Shift{});
    merits.worth[task] += seen.information(ability[attempt.system]);
    merits.pass_rates[task] += attempt.score;
    ++attempts[task];
    traces[task] += attempt.trace >= 0 ? 1 : 0;
  }
  for (int task = 0; task < data.tasks; ++task) {
    if (attempts[task] == 0) {
      merits.pass_rates[task] = 0.5;
      continue;
    }
    const double evidence = data.traces.cols() > 0 ? std::log1p(traces[task]) : 1;
    merits.pass_rates[task] /= attempts[task];
    merits.worth[task] *= evidence / attempts[task];
  }
  return merits;
}

std::vector<int> select_subset(const TaskMerits& merits, std::span<const int> candidates,
                               int count) {
  if (count <= 0) return {};
  Strata strata = equal_width_strata(merits.pass_rates, candidates, std::min(7, count));
  const std::vector<int> places = share_places(strata, static_cast<int>(candidates.size()), count);
  std::vector<int> subset;
  for (std::size_t index = 0; index < strata.size(); ++index) {
    std::vector<int>& stratum = strata[index];
    std::ranges::stable_sort(stratum, std::greater{}, [&](int task) { return merits.worth[task]; });
    subset.insert(subset.end(), stratum.begin(), stratum.begin() + places[index]);
  }
  return subset;
}

}  // namespace fewrun::pta
