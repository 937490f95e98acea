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
  /// Whether the geometry and PTA-IRT methods size their intervals by cross-validation. A method
  /// that fits one of them within its own folds turns this off, to save time.
  bool calibrate_intervals = true;
};

struct TaskSummary {
  std::string id;
  std::optional<double> pass_rate;  ///< The mean over the references that ran the task.
  std::optional<double> cost_usd;   ///< The mean cost of one run.
  std::string category;             ///< As the references stated it; may be empty.
};

struct ReferenceSummary {
  SystemInfo system;
  /// The score on the whole benchmark. Tasks that the system did not run are imputed by an IRT fit.
  double score = 0;
  int tasks_run = 0;
};

/// What `fit` makes of the references for one benchmark: all that planning and estimating need.
struct Calibration {
  std::string benchmark;
  std::string benchmark_version;
  std::string date;  ///< The newest reference's date, unless another was given.
  std::vector<std::string> credits;
  std::vector<TaskSummary> tasks;  ///< Sorted by id; a task's index is its place here.
  std::vector<ReferenceSummary> references;
  /// Whether the references usually have several trials of a task. If so, the estimate is of the
  /// mean over trials; if not, of the score of one full pass.
  bool repeated_trials = false;
  std::string method;
  std::shared_ptr<const Model> model;

  [[nodiscard]] std::optional<int> find_task(std::string_view id) const;
  /// As `find_task`, but also accepts a data set's name as a prefix, as in
  /// "terminal-bench/hello-world"; "3.0" for "3"; and another letter case, or another of `-`, `_`,
  /// `.` and a space, if only one task is spelled so.
  [[nodiscard]] std::optional<int> match_task(std::string_view id) const;
  /// As `match_task`, but throws an Error that names the closest known id.
  [[nodiscard]] int task_index(std::string_view id) const;
  [[nodiscard]] std::vector<std::string> task_ids() const;
  /// Returns a positive cost for every task. A task of unknown cost gets the mean of the known
  /// costs. The result is empty if no cost is known.
  [[nodiscard]] std::vector<double> task_costs() const;
};

/// The mean of the known costs of each task.
std::vector<std::optional<double>> typical_costs(const OutcomeMatrix& outcomes);

Calibration fit_calibration(const References& references, std::string_view method = "auto",
                            const FitOptions& options = {});

void save_calibration(const Calibration& calibration, const std::filesystem::path& path);

/// Opens a file, or else the shipped calibration of that name.
Calibration open_calibration(const std::string& file_or_name);

/// Convert a calibration to and from the text of its file. `name` appears in error messages.
std::string calibration_text(const Calibration& calibration);
Calibration parse_calibration(std::string_view text, const std::string& name);

/// Whether this is a calibration file or a shipped calibration's name, and not, for example, a bank
/// or a result file.
bool names_calibration(const std::string& file_or_name);

std::vector<std::string> shipped_calibrations();

namespace report {

Json fit_json(const Calibration& calibration);
std::string fit_text(const Calibration& calibration, const std::string& path);

}  // namespace report

}  // namespace fewrun
