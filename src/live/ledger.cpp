#include "live/ledger.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <random>

#include "core/names.hpp"
#include "harnesses/known_folders.hpp"
#include "live/command_template.hpp"

namespace fewrun::live {
namespace {

constexpr std::string_view journal_format = "fewrun-journal";
constexpr int journal_version = 1;

/// The journal's names for outcomes, indexed by `AttemptOutcome::Kind`.
constexpr std::array<std::string_view, 4> outcome_names{"unstarted", "scored", "broken",
                                                        "interrupted"};

template <typename Names>
int name_index(const Names& names, const Json& name) {
  const auto found = std::ranges::find(names, name.get<std::string>());
  if (found == names.end()) fail("'{}' is not known", name.get<std::string>());
  return static_cast<int>(found - names.begin());
}

Json stored_run(const Run& run) {
  Json stored{{"score", or_null(run.score)}, {"cost_usd", or_null(run.cost_usd)}};
  if (run.fault != Fault::none) {
    stored["fault"] = fault_names[static_cast<int>(run.fault)];
    stored["detail"] = run.fault_detail;
  }
  if (run.effort != Effort())
    stored.update({{"steps", run.effort.steps}, {"tokens", run.effort.tokens}});
  if (run.effort.output_tokens > 0) stored["output_tokens"] = run.effort.output_tokens;
  for (const auto& [space, values, terms] : run.vectors) {
    stored["vectors"].push_back({{"kind", space.kind},
                                 {"encoder", space.encoder},
                                 {"summarizer", space.summarizer},
                                 {"values", values}});
  }
  return stored;
}

Run restored_run(const Json& stored) {
  Run run{.fault = static_cast<Fault>(name_index(fault_names, stored.value("fault", "none"))),
          .fault_detail = stored.value("detail", ""),
          .effort = {stored.value("steps", 0.0F), stored.value("tokens", 0.0F),
                     stored.value("output_tokens", 0.0F)}};
  run.score = optional_number(stored.at("score"));
  run.cost_usd = optional_number(stored.at("cost_usd"));
  for (const Json& vector : stored.value("vectors", Json::array())) {
    run.vectors.push_back({{vector.at("kind"), vector.at("encoder"), vector.at("summarizer")},
                           vector.at("values").get<std::vector<float>>()});
  }
  return run;
}

AttemptOutcome restored_outcome(const Json& entry) {
  AttemptOutcome outcome{
      .kind = static_cast<AttemptOutcome::Kind>(name_index(outcome_names, entry.at("outcome"))),
      .only_grading_failed = entry.value("only_grading_failed", false),
      .graded = entry.value("graded", false),
      .warnings = entry.value("warnings", std::vector<std::string>())};
  for (const Json& stored : entry.at("runs")) {
    Run& run = outcome.runs.emplace_back(restored_run(stored));
    run.task = entry.at("task");
  }
  return outcome;
}

void revoke_grade(AttemptHistory& history) {
  if (!history.is_scored() || !history.attempts.back().outcome->graded) return;
  AttemptOutcome& outcome = *history.attempts.back().outcome;
  outcome.kind = AttemptOutcome::Kind::interrupted;
  outcome.only_grading_failed = true;
  outcome.graded = false;
  for (Run& run : outcome.runs) {
    run = {.task = run.task,
           .cost_usd = run.cost_usd,
           .fault = Fault::infrastructure,
           .fault_detail = "to be graded again"};
  }
}

std::string subject_of(std::span<const Benchmark> benchmarks) {
  return benchmarks.front().name.empty() ? benchmarks.front().calibration->benchmark : "a suite";
}

std::filesystem::path prepared_journal_path(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail("{}: cannot be made a folder: {}", folder.string(), error.message());
  std::filesystem::path path = folder / run_journal_name;
  for (const char* name : {"attempts", "results.csv", "results-a.csv", "results-b.csv"}) {
    if (std::filesystem::exists(folder / name) && !std::filesystem::exists(path)) {
      fail("{}: holds '{}' but no journal of a run; give an empty folder as {}", folder.string(),
           name, option_name("out"));
    }
  }
  return path;
}

/// An attempt's folder is made only after its start is in the journal. One that the journal lacks
/// means that lines were lost, and to go on would pay for those runs again and overwrite them.
void check_attempt_folders(const std::filesystem::path& folder, const std::vector<Json>& entries) {
  long recorded = 0;
  for (const Json& entry : entries) {
    const Json number = entry.value("attempt", Json());
    if (number.is_number_integer()) recorded = std::max(recorded, number.get<long>());
  }
  long found = 0;
  std::error_code absent;
  for (const auto& attempt : std::filesystem::directory_iterator(folder / "attempts", absent)) {
    found = std::max(found, std::strtol(attempt.path().filename().c_str(), nullptr, 10));
  }
  if (found <= recorded) return;
  fail(
      "{}: records {}, but {} has {}, so it has lost lines. Restore it from a copy, or give "
      "another "
      "{}; `fewrun estimate` still reads this folder's results",
      (folder / run_journal_name).string(), counted(recorded, "attempt"),
      (folder / "attempts").string(), found, option_name("out"));
}

}  // namespace

bool AttemptHistory::is_scored() const {
  return !attempts.empty() && attempts.back().outcome &&
         attempts.back().outcome->kind == AttemptOutcome::Kind::scored;
}

int AttemptHistory::broken_attempts() const {
  return static_cast<int>(std::ranges::count_if(attempts, [](const Attempt& attempt) {
    return attempt.outcome && attempt.outcome->kind == AttemptOutcome::Kind::broken;
  }));
}

std::vector<Run> AttemptHistory::runs() const {
  std::vector<Run> all;
  for (const Attempt& attempt : attempts) {
    if (attempt.outcome) all.append_range(attempt.outcome->runs);
  }
  return all;
}

Ledger::Ledger(const std::filesystem::path& folder, std::span<const Benchmark> benchmarks,
               const RunIdentity& identity)
    : benchmarks_(benchmarks),
      journal_(prepared_journal_path(folder)),
      systems_(identity.systems),
      is_race_(identity.is_race) {
  std::vector<Json> entries = journal_.recover();
  check_attempt_folders(folder, entries);
  if (entries.empty()) {
    entries.push_back({{"format", journal_format},
                       {"version", journal_version},
                       {"id", fmt::format("{:08x}", std::random_device()())},
                       {"benchmark", subject_of(benchmarks)},
                       {"edition", benchmarks.front().calibration->edition},
                       {"systems", systems_},
                       {"design", identity.design.name},
                       {"stops_on_results", identity.design.stops_on_results}});
    for (const Benchmark& benchmark : benchmarks) {
      if (!benchmark.name.empty())
        entries.front()["editions"][benchmark.calibration->benchmark] =
            benchmark.calibration->edition;
    }
    journal_.append(entries.front());
  }
  std::size_t line = 0;
  try {
    check_header(entries.front(), identity);
    id_ = entries.front().at("id");
    stops_on_results_ = entries.front().value("stops_on_results", true);
    for (line = 1; line < entries.size(); ++line) apply(entries[line]);
  } catch (const std::exception& error) {
    fail("{}:{}: {}", journal_.path().string(), line + 1, cause_text(error));
  }
  check_commands(identity);
}

void Ledger::check_header(const Json& header, const RunIdentity& identity) const {
  if (header.value("format", "") != journal_format) fail("is not the journal of a run");
  if (header.at("version") > journal_version) fail("was written by a later fewrun; upgrade");
  if (const std::string benchmark = header.at("benchmark"); benchmark != subject_of(benchmarks_)) {
    fail("the folder holds runs of '{}', not of '{}'; give another {}", benchmark,
         subject_of(benchmarks_), option_name("out"));
  }
  if ((!is_race_ && header.at("systems") != Json(systems_)) ||
      header.at("design") != identity.design.name) {
    fail("the folder was begun as '{}', with other commands or settings; give another {}",
         header["design"].get<std::string>(), option_name("out"));
  }
}

bool Ledger::has_results(const std::string& key) const {
  return std::ranges::any_of(chosen_tasks_, [&](const ChosenTask& chosen) {
    return std::ranges::any_of(chosen.runners(), [&](int system) {
      const AttemptHistory& history = chosen.by_system[system];
      return (history.is_scored() || history.is_running()) &&
             command_key(systems_[system], benchmarks_[chosen.benchmark].name) == key;
    });
  });
}

void Ledger::check_commands(const RunIdentity& identity) {
  std::map<std::string, std::string> commands = commands_;
  for (const auto& [system, hash] : identity.commands) {
    if (std::exchange(commands[system], hash) == hash || identity.commands_may_change ||
        !has_results(system))
      continue;
    fail(
        "{}: holds runs of another command{}; give another {}, or {} if this command runs the same "
        "system",
        journal_.path().parent_path().string(),
        is_race_ || benchmarks_.size() > 1 ? " for " + system : "", option_name("out"),
        option_name("same_system"));
  }
  const Json files = check_files(identity);
  const bool stops = stops_on_results_ || identity.design.stops_on_results;
  if (commands == commands_ && files == files_ && stops == stops_on_results_) return;
  commit(
      {{"event", "commands"}, {"hashes", commands}, {"files", files}, {"stops_on_results", stops}});
}

Json Ledger::check_files(const RunIdentity& identity) {
  Json files = files_;
  for (const auto& [system, named] : identity.files) {
    // Runs are held to the files that they began with. One that came later is likely their output.
    const bool starts_afresh =
        identity.commands_may_change || !has_results(system) || !files.contains(system);
    Json& recorded = files[system];
    if (starts_afresh) recorded = Json::object();
    for (const auto& [name, hash] : named) {
      const std::string key = command_hash({name});
      if (starts_afresh) recorded[key] = hash;
      if (recorded.value(key, hash) == hash) continue;
      changed_files_.insert(name);
      recorded[key] = "changed";  // Putting the file back does not unmix the runs.
    }
  }
  if (identity.design.is_gate && !changed_files_.empty()) {
    fail(
        "{}: holds runs from before {} changed, and a gate rests on runs of the version that it "
        "judges; give another {}, or {} if the agent is the same",
        journal_.path().parent_path().string(), abbreviated_list(changed_files_),
        option_name("out"), option_name("same_system"));
  }
  return files;
}

int Ledger::times_chosen(Choice choice) const {
  return static_cast<int>(
      std::distance(positions_.lower_bound({choice, 1}),
                    positions_.upper_bound({choice, std::numeric_limits<int>::max()})));
}

Json Ledger::entry_about(TaskTrial chosen, int system_index) const {
  const Benchmark& benchmark = benchmarks_[chosen.benchmark];
  Json entry{{"task", benchmark.calibration->tasks[chosen.task].id},
             {"system", systems_[system_index]}};
  if (!benchmark.name.empty()) entry["benchmark"] = benchmark.name;
  if (chosen.trial > 1) entry["trial"] = chosen.trial;
  return entry;
}

const Attempt& Ledger::record_start(TaskTrial chosen, int system_index, std::string_view executor,
                                    std::string_view grader, bool regrading, int batch) {
  Json entry = entry_about(chosen, system_index);
  entry.update({{"event", "regrade"}, {"executor", executor}, {"grader", grader}});
  if (!regrading) entry.update({{"event", "start"}, {"attempt", attempts_ + 1}});
  if (batch > 0) entry["batch"] = batch;
  commit(entry);
  return history_of(entry).attempts.back();
}

const AttemptHistory& Ledger::record_end(TaskTrial chosen, int system_index,
                                         const AttemptOutcome& outcome) {
  Json entry = entry_about(chosen, system_index);
  entry.update({{"event", "end"},
                {"outcome", outcome_names[static_cast<int>(outcome.kind)]},
                {"runs", Json::array()}});
  for (const Run& run : outcome.runs) entry["runs"].push_back(stored_run(run));
  if (outcome.only_grading_failed) entry["only_grading_failed"] = true;
  if (outcome.graded) entry["graded"] = true;
  if (!outcome.warnings.empty()) entry["warnings"] = outcome.warnings;
  commit(entry);
  return history_of(entry);
}

void Ledger::record_halt() { commit({{"event", "halt"}}); }

void Ledger::record_ungrading() { commit({{"event", "ungrade"}}); }

void Ledger::commit(const Json& entry) {
  journal_.append(entry);
  apply(entry);
}

TaskTrial Ledger::trial_of(const Json& entry) const {
  const int system = name_index(systems_, entry.at("system"));
  const std::string name = entry.value("benchmark", "");
  const auto benchmark = std::ranges::find(benchmarks_, name, &Benchmark::name);
  if (benchmark == benchmarks_.end())
    fail("the folder holds runs of '{}', which the suite lacks; put it back, or give another {}",
         name, option_name("out"));
  return {{benchmark->calibration->task_index(entry.at("task").get<std::string>()),
           is_race_ ? std::optional(system) : std::nullopt,
           static_cast<int>(benchmark - benchmarks_.begin())},
          entry.value("trial", 1)};
}

AttemptHistory& Ledger::history_of(const Json& entry) {
  const TaskTrial chosen = trial_of(entry);
  const auto [place, is_new] = positions_.try_emplace(chosen, chosen_tasks_.size());
  if (is_new) chosen_tasks_.push_back({chosen, std::vector<AttemptHistory>(systems_.size())});
  return chosen_tasks_[place->second].by_system[name_index(systems_, entry.at("system"))];
}

void Ledger::apply(const Json& entry) {
  const std::string event = entry.at("event");
  if (event == "commands") {
    entry.at("hashes").get_to(commands_);
    files_ = entry.value("files", Json::object());
    stops_on_results_ |= entry.value("stops_on_results", false);
  } else if (event == "halt") {
    for (ChosenTask& chosen : chosen_tasks_) {
      for (AttemptHistory& history : chosen.by_system) history.errors = 0;
    }
  } else if (event == "ungrade") {
    for (ChosenTask& chosen : chosen_tasks_) std::ranges::for_each(chosen.by_system, revoke_grade);
  } else if (event == "start") {
    attempts_ = entry.at("attempt");
    batches_[entry.value("batch", attempts_)].push_back(trial_of(entry).task);
    history_of(entry).attempts.push_back({.number = attempts_,
                                          .batch = entry.value("batch", attempts_),
                                          .executor = entry.at("executor"),
                                          .grader = entry.value("grader", "")});
  } else if (event == "regrade" || event == "end") {
    AttemptHistory& history = history_of(entry);
    if (history.attempts.empty()) fail("the attempt was never started");
    Attempt& attempt = history.attempts.back();
    if (event == "regrade") {
      if (!attempt.outcome) fail("the attempt has not ended");
      attempt = {.number = attempt.number,
                 .batch = attempt.batch,
                 .executor = entry.at("executor"),
                 .grader = entry.value("grader", ""),
                 .regradings = attempt.regradings + 1,
                 .earlier_cost_usd = attempt.outcome->cost_usd()};
    } else {
      attempt.outcome = restored_outcome(entry);
      if (attempt.outcome->kind == AttemptOutcome::Kind::broken) ++history.errors;
    }
  } else {
    fail("the event '{}' is not known", event);
  }
}

}  // namespace fewrun::live
