#include <fmt/format.h>

#include "bank/bank.hpp"
#include "commands/judge_options.hpp"
#include "commands/shared_options.hpp"
#include "fewrun/error.hpp"
#include "fewrun/summaries.hpp"

namespace fewrun::commands {
namespace {

/// Which traces `summarize` and `embed` work on.
struct TraceArguments {
  SourceArguments runs;
  std::optional<std::filesystem::path> bank_path;
  std::optional<int> max_tasks;
  std::vector<std::string> import_warnings;

  void declare(Options& options) {
    options.add("SOURCE", runs.inputs, "A bank; or with --bank, result files, folders or archives")
        .required();
    options.add("--bank", bank_path, "Import SOURCE into this bank first, and work on that",
                "BANK");
    options.add("--benchmark", runs.benchmark, "Only this benchmark's traces", "NAME");
    options.add("--system", runs.system, "Only this system's traces", "NAME");
    options.add("--max-tasks", max_tasks, "Only the traces of a seeded sample of tasks", "N")
        .at_least(1);
  }

  [[nodiscard]] TraceSelection selection(const Context& context) const {
    return {runs.benchmark, runs.system, max_tasks, context.seed};
  }

  /// Imports into --bank if that is given, and returns the bank to work on.
  std::filesystem::path prepare_bank(const Context& context) {
    if (bank_path) {
      import_warnings = import_runs(*bank_path, runs.source(context)).warnings;
      return *bank_path;
    }
    if (runs.inputs.empty()) fail("no bank was given");
    const Input& last = runs.inputs.back();
    if (runs.inputs.size() > 1 || last.data ||
        (std::filesystem::exists(last.name) && !bank::Bank::is_bank(last.name))) {
      fail("{}: summaries and vectors are kept in one bank; add {} to import into one", last.name,
           option_name("bank", "FILE"));
    }
    return last.name;
  }
};

void declare_endpoint(Options& options, text::Endpoint& endpoint) {
  options.add("--endpoint", endpoint.url,
              "An OpenAI-compatible API; without it nothing is sent anywhere", "URL");
  options.add("--model", endpoint.model, "The model at that endpoint", "NAME");
  options.add("--key-variable", endpoint.key_variable,
              "Environment variable with the key [FEWRUN_API_KEY; for OpenAI, OPENAI_API_KEY]",
              "NAME");
  options.add("--timeout", endpoint.timeout_seconds, "Longest wait for one reply", "SECONDS")
      .at_least(0.001);
  options.add("--retries", endpoint.retries,
              "Further tries after a time-out, a 429 or a server error", "N");
}

struct SummarizeCommand final : Operation {
  TraceArguments traces;
  SummarizeOptions work;
  std::optional<std::filesystem::path> from;

  void declare(Options& options) override {
    traces.declare(options);
    declare_endpoint(options, work.chat.endpoint);
    options.add("--kind", work.kinds, "Summaries to make", "KINDS")
        .comma_separated()
        .one_of({"rubric", "generic-rubric", "pta"});
    options.add("--fields", work.fields, "The rubric's fields", "NAMES").comma_separated();
    options.add("--rubrics-from", work.rubrics_from, "Take task rubrics from the references' bank",
                "BANK");
    options.add("--grade", work.needs_grades,
                "Also buy grades for stored summaries that have none");
    options.add("--from-file", from, "Import summaries and grades that --model made elsewhere",
                "FILE");
    options.add("--solutions", work.solutions_file,
                "JSON lines of task and reference patch, for pta", "FILE");
    options.add("--input-price", work.chat.input_price, "Price of a million input tokens",
                "DOLLARS");
    options.add("--output-price", work.chat.output_price, "Price of a million output tokens",
                "DOLLARS");
    options.add("--budget", work.chat.budget_usd, "Most to spend in this call", "DOLLARS");
    options.add("--dry-run", work.dry_run, "Count tokens and send nothing");
    options.add("-j,--jobs", work.jobs, "Requests at once", "N").at_least(1);
    options.add("--max-chars", work.max_chars, "Most of a trace to quote", "N").at_least(100);
    options
        .add("--max-tokens", work.chat.max_tokens, "Longest reply; raise it for a reasoning model",
             "N")
        .at_least(1);
  }

  Output run(const Context& context) override {
    work.traces = traces.selection(context);
    attend_to(work, context);
    const std::filesystem::path bank = traces.prepare_bank(context);
    if (from && (work.dry_run || !work.chat.endpoint.url.empty()))
      fail("{} sends nothing, so give it no {} or {}", option_name("from_file"),
           option_name("endpoint"), option_name("dry_run"));
    SummarizeResult result = from ? import_summaries(bank, *from, work) : summarize(bank, work);
    prepend_warnings(result.warnings, traces.import_warnings);
    return {report::summarize_json(result), report::summarize_text(result),
            result.chat.interrupted ? ExitCode::interrupted : ExitCode::success};
  }
};

struct EmbedCommand final : Operation {
  TraceArguments traces;
  EmbedOptions work;

  void declare(Options& options) override {
    traces.declare(options);
    options
        .add("--kind", work.kinds, "Vectors to make; by default all that the bank has text for",
             "KINDS")
        .comma_separated()
        .one_of({"task", "raw", "rubric", "generic-rubric", "pta"});
    options.add("--encoder", work.encoder_folder,
                "Folder of an ONNX sentence encoder [all-MiniLM-L6-v2, downloaded once]", "FOLDER");
    options.add("--max-chars", work.max_chars, "Most of a text to send to --endpoint", "N")
        .at_least(100);
    declare_endpoint(options, work.endpoint);
  }

  Output run(const Context& context) override {
    work.traces = traces.selection(context);
    work.progress = context.progress;
    EmbedResult result = embed(traces.prepare_bank(context), work);
    prepend_warnings(result.warnings, traces.import_warnings);
    return {report::embed_json(result), report::embed_text(result)};
  }
};

}  // namespace

std::vector<Command> text_commands() {
  return {{"summarize", "Have a language model describe and grade a bank's traces",
           "fewrun summarize bank.db --endpoint http://localhost:8080/v1 --model smollm2",
           make_operation<SummarizeCommand>, "--bank --endpoint --model --budget --dry-run"},
          {"embed", "Turn a bank's traces, summaries and task texts into vectors",
           "fewrun embed bank.db", make_operation<EmbedCommand>, "--bank --model --endpoint"}};
}

}  // namespace fewrun::commands
