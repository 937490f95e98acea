#include "report/suite.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "core/names.hpp"
#include "report/figures.hpp"
#include "report/live.hpp"
#include "report/markdown.hpp"

namespace fewrun::report {
namespace {

/// Each amount is unset where a cost is not known.
struct Spending {
  int tasks_run = 0;
  int tasks = 0;
  std::optional<double> spent_usd = 0;
  std::optional<double> full_usd = 0;

  static Spending of(const SuiteBenchmark& benchmark, const EstimateResult& result) {
    Spending own{result.tasks_run, result.tasks_total, result.spent_usd, result.full_cost_usd};
    if (const auto price = benchmark.cost_per_task) {
      own.spent_usd = own.spent_usd.value_or(0) + *price * result.runs_without_cost;
      if (!result.spent_usd) own.full_usd = *price * result.tasks_total;
    }
    return own;
  }

  static Spending of(const SuiteEstimate& result) {
    Spending all;
    const auto add = [](std::optional<double>& total, const std::optional<double>& part) {
      total = total && part ? std::optional(*total + *part) : std::nullopt;
    };
    for (const auto& [benchmark, one] :
         std::views::zip(result.suite.benchmarks, result.benchmarks)) {
      const Spending own = of(benchmark, one);
      all.tasks_run += own.tasks_run;
      all.tasks += own.tasks;
      add(all.spent_usd, own.spent_usd);
      add(all.full_usd, own.full_usd);
    }
    return all;
  }

  [[nodiscard]] std::optional<double> saved_usd() const {
    return spent_usd && full_usd ? std::optional(std::max(*full_usd - *spent_usd, 0.0))
                                 : std::nullopt;
  }

  [[nodiscard]] Json json() const {
    return {{"tasks_run", tasks_run},
            {"tasks_total", tasks},
            {"cost_usd", or_null(spent_usd)},
            {"full_cost_usd", or_null(full_usd)},
            {"saved_usd", or_null(saved_usd())}};
  }

