#include <fmt/ranges.h>

#include <cstdio>

#include "bank/bank.hpp"
#include "cli/command.hpp"
#include "cli/shared_options.hpp"
#include "fewrun/error.hpp"
#include "fewrun/sources.hpp"
#include "fewrun/summaries.hpp"
#include "fewrun/terminal.hpp"

namespace fewrun::cli {
namespace {

Options trace_source_options() {
  return {{.names = "SOURCE",
           .help = "A bank; or with --bank, result files, folders or archives",
           .arity = Arity::many,
           .required = true},
          {"--bank", "Import SOURCE into this bank first, and work on that", "BANK"},
          {"--benchmark", "Only this benchmark's traces", "NAME"},
          {"--system", "Only this system's traces", "NAME"},
          {"--max-tasks", "Only the traces of a seeded sample of tasks", "N"}};
}

TraceSelection trace_selection_from(const Arguments& arguments) {
  return {.benchmark = arguments.text("--benchmark"),
          .system = arguments.text("--system"),
          .max_tasks = arguments.integer("--max-tasks", 1),
          .seed = arguments.seed()};
}

struct BankOfTraces {
  bank::Bank bank;
  std::vector<std::string> import_warnings;
};

BankOfTraces bank_of_traces(const Arguments& arguments) {
  const Source source = source_from(arguments, "SOURCE");
  if (arguments.has("--bank")) {
    std::vector<std::string> warnings = import_runs(arguments.text("--bank"), source).warnings;
    return {bank::Bank(arguments.text("--bank")), std::move(warnings)};
  }
  const std::filesystem::path& path = source.paths.back();
  if (source.paths.size() > 1 || (std::filesystem::exists(path) && !bank::Bank::is_bank(path))) {
    fail("{}: summaries and vectors are kept in one bank; add --bank FILE to import into one",
         path.string());
  }
  return {bank::Bank(path)};
}

Options endpoint_options() {
  return {{"--endpoint", "An OpenAI-compatible API; without it nothing is sent anywhere", "URL"},
          {"--model", "The model at that endpoint", "NAME"},
          {"--key-variable", "Environment variable with the key [FEWRUN_API_KEY, OPENAI_API_KEY]",
           "NAME"},
          {"--timeout", "Longest wait for one reply", "SECONDS", Arity::one,
           fmt::to_string(text::Endpoint().timeout_seconds)},
          {"--retries", "Further tries after a time-out, a 429 or a server error", "N", Arity::one,
           fmt::to_string(text::Endpoint().retries)}};
}

text::Endpoint endpoint_from(const Arguments& arguments) {
  return {.url = arguments.text("--endpoint"),
          .model = arguments.text("--model"),
          .key_variable = arguments.text("--key-variable"),
          .timeout_seconds = *arguments.number("--timeout", 0.001),
          .retries = *arguments.integer("--retries")};
}

Options summarize_options() {
  const SummarizeOptions defaults;
  return {{"--kind",
           "Summaries to make",
           "KINDS",
           Arity::list,
           "rubric",
           {"rubric", "generic-rubric", "pta"}},
          {"--fields", "The rubric's fields", "NAMES", Arity::list,
           fmt::to_string(fmt::join(defaults.fields, ","))},
          {"--rubrics-from", "Take task rubrics from the references' bank", "BANK"},
          {"--solutions", "JSON lines of task and reference patch, for pta", "FILE"},
          {"--input-price", "Price of a million input tokens", "DOLLARS"},
          {"--output-price", "Price of a million output tokens", "DOLLARS"},
          {"--budget", "Most to spend in this call", "DOLLARS"},
          {"--dry-run", "Count tokens and send nothing", "", Arity::flag},
          {"-j,--jobs", "Requests at once", "N", Arity::one, fmt::to_string(defaults.jobs)},
          {"--max-chars", "Most of a trace to quote", "N", Arity::one,
           fmt::to_string(defaults.max_chars)},
          {"--max-tokens", "Longest reply; raise it for a reasoning model", "N"}};
}

Output run_summarize(const Arguments& arguments) {
  const SummarizeOptions options{.kinds = arguments.texts("--kind"),
                                 .fields = arguments.texts("--fields"),
                                 .traces = trace_selection_from(arguments),
                                 .chat = {.endpoint = endpoint_from(arguments),
                                          .input_price = arguments.number("--input-price"),
                                          .output_price = arguments.number("--output-price"),
                                          .budget_usd = arguments.number("--budget"),
                                          .max_tokens = arguments.integer("--max-tokens", 1)},
                                 .jobs = *arguments.integer("--jobs", 1),
                                 .max_chars = *arguments.integer("--max-chars", 100),
                                 .rubrics_from = arguments.text("--rubrics-from"),
                                 .solutions_file = arguments.text("--solutions"),
                                 .dry_run = arguments.has("--dry-run"),
                                 .on_plan =
                                     [](const SummaryPlan& plan) {
                                       fmt::print(stderr, "{}", report::summary_plan_text(plan));
                                     },
                                 .progress = report::progress_bar()};
  auto [bank, warnings] = bank_of_traces(arguments);
  SummarizeResult result = summarize(bank, options);
  result.warnings.insert(result.warnings.begin(), warnings.begin(), warnings.end());
  return {report::summarize_json(result), report::summarize_text(result)};
}

Options embed_options() {
  return {{"--kind",
           "Vectors to make; by default all that the bank has text for",
           "KINDS",
           Arity::list,
           "",
           {"task", "raw", "rubric", "generic-rubric", "pta"}},
          {"--encoder", "Folder of an ONNX sentence encoder [all-MiniLM-L6-v2, downloaded once]",
           "FOLDER"},
          {"--max-chars", "Most of a text to send to --endpoint", "N", Arity::one,
           fmt::to_string(EmbedOptions().max_chars)}};
}

Output run_embed(const Arguments& arguments) {
  const EmbedOptions options{.kinds = arguments.texts("--kind"),
                             .traces = trace_selection_from(arguments),
                             .encoder_folder = arguments.text("--encoder"),
                             .endpoint = endpoint_from(arguments),
                             .max_chars = *arguments.integer("--max-chars", 100),
                             .progress = report::progress_bar()};
  auto [bank, warnings] = bank_of_traces(arguments);
  EmbedResult result = embed(bank, options);
  result.warnings.insert(result.warnings.begin(), warnings.begin(), warnings.end());
  return {report::embed_json(result), report::embed_text(result)};
}

}  // namespace

std::vector<Command> text_commands() {
  return {
      {"summarize", "Have a language model describe a bank's traces",
       "fewrun summarize bank.db --endpoint http://localhost:8080/v1 --model smollm2",
       joined({trace_source_options(), endpoint_options(), summarize_options()}), run_summarize},
      {"embed", "Turn a bank's traces, summaries and task texts into vectors",
       "fewrun embed bank.db",
       joined({trace_source_options(), embed_options(), endpoint_options()}), run_embed}};
}

}  // namespace fewrun::cli
