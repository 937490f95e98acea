#include "files/tables/headings.hpp"

#include <algorithm>
#include <string>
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
          "problem", "questionid", "sampleid", "exampleid", "docid", "testcase", "testid",
          "testname", "caseid", "id"}},
        {Field::trial, {"trial", "trialid", "trialname", "epoch", "repeat", "attempt", "runid"}},
        {Field::score,
         {"score",  "scorepercent", "scorepct", "reward",  "resolved",  "isresolved", "passed",
          "pass",   "success",      "solved",   "correct", "iscorrect", "accuracy",   "outcome",
          "result", "verdict",      "passfail", "pass1",   "passat1",   "status"}},
        {Field::cost, {"costusd", "cost", "totalcostusd", "totalcost", "usd", "costcents"}},
        {Field::steps,
         {"steps", "numsteps", "nsteps", "totalsteps", "turns", "numturns", "nturns"}},
        {Field::tokens, {"totaltokens", "tokens", "numtokens", "ntokens"}},
        {Field::input_tokens, {"inputtokens", "prompttokens", "ninputtokens", "totalinputtokens"}},
        {Field::output_tokens,
         {"outputtokens", "completiontokens", "noutputtokens", "totaloutputtokens"}},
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
        {Field::setting,
         {"reasoningeffort", "effort", "temperature", "revision", "modelrevision", "checkpoint",
          "usermodel", "userllm"}},
    };
    std::unordered_map<std::string, ColumnName> table;
    for (const auto& [field, names] : spellings) {
      for (int rank = 0; rank < std::ssize(names); ++rank) table[names[rank]] = {field, rank};
    }
    return table;
  }();
  return headings;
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

bool names_other_unit(std::string_view heading) {
  const std::string_view unit =
      heading.substr(std::min(heading.find_first_of("(["), heading.size()));
  const std::vector<std::string> words = name_words(unit);
  const bool in_dollars = std::ranges::any_of(words, [](std::string_view word) {
    return word == "usd" || word.starts_with("dollar") || word == "cents";
  });
  return !words.empty() && !in_dollars && !unit.contains('$');
}

bool names_aggregate(std::string_view heading) {
  constexpr auto words = std::to_array<std::string_view>(
      {"total", "totals", "grandtotal", "mean", "average", "avg", "overall", "tasks", "meanscore",
       "totalscore", "averagescore", "all", "accuracy", "passrate", "solverate", "resolverate",
       "resolvedrate", "successrate"});
  const std::string word = folded_name(heading);
  return std::ranges::contains(words, word) || word.ends_with("pct");
}

bool starts_like_aggregate(std::string_view heading) {
  constexpr auto words =
      std::to_array<std::string_view>({"total", "mean", "average", "avg", "overall", "sum"});
  return names_aggregate(heading) ||
         std::ranges::contains(words, folded_name(heading.substr(0, heading.find_first_of(" ("))));
}

bool names_failure(std::string_view heading) {
  const std::string word = folded_name(heading);
  constexpr auto parts =
      std::to_array<std::string_view>({"fail", "err", "loss", "wrong", "incorrect", "unresolved",
                                       "unsolved", "timeout", "timedout", "crash"});
  return !word.contains("pass") &&
         std::ranges::any_of(parts, [&](auto part) { return word.contains(part); });
}

bool names_attribute(std::string_view heading) {
  constexpr auto words =
      std::to_array<std::string_view>({"rank", "count", "n", "seed", "steps", "tokens", "time",
                                       "params", "parameters", "topp", "std", "stderr"});
  return std::ranges::contains(words, folded_name(heading.substr(0, heading.find('('))));
}

}  // namespace fewrun
