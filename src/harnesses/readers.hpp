#pragma once

#include "files/reader.hpp"

namespace fewrun::harnesses {

// Graders and harnesses, which hold outcomes.
extern const Reader harbor_reader;
extern const Reader inspect_reader;
extern const Reader lm_eval_reader;
extern const Reader swe_bench_reader;
extern const Reader tau2_reader;
extern const Reader terminal_bench_reader;

// Agents, which hold traces.
extern const Reader agentdojo_reader;
extern const Reader atif_reader;
extern const Reader chat_log_reader;
extern const Reader claude_code_reader;
extern const Reader codex_reader;
extern const Reader exit_statuses_reader;
extern const Reader intercode_reader;
extern const Reader mini_swe_agent_reader;
extern const Reader openhands_reader;
extern const Reader otel_reader;
extern const Reader swe_agent_reader;

/// Keeps an agent's other files in a Harbor trial from being taken for tables.
extern const Reader harbor_agent_leftovers_reader;

}  // namespace fewrun::harnesses
