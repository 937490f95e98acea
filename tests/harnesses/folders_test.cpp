// Writes each harness's output folder to disk, and checks the runs that `load_target` reads.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "fewrun/json.hpp"
#include "fewrun/sources.hpp"
#include "support/scratch.hpp"

namespace fewrun::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Lines = std::vector<std::string>;

class HarnessFolders : public testing::Test {
 protected:
  void write(const std::string& name, std::string_view content) const {
    scratch_.write(name, content);
  }

  /// Loads the runs and returns a sorted line for each, "task score fault $cost traced", without
  /// the parts that the run lacks.
  Lines runs(const Lines& names = {""}, const std::string& system = "") {
    Source source{.system = system};
    for (const std::string& name : names) source.paths.push_back(scratch_.path() / name);
    target_ = load_target(source);
    constexpr std::array faults{"", " agent", " infrastructure", " unknown"};
    Lines lines;
    for (const fewrun::Run& run : target_.runs) {
      lines.push_back(fmt::format("{}{}{}{}{}", run.task,
                                  run.score ? fmt::format(" {}", *run.score) : "",
                                  faults.at(static_cast<int>(run.fault)),
                                  run.cost_usd ? fmt::format(" ${}", *run.cost_usd) : "",
                                  run.vectors.empty() ? "" : " traced"));
    }
    std::ranges::sort(lines);
    return lines;
  }

  [[nodiscard]] const TargetRuns& target() const { return target_; }

  void write_harbor_trial(const std::string& trial, const Json& reward,
                          const std::string& exception = "",
                          const Json& more = Json::object()) const {
    Json result{{"task_name", trial.substr(0, trial.find("__"))},
                {"trial_name", trial},
                {"source", "terminal-bench"},
                {"agent_info", {{"name", "ours"}, {"model_info", {{"name", "m"}}}}},
                {"verifier_result", nullptr},
                {"exception_info", nullptr}};
    if (!reward.is_null()) result["verifier_result"]["rewards"]["reward"] = reward;
    if (!exception.empty()) result["exception_info"]["exception_type"] = exception;
    result.update(more);
    write("job/" + trial + "/result.json", result.dump(4));
  }

  void write_swe_bench_report(const std::string& folder, const std::string& task,
                              bool resolved) const {
    const Json report{{task, {{"patch_exists", true}, {"resolved", resolved}}}};
    write(folder + "/" + task + "/report.json", report.dump(4));
  }

  void write_mini_trajectory(const std::string& folder, const std::string& task,
                             const std::string& model, const std::string& status,
                             double cost) const {
    write(fmt::format("{0}/{1}/{1}.traj.json", folder, task),
          fmt::format(R"({{"trajectory_format": "mini-swe-agent-1", "instance_id": "{}",
            "info": {{"exit_status": "{}", "model_stats": {{"instance_cost": {}}},
                      "config": {{"model": {{"model_name": "{}"}}}}}},
            "messages": [{{"role": "assistant", "content": "Hm."}}]}})",
                      task, status, cost, model));
  }

  static constexpr std::string_view atif =
      R"({"steps": [{"step_id": 1, "source": "agent", "message": "Hm."}]})";

 private:
  Scratch scratch_;
  TargetRuns target_;
};

TEST_F(HarnessFolders, HarborRewardsBesideTimeOutsCount) {
  write_harbor_trial("a__1", 1);
  write_harbor_trial("b__1", 0, "AgentTimeoutError");
  write_harbor_trial("c__1", 0, "AgentTimeoutError");
  write_harbor_trial("d__1", 1, "AgentTimeoutError");
  write_harbor_trial("e__1", nullptr, "AgentTimeoutError");
  EXPECT_EQ(runs(), (Lines{"a 1", "b 0 agent", "c 0 agent", "d 1 agent", "e 0 agent"}));
}

