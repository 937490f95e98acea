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

}  // namespace

void write_results_table(const std::filesystem::path& folder, std::string_view system,
                         std::span<const Run> runs) {
  std::string table = "task,trial,score,cost_usd,fault\n";
  for (const Run& run : runs) {
    table +=
        fmt::format("{},{},{},{},{}\n", quoted_cell(run.task), run.trial, number_cell(run.score),
                    number_cell(run.cost_usd), fault_names[static_cast<int>(run.fault)]);
  }
  write_file_atomically(
      folder / (system.empty() ? "results.csv" : fmt::format("results-{}.csv", system)), table);
}

}  // namespace fewrun::live
