#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fewrun/json.hpp"
#include "fewrun/runs.hpp"

namespace fewrun {

class Model;

struct FitOptions {
  std::uint64_t seed = 0;
  /// Off inside another method's inner folds, where only point estimates matter.
  bool calibrate_intervals = true;
};

struct TaskSummary {
  std::string id;
  std::optional<double> pass_rate;  ///< Over the references that ran it.
  std::optional<double> cost_usd;   ///< Of a typical run.
};

struct ReferenceSummary {
  SystemInfo system;
  /// On the whole benchmark; tasks that it did not run are filled in from their difficulty.
  double score = 0;
  int tasks_run = 0;
};

/// What `fit` makes of the references for one benchmark: all that planning and estimating need.
struct Calibration {
  std::string benchmark;
  std::string benchmark_version;
  std::string date;  ///< Of the newest reference, unless given.
  std::vector<std::string> credits;
  std::vector<TaskSummary> tasks;  ///< Sorted by id; a task's index is its place here.
  std::vector<ReferenceSummary> references;
  /// The aim is then the mean over trials, not the score of one full pass.
  bool repeated_trials = false;
  std::string method;
  std::shared_ptr<const Model> model;

  [[nodiscard]] std::optional<int> find_task(std::string_view id) const;
  /// As `find_task`, but also with a data set's name in front, as in "terminal-bench/hello-world".
  [[nodiscard]] std::optional<int> match_task(std::string_view id) const;
  /// As `match_task`, but throws an Error that names the closest known id.
  [[nodiscard]] int task_index(std::string_view id) const;
  [[nodiscard]] std::vector<std::string> task_ids() const;
  /// A positive cost for every task, with the typical one where a task's own is unknown; empty
  /// where none is known.
  [[nodiscard]] std::vector<double> task_costs() const;
};

/// The mean of the known costs of each task.
std::vector<std::optional<double>> typical_costs(const OutcomeMatrix& outcomes);

Calibration fit_calibration(const References& references, std::string_view method = "auto",
                            const FitOptions& options = {});

void save_calibration(const Calibration& calibration, const std::filesystem::path& path);

/// Opens a file, or else the shipped calibration of that name.
Calibration open_calibration(const std::string& file_or_name);

/// The same, to and from the text of the file. `name` is for messages.
std::string calibration_text(const Calibration& calibration);
Calibration parse_calibration(std::string_view text, const std::string& name);

/// Whether `open_calibration` is the way to read this, as opposed to a bank or a result file.
bool names_calibration(const std::string& file_or_name);

std::vector<std::string> shipped_calibrations();

namespace report {

Json fit_json(const Calibration& calibration);
std::string fit_text(const Calibration& calibration, const std::string& path);

}  // namespace report

}  // namespace fewrun
