#include "files/tables/columns.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "core/names.hpp"
#include "files/tables/cells.hpp"

namespace fewrun {
namespace {

const std::unordered_map<std::string, ColumnName>& known_headings() {
  static const auto headings = [] {
    const std::vector<std::pair<Field, std::vector<std::string>>> spellings{
        {Field::system,
         {"system", "systemname", "systemid", "subjectid", "subject", "submission", "alias"}},
        {Field::task,
         {"task", "taskid", "taskname", "instanceid", "instance", "itemid", "item", "problemid",
          "problem", "questionid", "sampleid", "exampleid", "docid", "id"}},
        {Field::trial, {"trial", "trialid", "trialname", "epoch", "repeat", "attempt", "runid"}},
        {Field::score,
         {"score", "scorepercent", "scorepct", "reward", "resolved", "isresolved", "passed", "pass",
          "success", "solved", "correct", "iscorrect", "accuracy", "outcome", "result", "status"}},
        {Field::cost, {"costusd", "cost", "totalcostusd", "totalcost", "usd", "costcents"}},
        {Field::benchmark, {"benchmark", "benchmarkname"}},
        {Field::version, {"benchmarkversion"}},
        {Field::fault, {"fault"}},
        {Field::error, {"faultdetail", "error"}},
        {Field::model, {"model", "modelname", "modelnameorpath", "modelid", "llm"}},
        {Field::family, {"family", "modelfamily"}},
        {Field::harness, {"harness", "scaffold", "agent", "agentname"}},
        {Field::date, {"date", "releasedate", "submissiondate"}},
        {Field::text,
         {"text", "problemstatement", "instruction", "prompt", "question", "description"}},
        {Field::category, {"category", "taskcategory"}},
        {Field::position, {"position"}},
    };
    std::unordered_map<std::string, ColumnName> table;
    for (const auto& [field, names] : spellings) {
      for (int rank = 0; rank < std::ssize(names); ++rank) table[names[rank]] = {field, rank};
    }
    return table;
  }();
  return headings;
}

/// Returns a warning if column `read` may be the wrong one to take as the score, and otherwise "".
/// A column such as "success" or "status" may only say that the run ended.
std::string score_column_warning(std::span<const std::string> headings, std::size_t read) {
  const std::string word = folded_name(headings[read]);
  const std::string taken =
      fmt::format("the column {} is read as the score", shown_cell(headings[read]));
  if (word == "status") return taken + "; if it only says that a run ended, head the verdict score";
  if (word.starts_with("score") || word == "reward") return "";
  for (const std::string& heading : headings) {
    const std::optional<ColumnName> name = column_name(heading);
    if (&heading == &headings[read] || !name || name->field != Field::score) continue;
    if (folded_name(heading) == "status") continue;
    return fmt::format("{}, and not {}; head the right one score", taken, shown_cell(heading));
  }
  return "";
}

}  // namespace

std::optional<ColumnName> column_name(std::string_view heading) {
  constexpr int prefixed_rank = 100;
  const std::size_t dot = heading.rfind('.');
  heading = trimmed_cell(heading.substr(0, heading.find_first_of("([")));
  const auto& known = known_headings();
  if (const auto found = known.find(folded_name(heading)); found != known.end()) {
    return found->second;
  }
  if (dot >= heading.size() || heading.contains('/')) return std::nullopt;
  const auto found = known.find(folded_name(heading.substr(dot + 1)));
  if (found == known.end()) return std::nullopt;
  return ColumnName{found->second.field, found->second.rank + prefixed_rank};
}

bool names_percent(std::string_view heading) {
  const std::string word = folded_name(heading);
  return heading.contains('%') || word.ends_with("percent") || word.ends_with("pct") ||
         word.ends_with("0100");
}

bool names_aggregate(std::string_view heading) {
  constexpr auto words = std::to_array<std::string_view>(
      {"total", "totals", "grandtotal", "mean", "average", "avg", "overall", "tasks", "meanscore",
       "totalscore", "averagescore", "all", "accuracy", "passrate", "solverate", "resolverate",
       "resolvedrate", "successrate"});
  const std::string word = folded_name(heading);
  return std::ranges::contains(words, word) || word.ends_with("pct");
}

Columns::Columns(std::span<const std::string> headings) {
  ByField<int> rank;
  ByField<bool> twice;
  for (std::size_t column = 0; column < headings.size(); ++column) {
    const std::optional<ColumnName> name = column_name(headings[column]);
    if (!name || (has(name->field) && rank[name->field] < name->rank)) continue;
    twice[name->field] = has(name->field) && rank[name->field] == name->rank;
    index[name->field] = column;
    rank[name->field] = name->rank;
  }
  for (const Field field : {Field::system, Field::task, Field::score, Field::cost}) {
    if (twice[field]) repeated = headings[*index[field]];
  }
  percent = has(Field::score) && names_percent(headings[*index[Field::score]]);
  cents = has(Field::cost) && folded_name(headings[*index[Field::cost]]).ends_with("cents");
  if (has(Field::score)) score_warning = score_column_warning(headings, *index[Field::score]);
}

bool Columns::names_system() const {
  return has(Field::system) || has(Field::model) || has(Field::harness);
}

TableKind Columns::kind() const {
  if (has(Field::task) && has(Field::score)) return TableKind::runs;
  const bool of_runs = has(Field::trial) || has(Field::cost) || has(Field::score);
  if (has(Field::task)) return of_runs || names_system() ? TableKind::unknown : TableKind::tasks;
  const bool describes = has(Field::family) || has(Field::date) ||
                         (has(Field::system) && (has(Field::model) || has(Field::harness)));
  return names_system() && describes && !of_runs ? TableKind::systems : TableKind::unknown;
}

std::string missing_columns(std::span<const std::string> headings, TableKind wanted) {
  const Columns columns(headings);
  std::string_view missing = "no task and no score";
  if (columns.has(Field::task)) missing = "no score";
  if (columns.has(Field::score) || wanted == TableKind::tasks) missing = "no task";
  std::string_view needed = "A table of runs has system, task and score";
  if (wanted == TableKind::tasks)
    needed = "A table of tasks has task, and perhaps text and category";
  if (wanted == TableKind::systems) {
    missing = columns.names_system() ? "nothing about a system" : "no system";
    needed = "A table of systems has system, and some of model, family, harness and date";
  }
  std::vector<std::string> shown;
  for (const std::string& heading : headings.first(std::min(headings.size(), 8UZ))) {
    shown.push_back(shown_cell(heading));
  }
  if (shown.size() < headings.size()) shown.emplace_back("...");
  return fmt::format("there is {} among {}. {}", missing, fmt::join(shown, ", "), needed);
}

}  // namespace fewrun