  [[nodiscard]] std::vector<std::string> row(std::string name, const Estimate& estimate) const {
    return {std::move(name),
            percent(estimate.score),
            points_range(estimate),
            fmt::format("{} of {}", tasks_run, tasks),
            spent_usd.transform(dollars).value_or(""),
            saved_usd().transform(dollars).value_or("")};
  }
};

void drop_empty_columns(TextRows& rows) {
  for (std::size_t column = rows.front().size(); column-- > 0;) {
    if (std::ranges::any_of(rows | std::views::drop(1),
                            [&](const auto& row) { return !row[column].empty(); }))
      continue;
    for (std::vector<std::string>& row : rows) row.erase(row.begin() + static_cast<long>(column));
  }
}

bool has_equal_weights(const Suite& suite) {
  return std::ranges::adjacent_find(suite.benchmarks, std::not_equal_to(),
                                    &SuiteBenchmark::weight) == suite.benchmarks.end();
}

std::string_view aim_name(Aim aim) { return aim == Aim::mean ? "mean" : "widest"; }

}  // namespace

std::string suite_system(const SuiteEstimate& result) {
  const std::string& name = result.benchmarks.front().system;
  return name.empty() ? "This system" : name;
}

TextRows suite_table(const SuiteEstimate& result, Quote quote) {
  TextRows rows{{"Benchmark", "Score", interval_title(result.mean.level), "Tasks run", "Spent",
                 "Saved", "Weight", "Edition", "Method"}};
  for (const auto& [benchmark, share, one] :
       std::views::zip(result.suite.benchmarks, result.suite.shares(), result.benchmarks)) {
    rows.push_back(Spending::of(benchmark, one).row(quote(benchmark.name), one.estimate));
    rows.back().append_range(std::array{has_equal_weights(result.suite) ? "" : percent(share),
                                        one.edition > 0 ? std::to_string(one.edition) : "",
                                        one.method});
  }
  if (result.benchmarks.size() > 1) {
    rows.push_back(Spending::of(result).row("Mean", result.mean));
    rows.back().resize(rows.front().size());
  }
  drop_empty_columns(rows);
  return rows;
}

TextRows suite_facts(const SuiteEstimate& result, Quote quote) {
  const EstimateResult& first = result.benchmarks.front();
  TextRows rows;
  if (result.at_least)
    rows.push_back({"Gate", result.at_least->withheld.empty()
                                ? floor_text(*result.at_least)
                                : quote(floor_text(*result.at_least))});
  if (!first.system.empty()) rows.push_back({"System", quote(first.system)});
  rows.push_back({"Seed", std::to_string(first.seed)});
  rows.push_back({"Guarantee", first.guarantee
                                   ? guarantee_text(first)
                                   : "none, so the intervals rest on a model of earlier systems"});
  return rows;
}

Json suite_json(const SuiteEstimate& result) {
  const EstimateResult& first = result.benchmarks.front();
  Json json = interval_json(result.mean, {{"system", first.system}});
  json.update({{"level", result.mean.level},
               {"seed", first.seed},
               {"guarantee", first.guarantee.has_value()}});
  json.update(Spending::of(result).json());
  for (const auto& [benchmark, share, one] :
       std::views::zip(result.suite.benchmarks, result.suite.shares(), result.benchmarks)) {
    Json& own = json["benchmarks"].emplace_back(Json{{"name", benchmark.name}, {"weight", share}});
    own.update(estimate_json(one));
    own.update(Spending::of(benchmark, one).json());
  }
  json["warnings"] = result.mean.warnings;
  add_floor_json(result.at_least, json);
  return json;
}

std::string suite_text(const SuiteEstimate& result) {
  std::string text = columns(suite_table(result)) + "\n" + columns(suite_facts(result));
  for (const auto& [benchmark, one] : std::views::zip(result.suite.benchmarks, result.benchmarks)) {
    if (const std::string more = breakdown_text(one); !more.empty())
      text += "\n" + benchmark.name + more;
  }
  return text;
}

std::string suite_markdown(const SuiteEstimate& result) {
  std::string text = markdown_table(suite_table(result, markdown_code)) + "\n";
  for (const std::vector<std::string>& row : suite_facts(result, markdown_code))
    text += fmt::format("- {}: {}\n", row[0], row[1]);
  return text + markdown_warnings(result.mean.warnings);
}

std::string suite_stop_text(const SuiteRun& result) {
  return stop_text(result.reason, result.status,
                   run_goal_text(result.estimate.at_least, result.sessions));
}

Json suite_run_json(const SuiteRun& result) {
  Json json = suite_json(result.estimate);
  json.update(loop_json(result.reason, result.status));
  json.update({{"aim", aim_name(result.estimate.suite.aim)},
               {"out", result.folder.string()},
               {"history", history_json(result.history)}});
  return json;
}

std::string suite_run_text(const SuiteRun& result) {
  TextRows facts = suite_facts(result.estimate);
  facts.push_back({"Stopped", suite_stop_text(result)});
  facts.push_back({"Results", (result.folder / "results.csv").string()});
  return columns(suite_table(result.estimate)) + "\n" + columns(facts);
}

Json suite_plan_json(const SuitePlan& plan, std::span<const TaskFlags> flags) {
  Json json = interval_json(plan.mean);
  json.update({{"level", plan.mean.level},
               {"aim", aim_name(plan.suite.aim)},
               {"cost_usd", or_null(plan.cost_usd())},
               {"warnings", plan.mean.warnings}});
  for (std::size_t at = 0; const auto& [benchmark, share, part] : std::views::zip(
                               plan.suite.benchmarks, plan.suite.shares(), plan.benchmarks)) {
    Json& own = json["benchmarks"].emplace_back(interval_json(
        part.expected,
        {{"name", benchmark.name}, {"weight", share}, {"tasks_run", part.tasks_run}}));
    own.update(plan_json(part.plan, flags.empty() ? flags : flags.subspan(at, 1)));
    for (const std::string& warning :
         flags.empty() ? std::vector<std::string>() : flags[at++].warnings)
      json["warnings"].push_back(benchmark.name + ": " + warning);
  }
  return json;
}

std::string suite_plan_text(const SuitePlan& plan) {
  TextRows rows{{"Benchmark", "Tasks", "Likely cost", "Likely interval"}};
  std::size_t tasks = 0;
  const auto add = [&](const std::string& name, std::size_t count, std::optional<double> cost,
                       const Estimate& expected) {
    rows.push_back({name, std::to_string(count), cost.transform(dollars).value_or(""),
                    "±" + points(expected.half_width())});
  };
  for (const auto& [benchmark, part] : std::views::zip(plan.suite.benchmarks, plan.benchmarks)) {
    tasks += part.plan.sets.front().size();
    add(benchmark.name, part.plan.sets.front().size(), part.plan.cost_usd, part.expected);
  }
  if (plan.benchmarks.size() > 1) add("Mean", tasks, plan.cost_usd(), plan.mean);
  drop_empty_columns(rows);
  return columns(rows);
}

}  // namespace fewrun::report
