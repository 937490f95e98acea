// Reads InterCode's JSON results: one file with all the episodes of a run, or one for each episode.
#include <algorithm>

#include "fewrun/error.hpp"
#include "files/json_files.hpp"
#include "harnesses/readers.hpp"
#include "harnesses/run_fields.hpp"

namespace fewrun::harnesses {
namespace {

/// InterCode tells the agent "Reward: 1.0" after each turn, and some agents repeat it. It is
/// removed so that the trace does not reveal the outcome.
std::string without_echoed_rewards(const std::string& text) {
  constexpr std::string_view echo = "Reward: ";
  std::string kept;
  std::size_t copied = 0;
  for (std::size_t at = 0; (at = text.find(echo, copied)) != std::string::npos;) {
    kept.append(text, copied, at - copied);
    copied = std::min(text.find_first_not_of("0123456789.", at + echo.size()), text.size());
  }
  return copied == 0 ? text : kept.append(text, copied);
}

std::string intercode_language(JsonValue episode) {
  const std::string environment = episode["environment"].text();
  return environment.starts_with("ic_") ? environment.substr(3) : environment;
}

void add_intercode_episode(JsonValue episode, TraceBuilder& trace, Run& attempt) {
  const JsonValue history = episode["turn_history"];
  const std::vector<JsonValue> actions = history["actions"].items();
  const auto beside_actions = [&](JsonValue list) {
    std::vector<JsonValue> items = list.items();
    items.resize(actions.size());
    return items;
  };
  const auto thoughts = beside_actions(history.first_of({"thoughts", "steps"}));
  const auto observations = beside_actions(history["observations"]);
  const auto valid = beside_actions(history["valid_action"]);

  trace.user_says(episode["query"].text());
  for (std::size_t turn = 0; turn < actions.size(); ++turn) {
    constexpr std::string_view wrapper = "execute[";
    std::string action = without_echoed_rewards(actions[turn].text());
    if (action.starts_with(wrapper) && action.ends_with(']')) {
      action = action.substr(wrapper.size(), action.size() - wrapper.size() - 1);
    }
    trace.agent_says(thoughts[turn].text());
    const bool submits = action == "submit";
    trace.call("", submits ? "submit" : intercode_language(episode), submits ? "" : action);
    trace.result("", without_echoed_rewards(observations[turn].text()), valid[turn].is_false());
  }
  // The benchmark's success rate gives nothing for a partial reward.
  if (const auto reward = episode["summary"]["max_reward"].number()) attempt.score = *reward >= 1;
}

bool is_intercode_log(const InputFile& file) {
  return json_head(file).has_any({"turn_history", "*.turn_history"});
}

void read_intercode_log(InputFile& file, Records& records) {
  if (json_head(file).has("turn_history")) {
    return read_trace_document(file, records, add_intercode_episode);
  }
  // InterCode itself writes one file for a whole run, keyed by task number.
  JsonDocument document;
  for (const auto& [key, episode] : document.parse(read_json_text(file), file.name()).fields()) {
    if (!episode["turn_history"]) continue;
    const std::string language = intercode_language(episode);
    TraceBuilder trace;
    Run attempt{.system = file.path().stem().string(),
                .task = fmt::format("{}_{:0>4}", language, key),
                .benchmark = "intercode-" + language};
    add_intercode_episode(episode, trace, attempt);
    add_traced_run(records, std::move(attempt), trace);
  }
}

}  // namespace

const Reader intercode_reader{is_intercode_log, read_intercode_log};

}  // namespace fewrun::harnesses
