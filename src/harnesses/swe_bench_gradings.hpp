#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "harnesses/run_fields.hpp"

namespace fewrun::harnesses {

inline constexpr std::string_view empty_patch_detail = "empty patch";
/// The grader left no report: a container broke, or the patch would not apply.
inline constexpr std::string_view grading_error_detail = "grading error";

/// A file of patches for the grader.
struct Predictions {
  std::shared_ptr<const Origin> origin;
  std::string model;
  std::map<std::string, bool> has_patch;  ///< By task.
};

/// One account of one run of the SWE-bench grader: a summary, or a folder of per-task reports.
struct Grading {
  std::filesystem::path folder;
  std::string model;  ///< As in file names, with "__" for "/". Both are empty where not stated.
  std::string run_id;
  bool is_summary = false;
  std::map<std::string, HeldRun> verdicts;  ///< By task.

  /// Model names and run ids may both hold dots, so a summary's name can be split wrongly.
  [[nodiscard]] std::string label() const { return model + "." + run_id; }
};

/// The grader writes each verdict twice, and the tools around it copy its summary under other
/// names. This merges the accounts of each run, so that a verdict counts once.
class Gradings : public Pending {
 public:
  Grading& summary(const std::filesystem::path& file);
  Grading& reports_in(const std::filesystem::path& folder);
  void add_predictions(Predictions predictions) { predictions_.push_back(std::move(predictions)); }

  void finish(Records& records) override;

 private:
  std::map<std::filesystem::path, Grading> by_path_;
  std::vector<Predictions> predictions_;
};

}  // namespace fewrun::harnesses
