#pragma once

#include <compare>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace fewrun {

/// How a vector was made. Vectors are comparable only within one space.
struct VectorSpace {
  /// "features" (no model), "raw", "rubric", "generic-rubric", "pta", "task" for task texts, or
  /// "number" for a single number, whose name is then the `encoder`.
  std::string kind;
  std::string encoder;
  std::string summarizer;  ///< Empty where no language model was involved.

  [[nodiscard]] bool is_number() const { return kind == "number"; }
  /// What its vectors are of, whoever made them: a number's name, or else the kind.
  [[nodiscard]] std::string label() const { return is_number() ? encoder + " number" : kind; }
  /// Whether a vector of `other` may stand for one of its own. A number from a table may be any
  /// grader's.
  [[nodiscard]] bool accepts(const VectorSpace& other) const;
  auto operator<=>(const VectorSpace&) const = default;
};

struct TraceVector {
  VectorSpace space;
  std::vector<float> values;
  /// For a reference's "features": a hash of each word or pair of words that went into them.
  std::vector<std::uint32_t> terms;
};

/// A number measured on a run, such as a grade, for `Run::vectors`.
TraceVector measured_number(std::string name, float value, std::string grader = "");

/// Numbers measured on a run, by name.
using Numbers = std::map<std::string, float>;

Numbers numbers_among(std::span<const TraceVector> vectors);

/// The language model that graded the references, and how. A target must be graded alike.
struct Judge {
  std::string model;
  std::string kind;  ///< "rubric" or "generic-rubric".
  std::vector<std::string> fields;
  int max_chars = 0;
  std::optional<double> input_price;  ///< Dollars for a million tokens.
  std::optional<double> output_price;
  double cost_usd_per_run = 0;
  /// By task id: a sentence for each field. These tasks are the panel.
  std::map<std::string, std::vector<std::string>> rubrics;
};

/// What a language model wrote of a run.
struct RunSummary {
  std::string system;
  std::string task;
  std::string summarizer;
  std::vector<std::pair<std::string, std::string>> fields;
  Numbers grades;
  double cost_usd = 0;
};

namespace bank {

/// Identifies how a summary was made. The fields mean the same as those of `VectorSpace`.
struct SummaryKind {
  std::string kind;
  std::string summarizer;
};

}  // namespace bank

/// Whose fault it was that a run did not end normally.
enum class Fault {
  none,
  agent,           ///< A time-out, an empty or unappliable patch: a failure.
  infrastructure,  ///< The run has no score, and is not a failure.
  unknown,         ///< The file does not say. It scores 0, as on leaderboards, and is reported.
};

/// How a run's result stands to another result for the same run.
enum class Grade {
  settled,
  awaits_regrading,  ///< The grader broke. A later verdict replaces it, and keeps cost and trace.
  awaits_rerun,      ///< The agent left nothing to grade. A later run replaces it whole.
  replaces_earlier,  ///< It is a regrading of the run with the same trial label.
};

/// The work that a run took, as its harness counts it. A count is 0 where it is unknown.
struct Effort {
  float steps = 0;
  float tokens = 0;  ///< Input and output together.
  float output_tokens = 0;

  /// Takes from `other` the counts that it lacks.
  void fill_from(const Effort& other) {
    if (steps == 0) steps = other.steps;
    if (tokens == 0) tokens = other.tokens;
    if (output_tokens == 0) output_tokens = other.output_tokens;
  }
  bool operator==(const Effort&) const = default;
};

struct Trace;

/// A run's trace, which is unpacked only when it is needed.
struct TraceFile {
  std::string name;
  std::function<std::shared_ptr<const Trace>()> read;
};

/// One trial of one system on one task. An empty string means "not stated".
struct Run {
  std::string system;
  std::string task;
  std::string trial;
  std::string benchmark;
  std::string benchmark_version;
  std::optional<double> score;     ///< In [0, 1].
  std::optional<double> cost_usd;  ///< Unset where the cost is unknown, which is not the same as 0.
  Fault fault = Fault::none;
  std::string fault_detail;
  std::vector<TraceVector> vectors;
  Grade grade = Grade::settled;
  /// What the harness says that the system ran with, such as "reasoning_effort=high".
  std::string settings;
  /// Equal for the runs of one file, since copies are told from reruns a file at a time.
  std::uint64_t batch = 0;
  std::string file;  ///< The file that it was read from.
  Effort effort;
  std::shared_ptr<const TraceFile> trace;  ///< Null unless `Source::keep_traces` was set.

  [[nodiscard]] bool has_score() const { return score.has_value(); }
};

