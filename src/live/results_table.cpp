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

std::string number_cell(const std::optional<double>& number) {
  return number ? fmt::to_string(*number) : "";
}

std::string count_text(float count) { return count > 0 ? fmt::format("{:.0f}", count) : ""; }

}  // namespace

std::string results_table_name(std::string_view system) {
  return system.empty() ? "results.csv" : fmt::format("results-{}.csv", system);
}

void write_results_table(const std::filesystem::path& path, std::span<const Run> runs) {
  const bool are_named = !runs.empty() && !runs.front().system.empty();
  const bool has_effort =
      std::ranges::any_of(runs, [](const Run& run) { return run.effort != Effort(); });
  std::string table = fmt::format("{}task,trial,score,cost_usd,fault{}\n",
                                  are_named ? "system," : "", has_effort ? ",steps,tokens" : "");
  for (const Run& run : runs) {
    if (are_named) table += quoted_cell(run.system) + ',';
    table += fmt::format("{},{},{},{},{}", quoted_cell(run.task), run.trial, number_cell(run.score),
                         number_cell(run.cost_usd), fault_names[static_cast<int>(run.fault)]);
    if (has_effort)
      table += fmt::format(",{},{}", count_text(run.effort.steps), count_text(run.effort.tokens));
    table += '\n';
  }
  write_file_atomically(path, table);
}

}  // namespace fewrun::live
