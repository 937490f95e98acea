// Checks real files from each harness against the values that their SOURCE.txt states.
#include <map>

#include "fewrun/sources.hpp"
#include "harnesses/recorded.hpp"

namespace fewrun::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::Pair;
using testing::StartsWith;
using ToolCounts = std::map<std::string, int>;
using ReadRun = fewrun::Run;  // Inside a test, Run is GoogleTest's.

class HarnessSamples : public testing::Test {
 protected:
  void SetUp() override {
    if (!exists(shared_path("formats"))) GTEST_SKIP() << "../shared is absent";
  }

  static std::filesystem::path sample(const std::string& name) {
    return shared_path("formats") / name;
  }

  static Trace trace_of(const std::string& name) {
    const Recorded found(sample(name));
    EXPECT_THAT(found.warnings, IsEmpty());
    EXPECT_THAT(found.runs, IsEmpty());
    EXPECT_EQ(found.traces.size(), 1);
    return found.traces.at(0);
  }

  static ReadRun attempt_of(const std::string& name) {
    return Recorded(sample(name)).attempts.at(0);
  }

  static ReadRun run_of(const std::string& name) {
    const auto runs = load_target({.paths = {sample(name)}}).runs;
    EXPECT_EQ(runs.size(), 1);
    return runs.at(0);
  }

  static ToolCounts tools_of(const Trace& trace) {
    ToolCounts counts;
    for (const Step& step : trace.steps) ++counts[step.tool];
    return counts;
  }

  static long answered_calls(const Trace& trace) {
    return std::ranges::count_if(
        trace.steps, [](const Step& step) { return !step.tool.empty() && !step.result.empty(); });
  }

  static double total_score(const std::vector<ReadRun>& runs) {
    double total = 0;
    for (const ReadRun& run : runs) total += run.score.value_or(0);
    return total;
  }
};

TEST_F(HarnessSamples, AnthropicMessages) {
  for (const auto& [name, calls] : {std::pair{"toolCallRequest.json", 1},
                                    {"parallelToolCallsRequest.json", 2},
                                    {"mteb-retrieve.request.json", 6}}) {
    const Trace trace = trace_of(std::string("anthropic-messages/") + name);
    EXPECT_EQ(tool_calls(trace), calls) << name;
    EXPECT_EQ(answered_calls(trace), calls) << name;
  }
  const Step first = trace_of("anthropic-messages/mteb-retrieve.request.json").steps.at(0);
  EXPECT_EQ(first.arguments, R"({"command":"wc -l /app/data.txt && head -20 /app/data.txt"})");
  EXPECT_THAT(first.reasoning, StartsWith("I'll start by"));
}

TEST_F(HarnessSamples, OpenAiMessages) {
  const Trace parallel = trace_of("openai-messages/parallelToolCallsRequest.json");
  EXPECT_EQ(tools_of(parallel), (ToolCounts{{"get_weather", 2}, {"", 1}}));
  // Two replies with no tool calls, whose commands are in their text.
  EXPECT_EQ(tools_of(trace_of("openai-messages/local.traj.json")), (ToolCounts{{"bash", 2}}));

  const Trace log = trace_of("openai-messages/scikit-learn__scikit-learn-14141.completion.json");
  EXPECT_EQ(answered_calls(log), 11);
  EXPECT_EQ(log.steps.size(), 12);
  EXPECT_EQ(log.steps.back().tool, "finish");  // The reply in "response".
  EXPECT_FALSE(log.cost_usd);
}

TEST_F(HarnessSamples, ClaudeCode) {
  const Trace first = trace_of("claude-code/98ce4f1c-b235-4b7d-bc96-d6e13dba30d7.jsonl");
  EXPECT_EQ(tool_calls(first), 5);
  EXPECT_EQ(answered_calls(first), 5);
  EXPECT_THAT(first.instruction, StartsWith("You need to build a simple KV store"));
  EXPECT_GT(first.output_tokens, 0);
  EXPECT_FALSE(first.cost_usd);
  EXPECT_EQ(tool_calls(trace_of("claude-code/73f1d6f2-34ea-4b4a-84b3-a0bad54e69c9.jsonl")), 10);
  EXPECT_EQ(tool_calls(trace_of("claude-code/agent-ae286913c0f1e919c.jsonl")), 3);
}

