#include "reconcile/account.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

namespace fewrun {

SourceTally SourceTally::starting_at(RunTable& table) {
  table.runs_read = table.runs_in_known_batches = 0;
  return {.first_batch = table.batches.size(), .first_detail = table.details.size()};
}

void SourceTally::add_to(InputAccount* account, const RunTable& table,
                         const std::function<bool(const EntryKey&)>& is_wanted) const {
  if (account == nullptr) return;
  InputCounts& runs = account->runs;
  runs.read += table.runs_read + runs_without_outcome + runs_replaced;
  runs.ignored += runs_without_outcome + runs_left_out;
  runs.replaced += table.runs_in_known_batches + runs_replaced;
  for (const Batch& batch : std::span(table.batches).subspan(first_batch))
    runs.replaced += batch.copies;
  std::vector<std::optional<FileUse>> batch_uses(table.batches.size());
  for (const auto& [key, entry] : table.entries) {
    const bool wanted = is_wanted(key);
    for (const RunRow& row : entry.rows) {
      if (row.batch == 0 ? row.detail < first_detail : row.batch < first_batch) continue;
      // A log becomes a run of its own only once no graded run has been found for it.
      runs.read += row.batch == 0 ? 1 : 0;
      ++(!wanted                ? runs.ignored
         : table.score(row)     ? runs.used
         : table.is_broken(row) ? runs.broken
                                : runs.ignored);
      batch_uses[row.batch] = wanted ? FileUse::used : FileUse::ignored;
    }
  }

  std::vector<std::optional<FileUse>> by_batches(files.size());
  for (const auto& [file, batch, otherwise] : batches) {
    const FileUse use = batch == 0 ? otherwise : batch_uses[batch].value_or(otherwise);
    by_batches[file] = std::max(by_batches[file].value_or(use), use);
  }
  InputCounts& counts = account->files;
  counts.read += banks + std::ssize(files);
  counts.used += banks;
  const std::array by_use{&counts.broken, &counts.ignored, &counts.replaced, &counts.used};
  for (std::size_t file = 0; file < files.size(); ++file) {
    ++*by_use[static_cast<std::size_t>(
        std::min(files[file], by_batches[file].value_or(FileUse::used)))];
  }
}

}  // namespace fewrun
