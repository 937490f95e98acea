#pragma once

#include <Eigen/Core>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fewrun/accuracy.hpp"
#include "fewrun/json.hpp"

// Fitting a proxy, which forecasts a system's score on a costly benchmark (the target) from a few
// instances of cheap ones (the sources). `make_proxy_table` gathers the references' scores,
// `fit_proxy` fits them, and `describe_proxy` measures the fit. fewrun/proxy.hpp uses the result.

namespace fewrun {

// The data and hyperparameters of the method, PACE (Song et al.), as a calibration stores them.

namespace pace {

/// The references' scores on the target, with statistics from a bootstrap over its tasks. An entry
/// depends only on the systems that index it, so a fold's own entries leak nothing about the
/// others.
struct Labels {
  Eigen::VectorXd score;
  Eigen::VectorXd noise;  ///< The bootstrap standard error of each score.
  /// How often the row's system outscores the column's: `wins` compares them within one resample,
  /// and `outranks` over all pairs of resamples. A tie counts half.
  Eigen::MatrixXd wins;
  Eigen::MatrixXd outranks;
};

struct Data {
  Eigen::MatrixXd sources;     ///< Scores, systems by instances; NaN where missing.
  std::vector<int> benchmark;  ///< For each instance, the index of its source benchmark.
  /// With few systems, many instances tie in relevance. The one with the lower key is chosen first.
  std::vector<int> tie_key;
  Labels labels;

  [[nodiscard]] int instances() const { return static_cast<int>(sources.cols()); }
};

/// The hyperparameters that decide which instances are chosen.
struct Rule {
  int local_tenths = 5;  ///< Tenths of the budget that are chosen by relevance alone.
  int global_rank = 1;   ///< The rest go by relevance times leverage in an SVD of this rank.

  bool operator==(const Rule&) const = default;
};

/// The rule that cross-validation over the inner folds picked.
struct Tuning {
  Rule rule;
  /// For each inner fold, the rule picked from the other folds' errors alone. A fold's error under
  /// its own entry is not biased by the search over rules.
  std::vector<Rule> fold_rules;
};

}  // namespace pace

// The table of scores to fit to.

/// What the user says of one benchmark.
struct BenchmarkNote {
  std::string benchmark;
  /// Several are parted by semicolons, commas or bars. Empty: the benchmark's own name.
  std::string capability;
  bool is_target = false;  ///< A costly benchmark, never to be used as a source.
};

struct ProxyTableOptions {
  std::string target;
  std::vector<std::string> sources;  ///< Empty: every other benchmark.
  std::vector<std::string> excluded_benchmarks;
  std::vector<BenchmarkNote> notes;  ///< A benchmark with several has all their capabilities.
  std::uint64_t seed = 0;
  /// The prices of one cheap instance and of one run of the agent on one task. If unset, each is
  /// the mean of the recorded costs, if there are any.
  std::optional<double> instance_cost_usd;
  std::optional<double> run_cost_usd;
};

struct ProxySource {
  std::string benchmark;
  std::string capability;  ///< Several are parted by "; ".
};

struct ProxyInstance {
  std::string id;
  std::optional<int> position;  ///< Its row in the data set, where lm-eval's logs told it.
};

/// The reference systems' scores on the cheap instances, beside their scores on the target.
struct ProxyTable {
  std::string target;
  int target_tasks = 0;
  std::vector<SystemInfo> systems;
  std::vector<ProxySource> sources;      ///< Sorted by name; `data.benchmark` indexes them.
  std::vector<ProxyInstance> instances;  ///< Sorted by source, then id.
  pace::Data data;
  std::vector<std::string> warnings;
  std::optional<double> instance_cost_usd;
  std::optional<double> run_cost_usd;

