#include "proxy/table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <limits>
#include <map>
#include <numeric>
#include <set>

#include "core/names.hpp"
#include "fewrun/calibration.hpp"
#include "fewrun/error.hpp"
#include "files/tables/cells.hpp"

namespace fewrun {
namespace {

constexpr int fewest_proxy_references = 5;

const BenchmarkNote* note_on(const ProxyTableOptions& options, std::string_view benchmark) {
  return find_named(options.notes, benchmark, &BenchmarkNote::benchmark);
}

std::string capabilities_of(const ProxyTableOptions& options, const std::string& benchmark) {
  std::string listed;
  for (const BenchmarkNote& note : options.notes) {
    if (names_match(note.benchmark, benchmark)) listed += note.capability + ';';
  }
  const std::vector<std::string> names = capabilities_in(listed);
  return names.empty() ? benchmark : fmt::to_string(fmt::join(names, "; "));
}

std::optional<double> price_of(std::optional<double> stated,
                               std::span<const References* const> benchmarks,
                               std::string_view option) {
  if (stated && !(*stated >= 0 && std::isfinite(*stated)))
    fail("{} is {}, but must be 0 or more", option_name(option), *stated);
  double total = 0;
  int tasks = 0;
  for (const References* benchmark : benchmarks) {
    for (const std::optional<double> cost : typical_costs(benchmark->outcomes)) {
      total += cost.value_or(0);
      tasks += cost ? 1 : 0;
    }
  }
  return stated || tasks == 0 ? stated : total / tasks;
}

std::vector<const References*> source_benchmarks(std::span<const References> benchmarks,
                                                 const References& target,
                                                 const ProxyTableOptions& options) {
  std::set<const References*> wanted;
  for (const std::string& name : options.sources) wanted.insert(&benchmark_named(benchmarks, name));
  if (wanted.contains(&target)) fail("{} cannot be both target and source", target.benchmark);
  for (const References& benchmark : benchmarks) {
    const BenchmarkNote* note = note_on(options, benchmark.benchmark);
    if (options.sources.empty() && !(note && note->is_target)) wanted.insert(&benchmark);
  }
  wanted.erase(&target);
  for (const std::string& name : options.excluded_benchmarks) {
    wanted.erase(&benchmark_named(benchmarks, name));
  }
  if (wanted.empty()) {
    fail(
        "there is no benchmark to predict {} from; a table needs a `benchmark` column to hold "
        "several",
        target.benchmark);
  }
  std::vector<const References*> sources(wanted.begin(), wanted.end());
  std::ranges::sort(sources, {}, &References::benchmark);
  return sources;
}

/// Systems by tasks, NaN where there is no score.
Eigen::MatrixXd dense_scores(const References& benchmark, std::span<const SystemInfo> systems) {
  Eigen::MatrixXd scores = Eigen::MatrixXd::Constant(
      std::ssize(systems), benchmark.outcomes.tasks(), std::numeric_limits<double>::quiet_NaN());
  for (int row = 0; row < systems.size(); ++row) {
    const auto found = std::ranges::find(benchmark.systems, systems[row].name, &SystemInfo::name);
    if (found == benchmark.systems.end()) continue;
    const auto system = static_cast<int>(found - benchmark.systems.begin());
    for (const Cell& cell : benchmark.outcomes.cells(system)) {
      scores(row, cell.task) = stored_score(cell.mean);
    }
  }
  return scores;
}

void add_proxy_references(const References& target, std::span<const References* const> sources,
                          ProxyTable& table) {
  std::vector<std::string> too_few_tasks;
  std::vector<std::string> no_sources;
  std::vector<std::string> partial;
  for (int system = 0; system < target.outcomes.systems(); ++system) {
    const std::string& name = target.systems[system].name;
    const auto ran = [&](const References* source) {
      return std::ranges::contains(source->systems, name, &SystemInfo::name);
    };
    if (2 * target.outcomes.tasks_run(system) < target.outcomes.tasks()) {
      too_few_tasks.push_back(name);
    } else if (std::ranges::none_of(sources, ran)) {
      no_sources.push_back(name);
    } else {
      table.systems.push_back(target.systems[system]);
      if (target.outcomes.tasks_run(system) < nearly_all_tasks * target.outcomes.tasks())
        partial.push_back(name);
    }
  }
  const auto note_left_out = [&](const std::vector<std::string>& names, std::string_view cause) {
    if (names.empty()) return;
    table.warnings.push_back(fmt::format("left out, for {}: {}", cause, fmt::join(names, ", ")));
  };
  note_left_out(too_few_tasks, "running under half of the target's tasks");
  note_left_out(no_sources, "having no source scores under the same name");
  if (!partial.empty()) {
    table.warnings.push_back(
        fmt::format("scored on only the target's tasks that they ran, under 90% of them, which "
                    "misleads if those "
                    "were the easier or the harder: {}",
                    fmt::join(partial, ", ")));
  }
  if (table.systems.size() < fewest_proxy_references) {
    fail("a proxy needs {} systems with scores on both {} and a source, but there are {}{}{}",
         fewest_proxy_references, table.target, table.systems.size(),
         table.warnings.empty() ? "" : "; ", fmt::join(table.warnings, "; "));
  }
}

}  // namespace

std::optional<int> ProxyTable::find_source(std::string_view benchmark) const {
  const ProxySource* found = find_named(sources, benchmark, &ProxySource::benchmark);
  if (found == nullptr) return std::nullopt;
  return found - sources.data();
}

std::optional<int> ProxyTable::find_instance(int source, std::string_view id) const {
  const auto range = std::ranges::equal_range(data.benchmark, source);
  const auto first = instances.begin() + (range.begin() - data.benchmark.begin());
  const auto last = first + std::ssize(range);
  const auto found = std::ranges::lower_bound(
      first, last, id, {}, [](const ProxyInstance& other) -> std::string_view { return other.id; });
  if (found == last || found->id != id) return std::nullopt;
  return found - instances.begin();
}

std::vector<int> ProxyTable::all_instances() const {
  std::vector<int> all(instances.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

ProxyTable make_proxy_table(std::span<const References> benchmarks,
                            const ProxyTableOptions& options) {
  const References& target = benchmark_named(benchmarks, options.target);
  const std::vector<const References*> sources = source_benchmarks(benchmarks, target, options);
  ProxyTable table{.target = target.benchmark, .target_tasks = target.outcomes.tasks()};
  add_proxy_references(target, sources, table);
  table.instance_cost_usd = price_of(options.instance_cost_usd, sources, "instance_cost");
  table.run_cost_usd = price_of(options.run_cost_usd, std::array{&target}, "run_cost");

  for (const References* source : sources) {
    for (const TaskInfo& task : source->tasks) {
      table.instances.push_back({.id = task.id, .position = task.position});
      table.data.benchmark.push_back(static_cast<int>(table.sources.size()));
    }
    table.sources.push_back({source->benchmark, capabilities_of(options, source->benchmark)});
  }
  table.data.sources.resize(std::ssize(table.systems), std::ssize(table.instances));
  Eigen::Index column = 0;
  for (const References* source : sources) {
    const Eigen::MatrixXd scores = dense_scores(*source, table.systems);
    table.data.sources.middleCols(column, scores.cols()) = scores;
    column += scores.cols();
  }
  table.data.tie_key = proxy_tie_keys(table.data.instances(), options.seed);
  table.data.labels = pace::bootstrap_labels(dense_scores(target, table.systems),
                                             Random(options.seed).fork("labels"));
  return table;
}

const References& benchmark_named(std::span<const References> benchmarks, std::string_view name) {
  if (const References* found = find_named(benchmarks, name, &References::benchmark)) return *found;
  std::vector<std::string> names;
  for (const References& benchmark : benchmarks) names.push_back("'" + benchmark.benchmark + "'");
  fail("there is no benchmark '{}' in the source, which has {}", name, fmt::join(names, ", "));
}

std::vector<std::string> capabilities_in(std::string_view list) {
  std::vector<std::string> parts;
  boost::algorithm::split(parts, list,
                          [](char mark) { return std::string_view(";,|").contains(mark); });
  std::vector<std::string> names;
  for (const std::string& part : parts) {
    const std::string name = name_cell(part);
    if (!name.empty() && !std::ranges::contains(names, name)) names.push_back(name);
  }
  return names;
}

double stored_score(double score) { return std::nearbyint(score * 1e4) / 1e4; }

std::vector<int> proxy_tie_keys(int instances, std::uint64_t seed) {
  return Random(seed).fork("ties").permutation(instances);
}

std::vector<std::vector<int>> proxy_inner_groups(const ProxyTable& table,
                                                 std::span<const int> systems, Holdout holdout) {
  std::vector<SystemInfo> members;
  for (const int system : systems) {
    const SystemInfo& known = table.systems[system];
    members.push_back(holdout == Holdout::system ? SystemInfo{.name = known.name} : known);
  }
  // With up to 20 systems, hold out as few at a time as possible. With more, ten folds lose little
  // accuracy and are quicker.
  const int most_folds = members.size() <= 20 ? 20 : 10;
  std::vector<std::vector<int>> groups;
  for (const Fold& fold : inner_folds(members, most_folds)) {
    std::vector<int>& group = groups.emplace_back();
    for (const int member : fold.held_out) group.push_back(systems[member]);
  }
  return groups;
}

}  // namespace fewrun
