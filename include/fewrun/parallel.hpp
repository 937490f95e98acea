#pragma once

#include <functional>
#include <string_view>

namespace fewrun {

/// Calls `body(0)` to `body(count - 1)` in parallel, and rethrows an exception from any of them.
/// For results that do not depend on the order, each call should write only its own output slot,
/// and the caller should sum the slots afterwards.
void parallel_for(int count, const std::function<void(int)>& body);

/// Runs `work` with at most this many threads; 0 means one for each core.
void with_threads(int threads, const std::function<void()>& work);

/// The most threads that parallel work started from the calling thread may use.
int thread_count();

/// A callback that reports the progress of long work. It may be empty, and may be called from
/// several threads. `total` is 0 where it is not known.
using Progress = std::function<void(std::string_view stage, std::size_t done, std::size_t total)>;

}  // namespace fewrun