TEST_F(HarnessFolders, HarborTrialsThatBrokeHaveNoScore) {
  write_harbor_trial("a__1", nullptr, "VerifierTimeoutError");
  write_harbor_trial("b__1", 0, "ApiRateLimitError");
  write_harbor_trial("c__1", nullptr, "RuntimeError", {{"agent_execution", nullptr}});
  write_harbor_trial("d__1", 0, "BadRequestError", {{"reward_valid", false}});
  write_harbor_trial("e__1", nullptr, "KeyError");
  write_harbor_trial("f__1", nullptr);
  EXPECT_EQ(runs(), (Lines{"a infrastructure", "b infrastructure", "c infrastructure",
                           "d infrastructure", "e 0 unknown", "f infrastructure"}));
}

TEST_F(HarnessFolders, HarborCostsOfZeroAndNullAreUnknown) {
  write_harbor_trial("a__1", 1, "", {{"agent_result", {{"cost_usd", 0}}}});
  write_harbor_trial("b__1", 1, "", {{"agent_result", {{"cost_usd", nullptr}}}});
  write_harbor_trial("c__1", 1, "", {{"agent_result", {{"cost_usd", 2.5}}}});
  const Json step{{"agent_result", {{"cost_usd", 1.5}}}};
  write_harbor_trial("d__1", 0.5, "", {{"step_results", {step, step}}});
  EXPECT_EQ(runs(), (Lines{"a 1", "b 1", "c 1 $2.5", "d 0.5 $3"}));
}

TEST_F(HarnessFolders, AHarborJobCountsEachTrialOnce) {
  write("job/config.json",
        R"({"agents": [], "datasets": [{"name": "terminal-bench", "version": "2.0"}]})");
  write("job/result.json", R"({"n_total_trials": 3, "stats": {"evals": {"ours__m__terminal-bench":
        {"reward_stats": {"reward": {"1.0": ["a__AAAAAAA", "a__BBBBBBB"]}},
         "exception_stats": {"VerifierTimeoutError": ["c__CCCCCCC"]}}}}})");
  for (const std::string trial : {"a__AAAAAAA", "a__BBBBBBB"}) {
    write_harbor_trial(trial, 1);
    write("job/" + trial + "/config.json", R"({"task": {"path": "a"}, "trial_name": "a"})");
    write("job/" + trial + "/verifier/reward.txt", "1\n");
    write("job/" + trial + "/artifacts/app/scores.csv", "task,score\nx,1\n");
    write("job/" + trial + "/agent/notes.csv", "task,score\nx,1\n");
    write("job/" + trial + "/trial.log", "done\n");
  }
  write("job/a__AAAAAAA/agent/trajectory.json", atif);
  write("job/b__DDDDDDD/verifier/reward.txt", "0\n");

  EXPECT_EQ(runs(), (Lines{"a 1", "a 1 traced", "b 0"}));
  EXPECT_THAT(target().warnings, IsEmpty());
  EXPECT_EQ(target().system.model, "m");
  EXPECT_EQ(target().system.harness, "ours");
  EXPECT_EQ(target().runs.at(0).benchmark_version, "2.0");
  EXPECT_EQ(runs({"job", "job", "job/a__BBBBBBB/result.json"}).size(), 3);
  EXPECT_EQ(runs({"job/result.json"}), (Lines{"a 1", "a 1", "c infrastructure"}));
}

TEST_F(HarnessFolders, ABrokenTraceIsNamedAndItsOutcomeKept) {
  write_harbor_trial("a__1", 1);
  write("job/a__1/agent/trajectory.json", atif.substr(0, 30));
  EXPECT_EQ(runs(), Lines{"a 1"});
  EXPECT_THAT(target().warnings, ElementsAre(HasSubstr("a__1/agent/trajectory.json")));
}

TEST_F(HarnessFolders, ABrokenOutcomeIsAnError) {
  write_harbor_trial("a__1", 1);
  write("job/b__1/result.json", R"({"id": "4f)");
  EXPECT_THAT([&] { runs(); }, fails_with("b__1/result.json, line 1: the JSON is cut off"));
  write_harbor_trial("b__1", 85);
  EXPECT_THAT([&] { runs(); }, fails_with("the score 85 is not a number from 0 to 1"));
}

