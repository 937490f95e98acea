#include <fmt/ranges.h>

#include "core/names.hpp"
#include "report/explain.hpp"
#include "report/figures.hpp"
#include "report/findings.hpp"
#include "report/html/breakdown.hpp"
#include "report/html/standings.hpp"

namespace fewrun::report {
namespace {

/// `marked` is the number of the step that matters, or 0.
Transcript transcript_of(const ShownRun& run, int marked, bool marks_patch) {
  Transcript transcript{
      run.score ? fmt::format("{} {}", run.system, outcome_word(*run.score)) : run.system,
      run.file};
  for (int previous = 0; const ShownStep& step : run.steps) {
    if (const int skipped = step.number - previous - 1; skipped > 0)
      transcript.entries.push_back({.title = fmt::format("… {} …", counted(skipped, "step"))});
    previous = step.number;
    transcript.entries.push_back(
        {fmt::format("Step {}{}", step.number, step.failed ? ", failed" : ""), step.reasoning,
         step.action, step.result, step.number == marked});
  }
  if (!run.patch.empty())
    transcript.entries.push_back({.title = "Patch", .output = run.patch, .is_marked = marks_patch});
  if (transcript.entries.empty()) transcript.entries.push_back({.title = "No steps"});
  return transcript;
}

void add_example(Page& page, const Finding& finding) {
  const Example& example = finding.example;
  if (!finding.also.empty()) page.note(fmt::format("With it: {}.", fmt::join(finding.also, "; ")));
  page.note("Example: " + example.task);
  page.quote(example.quote);
  if (example.quote.empty() && example.runs[0].steps.empty() && example.runs[1].steps.empty())
    return;
  std::vector<Transcript> both;
  for (const int side : {0, 1})
    both.push_back(transcript_of(example.runs[side], side == example.side ? example.step : 0,
                                 side == example.side && example.step == 0));
  page.transcripts(both);
}

}  // namespace

void add_findings(Page& page, std::span<const Finding> findings, const SideNames& names) {
  PageTable table{.columns = {{"", "place"},
                              {"Behaviour", "name"},
                              {names[0]},
                              {names[1]},
                              {"Tasks", "number", false},
                              {"Points"}}};
  for (const Finding& finding : findings) {
    const bool is_style = finding.kind == Finding::Kind::style;
    table.rows.push_back({std::to_string(table.rows.size() + 1),
                          (is_style ? "Mere style: " : "") + finding_title(finding),
                          finding_mean(finding, 0), finding_mean(finding, 1),
                          std::to_string(finding.tasks.size()),
                          is_style ? "" : signed_points(finding.points)});
  }
  page.table(table);
  for (int number = 0; const Finding& finding : findings) {
    if (finding.kind == Finding::Kind::style) break;
    const std::string title = fmt::format("{}. {}", ++number, finding_title(finding));
    const std::string stakes = fmt::format("It differs {}.", finding_stakes(finding));
    if (number == 1) {
      page.section(title, stakes);
      add_example(page, finding);
      continue;
    }
    page.folded(title, [&] {
      page.note(stakes);
      add_example(page, finding);
    });
  }
}

void add_flips(Page& page, std::span<const Flip> flips, const SideNames& names) {
  page.section(
      "Where they differ",
      flips.empty()
          ? "They scored the same on every shared task."
          : fmt::format("The losses of {} and then its wins. A flip says most where runs seldom "
                        "differ anyway; two runs of one system also differ on some tasks.",
                        names[0]));
  PageTable table{.columns = {{"Task", "name"},
                              {names[0]},
                              {names[1], "number", false},
                              {"Flips anyway"},
                              {"Log", "name", false},
                              {"Text", "text", false}}};
  if (std::ranges::all_of(flips, &std::string::empty, &Flip::text)) table.columns.pop_back();
  for (const Flip& flip : flips) table.rows.push_back(flip_row(flip));
  page.table(table);
}

std::string explain_page(const ExplainResult& result) {
  const auto& [first, second] = result.names;
  const Finding* const top = result.findings.empty() ? nullptr : result.findings.data();
  Page page("What differs",
            top == nullptr
                ? fmt::format("These runs show no difference between {} and {}.", first, second)
                : fmt::format("{} against {}: {}", finding_mean(*top, 0), finding_mean(*top, 1),
                              finding_title(*top)),
            fmt::format("The runs of {} against those of {}, task by task.", first, second));
  std::vector<Tile> tiles{{"Tasks compared", std::to_string(result.tasks_compared)},
                          {"Findings", std::to_string(result.findings.size())}};
  if (result.tasks_scored > 0)
    tiles.push_back(
        {"Difference on shared tasks, points", signed_points(result.scores[0] - result.scores[1]),
         fmt::format("{} against {}", percent(result.scores[0]), percent(result.scores[1]))});
  page.tiles(tiles);
  for (const auto& row :
       explain_facts(result, printable) | std::views::drop(result.tasks_scored > 0 ? 2 : 1))
    page.note(fmt::format("{}: {}.", row[0], row[1]));
  page.warnings(result.warnings);
  add_findings(page, result.findings, result.names);
  if (result.tasks_scored > 0) add_flips(page, result.flips, result.names);
  return page.html();
}

}  // namespace fewrun::report
