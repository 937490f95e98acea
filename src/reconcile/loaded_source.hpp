#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "bank/bank.hpp"
#include "fewrun/show.hpp"
#include "fewrun/sources.hpp"
#include "reconcile/intake.hpp"

namespace fewrun {

/// A source's paths, sorted into banks and files for the readers.
struct SourceParts {
  std::vector<bank::Bank> banks;
  Inputs inputs;
  IntakeOptions options;

  explicit SourceParts(const Source& source);
};

/// The runs of a source's banks and files together, and the vectors of their traces.
class LoadedSource {
 public:
  RunTable table;
  bool agent_broke = false;  ///< As in IntakeReport.
  std::vector<std::string> warnings;

  LoadedSource(const Source& source, bool for_target);

  /// For each trace, its features and then its stored vectors; nothing without `with_traces`.
  [[nodiscard]] std::vector<std::vector<TraceVector>> vectors(
      const std::vector<TraceId>& traces) const;

  [[nodiscard]] const std::vector<bank::Bank>& banks() const { return banks_; }

 private:
  bool with_traces_;
  std::vector<bank::Bank> banks_;
  std::vector<std::vector<VectorSpace>> stored_spaces_;
  std::unordered_map<TraceId, TraceVector> streamed_features_;
};

/// Counts the runs that need a word to the user.
class RunCensus {
 public:
  long scored = 0;
  long broken = 0;
  long ungraded = 0;
  long unclear = 0;  ///< Failures of `Fault::unknown`.
  long traced = 0;

  void add(const RunTable& table, const EntryKey& key, const Entry& entry);

  /// For references. A target's broken and unclear runs are reported with its estimate.
  [[nodiscard]] std::vector<std::string> warnings() const;
  [[nodiscard]] std::string ungraded_warning() const;

  /// Throws where the infrastructure broke some runs and none has a score.
  void require_usable(const Source& source) const;

 private:
  std::string first_broken_;
  std::string first_ungraded_;
};

/// Of one benchmark, or of all if it is empty.
BankCounts count_runs(const RunTable& table, const std::string& benchmark = "");

/// The name that the user meant by `wanted`, or an Error that lists the choices.
std::string picked_name(const Source& source, const std::set<std::string>& names,
                        const std::string& wanted, std::string_view what);

/// "runs.csv", or "runs.csv and 2 more paths", to start a message.
std::string source_name(const Source& source);

}  // namespace fewrun
