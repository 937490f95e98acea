#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "files/json_value.hpp"
#include "harnesses/run_fields.hpp"

namespace fewrun::harnesses {

/// One Inspect evaluation. Its samples wait here until all of it is read, because an archive says
/// only in its last members which score is the headline and what the epochs reduce to.
class InspectLog {
 public:
  /// Copied into each sample's run. Its `trial` is the evaluation's task_id, which `eval-retry`
  /// keeps, so that a retry does not count as a new trial.
  RunDefaults defaults;

  /// Takes a whole log, an archive's header.json, or the start.json that precedes its samples.
  void read_header(JsonValue header, const InputFile& file, Records& records);
  void read_reductions(JsonValue reductions);
  /// `run` has everything but its outcome.
  void add_sample(JsonValue sample, Run run, const Records& records);

  /// Whether a sample's epochs make one run, as under the reducer `max`, and not a trial each.
  [[nodiscard]] bool reduces_epochs() const { return !reducer_.empty(); }

  /// Adds the samples' runs, and checks them against the log's own total.
  void finish(Records& records);

 private:
  /// A scorer, and the key within its value if that is a map.
  struct ScoreName {
    std::string scorer;
    std::string part;

    [[nodiscard]] std::string text() const { return part.empty() ? scorer : scorer + "." + part; }
    auto operator<=>(const ScoreName&) const = default;
  };
  using Scores = std::map<ScoreName, std::string>;
  struct Sample {
    PendingRun pending;
    Scores scores;
    std::optional<std::string> error;
    std::optional<std::string> invalidation;
    std::string limit;
  };
  struct Reported {
    ScoreName name;
    std::string reducer;
    std::optional<double> mean;
  };

  static void add_scores(Scores& scores, const std::string& scorer, JsonValue value);
  void choose_reducer(JsonValue header, Records& records);
  ScoreName choose_score(Records& records) const;
  void reduce_epochs();
  static void grade(Sample& sample, const ScoreName& chosen);

  std::string file_;
  std::string status_;
  ScoreName headline_;
  std::vector<Reported> reported_;
  std::string reducer_;  ///< Empty for the mean.
  std::map<std::string, Scores> reduced_by_task_;
  std::vector<Sample> samples_;
};

}  // namespace fewrun::harnesses