TEST_F(HarnessFolders, ASweBenchSummarySaysWhoseFaultItWas) {
  write("m.r.json",
        R"({"total_instances": 500, "resolved_ids": ["a"], "unresolved_ids": ["b", "f", "g"],
    "empty_patch_ids": ["c"], "error_ids": ["d", "h"], "incomplete_ids": ["e"],
    "infra_failure_ids": ["f", "h"], "ambiguous_failure_ids": ["g"], "pending_ids": ["i"]})");
  EXPECT_EQ(runs(), (Lines{"a 1", "b 0", "c 0 agent", "d 0 unknown", "f 0 unknown", "g 0 unknown",
                           "h infrastructure"}));
}

TEST_F(HarnessFolders, SweBenchSummaryAndReportsAreOneGrading) {
  write("org__m-4.1.v1.2.json", R"({"resolved_ids": ["a"], "unresolved_ids": ["b"]})");
  write_swe_bench_report("logs/run_evaluation/v1.2/org__m-4.1", "a", true);
  write_swe_bench_report("logs/run_evaluation/v1.2/org__m-4.1", "b", false);
  EXPECT_EQ(runs(), (Lines{"a 1", "b 0"}));
  EXPECT_EQ(target().system.name, "org/m-4.1");

  write_swe_bench_report("logs/run_evaluation/again/org__m-4.1", "a", true);
  EXPECT_EQ(runs(), (Lines{"a 1", "a 1", "b 0"}));
}

TEST_F(HarnessFolders, ALeaderboardSubmissionCountsEachTaskOnce) {
  write("s/results/results.json", R"({"resolved": ["a"], "unresolved_ids": ["b"]})");
  write_swe_bench_report("s/logs", "a", true);
  write_swe_bench_report("s/logs", "b", false);
  write("s/trajs/a.traj", R"({"trajectory": [{"action": "ls", "observation": ""}]})");
  EXPECT_EQ(runs(), (Lines{"a 1 traced", "b 0"}));
}

TEST_F(HarnessFolders, ARunThatLeftNoPatchFailsOnceTheOthersAreGraded) {
  write_mini_trajectory("out", "a", "m", "Submitted", 1);
  write_mini_trajectory("out", "b", "m", "Submitted", 1);
  write_mini_trajectory("out", "c", "m", "LimitsExceeded", 1);
  write_swe_bench_report("logs/run_evaluation/r/m", "a", true);
  EXPECT_EQ(runs(), (Lines{"a 1 $1 traced", "b $1 traced", "c $1 traced"}));
  write_swe_bench_report("logs/run_evaluation/r/m", "b", false);
  EXPECT_EQ(runs(), (Lines{"a 1 $1 traced", "b 0 $1 traced", "c 0 agent $1 traced"}));
}

TEST_F(HarnessFolders, MiniSweAgentsCostsAndFaultsJoinTheGradersVerdicts) {
  write_mini_trajectory("out", "a", "org/m", "Submitted", 0.5);
  write_mini_trajectory("out", "b", "org/m", "LimitsExceeded", 3);
  write_mini_trajectory("out", "c", "org/m", "RateLimitError", 0.25);
  write("out/preds.json", R"({"a": {"model_name_or_path": "org/m", "model_patch": "diff"}})");
  write("out/exit_statuses_100.5.yaml",
        "instances_by_exit_status:\n    Uncaught CalledProcessError:\n    - d\n    - e\n");
  write("out/exit_statuses_200.5.yaml", "instances_by_exit_status:\n    Submitted:\n    - e\n");
  write("org__m.r.json",
        R"({"resolved_ids": ["a"], "unresolved_ids": ["e"], "empty_patch_ids": ["b", "c", "d"]})");
  EXPECT_EQ(runs(), (Lines{"a 1 $0.5 traced", "b 0 agent $3 traced",
                           "c infrastructure $0.25 traced", "d infrastructure", "e 0"}));
}

