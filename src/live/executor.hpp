#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fewrun/live.hpp"

namespace fewrun::live {

/// What an executor runs for one attempt at one task. A job can outlive the process that started
/// it, and a later process needs only `name` and `folder` to find it again.
struct Job {
  std::string name;
  std::filesystem::path folder;  ///< Absolute.
  /// The command, then any grader. The grader starts only if the command exits with 0.
  std::vector<std::vector<std::string>> steps;
  int first_step = 0;  ///< 1 for a regrading, which runs only the grader.
  std::map<std::string, std::string> environment;  ///< Added to the inherited one.
  std::optional<double> timeout_seconds;           ///< For each step.
  int highest_verdict_code = 0;            ///< A higher exit code from the last step is an error.
  std::optional<double> earlier_cost_usd;  ///< For a regrading, the attempt's cost until now.
  bool is_batch = false;                   ///< It is for several attempts, each at another task.

  [[nodiscard]] std::filesystem::path out() const { return folder / "out"; }
  /// A file written at the start of each regrading. Its time separates old result files from new.
  [[nodiscard]] std::filesystem::path regrade_marker() const { return folder / "regraded"; }
  /// `stream` is "stdout" or "stderr".
  [[nodiscard]] std::filesystem::path log(int step, std::string_view stream) const {
    return folder / ((step == 0 ? "" : "grade-") + std::string(stream) + ".log");
  }
};

/// What an executor logs, after the program's name, where it could not start a step.
inline constexpr std::string_view program_not_found = "no such program";
inline constexpr std::string_view program_not_runnable = "cannot be started; is it executable?";

/// How a job ended, and in which step.
struct Ending {
  enum class Kind {
    unstarted,
    exited,
    signalled,
    timed_out,
    /// Ended from outside or unrecorded, as by a power cut. A result that it wrote is trusted.
    lost,
    /// Cancelled, and printed more afterwards. Its result is not trusted, since the cancellation
    /// may have caused a failure.
    cancelled,
    /// Exited with an error while the disk was full, so that the code is no verdict.
    disk_full,
    unscheduled,  ///< The cluster gave up on finding room for it. Nothing ran.
  };
  Kind kind = Kind::unstarted;
  int step = 0;
  int code = 0;  ///< The exit code or the signal.
};

/// Runs jobs, locally or on a cluster. Once `poll` returns an ending, the job's logs and files are
/// in its folder.
class Executor {
 public:
  virtual ~Executor() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;
  /// Whether the grader alone can be run again on the files that a job's command left.
  [[nodiscard]] virtual bool can_regrade() const = 0;
  [[nodiscard]] virtual std::chrono::milliseconds longest_poll_pause() const = 0;

  virtual void start(const Job& job) = 0;
  /// Returns nothing while the job runs. It also works for a job that an earlier process started,
  /// or recorded in the journal and never started.
  virtual std::optional<Ending> poll(const Job& job) = 0;
  /// Asks the job to stop, without waiting. `poll` reports when it has.
  virtual void cancel(const Job& job) = 0;
};

}  // namespace fewrun::live
