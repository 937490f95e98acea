#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace fewrun {

/// The choices that change what a system does, such as its revision, effort or time limit.
using Settings = std::map<std::string, std::string>;

/// Adds a setting, unless its name says that it only tells how to reach or schedule the model. A
/// long value is kept as a hash, since settings are stored and shown, and it may be a secret.
void add_setting(Settings& settings, std::string_view name, std::string_view value);

/// "effort=high,max_turns=50", or "defaults" if there are none.
std::string settings_text(const Settings& settings);

/// What a file says of how its runs were made.
struct Setup {
  /// Unset if the format does not say. Runs whose settings differ are of different systems.
  std::optional<Settings> settings;
  /// The user's own name for the experiment, such as a job's folder. May be empty.
  std::string label;
  /// Whether a trial's label identifies it among the runs of all systems.
  bool has_unique_trials = false;
  /// Whether the benchmark is named only after the folder that its tasks lay in.
  bool benchmark_is_folder = false;

  bool operator==(const Setup&) const = default;
};

}  // namespace fewrun