TEST_F(HarnessSamples, Codex) {
  const Trace passed =
      trace_of("codex/rollout-2026-01-18T20-42-21-019bd2d8-2dc8-7103-b4e9-b858c49067ff.jsonl");
  EXPECT_EQ(tool_calls(passed), 35);
  EXPECT_EQ(passed.input_tokens, 959175);
  EXPECT_EQ(passed.output_tokens, 29404);
  EXPECT_THAT(passed.instruction, StartsWith("You need to implement a temperature controller"));
  EXPECT_THAT(passed.steps.at(0).result, StartsWith("total 68"));

  const Trace failed =
      trace_of("codex/rollout-2026-01-18T20-14-01-019bd2be-3de9-71f0-9a11-6e83f6e81d3b.jsonl");
  EXPECT_EQ(tool_calls(failed), 40);
  EXPECT_EQ(failed.input_tokens, 855277);
  EXPECT_EQ(failed.output_tokens, 27985);

  const Trace idle =
      trace_of("codex/rollout-2026-01-16T18-06-59-019bc7fd-37f6-7222-8ddf-541a69d3a2b2.jsonl");
  EXPECT_THAT(idle.steps, IsEmpty());
  EXPECT_FALSE(idle.input_tokens);
}

TEST_F(HarnessSamples, HarborTrials) {
  struct Expected {
    std::string trial, system, task;
    double score;
    std::optional<double> cost;
    std::optional<long> calls;
    std::int64_t input_tokens = 0, output_tokens = 0;
  };
  for (const Expected& expected :
       std::vector<Expected>{{"openclaw-glm-5/prove-plus-comm__VzHhbws",
                              "openclaw__z-ai/glm-5",
                              "prove-plus-comm",
                              1,
                              {},
                              5,
                              19574,
                              2045},
                             {"openclaw-glm-5/headless-terminal__rjGcrnE",
                              "openclaw__z-ai/glm-5",
                              "headless-terminal",
                              0,
                              {},
                              3,
                              19216,
                              675},
                             {"terminus-2", "terminus-2__openrouter/anthropic/claude-sonnet-4.5",
                              "adaptive-rejection-sampler", 0, 0.9318174, 26, 859051, 29156},
                             {"codex", "codex__gpt-5.2", "hvac-control", 1, {}, 35, 959175, 29404},
                             {"custom-agent",
                              "ktb-openrouter__claude-opus-4.6",
                              "log-summary-date-ranges",
                              1,
                              0.1093,
                              {}}}) {
    SCOPED_TRACE(expected.trial);
    const ReadRun run = run_of("harbor/" + expected.trial);
    EXPECT_EQ(run.system, expected.system);
    EXPECT_EQ(run.task, expected.task);
    EXPECT_EQ(run.score, expected.score);
    EXPECT_EQ(run.cost_usd, expected.cost);
    EXPECT_EQ(run.fault, Fault::none);
    EXPECT_EQ(run.vectors.size(), expected.calls ? 1 : 0);
    if (!expected.calls) continue;
    const Trace trace = Recorded(sample("harbor/" + expected.trial)).traces.at(0);
    EXPECT_EQ(tool_calls(trace), expected.calls);
    EXPECT_EQ(trace.input_tokens, expected.input_tokens);
    EXPECT_EQ(trace.output_tokens, expected.output_tokens);
  }
  EXPECT_EQ(run_of("harbor/codex/result.json").score, 1);
  EXPECT_THAT(Recorded(sample("harbor/terminus-2")).runs.at(0).system, StartsWith("terminus-2__"));
}

TEST_F(HarnessSamples, Inspect) {
  const ReadRun browser = run_of("inspect-ai/browser.json");
  EXPECT_EQ(browser.system, "openai/gpt-4o-mini");
  EXPECT_EQ(browser.benchmark, "browser");
  EXPECT_EQ(browser.score, 1);
  EXPECT_EQ(tool_calls(Recorded(sample("inspect-ai/browser.json")).traces.at(0)), 4);

  const Recorded arc(sample("inspect-ai/arc_sonnet.json"));
  EXPECT_EQ(arc.runs.size(), 5);
  EXPECT_EQ(total_score(arc.runs), 5);
  EXPECT_EQ(arc.runs.at(0).benchmark, "inspect_evals/arc_easy");
  EXPECT_EQ(arc.runs.at(0).system, "anthropic/claude-sonnet-4-0");

  const Recorded archive(sample("inspect-ai/popularity.eval"));
  EXPECT_EQ(archive.runs.size(), 10);
  EXPECT_EQ(archive.traces.size(), 10);
  for (const ReadRun& run : archive.runs) {
    EXPECT_EQ(run.score, run.task == "3" || run.task == "7" ? 0 : 1) << run.task;
    EXPECT_EQ(run.system, "openai/gpt-4o-mini");
    EXPECT_EQ(run.benchmark, "popularity");
  }
}