TEST_F(HarnessFolders, TwoAgentsInOneFolderKeepTheirOwnTrajectories) {
  for (const auto& [model, cost] : {std::pair{"one", 1}, {"two", 2}}) {
    write_mini_trajectory(fmt::format("out-{}", model), "a", model, "Submitted", cost);
    write(fmt::format("{}.r.json", model), R"({"resolved_ids": ["a"], "unresolved_ids": []})");
  }
  EXPECT_EQ(runs({""}, "one"), Lines{"a 1 $1 traced"});
  EXPECT_EQ(runs({""}, "two"), Lines{"a 1 $2 traced"});
}

TEST_F(HarnessFolders, SweAgentsExitStatusSaysWhoseFaultItWas) {
  for (const auto& [task, status] : {std::pair{"a", "submitted (exit_cost)"},
                                     {"b", "exit_api"},
                                     {"c", "submitted (exit_api)"}}) {
    write(fmt::format("out/{0}/{0}.traj", task),
          fmt::format(R"({{"trajectory": [{{"action": "ls"}}], "info": {{"exit_status": "{}"}}}})",
                      status));
    write(fmt::format("out/{0}/{0}.pred", task), R"({"instance_id": "a", "model_patch": "diff"})");
  }
  write("out/results.json", R"({"resolved_ids": ["c"], "unresolved_ids": ["a", "b"]})");
  EXPECT_EQ(runs(), (Lines{"a 0 agent traced", "b infrastructure traced", "c 1 traced"}));
}

TEST_F(HarnessFolders, OpenHandsPaysForEveryCriticAttempt) {
  const auto row = [](std::string_view task, double cost, std::string_view error = "null") {
    return fmt::format(
        R"({{"instance_id": "{}", "test_result": {{}}, "metadata": {{"llm": {{"model": "m"}}}}, )"
        R"("history": [{{"kind": "ActionEvent", "tool_name": "ls"}}], )"
        R"("metrics": {{"accumulated_cost": {}}}, "error": {}}})"
        "\n",
        task, cost, error);
  };
  const std::string broken = row("c", 0, R"("Docker failed to start")");
  write("run/output.critic_attempt_1.jsonl",
        row("a", 1) + row("b", 1, R"("RateLimitError")") + broken);
  write("run/output.critic_attempt_2.jsonl", row("b", 2));
  write("run/output.jsonl", row("a", 1) + row("b", 2));
  write("run/output_errors.jsonl", broken);
  write("run/output.swebench.jsonl", R"({"instance_id": "a", "model_patch": "diff"})");
  write("run/metadata.json", R"({"llm": {"model": "m"}, "dataset": "d"})");
  for (const char* name : {"run/output.report.json", "run/OpenHands.r.json"}) {
    write(name, R"({"resolved_ids": ["a"], "unresolved_ids": ["b"], "incomplete_ids": ["c"]})");
  }
  write_swe_bench_report("run/logs/run_evaluation/r/OpenHands", "a", true);
  EXPECT_EQ(runs(), (Lines{"a 1 $1 traced", "b 0 $3 traced", "c infrastructure traced"}));
  EXPECT_EQ(target().system.name, "openhands__m");
}

TEST_F(HarnessFolders, TerminalBenchRunAndTrialResultsAreOne) {
  Json all;
  for (const auto& [task, resolved, failure] : {std::tuple{"a", Json(true), "agent_timeout"},
                                                {"b", Json(), "test_timeout"},
                                                {"c", Json(), "parse_error"}}) {
    const std::string trial = fmt::format("{}.1-of-1.r", task);
    all["results"].push_back({{"task_id", task},
                              {"trial_name", trial},
                              {"is_resolved", resolved},
                              {"failure_mode", failure}});
    write(fmt::format("r/{}/{}/results.json", task, trial), all["results"].back().dump());
  }
  all["resolved_ids"] = {"a"};
  write("r/results.json", all.dump());
  write("r/run_metadata.json", R"({"run_id": "r", "agent_name": "ours", "model_name": "m",
                                   "dataset_name": "terminal-bench-core", "dataset_version": "0.1.1"})");
  EXPECT_EQ(runs(), (Lines{"a 1 agent", "b infrastructure", "c 0 unknown"}));
  EXPECT_EQ(target().system.name, "ours__m");
}

