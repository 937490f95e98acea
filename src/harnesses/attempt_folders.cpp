#include "harnesses/attempt_folders.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <fstream>
#include <map>

#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "files/json_value.hpp"
#include "harnesses/inputs.hpp"
#include "harnesses/known_folders.hpp"

namespace fewrun {
namespace {

/// Makes text safe for a folder's name. It need not be unique: the attempt's number ensures that.
std::string folder_label(std::string_view text) {
  std::string label(text.substr(0, 60));
  std::ranges::replace_if(
      label,
      [](unsigned char letter) { return letter > 'z' || !(std::isalnum(letter) || letter == '-'); },
      '_');
  return label;
}

/// Keeps the traces of some files, and nothing else.
struct FoundTraces final : Records {
  struct Found {
    std::string task;
    std::string file;
    Trace trace;
  };
  std::vector<Found> all;

  void add_run(Run /*run*/) override {}
  void add_ungraded_run(Run run, const Trace* trace) override {
    if (trace != nullptr) all.emplace_back(std::move(run.task), origin()->name, *trace);
  }
  void add_system(SystemInfo /*system*/) override {}
  void add_task(std::string_view /*benchmark*/, TaskInfo /*task*/) override {}
  void warn(std::string /*message*/) override {}
};

std::vector<FoundTraces::Found> traces_in(const std::filesystem::path& out,
                                          const ReadRequest& request) {
  FoundTraces found;
  found.request.metrics = request.metrics;
  std::error_code absent;
  try {
    if (!is_empty(out, absent) && !absent) read_inputs({.paths = {out}}, found);
  } catch (const Error&) {
    return std::move(found.all);  // A command need leave nothing that can be read.
  }
  return std::move(found.all);
}

}  // namespace

std::string results_table_name(std::string_view system) {
  return system.empty() ? "results.csv" : fmt::format("results-{}.csv", system);
}

std::string command_key(const std::string& system, const std::string& benchmark) {
  return system + (system.empty() || benchmark.empty() ? "" : " on ") + benchmark;
}

std::filesystem::path attempt_folder(const std::filesystem::path& folder, const std::string& key,
                                     const std::string& task, int number) {
  return folder / "attempts" /
         fmt::format("{:04}-{}", number, folder_label(key.empty() ? task : key + "-" + task));
}

std::vector<StartedAttempt> started_attempts(const std::filesystem::path& folder) {
  std::vector<StartedAttempt> attempts;
  std::ifstream journal(folder / run_journal_name);
  JsonDocument document;
  std::map<std::array<std::string, 3>, std::size_t> latest;
  std::map<double, std::filesystem::path> folders;
  for (std::string line; std::getline(journal, line);) {
    const auto entry = document.try_parse(line);
    const std::array key{entry["system"].text(), entry["task"].text(), entry["benchmark"].text()};
    if (const auto own = latest.find(key); own != latest.end() && entry["event"].text() == "end")
      attempts[own->second].runs = static_cast<int>(entry["runs"].items().size());
    if (entry["event"].text() != "start") continue;
    const auto& [system, task, benchmark] = key;
    const double number = entry["attempt"].number().value_or(0);
    const auto place = folders.try_emplace(
        entry["batch"].number().value_or(number),
        attempt_folder(folder, command_key(system, benchmark), task, static_cast<int>(number)));
    latest[key] = attempts.size();
    attempts.emplace_back(system, task, benchmark, place.first->second);
  }
  return attempts;
}

void add_attempt_traces(Records& records) {
  const std::shared_ptr<const Origin> table = records.origin();
  const std::vector<StartedAttempt> attempts =
      started_attempts(std::filesystem::path(table->name).parent_path());
  const bool is_of_all = table->path.filename() == results_table_name("");
  std::map<std::filesystem::path, int> sizes;
  for (const StartedAttempt& attempt : attempts) ++sizes[attempt.folder];
  std::map<std::array<std::string, 3>, int> trials;
  std::filesystem::path read;
  std::vector<FoundTraces::Found> traces;
  for (const auto& [system, task, benchmark, folder, runs] : attempts) {
    if (runs == 0 || !(is_of_all || table->path.filename() == results_table_name(system))) continue;
    int& earlier = trials[{system, task, benchmark}];
    const int trial = std::exchange(earlier, earlier + runs) + 1;
    if (std::exchange(read, folder) != folder) traces = traces_in(folder / "out", records.request);
    // Outside a batch, a trace is the task's whatever it is called. A sub-agent's is shorter.
    const auto own = std::ranges::max_element(traces, {}, [&](const FoundTraces::Found& one) {
      return std::pair(names_match(one.task, task), one.trace.steps.size());
    });
    if (own == traces.end() || (sizes[folder] > 1 && !names_match(own->task, task))) continue;
    auto origin = std::make_shared<Origin>(*table);
    origin->name = own->file;
    records.set_origin(std::move(origin));
    records.add_ungraded_run({.system = is_of_all ? system : "",
                              .task = task,
                              .trial = std::to_string(trial),
                              .benchmark = benchmark},
                             &own->trace);
  }
  records.set_origin(table);
}

}  // namespace fewrun
