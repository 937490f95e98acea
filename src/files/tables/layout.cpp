#include "files/tables/layout.hpp"

#include <algorithm>
#include <tuple>

#include "core/names.hpp"
#include "files/tables/cells.hpp"
#include "files/tables/csv.hpp"

namespace fewrun {
namespace {

constexpr long max_header_line = 30;

struct HeadRecord {
  long line;
  std::vector<std::string> cells;  ///< Without empty ones at the end.
};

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

enum class Content { nothing, scores, text };

/// Classifies a column by its cells below the header. It holds scores if at least a fifth of its
/// non-empty cells are scores of at most `max_score`.
Content column_content(std::size_t column, std::span<const HeadRecord> below, double max_score) {
  long scores = 0;
  long texts = 0;
  for (const HeadRecord& record : below) {
    if (column >= record.cells.size() || is_absent_cell(record.cells[column])) continue;
    const std::optional<ScoreCell> score = score_cell(record.cells[column]);
    ++(score && score->value <= max_score ? scores : texts);
  }
  if (scores > 0) return 4 * scores >= texts ? Content::scores : Content::text;
  return texts > 0 ? Content::text : Content::nothing;
}

/// Fills `score_columns` and `other_columns` for a wide or tall table. Returns the headings of the
/// label columns, each at its column's index. Those are the recognised or unnamed columns before
/// the first score column, and a "system" column anywhere.
std::vector<std::string> split_matrix_columns(Layout& layout) {
  std::vector<std::string> labels;
  for (std::size_t column = 0; column < layout.headings.size(); ++column) {
    const std::string& heading = layout.headings[column];
    const std::optional<ColumnName> name = column_name(heading);
    const std::string word = folded_name(heading);
    const bool leads = layout.score_columns.empty() && (name || word.empty() || word == "name");
    if (names_aggregate(heading) || word == "score" || (name && name->field == Field::cost)) {
      layout.other_columns.push_back(column);
    } else if (leads || word == "system") {
      labels.resize(column);
      labels.push_back(heading);
    } else if (!heading.empty()) {
      layout.score_columns.push_back(column);
    }
  }
  return labels;
}

/// Tries to read the table as a matrix, with a column for each task (wide) or for each system
/// (tall), and returns whether it is one.
bool find_matrix(Layout& layout, std::span<const HeadRecord> below) {
  const std::vector<std::string> labels = split_matrix_columns(layout);
  if (labels.empty() || (labels.back().empty() && below.empty())) return false;
  Columns columns(labels);
  const bool tall = columns.has(Field::task);
  if (columns.has(Field::score) || (tall && columns.names_system())) return false;
  std::erase_if(layout.score_columns, [&](std::size_t column) {
    if (column_content(column, below, tall ? 1 : 100) != Content::text) return false;
    layout.other_columns.push_back(column);
    return true;
  });
  // A score column with only a few other numeric columns suggests a table of runs that lacks its
  // task column, not a matrix.
  const std::size_t min_score_columns = layout.columns.has(Field::score) ? 5 : tall ? 2 : 1;
  if (layout.score_columns.size() < std::max(min_score_columns, layout.other_columns.size() + 1))
    return false;
  if (!tall && !columns.names_system()) columns.index[Field::system] = labels.size() - 1;
  layout.shape = tall ? Shape::tall : Shape::wide;
  layout.columns = columns;
  layout.kind = TableKind::runs;
  return true;
}

Layout layout_at(std::span<const HeadRecord> records, char separator, TableKind wanted) {
  Layout layout{.separator = separator,
                .header_line = records.front().line,
                .headings = records.front().cells,
                .columns = Columns(records.front().cells)};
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
    if (layout.kind == TableKind::runs) return layout;
    if (Layout matrix = layout; find_matrix(matrix, records.subspan(1))) return matrix;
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
  const bool labelled = layout.shape == Shape::one_per_row ||
                        std::ranges::any_of(layout.headings, [](const std::string& heading) {
                          return column_name(heading).has_value();
                        });
  const bool is_long = layout.kind == TableKind::runs && layout.shape == Shape::one_per_row;
  return std::tuple(is_long, labelled ? std::min<long>(fields, 2) : 0, spans_table,
                    layout.kind != TableKind::unknown, -layout.header_line, layout.headings.size());
}

}  // namespace

Layout find_layout(const InputFile& file, TableKind wanted) {
  Layout best;
  std::optional<decltype(header_likelihood(best, {}))> best_likelihood;
  for (const char separator : separators_to_try(file)) {
    const std::vector<HeadRecord> records = head_records(file, separator);
    for (std::span rest(records); !rest.empty(); rest = rest.subspan(1)) {
      Layout layout = layout_at(rest, separator, wanted);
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
