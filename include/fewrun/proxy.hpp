#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fewrun/proxy_calibration.hpp"
#include "fewrun/sources.hpp"

// Using a fitted proxy: planning which cheap instances to run, forecasting a system's score on the
// target from them, screening many candidates, and backtesting the method.
// fewrun/proxy_calibration.hpp makes the fit, and docs/model.md describes it.

namespace fewrun {

// Planning.

struct ProxyPlanOptions {
  std::optional<int> count;  ///< Unset: the calibration's budget.
  int rotate = 1;  ///< The number of sets. They are about equally informative and overlap little.
  /// Each is a source benchmark, `benchmark:id`, or a file that holds an earlier plan.
  std::vector<std::string> excluded;
  double level = 0.9;
};

struct PlannedInstance {
  std::string benchmark;
  std::string id;
  std::optional<int> position;
};

struct ProxySet {
  std::vector<PlannedInstance> instances;
  ProxySkill skill;
  double half_width = 0;  ///< Of the interval for an average system.
  /// lm-eval's arguments, as words and as one line for a shell. Empty unless the row position of
  /// every instance is known.
  std::vector<std::string> lm_eval_words;
  std::string lm_eval_line;
};

struct ProxyPlan {
  std::string target;
  std::vector<ProxySet> sets;
  double overlap = 0;  ///< The largest share of one set that another also holds.
  std::vector<std::string> warnings;
};

ProxyPlan plan_proxy(const ProxyCalibration& calibration, const ProxyPlanOptions& options = {});

// Forecasting.

namespace pace {

/// A predictive distribution: `score` plus `scale` times a Student's t variable.
struct Forecast {
  double score = 0;
  double scale = 0;
  double degrees_of_freedom = 1;

