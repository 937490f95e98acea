#include "harnesses/swe_bench_gradings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "harnesses/swe_bench_reruns.hpp"

namespace fewrun::harnesses {
namespace {

bool verdicts_are_among(const Grading& part, const Grading& whole) {
  return std::ranges::all_of(part.verdicts, [&](const auto& entry) {
    const auto other = whole.verdicts.find(entry.first);
    return other != whole.verdicts.end() &&
           (other->second.run.score == 1) == (entry.second.run.score == 1);
  });
}

/// The evidence that two Gradings describe the same run of the grader, weakest first.
enum class DuplicateEvidence { none, many_equal_verdicts, same_folder, same_name };

DuplicateEvidence duplicate_evidence(const Grading& other, const Grading& summary) {
  if (other.is_summary && other.folder != summary.folder) return DuplicateEvidence::none;
  // Leaderboards keep the summary in results/, beside the folder of reports.
  const bool is_near =
      is_inside(other.folder, summary.folder.filename() == "results" ? summary.folder.parent_path()
                                                                     : summary.folder);
  const bool agrees = verdicts_are_among(other, summary);
  if (!other.model.empty() && !summary.model.empty()) {
    const bool same_label = other.label() == summary.label();
    return same_label && (is_near || agrees) ? DuplicateEvidence::same_name
                                             : DuplicateEvidence::none;
  }
  // Two unnamed summaries side by side are two systems, even if they agree.
  if (!agrees || (other.is_summary && other.model.empty() && summary.model.empty())) {
    return DuplicateEvidence::none;
  }
  if (is_near) return DuplicateEvidence::same_folder;
  constexpr std::size_t min_equal_verdicts = 10;
  const bool is_most =
      other.verdicts.size() >= std::max(min_equal_verdicts, summary.verdicts.size() / 2);
  return is_most ? DuplicateEvidence::many_equal_verdicts : DuplicateEvidence::none;
}

Grading* summary_repeated_by(const Grading& other, std::vector<Grading>& summaries) {
  Grading* best = nullptr;
  DuplicateEvidence best_evidence = DuplicateEvidence::none;
  for (Grading& summary : summaries) {
    if (const DuplicateEvidence found = duplicate_evidence(other, summary); found > best_evidence) {
      best = &summary;
      best_evidence = found;
    }
  }
  return best;
}

void absorb_grading(Grading& summary, Grading& other) {
  if (!other.model.empty() && (!other.is_summary || summary.model.empty())) {
    summary.model = other.model;
    summary.run_id = other.run_id;
  }
  summary.verdicts.merge(other.verdicts);
  // `merge` leaves in `other` the tasks that both have. Its verdict replaces the kept one if it
  // says why the task failed, or if it supersedes an error.
  for (auto& [task, verdict] : other.verdicts) {
    Run& kept = summary.verdicts.at(task).run;
    const bool is_plain_failure = kept.score == 0 && kept.fault == Fault::none;
    // The grader writes its summary last, so an interrupted regrading leaves new reports beside an
    // old summary.
    const bool is_superseded = kept.fault_detail == grading_error_detail ||
                               (kept.fault != Fault::none && verdict.run.score == 1);
    if (is_plain_failure ? verdict.run.fault != Fault::none : is_superseded)
      kept = std::move(verdict.run);
  }
}

void add_grading(Grading& grading, Records& records) {
  for (auto& [task, verdict] : grading.verdicts) {
    // OpenHands writes "OpenHands" as the model's name whatever the model, so it names no system.
    if (grading.model != "OpenHands") verdict.run.system = model_from_file_name(grading.model);
    verdict.run.trial = grading.run_id;
    records.set_origin(verdict.origin);
    records.add_run(std::move(verdict.run));
  }
}

}  // namespace

Grading& Gradings::summary(const std::filesystem::path& file) {
  return by_path_[file] = {.folder = file.parent_path(), .is_summary = true};
}

Grading& Gradings::reports_in(const std::filesystem::path& folder) {
  return by_path_.try_emplace(folder, Grading{.folder = folder}).first->second;
}

void Gradings::finish(Records& records) {
  if (by_path_.empty() && !predictions_.empty()) {
    records.warn(
        fmt::format("{} holds patches but no outcomes: grade it with the SWE-bench "
                    "harness, and give its report too",
                    predictions_.back().origin->name));
  }
  std::vector<Grading> summaries;
  std::vector<Grading> lone_reports;
  for (const bool take_summaries : {true, false}) {
    for (auto& [path, grading] : by_path_) {
      if (grading.is_summary != take_summaries) continue;
      if (Grading* repeated = summary_repeated_by(grading, summaries)) {
        absorb_grading(*repeated, grading);
      } else {
        (take_summaries ? summaries : lone_reports).push_back(std::move(grading));
      }
    }
  }
  std::vector<Grading> gradings = std::move(summaries);
  std::ranges::move(lone_reports, std::back_inserter(gradings));
  // SWE-agent also keeps each prediction in a file of its own.
  std::erase_if(predictions_,
                [](const Predictions& file) { return file.origin->path.extension() == ".pred"; });
  resolve_reruns(gradings, predictions_, records);
  for (Grading& grading : gradings) add_grading(grading, records);
}

}  // namespace fewrun::harnesses
