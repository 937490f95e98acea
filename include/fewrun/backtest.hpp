#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fewrun/accuracy.hpp"
#include "fewrun/parallel.hpp"
#include "fewrun/session.hpp"

namespace fewrun {

struct BacktestOptions {
  Holdout holdout = Holdout::family;
  std::vector<int> budgets{1, 5, 20};
  std::vector<std::string> methods{"auto"};  ///< Any method, or "guarantee".
  std::vector<Selection> selections{Selection::best};
  double level = 0.9;
  std::vector<double> other_levels;  ///< At which to measure coverage too.
  int draws = 20;  ///< Replays of each system, where tasks or trials are drawn at random.
  bool with_metadata = false;  ///< Tell each target's model, harness and date.
  bool per_dollar = false;
  bool batch = false;  ///< Choose all of a budget's tasks before seeing any outcome.
  /// By system, each made without that system's results on this benchmark; or empty.
  std::vector<std::optional<ScorePrior>> priors;
  std::uint64_t seed = 0;
  Progress progress;
};

struct BacktestRow {
  std::string method;
  Selection selection = Selection::best;
  int budget = 0;
  Accuracy accuracy;
  std::vector<double> coverage_at_levels;  ///< For each of `other_levels`.
  std::optional<double> cost_usd;          ///< Mean spending for one target, summaries included.
  std::vector<Prediction> predictions;
  std::vector<std::vector<int>> tasks;  ///< Those shown for each prediction, in order.
};

struct BacktestResult {
  std::string benchmark;
  Holdout holdout = Holdout::family;
  double level = 0;
  int folds = 0;
  int tasks = 0;
  std::vector<std::string> systems;  ///< Indexed by `Prediction::system`.
  std::vector<BacktestRow> rows;
  std::vector<std::string> warnings;
};

/// The strictest hold-out that the systems' metadata allows, or random folds where holding out one
/// system at a time would take too many fits.
Holdout default_holdout(std::span<const SystemInfo> systems);

/// Fits each method without each fold's systems, then replays them as targets through a Session.
BacktestResult backtest(const References& references, const BacktestOptions& options = {});

/// How well one kind of trace vector gives away one fact about a run.
struct ProbeRow {
  VectorSpace space;
  bool centred = false;   ///< Each task's mean was subtracted first, as the methods do.
  std::string attribute;  ///< "task", "correctness", "system", "family" or "harness".
  double accuracy = 0;    ///< The mean over classes of the share recognised.
  int classes = 0;

  [[nodiscard]] double chance() const { return 1.0 / classes; }
};

/// Johnson and Helm's linear probes, on a sample of tasks. Good vectors keep correctness, and drop
/// the task and who made the trace. An attribute with one value has no row. Throws Error where the
/// references have no traces.
std::vector<ProbeRow> probe_traces(const References& references, std::uint64_t seed = 0);

namespace report {

/// `mae`, `coverage`, `width`, `kendall` and the rest: the measured part of a row.
Json accuracy_json(const Accuracy& accuracy);

Json backtest_json(const BacktestResult& result, bool with_predictions = false);
std::string backtest_text(const BacktestResult& result);

/// An array, for the `probes` key of a backtest.
Json probes_json(std::span<const ProbeRow> rows);
std::string probes_text(std::span<const ProbeRow> rows);

/// The `BacktestOptions::other_levels` that let the page set stated against real coverage.
inline constexpr std::array page_levels{0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99};

/// Shows coverage at the stated level alone unless the backtest was also run at `page_levels`.
std::string backtest_page(const BacktestResult& result);

}  // namespace report

}  // namespace fewrun
