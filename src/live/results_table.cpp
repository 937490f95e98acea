#include "live/results_table.hpp"

#include <fmt/format.h>

#include "core/file_io.hpp"
#include "files/tables/cells.hpp"
#include "live/outcome.hpp"

namespace fewrun::live {
namespace {

std::string quoted_cell(std::string_view text) {
  std::string cell = looks_like_formula(text) ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::string number_text(const std::optional<double>& number) {
  return number ? fmt::to_string(*number) : "";
}

std::string count_text(float count) { return count > 0 ? fmt::format("{:.0f}", count) : ""; }

}  // namespace

void write_results_table(const std::filesystem::path& path, std::span<const Run> runs) {
  const bool are_named = !runs.empty() && !runs.front().system.empty();
  const bool are_of_suite = !runs.empty() && !runs.front().benchmark.empty();
  const bool has_effort =
      std::ranges::any_of(runs, [](const Run& run) { return run.effort != Effort(); });
  const bool has_output =
      std::ranges::any_of(runs, [](const Run& run) { return run.effort.output_tokens > 0; });
  Numbers names;
  for (const Run& run : runs) names.merge(numbers_among(run.vectors));
  std::string table =
      fmt::format("{}{}task,trial,score,cost_usd,fault{}{}", are_named ? "system," : "",
                  are_of_suite ? "benchmark," : "", has_effort ? ",steps,tokens" : "",
                  has_output ? ",output_tokens" : "");
  for (const auto& [name, value] : names) table += ',' + quoted_cell(name);
  table += '\n';
  for (const Run& run : runs) {
    if (are_named) table += quoted_cell(run.system) + ',';
    if (are_of_suite) table += quoted_cell(run.benchmark) + ',';
    table += fmt::format("{},{},{},{},{}", quoted_cell(run.task), run.trial, number_text(run.score),
                         number_text(run.cost_usd), fault_names[static_cast<int>(run.fault)]);
    if (has_effort)
      table += fmt::format(",{},{}", count_text(run.effort.steps), count_text(run.effort.tokens));
    if (has_output) table += ',' + count_text(run.effort.output_tokens);
    const Numbers numbers = numbers_among(run.vectors);
    for (const auto& [name, value] : names)
      table += numbers.contains(name) ? fmt::format(",{}", numbers.at(name)) : ",";
    table += '\n';
  }
  write_file_atomically(path, table);
}

}  // namespace fewrun::live
