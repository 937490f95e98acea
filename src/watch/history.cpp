#include "watch/history.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>

#include "bank/stored_runs.hpp"
#include "core/names.hpp"
#include "core/random.hpp"
#include "fewrun/error.hpp"
#include "harnesses/known_folders.hpp"
#include "reconcile/parsed_records.hpp"

namespace fewrun {
namespace {

constexpr std::string_view history_format = "fewrun-history";
constexpr int history_version = 1;
constexpr std::array<std::string_view, 4> day_verdict_names{"first", "steady", "better", "worse"};

std::filesystem::path prepared_history_path(const std::filesystem::path& folder) {
  if (folder.empty()) fail("{} needs the name of a folder", option_name("history"));
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail("{}: cannot be made a folder: {}", folder.string(), error.message());
  for (const char* name : {history_bank_name, "days", run_journal_name}) {
    if (exists(folder / name) && !exists(folder / history_journal_name)) {
      fail("{}: holds '{}' but no {}; restore that, or give an empty folder as {}", folder.string(),
           name, history_journal_name, option_name("history"));
    }
  }
  return folder / history_journal_name;
}

Json stored_summary(const WatchedDay& day) {
  return {{"event", "end"},
          {"verdict", day_verdict_name(day.verdict)},
          {"score", day.estimate.score},
          {"low", day.estimate.low},
          {"high", day.estimate.high},
          {"level", day.estimate.level},
          {"baseline", day.baseline},
          {"tasks_run", day.tasks_run},
          {"runs", day.runs},
          {"tasks_total", day.tasks_total},
          {"spent_usd", or_null(day.spent_usd)},
          {"full_cost_usd", or_null(day.full_cost_usd)},
          {"accepted", day.is_accepted}};
}

WatchedDay restored_summary(const Json& entry, const WatchedDay& begun) {
  const auto* verdict =
      std::ranges::find(day_verdict_names, entry.at("verdict").get<std::string>());
  if (verdict == day_verdict_names.end()) fail("the verdict is not known");
  return {begun.name,
          begun.date,
          static_cast<DayVerdict>(verdict - day_verdict_names.begin()),
          {entry.at("score"), entry.at("low"), entry.at("high"), entry.at("level")},
          entry.at("baseline"),
          entry.at("tasks_run"),
          entry.at("runs"),
          entry.at("tasks_total"),
          optional_number(entry.at("spent_usd")),
          optional_number(entry.at("full_cost_usd")),
          entry.at("accepted")};
}

/// Replaces whatever a call that was killed has stored of this day.
void store_day(bank::Bank& bank, const std::string& benchmark, const StoredDay& day,
               std::span<const Run> runs) {
  RunTable table;
  const std::string& name = day.summary.name;
  const auto midnight = std::chrono::floor<std::chrono::days>(day.identity.time);
  table.describe({.name = name,
                  .date = day.summary.date,
                  .time = static_cast<double>((day.identity.time - midnight).count())});
  table.batches.push_back(
      {.file = name, .fingerprint = stable_hash(fmt::format("{} {}", name, day.identity.time))});
  Entry& entry = table.entries[{benchmark, name}];
  entry.changed = true;
  std::map<std::string, int> trials;
  for (Run run : runs) {
    run.trial = std::to_string(++trials[run.task]);
    RunRow& row = entry.rows.emplace_back(table.row_of(run));
    row.batch = 1;
    RunDetail detail = table.detail(row);
    detail.counted_as_failure = run.fault == Fault::infrastructure && run.score;
    if (run.trace) {
      const std::shared_ptr<const Trace> trace = run.trace->read();
      detail.trace = trace_id(*trace, run.task);
      detail.trace_file = run.trace->name;
      bank.store_trace(*detail.trace, *trace);
    }
    if (detail != table.detail(row)) table.set_detail(row, std::move(detail));
  }
  bank::save_runs(bank, table);
}

}  // namespace

std::string_view day_verdict_name(DayVerdict verdict) {
  return day_verdict_names[static_cast<int>(verdict)];
}

std::string DayIdentity::date() const { return fmt::format("{:%F}", time); }

History::History(std::filesystem::path folder, const std::string& benchmark)
    : folder_(std::move(folder)), journal_(prepared_history_path(folder_), "history") {
  std::vector<Json> entries = journal_.recover();
  if (entries.empty()) {
    if (exists(folder_ / history_bank_name))
      fail("{}: is empty, although the bank is not; restore it", journal_.path().string());
    journal_.append(entries.emplace_back(
        Json{{"format", history_format}, {"version", history_version}, {"benchmark", benchmark}}));
  }
  std::size_t line = 0;
  try {
    if (entries.front().value("format", "") != history_format)
      fail("is not the journal of a history");
    if (entries.front().at("version") > history_version)
      fail("was written by a later fewrun; upgrade");
    benchmark_ = entries.front().at("benchmark");
    if (benchmark_ != benchmark && benchmark_ != default_benchmark &&
        benchmark != default_benchmark)
      fail("the history is of '{}', not of '{}'; give another {}", benchmark_, benchmark,
           option_name("history"));
    for (line = 1; line < entries.size(); ++line) apply(entries[line]);
  } catch (const std::exception& error) {
    fail("{}:{}: {}", journal_.path().string(), line + 1, cause_text(error));
  }
  if (!days_.empty()) load_runs();
}

void History::load_runs() {
  const std::filesystem::path path = folder_ / history_bank_name;
  if (!exists(path))
    fail("{}: is missing, and held the runs of {}; restore it", path.string(),
         counted(std::ssize(days_), "day"));
  const auto bank = std::make_shared<bank::Bank>(path);
  RunTable table;
  bank::load_runs(*bank, table);
  for (StoredDay& day : days_) {
    const auto entry = table.entries.find({benchmark_, day.summary.name});
    if (entry == table.entries.end())
      fail("{}: lacks the runs of '{}'; restore it from the same copy as its journal",
           path.string(), day.summary.name);
    for (const RunRow& row : entry->second.rows) {
      Run& run = day.runs.emplace_back(table.run_of(row));
      run.file = path;
      if (const std::optional<TraceId> id = table.detail(row).trace)
        run.trace = std::make_shared<TraceFile>(table.detail(row).trace_file, [bank, id] {
          return std::make_shared<const Trace>(bank->trace(*id));
        });
    }
  }
}

std::filesystem::path History::open_folder() const {
  return folder_ / "days" / fmt::format("{:04}", begun_);
}

void History::begin(const DayIdentity& identity) {
  std::set<std::string> taken;
  for (const StoredDay& day : days_) taken.insert(normalized_name(day.summary.name));
  const std::string stem = identity.system.empty() ? identity.date() : identity.system;
  std::string name = stem;
  for (int number = 2; taken.contains(normalized_name(name)); ++number)
    name = fmt::format("{} #{}", stem, number);
  commit({{"event", "begin"},
          {"name", name},
          {"system", identity.system},
          {"source", identity.source},
          {"time", identity.time.time_since_epoch().count()}});
}

void History::end(const WatchedDay& summary, std::span<const Run> runs) {
  bank::Bank::update(folder_ / history_bank_name, [&](bank::Bank& bank) {
    store_day(bank, benchmark_, open_day_.value(), runs);
    return true;
  });
  commit(stored_summary(summary));
  days_.back().runs.assign_range(runs);
}

void History::accept() { commit({{"event", "accept"}}); }

void History::commit(const Json& entry) {
  journal_.append(entry);
  apply(entry);
}

void History::apply(const Json& entry) {
  const std::string event = entry.at("event");
  if (event == "begin") {
    const DayIdentity identity{
        entry.at("system"), entry.at("source"),
        std::chrono::sys_seconds(std::chrono::seconds(entry.at("time").get<long>()))};
    open_day_ = {identity, {entry.at("name"), identity.date()}};
    ++begun_;
  } else if (event == "end" && open_day_) {
    days_.emplace_back(open_day_->identity, restored_summary(entry, open_day_->summary));
    open_day_.reset();
  } else if (event == "accept" && !days_.empty()) {
    days_.back().summary.is_accepted = true;
  } else {
    fail("the event '{}' is not known, or is out of place", event);
  }
}

}  // namespace fewrun
