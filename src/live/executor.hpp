#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fewrun/json.hpp"
#include "fewrun/live.hpp"

namespace fewrun::live {

/// One attempt at one task. It outlives the process that started it, and `name` and `folder` are
/// all that a later process needs to find it again.
struct Job {
  std::string name;
  std::filesystem::path folder;  ///< Absolute.
  /// The command, then perhaps its grader. Each starts only if the one before exited with 0.
  std::vector<std::vector<std::string>> steps;
  int first_step = 0;
  std::map<std::string, std::string> environment;  ///< Added to the inherited one.
  std::optional<double> timeout_seconds;           ///< For each step.
  int highest_verdict_code = 0;  ///< A last step that exits with more than this has broken.
  std::optional<double> earlier_cost_usd;  ///< Of a job that starts again at its grader.

  [[nodiscard]] std::filesystem::path out() const { return folder / "out"; }
  /// Written whenever the job starts again at its grader.
  [[nodiscard]] std::filesystem::path regrading_mark() const { return folder / "regraded"; }
  /// `stream` is "stdout" or "stderr".
  [[nodiscard]] std::filesystem::path log(int step, std::string_view stream) const {
    return folder / ((step == 0 ? "" : "grade-") + std::string(stream) + ".log");
  }
};

/// What an executor logs, after the program's name, where it could not start a step.
inline constexpr std::string_view program_not_found = "no such program";
inline constexpr std::string_view program_not_runnable = "cannot be started; is it executable?";

struct Ending {
  enum class Kind {
    unstarted,
    exited,
    signalled,
    timed_out,
    /// Ended from outside or unobserved, as by a power cut. What it wrote, it wrote undisturbed.
    lost,
    /// Told to stop, and wrote more afterwards, which may be a failure that the stop caused.
    cancelled,
  };
  Kind kind = Kind::unstarted;
  int step = 0;
  int code = 0;  ///< The exit code or the signal.
};

/// Runs jobs somewhere. Once `poll` gives an ending, the job's logs and files are in its folder.
class Executor {
 public:
  virtual ~Executor() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;
  /// Whether a job can start again at its grader and find the command's files.
  [[nodiscard]] virtual bool can_regrade() const = 0;
  [[nodiscard]] virtual std::chrono::milliseconds longest_poll_pause() const = 0;

  virtual void start(const Job& job) = 0;
  /// Nothing while the job runs. Works for a job that an earlier process started, or meant to.
  virtual std::optional<Ending> poll(const Job& job) = 0;
  /// Asks the job to stop; `poll` tells when it has.
  virtual void cancel(const Job& job) = 0;
};

}  // namespace fewrun::live
