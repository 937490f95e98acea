#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace fewrun {

/// The names that the user gave with --metric. One list serves every kind of choice, so that
/// "exact_match" and "flexible-extract" pick a metric and a filter.
class MetricChoice {
 public:
  explicit MetricChoice(std::vector<std::string> wanted = {}) : wanted_(std::move(wanted)) {}

  [[nodiscard]] bool empty() const { return wanted_.empty(); }

  /// Returns the first of the user's names that is on offer, spelled as it is offered.
  std::optional<std::string> pick(std::span<const std::string> offered);

  /// For when all files are read. Throws Error, listing what was on offer, for a name that was
  /// not. If no file offered anything, returns a warning instead.
  [[nodiscard]] std::optional<std::string> check_all_picked() const;

 private:
  std::vector<std::string> wanted_;
  std::set<std::string> offered_;
};

}  // namespace fewrun
