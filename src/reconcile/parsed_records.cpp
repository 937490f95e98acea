#include "reconcile/parsed_records.hpp"

#include <bit>
#include <utility>

#include "core/random.hpp"
#include "fewrun/error.hpp"

#include <fmt/format.h>

namespace fewrun {
namespace {

class Digest {
 public:
  Digest& add(std::uint64_t bits) {
    state_ = Random(state_ ^ bits).bits();
    return *this;
  }
  Digest& add(std::string_view text) { return add(stable_hash(text)); }
  Digest& add(double number) { return add(std::bit_cast<std::uint64_t>(number)); }

  [[nodiscard]] std::uint64_t value() const { return state_; }

 private:
  std::uint64_t state_ = 0;
};

/// Returns the value for `UngradedRun::path`.
std::filesystem::path identifying_path(const Origin& origin) {
  std::filesystem::path above = origin.root.parent_path();
  if (origin.path == origin.root) above = above.parent_path().parent_path();
  const std::filesystem::path inside = origin.path.lexically_relative(above);
  return inside.empty() || *inside.begin() == ".." ? origin.path.relative_path() : inside;
}

}  // namespace

TraceId trace_id(const Trace& trace, std::string_view task) {
  Digest digest;
  digest.add(task).add(trace.instruction).add(trace.patch).add(trace.cost_usd.value_or(-1));
  for (const auto tokens : {trace.input_tokens, trace.output_tokens}) {
    digest.add(static_cast<std::uint64_t>(tokens.value_or(-1)));
  }
  for (const Step& step : trace.steps) {
    digest.add(step.reasoning).add(step.tool).add(step.arguments).add(step.result);
    digest.add(std::uint64_t{step.failed});
  }
  return static_cast<TraceId>(digest.value() >> 1U);
}

ParsedBatch& ParsedRecords::batch_of(const Run& run) {
  if (latest_ < batches.size()) {
    ParsedBatch& latest = batches[latest_];
    if (latest.origin == origin() && latest.key.system == run.system &&
        latest.key.benchmark == run.benchmark &&
        latest.benchmark_version == run.benchmark_version) {
      return latest;
    }
  }
  const std::optional<Settings>& settings = origin()->setup.settings;
  key_ = fmt::format("{} {}", origin()->file, settings ? settings_text(*settings) : "");
  key_.push_back('\0');
  for (const std::string* part : {&run.system, &run.benchmark, &run.benchmark_version}) {
    key_.append(*part).push_back('\0');
  }
  const auto [place, is_new] = batch_by_key_.try_emplace(key_, batches.size());
  if (is_new) {
    batches.emplace_back(origin(), EntryKey{run.benchmark, run.system}, run.benchmark_version);
  }
  return batches[latest_ = place->second];
}

void ParsedRecords::copy_run(const Run& run) {
  if (run.task.empty()) fail("{}: a run names no task", origin()->name);
  if (run.score && !(*run.score >= 0 && *run.score <= 1)) {
    fail("{}: the score {:g} for {} is outside 0 to 1", origin()->name, *run.score, run.task);
  }
  if (!run.score && run.fault == Fault::none) return add_ungraded_run(run, nullptr);

  ++table_.runs_read;
  batch_of(run).rows.push_back(table_.row_of(run));
}

void ParsedRecords::add_ungraded_run(Run run, const Trace* trace) {
  UngradedRun ungraded{.run = std::move(run),
                       .path = identifying_path(*origin()),
                       .origin = origin(),
                       .file = origin()->name};
  std::optional<double>& cost = ungraded.run.cost_usd;
  if (trace != nullptr) {
    const std::string& task = ungraded.run.task;
    ungraded.trace = trace_id(*trace, task.empty() ? ungraded.path.filename().native() : task);
    ungraded.steps = trace->steps.size();
    ungraded.has_patch = !trace->patch.empty() && ungraded.run.grade != Grade::awaits_rerun;
    if (!cost) cost = trace->cost_usd;
    ungraded.run.effort.fill_from(trace->effort());
    if (on_trace_) on_trace_(*ungraded.trace, *trace);
  }
  if (std::isnan(stated_cost(cost))) cost.reset();
  if (!(ungraded.run.score >= 0 && ungraded.run.score <= 1)) ungraded.run.score.reset();
  ungraded_runs.push_back(std::move(ungraded));
}

void ParsedRecords::add_task(std::string_view benchmark, TaskInfo task) {
  if (!task.id.empty()) tasks.emplace_back(origin(), std::string(benchmark), std::move(task));
}

std::uint64_t fingerprint(const ParsedBatch& batch, const RunTable& table) {
  std::uint64_t sum = 0;
  for (const RunRow& row : batch.rows) {
    Digest digest;
    digest.add(table.tasks.hash(row.task)).add(table.trials.hash(row.trial));
    digest.add(row.score).add(row.cost_usd);
    for (const auto& [name, value] : table.detail(row).numbers) digest.add(name).add(double{value});
    sum += digest.add(static_cast<std::uint64_t>(table.detail(row).fault)).value();
  }
  Digest digest;
  // The stated name, since the system is renamed when a second setting of it is read.
  digest.add(batch.key.benchmark)
      .add(batch.stated_system.value_or(batch.key.system))
      .add(batch.benchmark_version);
  return digest.add(sum).value();
}

}  // namespace fewrun
