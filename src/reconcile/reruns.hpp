// Checks of the runs that repeat a task and are no copies, and so count as trials of one system.
#pragma once

#include <map>
#include <string>

#include "reconcile/case_count.hpp"
#include "reconcile/parsed_records.hpp"

namespace fewrun {

class RerunChecks {
 public:
  /// The batches must be in the table, and without their copies.
  explicit RerunChecks(const ParsedRecords& parsed);

  /// Throws Error, listing the systems, where files that were only presumed to be one system's ran
  /// the same tasks. Files that the user listed from one folder are taken at the user's word,
  /// unless they score too differently.
  void check(const RunTable& table, const EntryKey& key, Entry& entry);

  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  void check_unlabelled_repeats(const RunTable& table, const EntryKey& key, const Entry& entry);
  void check_consistency(const RunTable& table, Entry& entry);
  [[nodiscard]] bool are_listed_together(int first_batch, int second_batch) const;
  void refuse_if_presumed(const RunTable& table, int first_batch, int second_batch,
                          std::string_view evidence) const;

  std::map<int, const ParsedBatch*> presumed_;  ///< By number.
  CaseCount unlabelled_repeats_;                ///< Tasks whose runs no trial label tells apart.
  CaseCount inconsistent_;  ///< Files that score too differently from another to be its reruns.
};

}  // namespace fewrun
