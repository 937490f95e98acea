#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "files/json_value.hpp"
#include "files/reader.hpp"
#include "harnesses/trace_builder.hpp"

// What the readers share in making a Run of a harness's record.
namespace fewrun::harnesses {

/// Harnesses write zero where they have no prices.
std::optional<double> known_cost(std::optional<double> cost_usd);

/// A number, a boolean or either in quotes; nothing for null. Throws outside [0, 1].
std::optional<double> unit_score(JsonValue value, std::string_view place);

/// Whose fault an exception or exit status is, going by the names that harnesses, model clients
/// and sandboxes use; `otherwise` for any other.
Fault fault_named(std::string_view error, Fault otherwise = Fault::unknown);

/// Keeps the start of the detail's first line.
void note_fault(Run& run, Fault fault, std::string_view detail);

/// Also sets the score that follows from a fault. A run that earned something keeps it; one that
/// did not has failed, unless the infrastructure broke it.
void grade_with_fault(Run& run, Fault fault, std::string_view detail);

/// For the exit statuses of SWE-agent and mini-swe-agent, such as "submitted (exit_cost)".
void note_exit_status(Run& attempt, std::string_view status);

/// Records the system that this agent and model make up, and returns its name.
std::string add_agent_system(Records& records, std::string_view agent, std::string_view model);

/// Harnesses write "org/model" as "org__model" in file names.
std::string model_from_file_name(std::string name);

/// The name of the folder `levels` above a file.
std::string folder_above(const std::filesystem::path& file, int levels = 1);

/// The name of the nearest folder with one of these subfolders on the way to the file, or nothing.
/// A Harbor trial in several steps has them under steps/<name>/.
std::string folder_holding(const std::filesystem::path& file,
                           std::initializer_list<std::string_view> subfolders);

bool is_inside(const std::filesystem::path& path, const std::filesystem::path& folder);

/// A run that waits for other files to be read.
struct HeldRun {
  Run run;
  std::shared_ptr<const Origin> origin;
};

/// What a header or configuration file says of all the runs in and below its folder.
class FolderDefaults {
 public:
  void set(const std::filesystem::path& folder, Run defaults);
  /// From the nearest folder above the file; an empty Run if there is none.
  [[nodiscard]] Run for_file(const std::filesystem::path& file) const;

 private:
  std::map<std::filesystem::path, Run> defaults_;
};

/// Hands over the trace, with its cost, for joining to its run.
void add_traced_attempt(Records& records, Run attempt, TraceBuilder& builder);

/// Harbor and Terminal-Bench 1 keep an agent's own logs inside a trial's folder. Such a log belongs
/// to that trial, whatever it says of task and outcome.
Run in_enclosing_trial(const InputFile& file, Run attempt);

void skip_trace(Records& records, std::string_view fault);

/// Reads a file that holds one trace and no grader's verdict. `read` fills the trace and what it
/// knows of the run; if it throws an Error, the file is named in a warning and skipped.
void read_trace_file(InputFile& file, Records& records,
                     const std::function<void(TraceBuilder&, Run&)>& read);

/// The same for a file that is one JSON value.
void read_trace_document(InputFile& file, Records& records,
                         const std::function<void(JsonValue, TraceBuilder&, Run&)>& read);

}  // namespace fewrun::harnesses
