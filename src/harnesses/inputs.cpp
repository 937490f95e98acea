#include "harnesses/inputs.hpp"

#include <algorithm>
#include <array>

#include "fewrun/error.hpp"
#include "files/tables/tables.hpp"
#include "files/walker.hpp"
#include "harnesses/attempt_folders.hpp"
#include "harnesses/known_folders.hpp"
#include "harnesses/leaderboards.hpp"
#include "harnesses/unread_files.hpp"

namespace fewrun {
namespace {

const Reader* reader_for(const InputFile& file) {
  // Leaderboards go first: their files look like a harness's, but mean something else there.
  static const std::array leaderboards{swe_bench_experiments_reader, openhands_index_reader};
  for (const auto readers : {std::span<const Reader>(leaderboards), harness_readers()}) {
    const auto found =
        std::ranges::find_if(readers, [&](const Reader& one) { return one.recognises(file); });
    if (found != readers.end()) return &*found;
  }
  return nullptr;
}

void require_text_file(const InputFile& file) {
  if (file.head().starts_with(zip_magic)) return;  // A workbook.
  if (const std::optional<std::string> cause = why_not_text(file))
    fail("{}: {}", file.name(), *cause);
}

bool is_older(const InputFile& file, std::filesystem::file_time_type time) {
  std::error_code in_archive;
  return std::filesystem::last_write_time(file.name(), in_archive) < time && !in_archive;
}

class InputReader {
 public:
  std::vector<FileUse> uses;
  bool shows_progress = false;

  InputReader(const Inputs& inputs, Records& records) : inputs_(inputs), records_(records) {}

  void read_results(const std::filesystem::path& path) {
    const std::filesystem::path root = logical_path(path);
    const std::size_t first = uses.size();
    example_.clear();
    unread_.clear();
    const auto visit = [&](InputFile& file, bool named) {
      if (!named && inputs_.written_since && is_older(file, *inputs_.written_since)) return;
      uses.push_back(read_found(file, named, named ? file.path() : root));
      if (uses.back() == FileUse::used && live_run_setup(file.path()).settings)
        add_attempt_traces(records_);
      shows_progress |= inputs_.progress && !named;
      if (shows_progress) inputs_.progress("Reading files", uses.size(), 0);
    };
    walk(path, inputs_.in_memory, visit, drop_repeated_results);
    if (std::ranges::contains(std::span(uses).subspan(first), FileUse::used)) return;
    if (uses.size() == first) fail("{}: holds no files", path.string());
    fail("{}: holds no results in a known format. {}", path.string(),
         unread_.empty()
             ? fmt::format("To see why a file such as {} is not one, give it by itself", example_)
             : unread_);
  }

  void read_side_file(const std::filesystem::path& path, void (*read)(InputFile&, Records&)) {
    if (path.empty()) return;
    if (std::filesystem::is_directory(path)) fail("{}: is a folder, not a file", path.string());
    walk(path, inputs_.in_memory, [&](InputFile& file, bool /*named*/) {
      require_text_file(file);
      set_origin(file, logical_path(path));
      read(file, records_);
      uses.push_back(FileUse::used);
    });
  }

 private:
  FileUse read_found(InputFile& file, bool named, const std::filesystem::path& root) {
    if (named) require_text_file(file);
    if (example_.empty()) example_ = file.name();
    const Reader* reader = reader_for(file);
    if (reader != nullptr && reader->read == nullptr) return FileUse::ignored;
    set_origin(file, root);
    if (reader != nullptr || named) {
      reader == nullptr ? read_table(file, records_) : reader->read(file, records_);
      return FileUse::used;
    }
    const FoundTable table =
        why_not_text(file) ? FoundTable() : read_table_if_plain(file, records_);
    if (table.is_read) return FileUse::used;
    const std::optional<UnreadFile> unread = as_unread_results(file, table.why_unread);
    if (!unread) return FileUse::ignored;
    const std::string warning = fmt::format("{} was not read: {}", file.name(), unread->cause);
    if (unread_.empty()) unread_ = warning;
    records_.warn(warning);
    return unread->is_damaged ? FileUse::broken : FileUse::ignored;
  }

  void set_origin(const InputFile& file, const std::filesystem::path& root) {
    const Origin& last = *records_.origin();
    const bool same_folder =
        last.root == root && last.path.parent_path() == file.path().parent_path();
    records_.set_origin(
        std::make_shared<Origin>(file.name(), file.path(), root,
                                 same_folder ? last.data_set : data_set_of(file.path(), root),
                                 uses.size(), live_run_setup(file.path())));
  }

  const Inputs& inputs_;
  Records& records_;
  std::string example_;  ///< The first file under the path being read.
  std::string unread_;   ///< The first warning there of a file that was not read.
};

}  // namespace

std::vector<FileUse> read_inputs(const Inputs& inputs, Records& records) {
  InputReader reader(inputs, records);
  reader.read_side_file(inputs.tasks_file, read_tasks_file);
  for (const auto& path : inputs.paths) reader.read_results(path);
  records.finish_pending();
  // Last, so that it overrides what result files say of their systems.
  reader.read_side_file(inputs.systems_file, read_systems_file);
  if (reader.shows_progress) {
    inputs.progress("Reading files", reader.uses.size(), reader.uses.size());
  }
  for (const std::size_t file : records.damaged_files) reader.uses[file] = FileUse::broken;
  if (!inputs.paths.empty()) records.request.columns.require_all_found();
  if (inputs.remember_columns && !inputs.paths.empty()) {
    const std::filesystem::path& first = inputs.paths.front();
    const bool is_file =
        std::filesystem::is_regular_file(first) && !first.native().starts_with("/dev/");
    records.request.columns.remember_in(is_file ? first.parent_path() : "");
  }
  if (auto warning = records.request.metrics.check_all_picked()) records.warn(*std::move(warning));
  return std::move(reader.uses);
}

}  // namespace fewrun
