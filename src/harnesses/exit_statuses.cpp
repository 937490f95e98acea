// Reads the YAML list of tasks by exit status that SWE-agent and mini-swe-agent write for a batch.
// It is the only sign that a container never started, since such a task has no trajectory and an
// empty patch.
#include <map>

#include "files/yaml.hpp"
#include "harnesses/readers.hpp"
#include "harnesses/run_fields.hpp"

namespace fewrun::harnesses {
namespace {

/// A rerun writes a new file, with the time in its name, and the latest status is what counts.
struct LatestExitStatuses : Pending {
  struct Entry {
    std::shared_ptr<const Origin> origin;
    std::string status;
  };
  std::map<std::pair<std::filesystem::path, std::string>, Entry> by_folder_and_task;

  void add(const std::shared_ptr<const Origin>& origin, const std::string& task,
           const std::string& status) {
    Entry& entry = by_folder_and_task[{origin->path.parent_path(), task}];
    if (!entry.origin || entry.origin->path <= origin->path) entry = {origin, status};
  }

  void finish(Records& records) override {
    for (const auto& [key, entry] : by_folder_and_task) {
      Run attempt{.task = key.second};
      set_exit_status_fault(attempt, entry.status);
      if (attempt.fault == Fault::none) continue;
      records.set_origin(entry.origin);
      records.add_ungraded_run(std::move(attempt), nullptr);
    }
  }
};

bool is_exit_status_list(const InputFile& file) {
  return file.head().starts_with("instances_by_exit_status:");
}

void read_exit_status_list(InputFile& file, Records& records) {
  auto& statuses = records.pending<LatestExitStatuses>();
  const YAML::Node lists = yaml_field(read_yaml(file, records), "instances_by_exit_status");
  if (!lists.IsMap()) return;
  for (const auto& list : lists) {
    for (const std::string& task : yaml_texts(list.second)) {
      statuses.add(records.origin(), task, list.first.Scalar());
    }
  }
}

}  // namespace

const Reader exit_statuses_reader{is_exit_status_list, read_exit_status_list};

}  // namespace fewrun::harnesses