TEST_F(HarnessFolders, InspectScoresOfEveryKind) {
  write("log.json", R"({"status": "success",
    "eval": {"task": "t", "task_id": "x", "model": "m", "scorers": [{"name": "z"}, {"name": "a"}]},
    "samples": [
      {"id": 1, "epoch": 1, "scores": {"a": {"value": "I"}, "z": {"value": "C"}}},
      {"id": 1, "epoch": 2, "scores": {"z": {"value": "P"}}, "model_usage": {"m": {"total_cost": 2}}},
      {"id": 2, "epoch": 1, "scores": {"z": {"value": "N"}}, "limit": {"type": "token"}},
      {"id": 3, "epoch": 1, "scores": {"z": {"value": {"length": 80, "correct": true}}}},
      {"id": 4, "epoch": 1, "scores": {"z": {"value": NaN}}},
      {"id": 5, "epoch": 1, "scores": {"z": {"value": "0.25"}}},
      {"id": 6, "epoch": 1, "error": {"message": "RuntimeError: gone"}}]})");
  EXPECT_EQ(runs(), (Lines{"1 0.5 $2", "1 1", "2 0 agent", "3 1", "4 infrastructure", "5 0.25",
                           "6 infrastructure"}));
  EXPECT_THAT(target().warnings, Contains(HasSubstr("'z' is read")));
}

TEST_F(HarnessFolders, AnInspectRetryRepeatsNothingButAnotherEvaluationDoes) {
  const auto log = [](std::string_view id, std::string_view second) {
    return fmt::format(R"({{"eval": {{"task": "t", "task_id": "{}", "model": "m"}}, "samples": [
      {{"id": 1, "epoch": 1, "scores": {{"s": {{"value": 1}}}}}}, {{"id": 2, "epoch": 1, {}}}]}})",
                       id, second);
  };
  const auto scored = R"("scores": {"s": {"value": 0}})";
  write("first.json", log("x", R"("error": {"message": "gone"})"));
  write("retry.json", log("x", scored));
  EXPECT_EQ(runs(), (Lines{"1 1", "2 0"}));
  write("second.json", log("y", scored));
  EXPECT_EQ(runs(), (Lines{"1 1", "1 1", "2 0", "2 0"}));
}

TEST_F(HarnessFolders, LmEvalGivesOneMetricAndFilter) {
  const auto line = [](int row, std::string_view filter, int value) {
    return fmt::format(R"({{"doc_id": {}, "doc": {{}}, "filter": "{}", "metrics": ["f1", "acc"], )"
                       R"("f1": 0.5, "acc": {}}})"
                       "\n",
                       row, filter, value);
  };
  write("org__m/results_2026-01-02T03-04-05.6.json",
        R"({"results": {"gsm_8k": {"acc,none": 1}}, "n-shot": {}})");
  write("org__m/samples_gsm_8k_2026-01-02T03-04-05.6.jsonl",
        line(3, "strict", 0) + line(17, "strict", 1) + line(3, "loose", 1) + line(17, "loose", 1));
  write("org__m/samples_wikitext_2026-01-02T03-04-05.6.jsonl",
        R"({"doc_id": 0, "doc": {}, "metrics": ["perplexity"], "perplexity": [-9.5, 4]})");
  EXPECT_EQ(runs(), (Lines{"17 1", "3 0"}));
  EXPECT_EQ(target().system.name, "org/m");
  EXPECT_EQ(target().runs.at(0).benchmark, "gsm_8k");
  EXPECT_THAT(target().warnings, Contains(HasSubstr("'acc' under the filter strict")));
  EXPECT_THAT(target().warnings, Contains(HasSubstr("no metric is a score")));
}