  /// Clamped to [0, 1].
  [[nodiscard]] double quantile(double probability) const;
  [[nodiscard]] double sd() const;
};

}  // namespace pace

/// A new system's results, lined up with a proxy's instances.
struct ProxyCandidate {
  SystemInfo system;
  Eigen::RowVectorXd scores;  ///< By instance, the mean of its trials; NaN where it has none.
  std::vector<std::string> warnings;
};

/// A run that states no benchmark is matched by its id, unless several benchmarks have that id.
ProxyCandidate proxy_candidate(const ProxyTable& table, const TargetRuns& target);

/// Every system with a run in these benchmarks, sorted by name.
std::vector<ProxyCandidate> proxy_candidates(const ProxyTable& table,
                                             std::span<const References> benchmarks);

struct ProxyEstimateOptions {
  /// How many of the instances that were run to use. Unset: all of them, unless they are whole
  /// benchmarks; then the calibration's budget.
  std::optional<int> count;
  double level = 0.9;
};

/// The pairwise model's probability that the candidate is better than one reference.
struct ProxyPreference {
  std::string reference;
  double reference_score = 0;
  double probability_better = 0;
};

struct ProxyEstimate {
  std::string target;
  SystemInfo system;
  pace::Forecast forecast;
  double low = 0;
  double high = 1;
  double level = 0;
  int instances_used = 0;
  int instances_run = 0;
  int rank = 1;  ///< Among the references and itself, 1 being the best.
  int rank_of = 1;
  ProxySkill skill;                          ///< Of the instances used.
  std::vector<ProxyPreference> preferences;  ///< Best reference first.
  std::vector<std::string> warnings;
  std::string method;
};

/// Accepts any of the calibration's instances, and sizes the interval for the set that was run.
/// Throws if a candidate ran no informative instance: one on which the references differ.
std::vector<ProxyEstimate> estimate_by_proxy(const ProxyCalibration& calibration,
                                             std::span<const ProxyCandidate> candidates,
                                             const ProxyEstimateOptions& options = {});

ProxyEstimate estimate_by_proxy(const ProxyCalibration& calibration, const TargetRuns& target,
                                const ProxyEstimateOptions& options = {});

/// Removes the candidates that ran no informative instance, and returns a warning that names them.
/// Throws if that would remove them all.
std::vector<std::string> drop_unscored_candidates(const ProxyCalibration& calibration,
                                                  std::vector<ProxyCandidate>& candidates);

// Screening.

struct ProxyScreenOptions {
  ProxyEstimateOptions estimate;
  /// If set, the shortlist holds each candidate whose interval reaches this score. If not, it is
  /// the fewest from the top that include the best one with probability `estimate.level`.
  std::optional<double> above;
  std::uint64_t seed = 0;
};

/// `probability_best` is the chance that it has the highest true score among the candidates.
struct ScreenedCandidate {
  ProxyEstimate estimate;
  double probability_best = 0;
  std::optional<double> probability_above;
  bool deserves_runs = false;
};

struct ProxyScreen {
  std::string target;
  double level = 0;
  std::optional<double> above;
  std::vector<ScreenedCandidate> candidates;  ///< Highest forecast first.
  std::vector<std::string> warnings;
};

/// Ranks the systems in `results`, and shortlists those that deserve agent runs. Their errors are
/// taken to be independent. Close relatives' errors are correlated, so among checkpoints of one
/// model the shortlist is longer than it need be.
ProxyScreen screen_by_proxy(const ProxyCalibration& calibration,
                            std::span<const References> results,
                            const ProxyScreenOptions& options = {});

/// Lists each distinct warning once, prefixed by its systems' names unless it concerns them all.
std::vector<std::string> merged_proxy_warnings(std::span<const ProxyEstimate> estimates);

// Backtesting.

/// The methods that a backtest accepts: those of `proxy fit`, and `pace-paper`, which is tuned on
/// the held-out systems themselves.
std::vector<std::string> proxy_methods();

struct ProxyBacktestOptions {
  /// Unset: one system at a time, or five folds where there are over 40.
  std::optional<Holdout> holdout;
  std::vector<int> budgets{100};
  std::vector<std::string> methods{"auto"};  ///< Or "all".
  double level = 0.9;
  int draws = 20;  ///< The number of random sets of instances for `line-random`.
  std::uint64_t seed = 0;
  Progress progress;
};

struct ProxyBacktestRow {
  std::string method;
  std::string selection;  ///< How its instances are chosen: "best", "random", "all" or "none".
  int budget = 0;
  Accuracy accuracy;
  /// The share of (held-out, training) pairs of systems that the method orders correctly: by its
  /// pairwise model, or without PACE by its forecast. Unset if all scores are equal.
  std::optional<double> preference;
  std::vector<Prediction> predictions;
  ProxyWorth worth;
};

struct ProxyBacktestResult {
  std::string target;
  Holdout holdout = Holdout::system;
  double level = 0;
  int folds = 0;
  int instances = 0;
  std::vector<std::string> systems;  ///< Indexed by `Prediction::system`.
  double mean_mae = 0;               ///< The error of the training systems' mean.
  std::vector<ProxyBacktestRow> rows;
  std::vector<std::string> warnings;
};

/// Selects, tunes and fits without each fold's systems, then forecasts each from instances it ran.
ProxyBacktestResult backtest_proxy(const ProxyTable& table,
                                   const ProxyBacktestOptions& options = {});

namespace report {

Json proxy_plan_json(const ProxyPlan& plan);
/// `format` is "lm-eval" for that harness's flags, "ids" for a benchmark and an id on each line, or
/// "auto" for the flags if every row position is known. An empty line separates the sets.
std::string proxy_plan_text(const ProxyPlan& plan, std::string_view format = "auto");

Json proxy_estimate_json(const ProxyEstimate& estimate);
std::string proxy_estimate_text(const ProxyEstimate& estimate);

Json proxy_screen_json(const ProxyScreen& screen);
std::string proxy_screen_text(const ProxyScreen& screen);

Json proxy_backtest_json(const ProxyBacktestResult& result, bool with_predictions = false);
std::string proxy_backtest_text(const ProxyBacktestResult& result);

}  // namespace report

}  // namespace fewrun
