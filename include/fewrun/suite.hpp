#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fewrun/estimate.hpp"

// Several benchmarks on one budget, and their weighted mean. Whatever these functions take or give
// by benchmark is in the suite's order. live.hpp, compare.hpp and rank.hpp run, compare and rank on
// a suite.

namespace fewrun {

struct SuiteBenchmark {
  std::string name;  ///< No other in the suite has it.
  std::shared_ptr<const Calibration> calibration;
  double weight = 1;
  std::optional<double> cost_per_task;  ///< Dollars for a run whose cost is not known otherwise.
};

/// Which interval the next task is to narrow.
enum class Aim { widest, mean };

struct Suite {
  std::vector<SuiteBenchmark> benchmarks;
  Aim aim = Aim::widest;

  /// The weights, scaled to sum to 1. Throws unless there are 1 to 100 benchmarks, with distinct
  /// names and positive weights.
  [[nodiscard]] std::vector<double> shares() const;
};

struct SuiteEstimate {
  Suite suite;
  std::vector<EstimateResult> benchmarks;
  /// Its interval allows for errors that go together. Its warnings include each benchmark's.
  Estimate mean;
  std::optional<FloorGate> at_least;  ///< On the mean. Set by the caller, or by `run_suite`.
};

SuiteEstimate describe_suite(const Suite& suite, std::span<const Session> sessions,
                             double level = 0.9, const Breakdown& breakdown = {});

/// As `estimate_runs`, and so throws if a benchmark has no usable run.
SuiteEstimate estimate_suite(const Suite& suite, std::span<Session> sessions,
                             std::span<const TargetRuns> results, double level = 0.9,
                             const Breakdown& breakdown = {});

struct SuitePlan {
  struct Part {
    Plan plan;
    Estimate expected;  ///< Today's score, with the likely interval once the plan has run.
    int tasks_run = 0;  ///< By then.
  };

  Suite suite;
  std::vector<Part> benchmarks;
  Estimate mean;  ///< As `Part::expected`, with all the warnings.

  /// Unset unless every benchmark's is known.
  [[nodiscard]] std::optional<double> cost_usd() const;
};

/// Shares out tasks until it meets `count`, which is for all benchmarks together, `until`, which is
/// for the interval aimed at, or the budget. With no limit, there are 20 for each benchmark.
SuitePlan plan_suite(const Suite& suite, std::span<const Session> sessions,
                     const PlanOptions& options = {}, std::optional<double> budget_usd = {});

namespace report {

Json suite_json(const SuiteEstimate& result);
std::string suite_text(const SuiteEstimate& result);
std::string suite_markdown(const SuiteEstimate& result);
std::string suite_page(const SuiteEstimate& result);

/// `flags` holds a harness's flags for each benchmark, or nothing.
Json suite_plan_json(const SuitePlan& plan, std::span<const TaskFlags> flags = {});
/// The table of tasks, costs and widths, without the tasks' ids.
std::string suite_plan_text(const SuitePlan& plan);

}  // namespace report

}  // namespace fewrun
