#pragma once

#include <sys/types.h>

#include <optional>

#include "live/executor.hpp"

// A supervisor is a forked process, in a session of its own, that runs one job, enforces its
// time-out and records how it ended. It needs nothing more from its parent, which may be killed at
// any moment. They communicate through three files in the job's folder:
//
//   lock    held by the supervisor and the command from before the fork until both are gone
//   status  one line, "STATE STEP CODE", overwritten in place so that a full disk has room for it
//   cancel  asks the supervisor to end the job; unlike a stored process id, it cannot go stale

namespace fewrun::live {

/// Returns the supervisor's process id, which the caller reaps.
pid_t start_supervisor(const Job& job);

/// Returns nothing while the job runs.
std::optional<Ending> supervised_ending(const Job& job);

void cancel_supervised(const Job& job);

}  // namespace fewrun::live
