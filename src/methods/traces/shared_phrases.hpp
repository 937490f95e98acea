#pragma once

#include "methods/geometry/trace_table.hpp"

namespace fewrun {

/// The features in `table`, as if no trace held a word or a pair of words that fewer than three
/// references used on its task. What is fitted to them then bears no mark of a name, a path or a
/// query that is one reference's own. `view` must be the table's, and have its terms.
Eigen::MatrixXf with_shared_phrases_only(const TraceTable& table, const TraceView& view);

}  // namespace fewrun
