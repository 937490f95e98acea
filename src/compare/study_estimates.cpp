#include "compare/study_estimates.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "calibration/fitted_model.hpp"
#include "core/names.hpp"
#include "estimation/picked_tasks.hpp"
#include "estimation/run_checks.hpp"
#include "fewrun/parallel.hpp"

namespace fewrun {
namespace {

JointPosterior fit_study(const Model& model, std::span<const Session* const> sessions,
                         const Relation& relation, std::uint64_t seed, bool is_measured) {
  const bool deterministic = sessions.front()->options().target.deterministic;
  const int count = static_cast<int>(sessions.size());
  Study study(*model.start({.deterministic = deterministic})->posterior(), count, relation, seed);
  parallel_for(count, [&](int at) {
    for (const Run& run : sessions[at]->runs()) {
      if (run.score) study.tell(at, sessions[at]->calibration().task_index(run.task), *run.score);
    }
    if (is_measured) study.weigh(at, reading_of(*sessions[at]));
  });
  return study.fit();
}

std::vector<const Session*> bare_sessions(std::span<const NamedSession> sessions) {
  std::vector<const Session*> bare;
  for (const NamedSession& one : sessions) bare.push_back(&one.session);
  return bare;
}

/// The systems by whose outcomes another's tasks could have been picked are those that ran most.
std::vector<int> likely_pickers(const JointPosterior& joint) {
  constexpr int most = 10;
  std::vector<int> systems(joint.size());
  std::iota(systems.begin(), systems.end(), 0);
  std::ranges::stable_sort(systems, std::greater(),
                           [&](int system) { return joint.own(system).seen.size(); });
  systems.resize(std::min(joint.size(), most));
  return systems;
}

std::vector<std::string> warnings_by_system(std::span<const NamedSession> sessions,
                                            std::span<const Estimate> estimates) {
  constexpr std::size_t most = 20;
  std::vector<std::string> texts;
  std::map<std::string, std::set<std::string>> subjects;
  for (std::size_t at = 0; at < sessions.size(); ++at) {
    for (const std::string& text : estimates[at].warnings) {
      if (!subjects.contains(text)) texts.push_back(text);
      subjects[text].insert(sessions[at].system.name);
    }
  }
  for (std::string& text : texts)
    text = fmt::format("{}: {}", abbreviated_list(subjects[text]), text);
  if (const std::size_t count = texts.size(); count > most) {
    texts.resize(most);
    texts.push_back(fmt::format("and {}; the JSON has each system's own",
                                counted(count - most, "more warning")));
  }
  return texts;
}

}  // namespace

StudyEstimates::StudyEstimates(std::span<const NamedSession> sessions, const Relation& relation,
                               double level, std::uint64_t seed, bool outcomes_only)
    : model_(curves_model_of(sessions.front().session.calibration())),
      level_(level),
      joint_(fit_study(*model_, bare_sessions(sessions), relation, seed, !outcomes_only)),
      alone_(sessions.size()) {
  std::vector<const Session*> harsher = bare_sessions(sessions);
  std::map<int, Session> failed;
  for (int at = 0; at < joint_.size(); ++at) {
    std::optional<Session> one = sessions[at].session.with_unscored_failed();
    has_unscored_.push_back(one.has_value());
    if (one) harsher[at] = &failed.emplace(at, *std::move(one)).first->second;
  }
  if (!failed.empty())
    with_unscored_failed_ = fit_study(*model_, harsher, relation, seed, !outcomes_only);
  if (!outcomes_only && model_->evidence() != nullptr && relation.is_series)
    of_outcomes_ = fit_study(*model_, bare_sessions(sessions), relation, seed, false);

  const std::vector<int> pickers = likely_pickers(joint_);
  parallel_for(joint_.size(), [&](int at) {
    const Session& session = sessions[at].session;
    const OwnFit& own = joint_.own(at);
    // The session has the same fit, unless it has another method, or measurements or unscored tasks
    // to allow for.
    const bool is_same = model_ == session.calibration().model && model_->evidence() == nullptr &&
                         !has_unscored_[at] && joint_.size() > 1;
    Estimate& alone = alone_[at] = is_same ? own.estimate(level) : session.estimate(level);
    alone.warnings.append_range(sessions[at].warnings);
    alone.warnings.append_range(check_runs(session));
    std::vector<int> others = pickers;
    if (relation.is_series && at > 0) others.insert(others.begin(), at - 1);
    const auto picker = std::ranges::find_if(others, [&](int other) {
      return other != at && picking_may_explain(joint_.own(other), own);
    });
    if (picker != others.end())
      alone.warnings.push_back("its tasks " +
                               picked_by_outcome_text(sessions[*picker].system.name));
  });
  warnings_ = warnings_by_system(sessions, alone_);
  const auto stand_in = stand_in_warning(sessions.front().session.calibration());
  if (stand_in && joint_.size() > 1) warnings_.push_back(*stand_in);
}

Estimate StudyEstimates::estimate(int system, Score score) const {
  if (joint_.size() == 1) return alone_.front();
  Estimate estimate = joint_.score(system, score, level_);
  if (has_unscored_[system])
    widen_to_cover(estimate, with_unscored_failed_->score(system, score, level_));
  estimate.warnings = alone_[system].warnings;
  return estimate;
}

}  // namespace fewrun
