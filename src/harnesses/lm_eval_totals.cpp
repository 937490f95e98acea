#include "harnesses/lm_eval_totals.hpp"

#include <algorithm>
#include <ranges>

#include "files/tables/cells.hpp"
#include "harnesses/run_fields.hpp"

namespace fewrun::harnesses {
namespace {

/// Releases of lm-eval write arguments either as an object or as "name=value,name=value".
void add_lm_eval_arguments(Settings& settings, JsonValue arguments) {
  if (!arguments.is_string()) return add_settings(settings, "", arguments);
  JsonDocument document;
  for (const auto piece : std::views::split(arguments.string(), ',')) {
    const std::string_view argument(piece);
    const std::size_t equals = argument.find('=');
    if (equals == std::string_view::npos) continue;
    std::string_view value = trimmed_cell(argument.substr(equals + 1));
    if (value == "True" || value == "False") value = value == "True" ? "true" : "false";
    const JsonValue parsed = document.try_parse(value);
    add_setting(settings, trimmed_cell(argument.substr(0, equals)), parsed ? parsed.text() : value);
  }
}

}  // namespace

LmEvalTotals::LmEvalTotals(JsonValue results, std::string file)
    : file_(std::move(file)),
      settings_(settings_among(results, {"system_instruction", "chat_template_sha"})) {
  add_lm_eval_arguments(settings_, results["config"]["model_args"]);
  add_lm_eval_arguments(settings_, results["config"]["gen_kwargs"]);
  for (const char* plumbing : {"timeout", "trust_remote_code"}) settings_.erase(plumbing);
  for (const auto& [task, shots] : results["n-shot"].fields()) shots_.emplace(task, shots.text());
  for (const auto& [group, tasks] : results["group_subtasks"].fields()) {
    for (const JsonValue task : tasks.items()) parents_.emplace(task.text(), group);
  }
  for (const auto& [task, metrics] : results["results"].fields()) {
    for (const auto& [name, score] : metrics.fields()) {
      if (score.number()) scores_.emplace(std::pair(task, name), *score.number());
    }
  }
}

Settings LmEvalTotals::settings(const std::string& task) const {
  Settings settings = settings_;
  if (shots_.contains(task)) add_setting(settings, "shots", shots_.at(task));
  return settings;
}

std::vector<std::string> LmEvalTotals::groups_of(const std::string& task) const {
  std::vector<std::string> found{task};
  for (std::size_t at = 0; at < found.size(); ++at) {
    for (auto [parent, end] = parents_.equal_range(found[at]); parent != end; ++parent) {
      if (!std::ranges::contains(found, parent->second)) found.push_back(parent->second);
    }
  }
  return {found.begin() + 1, found.end()};
}

std::optional<double> LmEvalTotals::score(const std::string& task, const std::string& metric,
                                          const std::string& filter) const {
  const auto found = scores_.find({task, filter.empty() ? metric : metric + "," + filter});
  return found == scores_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace fewrun::harnesses