TEST_F(HarnessSamples, LmEval) {
  for (const auto& [benchmark, time, scores] : std::vector<std::array<std::string, 3>>{
           {"math_perturbed_full", "2026-01-21T03-44-18.458309", "0000000000"},
           {"asdiv", "2024-08-21T03-44-09.494230",
            "11111111111111111111111111111100111101011111111111"},
           {"truthfulqa_gen", "2025-05-31T14-30-51.983293", "11001111000001011100"}}) {
    const Recorded found(sample(fmt::format("lm-eval/samples_{}_{}.jsonl", benchmark, time)));
    std::string read;
    for (std::size_t row = 0; row < found.runs.size(); ++row) {
      read += fmt::to_string(found.runs[row].score.value());
      EXPECT_EQ(found.runs[row].benchmark, benchmark);
      EXPECT_EQ(found.runs[row].task, std::to_string(row));
      EXPECT_EQ(found.tasks.at(row).position, row);
    }
    EXPECT_EQ(read, scores);
  }
}

TEST_F(HarnessSamples, MiniSweAgent) {
  for (const auto& [task, model, replies, cost] :
       {std::tuple{"django__django-16255", "google/gemini-3-pro-preview", 17, 0.08934840000000001},
        {"astropy__astropy-12907", "deepseek/deepseek-chat", 64, 0.04282165999999999},
        {"django__django-12453", "deepseek/deepseek-chat", 42, 0.01880172}}) {
    const std::string name = fmt::format("mini-swe-agent/{}.traj.json", task);
    const ReadRun attempt = attempt_of(name);
    EXPECT_EQ(attempt.task, task);
    EXPECT_EQ(attempt.system, model);
    EXPECT_EQ(attempt.cost_usd, cost);
    EXPECT_EQ(attempt.fault, Fault::none);
    EXPECT_FALSE(attempt.score);
    EXPECT_EQ(tools_of(trace_of(name)), (ToolCounts{{"bash", replies}}));
    EXPECT_THAT(trace_of(name).patch, HasSubstr("+++ b/"));
  }
}

TEST_F(HarnessSamples, SweAgent) {
  using Cost = std::optional<double>;
  for (const auto& [task, steps, cost, tokens_sent] :
       {std::tuple{"pydicom__pydicom-1458", 12, Cost(1.26719), 122612},
        {"marshmallow-code__marshmallow-1867", 11, Cost(), 0},
        {"fasterxml__jackson-dataformat-xml-638", 4, Cost(0.39799), 38128}}) {
    const std::string name = fmt::format("swe-agent/{}.traj", task);
    const Trace trace = trace_of(name);
    EXPECT_EQ(attempt_of(name).task, task);
    EXPECT_EQ(trace.steps.size(), steps);
    EXPECT_EQ(trace.cost_usd, cost);
    EXPECT_EQ(trace.input_tokens.value_or(0), tokens_sent);
    EXPECT_THAT(trace.instruction, StartsWith("We're currently solving"));
  }
}

TEST_F(HarnessSamples, OpenHands) {
  EXPECT_EQ(tools_of(trace_of("openhands/basic_gui_mode.json")),
            (ToolCounts{{"run", 2}, {"edit", 2}, {"", 1}}));

  const auto resolver = sample("openhands/resolver/output.jsonl");
  std::map<std::string, std::pair<double, double>> issues;
  for (const ReadRun& run : load_target({.paths = {resolver}}).runs) {
    issues[run.task] = {run.score.value(), run.cost_usd.value()};
  }
  EXPECT_THAT(issues, ElementsAre(Pair("1", Pair(1, 1.152933)), Pair("5", Pair(1, 0.070713))));
  const auto traces = Recorded(resolver).traces;
  EXPECT_EQ(tools_of(traces.at(0)), (ToolCounts{{"run", 2}, {"run_ipython", 1}, {"finish", 1}}));
  EXPECT_EQ(tools_of(traces.at(1)), (ToolCounts{{"run", 1}, {"run_ipython", 20}, {"finish", 1}}));

  const auto gorilla = load_target({.paths = {sample("openhands/gorilla")}}).runs;
  EXPECT_EQ(gorilla.size(), 80);
  EXPECT_EQ(total_score(gorilla), 63);
  for (const Trace& trace : Recorded(sample("openhands/gorilla")).traces) {
    EXPECT_EQ(tools_of(trace), (ToolCounts{{"", 1}, {"finish", 1}}));
  }
}