/// A model in a harness. An empty string means "not known".
struct SystemInfo {
  std::string name;
  std::string model;
  std::string family;
  std::string harness;
  std::string date;  ///< YYYY-MM-DD.
  /// Seconds from the start of that date, where a time is stated. With a time zone they count from
  /// midnight UTC, and so may be negative.
  double time = 0;
};

struct TaskInfo {
  std::string id;
  std::string text;
  std::optional<int> position;  ///< Row in the data set, for harnesses that select by position.
  std::string category;
};

/// A table of runs, systems or tasks in memory. Its headings and cells mean what they would in a
/// CSV file, and an empty cell is a missing value.
struct Table {
  std::vector<std::string> headings;
  std::vector<std::vector<std::string>> columns;  ///< One for each heading, all equally long.
};

/// What can be read in place of a file: a table, or the bytes of a file in any known format.
using InMemory = std::variant<Table, std::string>;

/// In-memory inputs, keyed by a placeholder name such as "<results>". The caller lists that name
/// among the input paths, and messages use it as the file name.
using InMemoryInputs = std::map<std::filesystem::path, std::shared_ptr<const InMemory>>;

/// One scored trial, kept small because a bank holds millions.
struct Outcome {
  int task = 0;
  float score = 0;
  float cost_usd = std::numeric_limits<float>::quiet_NaN();  ///< NaN where unknown.
  Effort effort;
};

/// A system's trials on one task, taken together.
struct Cell {
  int task = 0;
  float mean = 0;
  int trials = 0;
};

/// The share of a benchmark's tasks above which a system counts as having run it in full.
inline constexpr double nearly_all_tasks = 0.9;

/// The sparse systems-by-tasks matrix of scored trials. A task that a system did not run is absent,
/// never zero.
class OutcomeMatrix {
 public:
  explicit OutcomeMatrix(int tasks = 0) : tasks_(tasks) {}

  /// Appends a row. Its outcomes may come in any order, and a repeated task is a repeated trial.
  void add_system(std::vector<Outcome> outcomes);

  [[nodiscard]] int systems() const { return static_cast<int>(rows_.size()); }
  [[nodiscard]] int tasks() const { return tasks_; }
  [[nodiscard]] std::size_t runs() const;

  /// Sorted by task, with the trials of one task side by side in their given order.
  [[nodiscard]] std::span<const Outcome> outcomes(int system) const { return rows_[system]; }
  [[nodiscard]] std::span<const Outcome> trials(int system, int task) const;
  [[nodiscard]] std::vector<Cell> cells(int system) const;
  [[nodiscard]] int tasks_run(int system) const { return tasks_run_[system]; }

  /// Whether the system ran enough of the tasks for its mean score to count as its true score.
  [[nodiscard]] bool ran_nearly_all(int system) const {
    return tasks_run(system) > nearly_all_tasks * tasks_;
  }
  /// The mean, over the tasks that the system ran, of its mean score on each.
  [[nodiscard]] std::optional<double> mean_score(int system) const;

  [[nodiscard]] OutcomeMatrix select(std::span<const int> systems) const;

 private:
  int tasks_;
  std::vector<std::vector<Outcome>> rows_;
  std::vector<int> tasks_run_;
};

/// One system's vectors by task index. Where a task has several trials, the vector is that of the
/// first scored one.
using VectorsByTask = std::map<int, std::vector<float>>;

using TermsByTask = std::map<int, std::vector<std::uint32_t>>;

/// The reference systems' traces, as vectors in one space.
struct TraceView {
  VectorSpace space;
  /// One entry for each system, never null. The entries are shared, so that making a training fold
  /// copies no vectors.
  std::vector<std::shared_ptr<const VectorsByTask>> systems;
  double cost_usd_per_trace = 0;  ///< What summarising one trace cost on average.
  std::vector<std::shared_ptr<const TermsByTask>> terms;  ///< Like `systems`, or else empty.
};

/// Everything known about earlier systems on one benchmark: what methods are fitted to.
struct References {
  std::string benchmark;
  std::string benchmark_version;
  std::vector<SystemInfo> systems;  ///< The rows of `outcomes`, sorted by name.
  std::vector<TaskInfo> tasks;      ///< Its columns, sorted by id.
  OutcomeMatrix outcomes;
  std::vector<TraceView> views;
  VectorSpace task_space;
  VectorsByTask task_vectors;  ///< Embedded task texts, where `embed` has made them.
  /// Whether the default method may learn from the runs' steps, tokens and cost.
  bool with_effort = true;
  std::optional<Judge> judge;  ///< Of the grades among `views`.

  /// The first view of this kind, or null.
  [[nodiscard]] const TraceView* view(std::string_view kind) const;

  /// The same benchmark with only these systems: a training fold.
  [[nodiscard]] References select(std::span<const int> kept) const;
};

}  // namespace fewrun
