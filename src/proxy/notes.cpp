#include "fewrun/proxy_calibration.hpp"

#include <algorithm>
#include <optional>

#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "files/tables/cells.hpp"
#include "files/tables/csv.hpp"
#include "files/tables/layout.hpp"
#include "files/walker.hpp"

namespace fewrun {
namespace {

using Cells = std::span<const std::string_view>;

/// The folded headings, or nothing if these cells are not the header of a table of benchmarks.
std::vector<std::string> notes_header(Cells cells) {
  std::vector<std::string> headings;
  for (const std::string_view cell : cells) headings.push_back(folded_name(cell));
  const auto has = [&](std::string_view name) { return std::ranges::contains(headings, name); };
  if (!has("benchmark") || !(has("capability") || has("role"))) headings.clear();
  return headings;
}

/// Visits the records from the header on; none if there is no header.
void for_each_notes_record(InputFile& file, const RecordVisitor& visit) {
  if (const Table* table = file.table()) return for_each_table_record(*table, visit);
  if (const auto header =
          find_header(file.head(), [](Cells cells) { return !notes_header(cells).empty(); })) {
    for_each_csv_record(file, header->separator, header->line, visit);
  }
}

void read_notes_file(InputFile& file, std::vector<BenchmarkNote>& notes) {
  std::vector<std::string> headings;
  for_each_notes_record(file, [&](Cells cells, long line) {
    if (headings.empty()) {
      headings = notes_header(cells);
      return;
    }
    const auto cell = [&](std::string_view heading) {
      const auto column = std::ranges::find(headings, heading) - headings.begin();
      const bool absent =
          column >= std::min(headings.size(), cells.size()) || is_absent_cell(cells[column]);
      return absent ? "" : name_cell(cells[column]);
    };
    const std::string role = folded_name(cell("role"));
    if (!role.empty() && role != "source" && role != "target") {
      fail("{}: line {}: the role is '{}', but must be source or target", file.name(), line,
           cell("role"));
    }
    if (!cell("benchmark").empty())
      notes.push_back({cell("benchmark"), cell("capability"), role == "target"});
  });
  if (headings.empty()) {
    fail("{}: needs a column 'benchmark', and a column 'capability' or 'role'", file.name());
  }
}

}  // namespace

std::vector<BenchmarkNote> read_benchmark_notes(const std::filesystem::path& path,
                                                const InMemoryInputs& in_memory) {
  std::vector<BenchmarkNote> notes;
  walk(path, in_memory, [&](InputFile& file, bool /*named*/) { read_notes_file(file, notes); });
  return notes;
}

}  // namespace fewrun
