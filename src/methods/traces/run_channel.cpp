#include "methods/traces/run_channel.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

namespace fewrun {
namespace {

constexpr std::string_view effort_kind = "effort";
constexpr std::array<std::string_view, 3> effort_names{"steps", "tokens", "cost"};
constexpr int fewest_channel_references = 5;
/// A few numbers are fitted well long before this, and more would only cost time and memory.
constexpr std::size_t most_effort_runs = 200'000;

using EffortCounts = std::array<float, effort_names.size()>;

EffortCounts counts_of(const Outcome& run) {
  return {run.effort.steps, run.effort.tokens, run.cost_usd};
}

/// Empty unless each count that `encoder` names is known.
std::vector<float> effort_vector(std::string_view encoder, const EffortCounts& counts) {
  std::vector<float> logs;
  for (const auto [name, count] : std::views::zip(effort_names, counts)) {
    if (!encoder.contains(name)) continue;
    if (!(count > 0 && std::isfinite(count))) return {};
    logs.push_back(std::log(count));
  }
  return logs;
}

RunChannel effort_channel(std::span<const std::string_view> names) {
  return {{.space = {std::string(effort_kind), fmt::to_string(fmt::join(names, " "))},
           .length = static_cast<int>(names.size())}};
}

TraceView effort_view(const OutcomeMatrix& outcomes, std::string_view encoder) {
  const std::size_t stride = 1 + (outcomes.runs() / most_effort_runs);
  TraceView view;
  for (int system = 0; system < outcomes.systems(); ++system) {
    VectorsByTask vectors;
    for (int previous = -1; const Outcome& run : outcomes.outcomes(system)) {
      if (system % stride != 0) break;
      if (std::exchange(previous, run.task) == run.task) continue;
      if (std::vector<float> logs = effort_vector(encoder, counts_of(run)); !logs.empty())
        vectors.emplace_hint(vectors.end(), run.task, std::move(logs));
    }
    view.systems.push_back(std::make_shared<const VectorsByTask>(std::move(vectors)));
  }
  return view;
}

std::vector<std::string_view> efforts_in(const OutcomeMatrix& outcomes) {
  std::vector<std::string_view> names;
  for (std::size_t which = 0; which < effort_names.size(); ++which) {
    const auto has_count = [&](int system) {
      return std::ranges::any_of(outcomes.outcomes(system),
                                 [&](const Outcome& run) { return counts_of(run)[which] > 0; });
    };
    if (std::ranges::count_if(std::views::iota(0, outcomes.systems()), has_count) >=
        fewest_channel_references) {
      names.push_back(effort_names[which]);
    }
  }
  return names;
}

}  // namespace

bool RunChannel::is_effort() const { return input.space.kind == effort_kind; }

std::vector<std::string> RunChannel::efforts() const {
  std::vector<std::string> names;
  for (const std::string_view name : effort_names) {
    if (is_effort() && input.space.encoder.contains(name)) names.emplace_back(name);
  }
  return names;
}

std::string RunChannel::name() const {
  const std::vector<std::string> names = efforts();
  if (names.size() < 2) return names.empty() ? "traces" : names.front();
  return fmt::format("{} and {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

std::vector<float> RunChannel::vector_of(const Observation& run) const {
  if (is_effort()) {
    return effort_vector(input.space.encoder, {run.effort.steps, run.effort.tokens,
                                               static_cast<float>(run.cost_usd.value_or(0))});
  }
  const std::vector<float>* values = input.find(run);
  return values != nullptr ? *values : std::vector<float>();
}

ReadableRuns RunChannel::runs_of(const References& references) const {
  const OutcomeMatrix& outcomes = references.outcomes;
  ReadableRuns runs{make_trace_table(is_effort() ? effort_view(outcomes, input.space.encoder)
                                                 : *find_view(references, input.space),
                                     outcomes.tasks(), input.length)};
  for (int task = 0; task < outcomes.tasks(); ++task) {
    for (int column = runs.table.first[task]; column < runs.table.first[task + 1]; ++column) {
      const std::span trials = outcomes.trials(runs.table.system[column], task);
      runs.outcomes.push_back(trials.empty() ? 0 : trials.front().score);
    }
  }
  return runs;
}

std::vector<RunChannel> run_channels(const References& references) {
  std::vector<RunChannel> channels;
  for (const TraceView& view : references.views) {
    const ViewShape shape = view_shape(view);
    if (shape.systems >= fewest_channel_references && shape.length > 0)
      channels.push_back({{view.space, shape.length}});
  }
  if (!references.with_effort) return channels;
  const std::vector<std::string_view> names = efforts_in(references.outcomes);
  for (const std::string_view& name : names) channels.push_back(effort_channel({&name, 1}));
  if (names.size() > 1) channels.push_back(effort_channel(names));
  return channels;
}

}  // namespace fewrun
