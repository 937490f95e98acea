#pragma once

#include "reconcile/parsed_records.hpp"

namespace fewrun {

/// Where a file was read, as in `Batch::location`.
std::filesystem::path location_of(const Origin& origin);

/// Takes out of the table the runs that `batch` corrects, and returns how many there were.
///
/// A file corrects an earlier import of the same path if the two disagree on a run that they share.
/// All the shared runs then give way to the new ones, which inherit their traces. But if scores
/// differ and so do most costs or counts, a harness has written a rerun over the old file, and both
/// stay. `stored_batches` is how many of the table's batches came from banks.
long apply_corrections(RunTable& table, ParsedBatch& batch, std::size_t stored_batches);

}  // namespace fewrun
