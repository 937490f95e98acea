#include "harnesses/swe_bench_reruns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "core/names.hpp"

namespace fewrun::harnesses {
namespace {

struct GradedPatches {
  Grading* grading;
  const Predictions* predictions;  ///< Null where unknown.
};

/// The predictions file that a grading graded: this model's file in the nearest enclosing folder,
/// or anywhere if only one predictions file was read. Null if there is none or the nearest is not
/// unique.
const Predictions* predictions_of(const Grading& grading, std::span<const Predictions> all) {
  const std::string label = model_from_file_name(grading.label());
  std::map<std::size_t, std::vector<const Predictions*>> by_depth;
  for (const Predictions& file : all) {
    const std::filesystem::path folder = file.origin->path.parent_path();
    const bool same_model =
        grading.model.empty() || label.starts_with(model_from_file_name(file.model));
    if (same_model && (all.size() == 1 || is_inside(grading.folder, folder))) {
      by_depth[folder.native().size()].push_back(&file);
    }
  }
  if (by_depth.empty() || by_depth.rbegin()->second.size() > 1) return nullptr;
  return by_depth.rbegin()->second.front();
}

void drop_outdated_empty_patches(Grading& grading, const Predictions& predictions,
                                 Records& records) {
  const auto dropped = static_cast<long>(std::erase_if(grading.verdicts, [&](const auto& verdict) {
    const auto patch = predictions.has_patch.find(verdict.first);
    return verdict.second.run.fault_detail == empty_patch_detail &&
           patch != predictions.has_patch.end() && patch->second;
  }));
  if (dropped == 0) return;
  records.warn(fmt::format(
      "{}: {} graded as empty have a patch now, so only the rerun counts; that flatters an agent "
      "whose own fault they were",
      predictions.origin->name, counted(dropped, "task")));
}

bool is_verdict(const Run& run) { return run.fault == Fault::none || run.fault == Fault::agent; }

/// Moves the verdicts of `other` into `kept`, where a real verdict replaces an error. The result
/// has no run id and a single origin, so that a bank which already has either grading sees the
/// merged one as the same runs with more added.
void merge_gradings(Grading& kept, Grading& other) {
  const std::shared_ptr<const Origin> origin = kept.verdicts.begin()->second.origin;
  for (auto& [task, verdict] : std::exchange(other.verdicts, {})) {
    const auto [own, is_new] = kept.verdicts.try_emplace(task, verdict);
    if (is_verdict(verdict.run) && !is_verdict(own->second.run)) own->second = std::move(verdict);
  }
  for (auto& [task, verdict] : kept.verdicts) verdict.origin = origin;
  kept.run_id.clear();
  kept.is_summary |= other.is_summary;
}

bool grade_the_same_patches(const GradedPatches& first, const GradedPatches& second, int verdicts,
                            int differing) {
  constexpr int min_verdicts = 10;
  if (first.predictions == nullptr || second.predictions == nullptr) {
    return differing == 0 && (verdicts == 0 || verdicts >= min_verdicts);
  }
  // A few tests are flaky, while a rerun of the agent changes a tenth of the verdicts or more.
  const int max_flaky = verdicts >= min_verdicts ? 1 + verdicts / 50 : 0;
  return first.predictions == second.predictions && differing <= max_flaky;
}

/// Warns if two gradings of one model share tasks, and merges them if they graded the same patches.
void merge_if_regraded(const GradedPatches& larger, const GradedPatches& smaller,
                       Records& records) {
  const auto& kept = larger.grading->verdicts;
  const auto& others = smaller.grading->verdicts;
  std::vector<std::string> shared;
  int verdicts = 0;
  int differing = 0;
  for (const auto& [task, other] : others) {
    const auto own = kept.find(task);
    if (own == kept.end()) continue;
    shared.push_back(task);
    if (!is_verdict(own->second.run) || !is_verdict(other.run)) continue;
    ++verdicts;
    differing += own->second.run.score != other.run.score ? 1 : 0;
  }
  if (shared.empty()) return;
  const bool regraded = grade_the_same_patches(larger, smaller, verdicts, differing);
  records.warn(fmt::format(
      "{} and {} both grade {}: {}", kept.at(shared.front()).origin->name,
      others.at(shared.front()).origin->name, counted(std::ssize(shared), "task"),
      regraded
          ? "each counts once, and a verdict goes before an error"
          : "they count as trials of one system; give different agents' results one at a time"));
  if (regraded) merge_gradings(*larger.grading, *smaller.grading);
}

/// The grader writes no report for an empty patch and lists it only in the summary. Where there is
/// no summary, this adds those failures from the predictions, provided that every other prediction
/// has a report.
void add_empty_patches(std::span<const GradedPatches> all, const Predictions& predictions,
                       Records& records) {
  std::map<std::string, bool> unmentioned = predictions.has_patch;
  Grading* target = nullptr;
  for (const auto& [grading, own] : all) {
    if (own != &predictions) continue;
    if (grading->is_summary) return;
    target = grading;
    for (const auto& [task, verdict] : grading->verdicts) unmentioned.erase(task);
  }
  if (target == nullptr || unmentioned.empty()) return;
  if (std::ranges::any_of(unmentioned, [](const auto& entry) { return entry.second; })) {
    return records.warn(fmt::format(
        "{}: {} left out for want of a report. Empty patches and those that do not apply get "
        "none, so give the grader's summary too",
        predictions.origin->name, counted(std::ssize(unmentioned), "prediction")));
  }
  for (const auto& [task, has_patch] : unmentioned) {
    Run run{.task = task};
    grade_with_fault(run, Fault::agent, empty_patch_detail);
    target->verdicts[task] = {std::move(run), predictions.origin};
  }
}

}  // namespace

void resolve_reruns(std::span<Grading> gradings, std::span<const Predictions> predictions,
                    Records& records) {
  std::vector<GradedPatches> all;
  for (Grading& grading : gradings) {
    const Predictions* own = predictions_of(grading, predictions);
    if (own != nullptr) drop_outdated_empty_patches(grading, *own, records);
    all.push_back({&grading, own});
  }
  std::ranges::stable_sort(all, std::greater(),
                           [](const GradedPatches& one) { return one.grading->verdicts.size(); });
  for (std::size_t later = 0; later < all.size(); ++later) {
    const std::string& model = all[later].grading->model;
    for (const GradedPatches& earlier : std::span(all).first(later)) {
      if (!model.empty() && model == earlier.grading->model)
        merge_if_regraded(earlier, all[later], records);
    }
  }
  for (const Predictions& file : predictions) add_empty_patches(all, file, records);
}

}  // namespace fewrun::harnesses
