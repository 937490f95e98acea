#include <fmt/format.h>

#include <ranges>

#include "report/figures.hpp"
#include "report/markdown.hpp"
#include "report/suite.hpp"

namespace fewrun::report {
namespace {

long tasks_in(const Suite& suite) {
  long tasks = 0;
  for (const SuiteBenchmark& one : suite.benchmarks) tasks += std::ssize(one.calibration->tasks);
  return tasks;
}

TextRows facts_of_means(const SuiteComparison& result, const SideNames& names) {
  const auto cell = [](const Estimate& mean) {
    return fmt::format("{}   ({})", percent(mean.score), points_range(mean));
  };
  TextRows rows = answer_of(result).figures(
      names, {cell(result.judgement.a), cell(result.judgement.b)}, tasks_in(result.suite));
  rows.append_range(answer_of(result).loop_rows());
  return rows;
}

}  // namespace

ComparisonAnswer answer_of(const SuiteComparison& result) {
  const CompareResult& first = result.benchmarks.front();
  return {result.judgement, first.level, first.margin, first.no_worse_than, result.loop};
}

TextRows suite_table(const SuiteComparison& result, Quote quote) {
  const CompareResult& first = result.benchmarks.front();
  TextRows rows{{"Benchmark", quote(first.names[0]), quote(first.names[1]), "Points",
                 interval_title(first.level), "Shared tasks", "Verdict"}};
  for (const auto& [benchmark, one] : std::views::zip(result.suite.benchmarks, result.benchmarks)) {
    const Judgement& own = one.judgement;
    rows.push_back({quote(benchmark.name), percent(own.a.score), percent(own.b.score),
                    signed_points(own.difference), signed_range(own.low, own.high),
                    std::to_string(own.tasks_paired), std::string(verdict_name(own.verdict))});
  }
  return rows;
}

Json suite_compare_json(const SuiteComparison& result) {
  const CompareResult& first = result.benchmarks.front();
  Json json = answer_of(result).json();
  json.update({{"tasks_total", tasks_in(result.suite)},
               {"a", interval_json(result.judgement.a, {{"system", first.names[0]}})},
               {"b", interval_json(result.judgement.b, {{"system", first.names[1]}})},
               {"guarantee", first.guarantee}});
  for (const auto& [benchmark, share, one] :
       std::views::zip(result.suite.benchmarks, result.suite.shares(), result.benchmarks))
    json["benchmarks"]
        .emplace_back(Json{{"name", benchmark.name}, {"weight", share}})
        .update(compare_json(one));
  json["warnings"] = result.warnings;
  return json;
}

std::string suite_compare_text(const SuiteComparison& result) {
  const SideNames& names = result.benchmarks.front().names;
  TextRows rows = answer_of(result).rows(names);
  rows.append_range(facts_of_means(result, names));
  std::string text = columns(rows) + "\n" + columns(suite_table(result));
  for (const auto& [benchmark, one] : std::views::zip(result.suite.benchmarks, result.benchmarks)) {
    if (!one.findings.empty())
      text += "\nOn " + benchmark.name + "\n" + findings_text(first_findings(one.findings), names);
    for (const std::string& task : one.next_tasks)
      text += fmt::format("Run next\t{}\t{}\n", benchmark.name, task);
  }
  return text;
}

std::string suite_compare_markdown(const SuiteComparison& result) {
  const SideNames& plain = result.benchmarks.front().names;
  const SideNames names{markdown_code(plain[0]), markdown_code(plain[1])};
  TextRows rows{{"", ""}};
  rows.append_range(facts_of_means(result, names));
  return fmt::format("### On the mean: {}\n\n{}\n{}{}", answer_of(result).heading(names),
                     markdown_table(rows), markdown_table(suite_table(result, markdown_code)),
                     markdown_warnings(result.warnings));
}

TextRows suite_table(const SuiteRanking& ranking) {
  TextRows rows{
      {"System", "Mean", interval_title(ranking.systems.front().mean.level), "Chance best"}};
  rows.front().append_range(ranking.suite.benchmarks |
                            std::views::transform(&SuiteBenchmark::name));
  for (const auto& [name, mean, chance_best, benchmarks] : ranking.systems) {
    rows.push_back({name, percent(mean.score), points_range(mean), chance_text(chance_best)});
    for (const RankedSystem& one : benchmarks) rows.back().push_back(percent(one.estimate.score));
  }
  return rows;
}

Json suite_rank_json(const SuiteRanking& ranking) {
  Json json{{"level", ranking.systems.front().mean.level},
            {"tasks_total", tasks_in(ranking.suite)}};
  for (const auto& [benchmark, share] :
       std::views::zip(ranking.suite.benchmarks, ranking.suite.shares()))
    json["benchmarks"].push_back({{"name", benchmark.name},
                                  {"weight", share},
                                  {"edition", edition_json(benchmark.calibration->edition)}});
  for (const auto& [name, mean, chance_best, benchmarks] : ranking.systems) {
    Json system = interval_json(mean, {{"system", name}, {"chance_best", chance_best}});
    int tasks_run = 0;
    for (const auto& [benchmark, one] : std::views::zip(ranking.suite.benchmarks, benchmarks)) {
      tasks_run += one.tasks_run;
      system["benchmarks"].push_back(
          interval_json(one.estimate, {{"name", benchmark.name},
                                       {"tasks_run", one.tasks_run},
                                       {"cost_usd", or_null(one.spent_usd)}}));
    }
    system["tasks_run"] = tasks_run;
    json["systems"].push_back(std::move(system));
  }
  json["warnings"] = ranking.warnings;
  return json;
}

std::string suite_rank_text(const SuiteRanking& ranking) { return columns(suite_table(ranking)); }

}  // namespace fewrun::report
