#pragma once

#include <string>
#include <vector>

#include "commands/suite_file.hpp"
#include "commands/suite_results.hpp"
#include "report/live.hpp"

namespace fewrun::commands {

/// A suite with its calibrations open, and what else the user listed for each benchmark.
struct OpenSuite : Suite {
  std::vector<ListedBenchmark> listed;

  /// `cost_per_task` is for the benchmarks that list none.
  explicit OpenSuite(const Input& input, std::optional<double> cost_per_task = {});

  /// As `SessionArguments::resolve`, for each benchmark.
  [[nodiscard]] std::vector<SessionOptions> settings(const SessionArguments& arguments,
                                                     std::uint64_t seed,
                                                     const SourceArguments& reading,
                                                     std::vector<std::string>& warnings) const;
  /// The ids that --exclude stands for. Throws if one is on no benchmark.
  [[nodiscard]] std::vector<std::string> excluded(const SessionArguments& arguments) const;

  /// Fresh sessions for these results. Under a guarantee, each benchmark moves to the edition whose
  /// plan they follow.
  [[nodiscard]] std::vector<Session> sessions_for(std::span<TargetRuns> results,
                                                  std::vector<SessionOptions> settings);
};

/// Notes it if two benchmarks have a task's id and a command in common, and nothing in the command
/// tells them apart.
void warn_if_alike(const Suite& suite, std::span<const live::TaskCommand> commands,
                   report::LiveLine& line);

/// --aim.
struct AimArgument {
  std::string name = "widest";

  void declare(Options& options);
  [[nodiscard]] Aim aim() const { return name == "mean" ? Aim::mean : Aim::widest; }
};

/// One benchmark's estimate, for the table that suites have.
SuiteEstimate as_suite(const Session& session, const EstimateResult& result);

}  // namespace fewrun::commands
