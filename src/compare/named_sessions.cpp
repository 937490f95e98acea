#include "compare/named_sessions.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "core/names.hpp"
#include "estimation/run_checks.hpp"
#include "fewrun/error.hpp"

namespace fewrun {

std::vector<NamedSession> sessions_of(const std::shared_ptr<const Calibration>& calibration,
                                      std::span<const TargetRuns> systems,
                                      std::vector<std::string>& warnings) {
  std::vector<NamedSession> sessions;
  sessions.reserve(systems.size());
  for (const TargetRuns& runs : systems) {
    // A change that only makes runs cheaper or terser must not seem to change the score.
    sessions.push_back({runs.system, Session(calibration, {.outcomes_only = true})});
    warnings.append_range(runs.warnings);
  }
  parallel_for(static_cast<int>(systems.size()), [&](int at) {
    TargetRuns runs = systems[at];
    runs.warnings.clear();
    sessions[at].warnings = tell_runs(sessions[at].session, runs);
  });
  std::set<std::string> unscored;
  std::erase_if(sessions, [&](const NamedSession& one) {
    if (one.session.tasks_run() == 0) unscored.insert(one.system.name);
    return one.session.tasks_run() == 0;
  });
  if (sessions.empty()) fail("no usable outcomes: no system has a run with a score");
  if (!unscored.empty())
    warnings.push_back(
        fmt::format("{}: left out, since no run has a score", abbreviated_list(unscored)));
  return sessions;
}

std::vector<Estimate> estimates_of(std::span<const NamedSession> sessions, double level) {
  std::vector<Estimate> estimates(sessions.size());
  parallel_for(static_cast<int>(sessions.size()), [&](int at) {
    estimates[at] = sessions[at].session.estimate(level);
    estimates[at].warnings.append_range(sessions[at].warnings);
    estimates[at].warnings.append_range(check_runs(sessions[at].session));
  });
  return estimates;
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

std::optional<double> cost_per_task(const Session& session) {
  const auto is_priced = [](const Run& run) { return run.score && run.cost_usd > 0; };
  if (std::ranges::none_of(session.runs(), is_priced)) return std::nullopt;
  const std::vector<double> costs = expected_costs(session);
  return std::reduce(costs.begin(), costs.end()) / std::ssize(costs);
}

}  // namespace fewrun
