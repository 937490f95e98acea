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

namespace fewrun {

namespace pace {

/// What the method needs of the target, by bootstrap over its tasks. An entry depends only on the
/// systems that index it, so a fold takes its own rows and learns nothing of the others.
struct Labels {
  Eigen::VectorXd score;
  Eigen::VectorXd noise;  ///< The spread of each system's score over the draws.
  /// How often the row's score is above the column's, on the same draw and on any two draws. A tie
  /// counts half.
  Eigen::MatrixXd wins;
  Eigen::MatrixXd outranks;
};

struct Data {
  Eigen::MatrixXd sources;     ///< Systems by instances.
  std::vector<int> benchmark;  ///< Of each instance, counted from 0.
  /// With few systems very many instances are equally relevant; the lower key then goes first.
  std::vector<int> tie_key;
  Labels labels;

  [[nodiscard]] int instances() const { return static_cast<int>(sources.cols()); }
};

/// The hyperparameters that decide which instances are chosen.
struct Rule {
  int local_tenths = 5;  ///< The share of the budget that goes by relevance alone.
  int global_rank = 1;

  bool operator==(const Rule&) const = default;
};

struct Tuning {
  Rule rule;
  /// By inner fold, the rule that the other folds' errors pick. Errors measured under these are
  /// not flattered by the search.
  std::vector<Rule> fold_rules;
};

class Pool;
struct Training;

}  // namespace pace

/// What the user says of one benchmark.
struct BenchmarkNote {
  std::string benchmark;
  std::string capability;  ///< Empty: the benchmark's own name.
  bool is_target = false;  ///< A costly benchmark, never to be used as a source.
};

struct ProxyTableOptions {
  std::string target;
  std::vector<std::string> sources;  ///< Empty: every other benchmark.
  std::vector<std::string> excluded_benchmarks;
  std::vector<BenchmarkNote> notes;
  std::uint64_t seed = 0;
};

struct ProxySource {
  std::string benchmark;
  std::string capability;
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

  [[nodiscard]] const std::string& benchmark_of(int instance) const {
    return sources[data.benchmark[instance]].benchmark;
  }
  /// An exact name is preferred to one that differs in case or punctuation.
  [[nodiscard]] std::optional<int> find_source(std::string_view benchmark) const;
  [[nodiscard]] std::optional<int> find_instance(int source, std::string_view id) const;
  [[nodiscard]] std::vector<int> all_instances() const;
};

/// A reference needs a score on at least half of the target's tasks, and on some source instance.
ProxyTable make_proxy_table(std::span<const References> benchmarks,
                            const ProxyTableOptions& options);

/// Reads a table with a `benchmark` column, and a `capability` or a `role` (source or target).
std::vector<BenchmarkNote> read_benchmark_notes(const std::filesystem::path& path,
                                                const InMemoryInputs& in_memory = {});

/// What `proxy fit` makes. It keeps the references' scores on every source instance, so that any
/// set of instances can be planned, and given an interval of its own.
struct ProxyCalibration {
  ProxyTable table;
  int budget = 0;
  std::uint64_t seed = 0;
  std::vector<std::vector<int>> inner_groups;
  pace::Tuning tuning;

  /// Refers to this calibration's data.
  [[nodiscard]] pace::Training training() const;
  /// The `pool` of `training`, without the work of its folds.
  [[nodiscard]] pace::Pool pool() const;
};

void save_proxy_calibration(const ProxyCalibration& calibration, const std::filesystem::path& path);
ProxyCalibration open_proxy_calibration(const std::filesystem::path& path);

/// The same, to and from the text of the file. `name` is for messages.
std::string proxy_calibration_text(const ProxyCalibration& calibration);
ProxyCalibration parse_proxy_calibration(std::string_view text, const std::string& name);

/// Whether `open_proxy_calibration` is the way to read this.
bool names_proxy_calibration(const std::filesystem::path& path);

/// A proxy's error on the references, each forecast with its inner fold held out, beside the error
/// of simply taking the other references' mean score.
struct ProxySkill {
  int systems = 0;
  double mae = 0;
  double mean_mae = 0;
  double gain_se = 0;       ///< Of the difference between the two.
  bool beats_mean = false;  ///< By a one-sided paired test at 10%.

  /// What to tell the user where it does not.
  [[nodiscard]] std::optional<std::string> warning() const;
};

struct ProxyFitOptions {
  int budget = 100;
  /// What a new system may be a stranger to. Anything but `system` keeps relatives together in the
  /// inner folds, as far as their metadata allows, which gives wider and safer intervals.
  Holdout holdout = Holdout::family;
  std::uint64_t seed = 0;  ///< The one that the table was made with.
};

ProxyCalibration fit_proxy(ProxyTable table, const ProxyFitOptions& options = {});

/// How far the target draws on one capability.
struct CapabilityShare {
  std::string capability;
  int chosen = 0;
  double share = 0;        ///< Of the chosen instances.
  double pool_share = 0;   ///< Of all informative instances: the share that chance would give.
  double correlation = 0;  ///< The mean, over all of its informative instances, with the target.
};

struct ProxySummary {
  std::string target;
  int systems = 0;
  int inner_folds = 0;
  int sources = 0;
  int instances_total = 0;
  int instances = 0;  ///< Chosen.
  double missing_share = 0;
  pace::Rule rule;
  ProxySkill skill;
  double level = 0;
  double half_width = 0;                 ///< For a typical system.
  std::vector<CapabilityShare> profile;  ///< Most chosen first.
  std::vector<std::string> warnings;
};

ProxySummary describe_proxy(const ProxyCalibration& calibration, double level = 0.9);

namespace report {

Json proxy_fit_json(const ProxySummary& summary);
std::string proxy_fit_text(const ProxySummary& summary);

}  // namespace report

}  // namespace fewrun
