#include "commands/command.hpp"

namespace fewrun::commands {

Invocation::Invocation(const Command& command) : operation_(command.make()) {
  operation_->declare(options);
  options.add("--json", context.json, "Print JSON alone, with scores as fractions");
  options.add("--seed", context.seed, "Seed of every random choice", "N");
  options.add("--threads", context.threads, "Threads to use; 0 is one for each core", "N");
}

Output Invocation::run() {
  Output output;
  with_threads(context.threads, [&] { output = operation_->run(context); });
  if (context.inputs.files.read > 0) output.json["inputs"] = report::inputs_json(context.inputs);
  return output;
}

const std::vector<Command>& all_commands() {
  static const std::vector<Command> table = [] {
    std::vector<Command> all;
    for (const auto group : {estimation_commands, live_commands, compare_commands, explain_commands,
                             ranking_commands, trend_commands, watch_commands, bank_commands,
                             fitting_commands, text_commands, proxy_commands, audit_commands}) {
      all.append_range(group());
    }
    return all;
  }();
  return table;
}

}  // namespace fewrun::commands
