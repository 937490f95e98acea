#pragma once

#include <string>

#include "fewrun/watch.hpp"
#include "report/findings.hpp"

namespace fewrun::report {

inline const SideNames watch_sides{"Today", "Baseline"};

/// "worse: about 18.2 points below the earlier 61.0%"
std::string watch_answer(const WatchResult& result);
/// Labels and their values. They quote no user's text.
TextRows watch_facts(const WatchResult& result);

/// Against a full pass on every day.
struct Savings {
  long runs = 0;
  long full_runs = 0;
  std::optional<double> saved_usd;

  explicit Savings(std::span<const WatchedDay> days);
};

}  // namespace fewrun::report
