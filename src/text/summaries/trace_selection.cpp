#include "text/summaries/trace_selection.hpp"

#include <set>

#include "core/names.hpp"
#include "core/random.hpp"
#include "fewrun/error.hpp"

namespace fewrun {
namespace {

using TracedRuns = std::vector<bank::TracedRun>;

void keep_named(TracedRuns& runs, std::string bank::TracedRun::* field, std::string_view what,
                const std::string& wanted) {
  if (wanted.empty() || runs.empty()) return;
  std::set<std::string> names;
  for (const bank::TracedRun& run : runs) names.insert(run.*field);
  if (!names.contains(wanted)) {
    fail("the bank has no traces of the {} '{}'; did you mean '{}'?", what, wanted,
         closest_name(wanted, std::vector(names.begin(), names.end())));
  }
  std::erase_if(runs, [&](const bank::TracedRun& run) { return run.*field != wanted; });
}

void keep_sampled_tasks(TracedRuns& runs, int count, std::uint64_t seed) {
  const auto draw = [&](const bank::TracedRun& run) { return Random(seed).fork(run.task).bits(); };
  std::set<std::uint64_t> lowest;
  for (const bank::TracedRun& run : runs) {
    lowest.insert(draw(run));
    if (std::ssize(lowest) > count) lowest.erase(std::prev(lowest.end()));
  }
  std::erase_if(runs, [&](const bank::TracedRun& run) { return !lowest.contains(draw(run)); });
}

}  // namespace

TracedRuns select_traces(const bank::Bank& bank, const TraceSelection& selection) {
  TracedRuns runs = bank.traced_runs();
  keep_named(runs, &bank::TracedRun::benchmark, "benchmark", selection.benchmark);
  keep_named(runs, &bank::TracedRun::system, "system", selection.system);
  if (selection.max_tasks) keep_sampled_tasks(runs, *selection.max_tasks, selection.seed);
  std::set<TraceId> seen;
  std::erase_if(runs, [&](const bank::TracedRun& run) { return !seen.insert(run.trace).second; });
  return runs;
}

}  // namespace fewrun