TEST_F(HarnessFolders, Tau2SimulationsInTheResultsOrBesideThem) {
  write("results.json", R"({"info": {"user_info": {}, "agent_info": {"llm": "m"},
      "environment_info": {"domain_name": "airline"}}, "simulations": [
    {"id": "s1", "task_id": "0", "termination_reason": "user_stop", "agent_cost": 1, "user_cost": 0.5,
     "reward_info": {"reward": 0.9999999}, "messages": [{"role": "user", "content": "Hi."}]},
    {"id": "s2", "task_id": "0", "termination_reason": "max_steps", "reward_info": {"reward": 0}},
    {"id": "s3", "task_id": "7", "termination_reason": "infrastructure_error", "reward_info": null}]})");
  write(
      "simulations/s4.json",
      R"({"id": "s4", "task_id": "8", "termination_reason": "agent_stop", "reward_info": {"reward": 1}})");
  EXPECT_EQ(runs(), (Lines{"0 0 agent", "0 1 $1.5 traced", "7 infrastructure", "8 1"}));
  for (const fewrun::Run& run : target().runs) EXPECT_EQ(run.benchmark, "tau2-airline");
}

TEST_F(HarnessFolders, ResavedFilesReadTheSame) {
  const std::string indented = "{\n\"resolved_ids\": [12],\n\"unresolved_ids\": [\"b\"]\n}\n";
  std::string old_mac = indented;
  std::ranges::replace(old_mac, '\n', '\r');
  for (const std::string& content :
       {indented, old_mac, "\xEF\xBB\xBF\r\n" + indented, "```json\n" + indented + "```\n",
        std::string(R"({"unresolved_ids":["b"],"resolved_ids":[12.0]})")}) {
    write("any name.txt", content);
    EXPECT_EQ(runs(), (Lines{"12 1", "b 0"})) << content;
  }
  write_harbor_trial("a__1", "1.0", "", {{"agent_result", {{"cost_usd", "2.5"}}}});
  EXPECT_EQ(runs({"job"}), Lines{"a 1 $2.5"});
}

TEST_F(HarnessFolders, TablesThatBorrowAHarnesssWordsStayTables) {
  write("my.eval/one.jsonl", R"({"task_name": "a", "trial_name": "x", "reward": 1})");
  write("my.eval/two.jsonl", R"({"task": "b", "score": 0, "messages": [{"role": "user"}]})");
  EXPECT_EQ(runs(), (Lines{"a 1", "b 0"}));
}

TEST_F(HarnessFolders, OfOpenHandsCompletionLogsOnlyTheLongestIsATrace) {
  Json log{{"kwargs", nullptr}, {"timestamp", 1}};
  for (const char* name : {"1", "2", "3"}) {
    log["messages"].push_back({{"role", "assistant"}, {"tool_calls", {{{"name", name}}}}});
    write(fmt::format("trajs/a/{}.json", name), log.dump());
  }
  write("results.json", R"({"resolved_ids": ["a"], "unresolved_ids": []})");
  EXPECT_EQ(runs(), Lines{"a 1 traced"});
  EXPECT_THAT(target().warnings, IsEmpty());
}

TEST_F(HarnessFolders, AnInspectArchiveThatWasCutShortSaysSo) {
  write("x.eval/_journal/start.json", R"({"eval": {"task": "t", "task_id": "x", "model": "m"}})");
  write("x.eval/samples/1_epoch_1.json",
        R"({"id": 1, "epoch": 1, "scores": {"s": {"value": "C"}}})");
  EXPECT_EQ(runs(), Lines{"1 1"});
  EXPECT_THAT(target().warnings, ElementsAre(HasSubstr("did not finish")));
}

TEST_F(HarnessFolders, AnOutcomeInsideATraceCountsOnlyWhereNoTableGivesOne) {
  const auto log = R"({"suite_name": "bank", "user_task_id": "user_task_1", "utility": true,
                       "messages": [{"role": "assistant", "content": "Done."}]})";
  write("traces/ours/bank__user_task_1.json", log);
  write("runs.csv", "system,task,score\nours,bank__user_task_1,0\n");
  write("native/ours/bank/user_task_1/none/none.json", log);
  EXPECT_EQ(runs({"runs.csv", "traces"}), Lines{"bank__user_task_1 0 traced"});
  for (const char* alone : {"traces", "native"}) {
    EXPECT_EQ(runs({alone}), Lines{"bank__user_task_1 1 traced"});
    EXPECT_EQ(target().system.name, "ours");
  }
}

}  // namespace
}  // namespace fewrun::test
