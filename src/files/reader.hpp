#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/trace.hpp"
#include "fewrun/runs.hpp"

namespace fewrun {

/// One file, on disk or inside an archive, already decompressed. Its content can be consumed once.
class InputFile {
 public:
  virtual ~InputFile() = default;

  /// For messages: "results.tar.gz:jobs/a/result.json".
  [[nodiscard]] virtual const std::string& name() const = 0;
  /// Its path with enclosing archives as folders and no compression suffix, for formats whose
  /// folder names say which system or task a file belongs to.
  [[nodiscard]] virtual const std::filesystem::path& path() const = 0;
  /// Up to the first 256 KiB, without a byte-order mark. Does not consume.
  [[nodiscard]] virtual std::string_view head() const = 0;

  virtual std::string read_all() = 0;
  /// Streams the lines, numbered from 1 and without their line ends.
  virtual void for_each_line(const std::function<void(std::string_view, long number)>& visit) = 0;
  /// Whether the line last visited was the final one and had no line end, as in a cut-off file.
  [[nodiscard]] virtual bool ends_mid_line() const { return false; }
  /// Not null for a table in memory, which has no bytes to read.
  [[nodiscard]] virtual const Table* table() const { return nullptr; }
};

/// Which file some records came from.
struct Origin {
  std::string name;            ///< As `InputFile::name`.
  std::filesystem::path path;  ///< As `InputFile::path`.
  std::filesystem::path root;  ///< The path that the user gave, in the same form.
  std::string data_set;        ///< The name of the data folder that holds it, if one does.
};

class Records;

/// What a reader holds back until it has seen every file.
class Pending {
 public:
  virtual ~Pending() = default;
  virtual void finish(Records& records) = 0;
};

/// Where readers put what they find. Harnesses often write a run's outcome and its trace to
/// different files; the two are joined by task, and by system and trial where both sides state
/// them.
class Records {
 public:
  virtual ~Records() = default;

  /// A graded run, or one that the infrastructure broke.
  virtual void add_run(Run run) = 0;
  /// What an ungraded file knows of a run: its trace (or null), cost and fault. `run.task` is empty
  /// where the file does not say: its path then names the run. `run.system` is a hint, and
  /// `run.score` counts only if no graded run is found for the attempt.
  virtual void add_attempt(Run run, const Trace* trace) = 0;
  virtual void add_system(SystemInfo system) = 0;
  /// From a table of systems, which overrules what is known already.
  virtual void list_system(SystemInfo system) { add_system(std::move(system)); }
  virtual void add_task(std::string_view benchmark, TaskInfo task) = 0;
  virtual void warn(std::string message) = 0;

  /// The file being read. A reader that holds records back keeps this, and sets it again before it
  /// adds them: copies, reruns and neighbouring traces are told by their files.
  [[nodiscard]] const std::shared_ptr<const Origin>& origin() const { return origin_; }
  void set_origin(std::shared_ptr<const Origin> origin) { origin_ = std::move(origin); }

  /// The one `State`, a kind of Pending, for this reading; made when first asked for.
  template <typename State>
  State& pending() {
    for (const auto& held : pending_) {
      if (auto* state = dynamic_cast<State*>(held.get())) return *state;
    }
    return static_cast<State&>(*pending_.emplace_back(std::make_unique<State>()));
  }

  /// Called after the last file of all paths.
  void finish_pending() {
    for (const auto& held : std::exchange(pending_, {})) held->finish(*this);
  }

 private:
  std::shared_ptr<const Origin> origin_ = std::make_shared<Origin>();
  std::vector<std::unique_ptr<Pending>> pending_;
};

struct Reader {
  /// Judges by `path()` and `head()` alone. The first reader in the table to say yes reads the
  /// file.
  bool (*recognises)(const InputFile& file);
  /// Throws Error, naming file and place, where outcomes cannot be read. A trace that cannot be
  /// read is only warned of.
  void (*read)(InputFile& file, Records& records);
};

/// What harnesses and agents write; tried before the plain tables.
std::span<const Reader> harness_readers();

}  // namespace fewrun
