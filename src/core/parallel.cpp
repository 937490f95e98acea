#include "fewrun/parallel.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "fewrun/error.hpp"

namespace fewrun {

void parallel_for(int count, const std::function<void(int)>& body) {
  if (count == 1) return body(0);
  // Without isolation, a thread that waits here could start another item of an outer loop, and both
  // items would be in memory at once.
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(0, count, body); });
}

void with_threads(int threads, const std::function<void()>& work) {
  if (threads < 0) fail("the number of threads is {}, but must be 0 (all cores) or more", threads);
  if (threads == 0) return work();
  tbb::task_arena(std::min(threads, thread_count())).execute(work);
}

int thread_count() { return tbb::this_task_arena::max_concurrency(); }

}  // namespace fewrun
