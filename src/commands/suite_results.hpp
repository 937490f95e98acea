#pragma once

#include <vector>

#include "commands/shared_options.hpp"
#include "fewrun/suite.hpp"

namespace fewrun::commands {

/// Results that may be on several benchmarks, parted among those of a suite. A file's runs go by
/// the benchmark that they state; or else by their tasks; or else by the words of its path; or else
/// by its place among the inputs, if there is one for each benchmark.
class SuiteResults {
 public:
  /// Throws where that leaves a doubt. The suite and the context must outlive it.
  SuiteResults(const Suite& suite, SourceArguments results, const Context& context,
               std::vector<std::string>& warnings);

  /// One system's runs, by benchmark. Unless `may_lack`, throws if a benchmark has none.
  [[nodiscard]] std::vector<TargetRuns> target(const std::optional<JudgeOptions>& judge = {},
                                               bool may_lack = false) const;
  /// Every system's, by benchmark. A name that comes from a path leaves out the benchmark's.
  [[nodiscard]] std::vector<std::vector<TargetRuns>> targets() const;
  /// What to call a system that only the inputs' paths name; it may be empty.
  [[nodiscard]] std::string label() const;

 private:
  /// The runs of one file that state one benchmark, or none.
  struct Batch {
    std::size_t input = 0;
    std::string file;
    std::string stated;
    std::set<std::string> tasks;
    std::vector<int> benchmarks;  ///< Where it goes. With several, each takes its own tasks.
  };

  [[nodiscard]] std::vector<int> holders_of(const Batch& batch, const std::set<int>& taken) const;
  [[nodiscard]] int settle(const Batch& batch, std::span<const int> holders,
                           std::vector<std::string>& warnings) const;
  /// The largest folder around the batch's file that holds nothing that could be mistaken for it.
  [[nodiscard]] Input part_around(const Batch& batch) const;
  /// It has no inputs if the benchmark has no runs.
  [[nodiscard]] SourceArguments reading_for(int benchmark) const;
  [[nodiscard]] std::string label_of(const std::filesystem::path& path) const;
  void account_for(const TargetRuns& target) const;

  const Suite& suite_;
  SourceArguments results_;
  const Context& context_;
  std::vector<Batch> batches_;
  std::vector<Input> ungraded_;  ///< They may hold any benchmark's traces.
};

}  // namespace fewrun::commands
