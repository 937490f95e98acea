#pragma once

#include <span>
#include <vector>

#include "fewrun/plan.hpp"

namespace fewrun {

/// Plays a copy of a session forward on simulated outcomes. Passes and failures are assigned
/// deterministically, so that the number of passes tracks its expectation. This one typical path
/// stands in for the mean over many random ones.
class TypicalFuture {
 public:
  TypicalFuture(const Session& session, double level);

  [[nodiscard]] const Outlook& outlook() const { return outlook_; }

  /// Runs up to `count` more tasks of the session's choice; false if none was left.
  bool advance(int count);
  /// Runs these tasks.
  void advance(std::span<const int> tasks);

 private:
  void simulate_runs(std::span<const int> tasks);

  Session session_;
  double level_;
  std::vector<double> costs_;
  Outlook outlook_;
  double passes_owed_ = 0;  ///< Expected passes so far, minus simulated ones.
};

}  // namespace fewrun