TEST_F(HarnessSamples, OpenTelemetry) {
  const Trace plain = trace_of("otel-genai/any-agent-openai.json");
  EXPECT_EQ(tools_of(plain), (ToolCounts{{"get_current_time", 1}, {"write_file", 1}, {"", 1}}));
  EXPECT_EQ(plain.input_tokens, 1020);
  EXPECT_EQ(plain.output_tokens, 76);
  EXPECT_NEAR(plain.cost_usd.value(), 0.0001248, 1e-12);

  for (const auto& [name, input_tokens] : {std::pair{"otel-genai/jaeger.json", 1820 + 1956},
                                           {"otel-genai/tempo-otlp.json", 2256 + 2392}}) {
    const Trace trace = trace_of(name);
    EXPECT_EQ(tools_of(trace), (ToolCounts{{"helm_list_releases", 1}, {"", 1}}));
    EXPECT_EQ(trace.input_tokens, input_tokens);  // Two model calls, each recorded several times.
    EXPECT_THAT(trace.instruction, StartsWith("list all"));
    EXPECT_THAT(trace.steps.at(0).result, StartsWith("NAME"));
    EXPECT_FALSE(trace.cost_usd);
  }
}

TEST_F(HarnessSamples, SweBenchReports) {
  for (const std::string task : {"django__django-16255", "sqlfluff__sqlfluff-2419"}) {
    const ReadRun run = run_of("swe-bench-report/" + task + "/report.json");
    EXPECT_EQ(run.task, task);
    EXPECT_EQ(run.score, 1);
  }
  const auto java = Recorded(sample("swe-bench-report/java-deepseek-chat-v2/results.json")).runs;
  EXPECT_EQ(java.size(), 91);
  EXPECT_EQ(total_score(java), 9);
  EXPECT_EQ(std::ranges::count(java, Fault::agent, &ReadRun::fault), 7);
  EXPECT_EQ(std::ranges::count(java, Fault::unknown, &ReadRun::fault), 1);

  const auto cloud = Recorded(sample("swe-bench-report/sb-cli-gemini-3-pro/results.json")).runs;
  EXPECT_EQ(cloud.size(), 500);
  EXPECT_EQ(total_score(cloud), 371);
}

TEST_F(HarnessSamples, TerminalBench1) {
  for (const auto& [folder, task, trial, score] :
       {std::tuple{"openhands", "hello-world", "hello-world.1-of-1.openhands-sonnet", 1},
        {"mini-swe-agent", "chess-best-move", "chess-best-move.1-of-1.2025-08-07__20-46-16", 0},
        {"droid", "fix-git", "fix-git.1-of-1.tb_rc2_g5_1", 0}}) {
    const ReadRun run =
        Recorded(sample(fmt::format("terminal-bench-1/trial-{}", folder))).runs.at(0);
    EXPECT_EQ(run.task, task);
    EXPECT_EQ(run.trial, trial);
    EXPECT_EQ(run.score, score);
    EXPECT_EQ(run.fault, Fault::none);
  }
}

TEST_F(HarnessSamples, NoTraceGivesAwayItsSystemOrOutcome) {
  std::size_t traces = 0;
  for (const auto& path : {shared_path("formats"), shared_path("data/agentdojo/traces.tar.xz")}) {
    for (const Trace& trace : Recorded(path).traces) {
      ++traces;
      const std::string text = whole_text(trace);
      for (const char* leak : {"toolu_", "chatcmpl-", "msg_01", "req_01", "gAAAAA", "Chunk ID",
                               "\"utility\"", "pipeline_name", "tool_call_id", "gpt-4o-2024",
                               "claude-3-5", "claude-sonnet", "deepseek"}) {
        ASSERT_THAT(text, Not(HasSubstr(leak)));
      }
    }
  }
  EXPECT_GT(traces, 2716);
}

}  // namespace
}  // namespace fewrun::test