  [[nodiscard]] const std::string& benchmark_of(int instance) const {
    return sources[data.benchmark[instance]].benchmark;
  }
  /// An exact name is preferred to one that differs in case or punctuation.
  [[nodiscard]] std::optional<int> find_source(std::string_view benchmark) const;
  [[nodiscard]] std::optional<int> find_instance(int source, std::string_view id) const;
  [[nodiscard]] std::vector<int> all_instances() const;
};

/// A system becomes a reference if it has scores on at least half of the target's tasks, and on
/// some source instance. Throws if fewer than five do.
ProxyTable make_proxy_table(std::span<const References> benchmarks,
                            const ProxyTableOptions& options);

/// Reads a table with a `benchmark` column, and a `capability` or a `role` (source or target).
std::vector<BenchmarkNote> read_benchmark_notes(const std::filesystem::path& path,
                                                const InMemoryInputs& in_memory = {});

// The calibration, and its file.

/// What `proxy fit` makes. It keeps the references' scores on every source instance, so that any
/// set of instances can be planned, and given an interval of its own.
struct ProxyCalibration {
  ProxyTable table;
  int budget = 0;  ///< The number of instances that the rule was tuned for.
  std::uint64_t seed = 0;
  std::vector<std::vector<int>> inner_groups;  ///< The systems held out in each inner fold.
  pace::Tuning tuning;
  std::string method = "pace";
};

void save_proxy_calibration(const ProxyCalibration& calibration, const std::filesystem::path& path);
ProxyCalibration open_proxy_calibration(const std::filesystem::path& path);

/// The same, to and from the text of the file. `name` is for messages.
std::string proxy_calibration_text(const ProxyCalibration& calibration);
ProxyCalibration parse_proxy_calibration(std::string_view text, const std::string& name);

/// Whether `open_proxy_calibration` is the way to read this.
bool names_proxy_calibration(const std::filesystem::path& path);

// Fitting, and measuring the fit.

/// A proxy's cross-validated error on the references, beside that of a baseline which forecasts the
/// training references' mean score.
struct ProxySkill {
  int systems = 0;
  double mae = 0;
  double mean_mae = 0;      ///< The baseline's mean absolute error.
  double gain_se = 0;       ///< The standard error of `mean_mae - mae`.
  bool beats_mean = false;  ///< By a one-sided paired test at 10%.

  /// A warning for the user; unset if `beats_mean`.
  [[nodiscard]] std::optional<std::string> warning() const;
};

/// What a proxy's held-out error is worth in runs of the agent, each on one task of the target.
struct ProxyWorth {
  /// The plain score of so many random tasks has the same error. This is the paper's measure.
  double runs = 0;
  /// So many would take the references' mean, which is known for nothing, to the same error.
  double runs_beyond_mean = 0;
  std::optional<double> cost_usd;       ///< Of the proxy's instances, for one system.
  std::optional<double> runs_cost_usd;  ///< Of `runs`.

  /// The first cost over the second.
  [[nodiscard]] std::optional<double> cost_fraction() const;
};

struct ProxyFitOptions {
  int budget = 100;
  /// Use `system` if new systems will be close relatives of the references. Any other value keeps
  /// relatives in one inner fold, as far as their metadata allows, which gives wider, safer
  /// intervals.
  Holdout holdout = Holdout::family;
  std::uint64_t seed = 0;       ///< Must equal `ProxyTableOptions::seed`.
  std::string method = "auto";  ///< Any of `proxy_methods()` but "pace-paper".
};

ProxyCalibration fit_proxy(ProxyTable table, const ProxyFitOptions& options = {});

/// How far the target draws on one capability. An instance counts for each of its source's.
struct CapabilityShare {
  std::string capability;
  int chosen = 0;
  double share = 0;        ///< Of the chosen instances.
  double pool_share = 0;   ///< Of all informative instances: the share that chance would give.
  double correlation = 0;  ///< Its informative instances' mean rank correlation with the target.
};

struct ProxySummary {
  std::string target;
  int systems = 0;
  int inner_folds = 0;
  int sources = 0;
  int instances_total = 0;
  int instances = 0;         ///< The number chosen.
  double missing_share = 0;  ///< Of the references' source scores.
  pace::Rule rule;
  ProxySkill skill;
  double level = 0;
  double half_width = 0;                 ///< Of the interval for an average system.
  std::vector<CapabilityShare> profile;  ///< Most chosen first.
  std::vector<std::string> warnings;
  std::string method;
  std::optional<ProxyWorth> worth;  ///< Unset if the error is not known.
};

ProxySummary describe_proxy(const ProxyCalibration& calibration, double level = 0.9);

namespace report {

Json proxy_fit_json(const ProxySummary& summary);
std::string proxy_fit_text(const ProxySummary& summary);

}  // namespace report

}  // namespace fewrun
