#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/setup.hpp"
#include "files/json_value.hpp"

namespace fewrun::harnesses {

/// What lm-eval's results_<time>.json says of the samples files that have the same time.
class LmEvalTotals {
 public:
  LmEvalTotals(JsonValue results, std::string file);

  [[nodiscard]] const std::string& file() const { return file_; }
  /// The settings of the whole evaluation, and the number of shots of `task` unless that is empty.
  [[nodiscard]] Settings settings(const std::string& task) const;
  /// The groups that hold the task, directly or not.
  [[nodiscard]] std::vector<std::string> groups_of(const std::string& task) const;
  /// The reported score of a task or a group.
  [[nodiscard]] std::optional<double> score(const std::string& task, const std::string& metric,
                                            const std::string& filter) const;

 private:
  std::string file_;
  Settings settings_;
  std::map<std::string, std::string> shots_;
  std::multimap<std::string, std::string> parents_;
  std::map<std::pair<std::string, std::string>, double> scores_;  ///< By task and "metric,filter".
};

}  // namespace fewrun::harnesses
