#pragma once

#include <functional>
#include <string_view>

namespace fewrun {

/// Calls `body(0)` to `body(count - 1)` on any threads; an exception reaches the caller. Each call
/// writes only its own slot, and sums are taken afterwards, so that the order never matters.
void parallel_for(int count, const std::function<void(int)>& body);

/// Runs `work` with at most this many threads; 0 means one for each core.
void with_threads(int threads, const std::function<void()>& work);

/// The limit in force on the calling thread.
int thread_count();

/// Told of long work as it advances, perhaps from several threads. May be empty. `total` is 0 where
/// it is not known.
using Progress = std::function<void(std::string_view stage, std::size_t done, std::size_t total)>;

}  // namespace fewrun
