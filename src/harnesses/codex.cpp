// Reads the Codex CLI's session logs, the rollout .jsonl files.
#include "files/json_files.hpp"
#include "harnesses/chat.hpp"
#include "harnesses/readers.hpp"
#include "harnesses/run_fields.hpp"

namespace fewrun::harnesses {
namespace {

/// Codex wraps a command's output in a chunk id, timings and the exit code.
void add_codex_output(TraceBuilder& trace, JsonValue item) {
  const std::string_view call = item["call_id"].string();
  const std::string output = content_text(item["output"]);
  JsonDocument document;
  const JsonValue wrapped = output.starts_with('{') ? document.try_parse(output) : JsonValue();
  if (wrapped["metadata"]) {
    return trace.result(call, wrapped["output"].string(),
                        wrapped["metadata"]["exit_code"].is_true());
  }
  constexpr std::string_view marker = "\nOutput:\n";
  const std::string_view preamble = std::string_view(output).substr(0, output.find(marker));
  if (preamble.size() == output.size() || !preamble.contains("Wall time: ")) {
    return trace.result(call, output);
  }
  trace.result(call, output.substr(preamble.size() + marker.size()),
               opens_with_failed_exit(preamble));
}

bool is_codex_rollout(const InputFile& file) {
  const JsonHead& head = json_head(file);
  return head.has("type") &&
         head.has_any({"payload.cli_version", "payload.call_id", "payload.role"});
}

void read_codex_rollout(InputFile& file, Records& records) {
  read_trace_file(file, records, [&](TraceBuilder& trace, Run&) {
    std::optional<double> input_tokens;
    std::optional<double> output_tokens;
    for_each_record(file, [&](JsonValue line, const std::string&) {
      const JsonValue payload = line["payload"];
      if (const JsonValue running_total = payload["info"]["total_token_usage"]) {
        input_tokens = running_total["input_tokens"].number();
        output_tokens = running_total["output_tokens"].number();
      }
      if (line["type"].string() != "response_item") return;
      if (payload["type"].string().ends_with("_call_output"))
        return add_codex_output(trace, payload);
      add_message(trace, payload);
    });
    trace.add_tokens(input_tokens, output_tokens);
  });
}

}  // namespace

const Reader codex_reader{is_codex_rollout, read_codex_rollout};

}  // namespace fewrun::harnesses
