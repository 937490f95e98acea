#include "harnesses/inputs.hpp"

#include <algorithm>
#include <array>

#include "fewrun/error.hpp"
#include "files/tables/rows.hpp"
#include "files/tables/tables.hpp"
#include "files/walker.hpp"
#include "harnesses/leaderboards.hpp"

namespace fewrun {
namespace {

const Reader* reader_for(const InputFile& file) {
  // Leaderboards go first: their files look like a harness's, but mean something else there.
  static const std::array leaderboards{swe_bench_experiments_reader, openhands_index_reader};
  for (const auto readers :
       {std::span<const Reader>(leaderboards), harness_readers(), table_readers()}) {
    const auto found =
        std::ranges::find_if(readers, [&](const Reader& one) { return one.recognises(file); });
    if (found != readers.end()) return &*found;
  }
  return nullptr;
}

void require_text_file(const InputFile& file) {
  if (file.table() != nullptr) return;
  const std::string_view head = file.head();
  if (head.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    fail("{}: is empty", file.name());
  }
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) {
    fail("{}: is UTF-16 text; save it as UTF-8", file.name());
  }
  if (head.starts_with("PK\x03\x04")) fail("{}: is a spreadsheet; save it as CSV", file.name());
  if (head.starts_with("PAR1")) fail("{}: is a Parquet file; save it as CSV", file.name());
  const std::string_view start = head.substr(0, 4096);
  const auto controls = std::ranges::count_if(
      start, [](unsigned char byte) { return byte < '\t' || (byte > '\r' && byte < '\x1B'); });
  if (controls > 1 + start.size() / 50 || start.front() == '\0') {
    fail("{}: is a binary file, not a table or a harness's results", file.name());
  }
}

/// The name of the nearest folder above the file, at or under `root`, that has a runs.csv and a
/// systems.csv. Empty if there is none.
std::string data_set_of(const InputFile& file, const std::filesystem::path& root) {
  std::error_code absent;
  for (auto folder = file.path().parent_path();
       folder.native().starts_with(root.native()) && folder.has_relative_path();
       folder = folder.parent_path()) {
    if (exists(folder / "systems.csv", absent) &&
        (exists(folder / "runs.csv", absent) || exists(folder / "runs.csv.gz", absent))) {
      return folder.filename();
    }
  }
  return "";
}

void set_file_origin(Records& records, const InputFile& file, const std::filesystem::path& root) {
  const bool same_folder = records.origin()->root == root &&
                           records.origin()->path.parent_path() == file.path().parent_path();
  records.set_origin(
      std::make_shared<Origin>(file.name(), file.path(), root,
                               same_folder ? records.origin()->data_set : data_set_of(file, root)));
}

/// Whether a subfolder only repeats the results beside it: original/ next to a runs.csv, or the
/// logs/ of a leaderboard submission.
bool is_superseded(const std::filesystem::path& entry) {
  const std::filesystem::path folder = entry.parent_path();
  if (entry.filename() == "logs" && exists(folder / "metadata.yaml")) {
    return exists(folder / "results/results.json") || exists(folder / "per_instance_details.json");
  }
  return entry.filename() == "original" &&
         (exists(folder / "runs.csv") || exists(folder / "runs.csv.gz"));
}

void drop_repeated_results(const std::filesystem::path& folder,
                           std::vector<std::filesystem::directory_entry>& entries) {
  std::erase_if(entries, is_superseded);
  if (!exists(folder / run_journal_name)) return;
  // In the output folder of `fewrun run`, the results table repeats each task's own files, so only
  // the table is read.
  if (exists(folder / "results-a.csv") && exists(folder / "results-b.csv")) {
    fail("{}: holds a comparison of two commands; give its results-a.csv or results-b.csv",
         folder.string());
  }
  std::erase_if(entries, [](const std::filesystem::path& entry) {
    const std::filesystem::path name = entry.filename();
    return name != "results.csv" && name != "results-a.csv" && name != "results-b.csv";
  });
}

bool is_older(const InputFile& file, std::filesystem::file_time_type time) {
  std::error_code in_archive;
  return std::filesystem::last_write_time(file.name(), in_archive) < time && !in_archive;
}

void read_results_path(const std::filesystem::path& path, const Inputs& inputs, Records& records,
                       FileCounts& counts) {
  const std::filesystem::path root = logical_path(path);
  const FileCounts before = counts;
  std::string example;
  const auto read_found = [&](InputFile& file, bool named) {
    if (named) require_text_file(file);
    if (!named && inputs.written_since && is_older(file, *inputs.written_since)) return;
    const Reader* reader = reader_for(file);
    if (reader == nullptr && !named) {
      if (counts.ignored++ == before.ignored) example = file.name();
      return;
    }
    set_file_origin(records, file, named ? file.path() : root);
    reader == nullptr ? read_named_table(file, records) : reader->read(file, records);
    ++counts.read;
    if (inputs.progress && !named) inputs.progress("Reading files", counts.read, 0);
  };
  walk(path, inputs.in_memory, read_found, drop_repeated_results);
  if (counts.read > before.read) return;
  if (example.empty()) fail("{}: holds no files", path.string());
  fail(
      "{}: holds no results in a known format. To see why a file such as {} is not one, give it "
      "by itself",
      path.string(), example);
}

void read_side_file(const std::filesystem::path& path, void (*read)(InputFile&, Records&),
                    const Inputs& inputs, Records& records) {
  if (path.empty()) return;
  if (std::filesystem::is_directory(path)) fail("{}: is a folder, not a file", path.string());
  walk(path, inputs.in_memory, [&](InputFile& file, bool /*named*/) {
    require_text_file(file);
    set_file_origin(records, file, logical_path(path));
    read(file, records);
  });
}

}  // namespace

FileCounts read_inputs(const Inputs& inputs, Records& records) {
  FileCounts counts;
  if (inputs.tasks_file.empty()) records.pending<ListedTasks>().ids = inputs.task_ids;
  read_side_file(inputs.tasks_file, read_tasks_file, inputs, records);
  for (const auto& path : inputs.paths) read_results_path(path, inputs, records, counts);
  records.finish_pending();
  // Last, so that it overrides what result files say of their systems.
  read_side_file(inputs.systems_file, read_systems_file, inputs, records);
  if (inputs.progress && counts.read > inputs.paths.size()) {
    inputs.progress("Reading files", counts.read, counts.read);
  }
  return counts;
}

}  // namespace fewrun
