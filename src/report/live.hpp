#pragma once

#include <string>
#include <string_view>

#include "fewrun/json.hpp"
#include "fewrun/live.hpp"

namespace fewrun::report {

Json history_json(std::span<const RunStep> history);
/// What it means that a run has met its goal.
std::string_view run_goal_text(const std::optional<FloorGate>& gate,
                               std::span<const Session> sessions);

/// A status line on stderr that is redrawn in place. If stderr is not a terminal, as in a CI log,
/// the line is printed once for each new result.
class LiveLine {
 public:
  LiveLine();
  LiveLine(const LiveLine&) = delete;
  LiveLine& operator=(const LiveLine&) = delete;
  ~LiveLine();

  void show(const std::string& line, int results);
  /// Prints a permanent message above the line.
  void note(std::string_view message);

 private:
  bool on_terminal_;
  int results_ = 0;
};

}  // namespace fewrun::report
