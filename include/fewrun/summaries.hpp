#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fewrun/json.hpp"
#include "fewrun/parallel.hpp"
#include "fewrun/runs.hpp"

namespace fewrun {

namespace bank {

/// How a summary was made: `VectorSpace::kind` and `VectorSpace::summarizer`.
struct SummaryKind {
  std::string kind;
  std::string summarizer;
};

}  // namespace bank

namespace text {

struct HttpOptions;

/// A model behind an OpenAI-compatible API.
struct Endpoint {
  std::string url;  ///< Such as "http://localhost:8080/v1". Empty: nothing is sent anywhere.
  std::string model;
  /// The variable that holds the key. Empty: FEWRUN_API_KEY, else OPENAI_API_KEY, else no key.
  std::string key_variable;
  double timeout_seconds = 120;
  int retries = 4;  ///< After a time-out, a broken connection, a 429 or a 5xx.

  /// The URL of a route such as "embeddings". A bare host gets "/v1", and a URL that already ends
  /// in the route is kept.
  [[nodiscard]] std::string route(std::string_view name) const;
  /// With the key, read from the environment.
  [[nodiscard]] HttpOptions http_options() const;
};

struct TokenCount {
  std::int64_t input = 0;
  std::int64_t output = 0;

  TokenCount& operator+=(const TokenCount& other) {
    input += other.input;
    output += other.output;
    return *this;
  }
};

struct ChatOptions {
  Endpoint endpoint;
  std::optional<double> input_price;   ///< Dollars for a million tokens.
  std::optional<double> output_price;  ///< Dollars for a million tokens.
  std::optional<double> budget_usd;    ///< For this call; earlier spending does not count.
  std::optional<int> max_tokens;       ///< Of a reply. Unset: ample for the fields asked for.

  /// Nothing without both prices: an unknown cost is not 0.
  [[nodiscard]] std::optional<double> cost_usd(const TokenCount& tokens) const;
};

struct ChatTally {
  int replies = 0;  ///< Received and so paid for, malformed ones included.
  int malformed = 0;
  TokenCount tokens;
  bool out_of_budget = false;
  std::string fatal_problem;  ///< Why the server is not worth asking again.

  [[nodiscard]] bool stopped() const { return out_of_budget || !fatal_problem.empty(); }
};

std::vector<std::string> default_rubric_fields();

}  // namespace text

/// Which of a bank's traces to work on. An empty field matches everything.
struct TraceSelection {
  std::string benchmark;
  std::string system;
  /// A seeded sample of this many tasks. A larger sample holds every smaller one.
  std::optional<int> max_tasks;
  std::uint64_t seed = 0;
};

/// What is left to do, known before anything is sent.
struct SummaryPlan {
  int traces = 0;
  int requests = 0;  ///< For rubrics and summaries that the bank lacks.
  text::TokenCount tokens;
  std::optional<double> cost_usd;
};

struct SummarizeOptions {
  std::vector<std::string> kinds{"rubric"};  ///< Of "rubric", "generic-rubric" and "pta".
  std::vector<std::string> fields = text::default_rubric_fields();
  TraceSelection traces;
  text::ChatOptions chat;
  int jobs = 4;            ///< Requests under way at once.
  int max_chars = 48'000;  ///< Of a trace in a prompt: fits a context of 32,000 tokens.
  /// The references' bank, so that a target in another is judged by the same task rubrics.
  std::filesystem::path rubrics_from;
  /// JSON lines with a task's id and its reference `patch`, which "pta" shows to the model.
  std::filesystem::path solutions_file;
  bool dry_run = false;  ///< Stops after the plan, and needs no endpoint.
  std::function<void(const SummaryPlan&)> on_plan;
  Progress progress;
};

struct SummarizeResult {
  SummaryPlan plan;
  bool dry_run = false;
  std::vector<bank::SummaryKind> kinds;
  // These four count summaries, of which each trace has one for each kind.
  int written = 0;
  int cached = 0;
  int failed = 0;
  int remaining = 0;  ///< Not asked for: a dry run, or the budget ran out.
  text::ChatTally chat;
  std::optional<double> spent_usd;  ///< By this call. Unknown without prices.
  std::vector<std::string> warnings;
};

/// Has a language model describe each trace, and keeps replies and summaries in the bank as they
/// arrive. A prompt that gets no good answer is skipped with a warning. Throws Error where the
/// endpoint is not worth asking further or nothing could be summarised; calling again resumes.
SummarizeResult summarize(const std::filesystem::path& bank_path, const SummarizeOptions& options);

struct EmbedOptions {
  /// Of "raw", "task", "rubric", "generic-rubric" and "pta". Empty: all that the bank has text for.
  std::vector<std::string> kinds;
  TraceSelection traces;
  /// A model's folder. With neither this nor an endpoint, all-MiniLM-L6-v2 from the model hub.
  std::filesystem::path encoder_folder;
  text::Endpoint endpoint;
  int max_chars = 6000;  ///< Of each text sent to an endpoint: what PTA-IRT embeds.
  Progress progress;
};

struct EmbeddedSpace {
  VectorSpace space;
  int embedded = 0;
  int cached = 0;  ///< Already in the bank.
};

struct EmbedResult {
  std::string encoder;
  std::vector<EmbeddedSpace> spaces;
  double encoding_cpu_seconds = 0;  ///< Tokenizing and running the model; not loading it.
  std::vector<std::string> warnings;
};

/// Stores a vector for each task text, trace and summary that has none from this encoder:
///
///   task     the task's text
///   raw      the start and the end of the trace, each of unit length, side by side
///   rubric   each field of the summary, of unit length, side by side; "generic-rubric" too
///   pta      the summary's four parts as one text
///
/// Vectors are stored as they are made, so an interrupted call resumes.
EmbedResult embed(const std::filesystem::path& bank_path, const EmbedOptions& options);

namespace report {

/// "To send: 21 requests for 18 traces, about 9000 input and 9800 output tokens, about $0.01"
std::string summary_plan_text(const SummaryPlan& plan);

Json summarize_json(const SummarizeResult& result);
std::string summarize_text(const SummarizeResult& result);

Json embed_json(const EmbedResult& result);
std::string embed_text(const EmbedResult& result);

}  // namespace report

}  // namespace fewrun
