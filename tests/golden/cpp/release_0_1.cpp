// A program written against release 0.1, with its header paths and namespaces. It uses each entry
// that the release's manual listed, and must keep compiling as it is.
//
// usage: release_0_1 INPUTS_FOLDER   (prints one JSON object; writes into the current folder)
#include <fewrun/core/error.hpp>
#include <fewrun/core/parallel.hpp>
#include <fewrun/methods/calibration.hpp>
#include <fewrun/methods/session.hpp>
#include <fewrun/report/audit.hpp>
#include <fewrun/report/backtest.hpp>
#include <fewrun/report/bank.hpp>
#include <fewrun/report/compare.hpp>
#include <fewrun/report/estimate.hpp>
#include <fewrun/report/fit.hpp>
#include <fewrun/report/html/pages.hpp>
#include <fewrun/report/live.hpp>
#include <fewrun/report/plan.hpp>
#include <fewrun/report/probes.hpp>
#include <fewrun/report/proxy.hpp>
#include <fewrun/report/summaries.hpp>
#include <fewrun/report/terminal.hpp>
#include <fewrun/workflows/backtest.hpp>
#include <fewrun/workflows/compare/compare.hpp>
#include <fewrun/workflows/estimate.hpp>
#include <fewrun/workflows/live/run.hpp>
#include <fewrun/workflows/plan.hpp>
#include <fewrun/workflows/proxy/backtest.hpp>
#include <fewrun/workflows/proxy/calibration.hpp>
#include <fewrun/workflows/proxy/candidates.hpp>
#include <fewrun/workflows/proxy/estimate.hpp>
#include <fewrun/workflows/proxy/exclusions.hpp>
#include <fewrun/workflows/proxy/fit.hpp>
#include <fewrun/workflows/proxy/notes.hpp>
#include <fewrun/workflows/proxy/plan.hpp>
#include <fewrun/workflows/proxy/screen.hpp>
#include <fewrun/workflows/proxy/skill.hpp>
#include <fewrun/workflows/proxy/table.hpp>
#include <fewrun/workflows/sources.hpp>

namespace {

using namespace fewrun;

Json use_calibrations(const std::filesystem::path& inputs) {
  const References references = load_references({.paths = {inputs / "references.csv"},
                                                 .systems_file = inputs / "systems.csv"})
                                    .references;
  save_calibration(fit_calibration(references, "auto", {.seed = 0}), "cal.json");
  const auto calibration = std::make_shared<Calibration>(open_calibration("cal.json"));
  const TargetRuns runs = load_target({.paths = {inputs / "newcomer.csv"}});

  Json printed{{"fit", report::fit_json(*calibration)}};
  Session session(calibration, {.target = {.model = "ash-5"}, .selection = Selection::best});
  const EstimateResult estimate = estimate_runs(session, runs);
  printed["estimate"] = report::estimate_json(estimate);
  printed["text"] = report::estimate_text(estimate);
  printed["page"] = report::estimate_page(session, estimate).starts_with("<!doctype");

  const Plan plan = plan_tasks(session, {.count = 3});
  const std::vector<formats::TaskFlags> flags{formats::task_flags("inspect", plan.sets.front())};
  printed["plan"] = report::plan_json(plan, flags);

  session.tell({.task = calibration->tasks[session.ask().at(0)].id, .score = 1});
  printed["session"] = report::percent(describe_estimate(session).estimate.score);

  const live::TaskCommand agent{
      .run = {inputs / "agent.sh", "{task}", "60"},
      .grade = live::split_command(""),
  };
  const RunResult run =
      run_live(Session(calibration),
               {.command = agent,
                .loop = {.folder = "out", .executor = live::local_executor(), .max_tasks = 3}});
  printed["run"] = report::run_json(run)["history"];
  printed["stopped"] = run.reason == live::StopReason::max_tasks;

  const CompareResult comparison = compare(calibration, runs, runs, {.comparison = {.level = 0.9}});
  printed["compare"] = report::compare_json(comparison);
  printed["worse"] = comparison.judgement.verdict == Verdict::worse;

  const BacktestResult tested =
      backtest(references, {.holdout = stats::Holdout::folds, .budgets = {5}, .draws = 1});
  const stats::Accuracy& accuracy = tested.rows.at(0).accuracy;
  const stats::Prediction& prediction = tested.rows.at(0).predictions.at(0);
  printed["backtest"] = {report::accuracy_json(accuracy), prediction.truth,
                         stats::holdout_name(tested.holdout)};
  return printed;
}

Json use_proxies(const std::filesystem::path& inputs) {
  const LoadedBenchmarks loaded = load_benchmarks({.paths = {inputs / "proxy-references.csv"}});
  save_proxy_calibration(
      fit_proxy(make_proxy_table(loaded.benchmarks, {.target = "agent"}), {.budget = 10}),
      "proxy.json");
  const ProxyCalibration proxy = open_proxy_calibration("proxy.json");
  const ProxyEstimate estimate = estimate_by_proxy(
      proxy, load_target({.paths = {inputs / "proxy-newcomers.csv"}, .system = "new-00"}));
  const stats::pace::Forecast& forecast = estimate.forecast;
  return {{"plan", report::proxy_plan_text(plan_proxy(proxy, {.count = 3}), "ids")},
          {"estimate", {forecast.score, estimate.low, estimate.high}}};
}

std::string provoke_error() {
  try {
    open_calibration("absent");
  } catch (const Error& error) {
    return std::string(error.what()).substr(0, 7);
  }
  return "";
}

}  // namespace

int main(int /*argc*/, char** argv) {
  Json printed;
  with_threads(1, [&] {
    printed = use_calibrations(argv[1]);
    printed["proxy"] = use_proxies(argv[1]);
  });
  printed["error"] = provoke_error();
  fmt::println("{}", json_text(printed));
}
