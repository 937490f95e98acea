#include "files/tables/layout.hpp"

#include <algorithm>
#include <tuple>

#include "core/names.hpp"
#include "files/tables/cells.hpp"
#include "files/tables/csv.hpp"
#include "files/tables/matrix.hpp"

namespace fewrun {
namespace {

constexpr long max_header_line = 30;

/// A table in memory is split already, so one try is enough.
std::string_view separators_to_try(const InputFile& file) {
  return file.table() != nullptr ? "," : ",;\t|";
}

std::vector<HeadRecord> head_records(const InputFile& file, char separator) {
  std::vector<HeadRecord> records;
  const auto add = [&](std::span<const std::string_view> cells, long line) {
    while (!cells.empty() && cells.back().empty()) cells = cells.first(cells.size() - 1);
    if (!cells.empty()) records.push_back({line, {cells.begin(), cells.end()}});
  };
  if (const Table* table = file.table()) {
    for_each_table_record(*table, add, 1, max_header_line);
    return records;
  }
  std::string_view head = file.head();
  for (long line = 1; !head.empty() && line <= max_header_line; ++line) {
    const std::size_t end = std::min(head.find_first_of("\r\n"), head.size());
    CsvSplitter splitter(separator);
    if (splitter.feed(head.substr(0, end)) != CsvSplitter::Status::malformed) {
      add(splitter.cells(), line);
    }
    head.remove_prefix(std::min(end + (head.substr(end).starts_with("\r\n") ? 2 : 1), head.size()));
  }
  return records;
}

Layout layout_at(std::span<const HeadRecord> records, char separator, TableKind wanted,
                 const ColumnChoices& choices) {
  Layout layout{.separator = separator,
                .header_line = records.front().line,
                .headings = records.front().cells,
                .columns = Columns(records.front().cells, choices)};
  if (wanted == TableKind::systems) {
    Columns& columns = layout.columns;
    const auto name = std::ranges::find(layout.headings, "name", folded_name);
    if (!columns.has(Field::system) && name != layout.headings.end()) {
      columns.index[Field::system] = name - layout.headings.begin();
    }
    for (const Field other : {Field::task, Field::score, Field::cost}) columns.index[other].reset();
    if (columns.kind() == wanted) layout.kind = wanted;
  } else if (wanted == TableKind::tasks) {
    if (layout.columns.has(Field::task)) layout.kind = wanted;
  } else {
    layout.kind = layout.columns.kind();
    if (layout.kind == TableKind::runs) {
      const std::optional<std::size_t> score = layout.columns.index[Field::score];
      layout.score_is_text = score && holds_only_text(*score, records.subspan(1));
      return layout;
    }
    if (Layout matrix = layout; find_matrix(matrix, records.subspan(1), choices)) return matrix;
    if (wanted == TableKind::unknown) find_lone_score(layout, records.subspan(1));
  }
  return layout;
}

/// A sort key that is higher for a line that is more likely to be the header. The header of a table
/// with one run per row ranks first, because a title or a data row can resemble the header of a
/// matrix or of a list, but hardly that one.
auto header_likelihood(const Layout& layout, std::span<const HeadRecord> records) {
  const bool spans_table = records.size() < 2 || layout.headings.size() >= records[1].cells.size();
  const auto fields = std::ranges::count_if(layout.columns.index.values,
                                            [](const auto& place) { return place.has_value(); });
  const bool labelled =
      std::ranges::any_of(layout.columns.names, [](const auto& name) { return name.has_value(); });
  const bool is_long = layout.kind == TableKind::runs && layout.shape == Shape::one_per_row;
  return std::tuple(is_long, labelled ? std::min<long>(fields, 2) : 0, spans_table,
                    layout.kind != TableKind::unknown, -layout.header_line, layout.headings.size());
}

}  // namespace

Layout find_layout(const InputFile& file, TableKind wanted, const ColumnChoices& choices) {
  Layout best;
  std::optional<decltype(header_likelihood(best, {}))> best_likelihood;
  for (const char separator : separators_to_try(file)) {
    const std::vector<HeadRecord> records = head_records(file, separator);
    for (std::span rest(records); !rest.empty(); rest = rest.subspan(1)) {
      Layout layout = layout_at(rest, separator, wanted, choices);
      const auto likelihood = header_likelihood(layout, rest);
      if (std::get<0>(likelihood) && layout.header_line == 1) return layout;
      if (best_likelihood && likelihood <= *best_likelihood) continue;
      best = std::move(layout);
      best_likelihood = likelihood;
    }
  }
  return best;
}

std::optional<HeaderPlace> find_header(const InputFile& file,
                                       bool (*is_header)(std::span<const std::string_view>)) {
  for (const char separator : separators_to_try(file)) {
    for (const auto& [line, cells] : head_records(file, separator)) {
      if (is_header(std::vector<std::string_view>(cells.begin(), cells.end())))
        return HeaderPlace{separator, line};
    }
  }
  return std::nullopt;
}

}  // namespace fewrun
