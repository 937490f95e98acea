#include "report/comparison_answer.hpp"

#include <fmt/format.h>

#include "report/figures.hpp"

namespace fewrun::report {

Json judgement_json(const Judgement& judgement) {
  return {{"verdict", verdict_name(judgement.verdict)},
          {"difference", judgement.difference},
          {"low", judgement.low},
          {"high", judgement.high},
          {"probability_better", judgement.probability_better}};
}

Json ComparisonAnswer::json() const {
  Json json = judgement_json(judgement);
  json.update({{"level", level}, {"margin", margin}, {"tasks_run", judgement.tasks_paired}});
  json["no_worse_than"] = or_null(no_worse_than.transform([&](double allowed) {
    return Json{{"margin", allowed}, {"result", gate_result_name(judgement.no_worse)}};
  }));
  if (loop) json.update(loop_json(loop->reason, loop->status));
  return json;
}

std::string ComparisonAnswer::verdict(const SideNames& names) const {
  if (judgement.verdict == Verdict::equivalent)
    return fmt::format("{} is equivalent to {}, within {:g} points", names[0], names[1],
                       100 * margin);
  if (judgement.verdict != Verdict::undecided)
    return fmt::format("{} is {} than {}", names[0], verdict_name(judgement.verdict), names[1]);
  if (!judgement.withheld.empty()) return "undecided: " + judgement.withheld;
  if (judgement.low >= -margin && judgement.high <= margin)
    return "undecided: probably equivalent, but not yet safely so";
  if (judgement.low == 0 || judgement.high == 0 || has_run_every_task)
    return "undecided: two runs of one system could differ this much";
  return "undecided";
}

std::string ComparisonAnswer::gate(const SideNames& names) const {
  if (judgement.no_worse == GateResult::undecided && !judgement.withheld.empty())
    return "undecided: " + judgement.withheld;
  constexpr std::array<std::string_view, 3> claims{"may be more than", "is at most",
                                                   "is more than"};
  return fmt::format("{}: {} {} {:g} points behind", gate_result_name(judgement.no_worse), names[0],
                     claims[static_cast<int>(judgement.no_worse)], 100 * *no_worse_than);
}

std::string ComparisonAnswer::heading(const SideNames& names) const {
  // The reason for withholding a pass may quote a system's name, so it is left to the warnings.
  if (judgement.no_worse == GateResult::undecided && !judgement.withheld.empty())
    return "undecided";
  return no_worse_than ? gate(names) : verdict(names);
}

std::string ComparisonAnswer::stop_reason() const {
  if (!loop) return "";
  std::string_view goal = no_worse_than ? "the gate is decided" : "the verdict is safe";
  if (!judgement.withheld.empty()) goal = "the folder's runs leave nothing more to ask";
  return stop_text(loop->reason, loop->status, goal);
}

TextRows ComparisonAnswer::rows(const SideNames& names) const {
  // A gate answers its own question. That of better or worse is left out while it is open.
  TextRows rows;
  if (no_worse_than) rows.push_back({"Gate", gate(names)});
  if (!no_worse_than || judgement.verdict != Verdict::undecided)
    rows.push_back({"Verdict", verdict(names)});
  return rows;
}

TextRows ComparisonAnswer::figures(const SideNames& names, const SideNames& scores,
                                   long tasks) const {
  return {{"Difference",
           fmt::format("{} points   ({} {})", signed_points(judgement.difference),
                       interval_title(level), signed_range(judgement.low, judgement.high))},
          {names[0], scores[0]},
          {names[1], scores[1]},
          {"Chance",
           fmt::format("{} that {} is ahead", chance_text(judgement.probability_better), names[0])},
          {"Shared tasks",
           fmt::format("{} of {}: {} won {}, lost {} and tied {}", judgement.tasks_paired, tasks,
                       names[0], judgement.wins, judgement.losses,
                       judgement.tasks_paired - judgement.wins - judgement.losses)}};
}

TextRows ComparisonAnswer::loop_rows() const {
  TextRows rows;
  if (loop && loop->status.charged_usd > 0)
    rows.push_back({"Spent", dollars(loop->status.charged_usd)});
  if (loop) rows.push_back({"Stopped", stop_reason()});
  return rows;
}

}  // namespace fewrun::report
