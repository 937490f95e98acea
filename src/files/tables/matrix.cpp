#include "files/tables/matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "core/names.hpp"
#include "files/tables/cells.hpp"

namespace fewrun {
namespace {

/// How many of a column's cells are of each kind. Absent cells and totals are not counted.
struct CellKinds {
  long bits = 0;     ///< 0 or 1.
  long numbers = 0;  ///< Any other score.
  long words = 0;    ///< Such as "true" or "pass".
  long texts = 0;    ///< Not scores.

  CellKinds(std::size_t column, std::span<const HeadRecord> below, double max_score) {
    for (const HeadRecord& record : below) {
      if (column >= record.cells.size() || is_absent_cell(record.cells[column])) continue;
      if (names_aggregate(record.cells.front())) continue;
      const std::string& cell = record.cells[column];
      const std::optional<ScoreCell> score = score_cell(cell);
      if (!score || score->value > max_score) {
        ++texts;
      } else if (std::isdigit(static_cast<unsigned char>(cell.front())) == 0 && score->scaled) {
        ++words;
      } else {
        ++(score->value == 0 || score->value == 1 ? bits : numbers);
      }
    }
  }

  [[nodiscard]] long scores() const { return bits + numbers + words; }
  /// A few bad cells do not make a column text: they should be refused, and not skipped.
  [[nodiscard]] bool is_text() const { return texts > 4 * scores(); }
  [[nodiscard]] bool is_in_words() const { return words > 0 && words == scores(); }
};

/// Parts a matrix's columns by their headings, and returns the headings of the label columns, each
/// at its column's index. Those are the recognised or unnamed columns before the first score
/// column, and a "system" column, or else one of tasks, anywhere.
std::vector<std::string> split_matrix_columns(Layout& layout, std::vector<std::size_t>& others) {
  std::vector<std::string> labels;
  for (std::size_t column = 0; column < layout.headings.size(); ++column) {
    const std::string& heading = layout.headings[column];
    const std::optional<ColumnName>& name = layout.columns.names[column];
    const auto is = [&](Field field) { return name && name->field == field; };
    const std::string word = folded_name(heading);
    const bool is_chosen = name && name->rank == ColumnName::chosen_rank;
    const bool leads = layout.score_columns.empty() &&
                       (name || word.empty() || word == "name" || word == "rowlabels");
    if (is_chosen && is(Field::ignored)) continue;
    if (names_aggregate(heading) || word == "score" ||
        std::ranges::any_of(std::array{Field::cost, Field::steps, Field::tokens,
                                       Field::input_tokens, Field::output_tokens},
                            is) ||
        (!leads && (is(Field::ignored) || is(Field::setting)))) {
      others.push_back(column);
    } else if (leads || is_chosen || word == "system" || (labels.empty() && is(Field::task))) {
      labels.resize(column);
      labels.push_back(heading);
    } else if (!heading.empty()) {
      layout.score_columns.push_back(column);
    }
  }
  return labels;
}

/// Moves to `others` the columns whose cells show that they hold something else than scores, and
/// returns the few that stay although they are unlike the rest.
std::vector<std::size_t> sift_score_columns(Layout& layout, std::span<const HeadRecord> below,
                                            double max_score, std::vector<std::size_t>& others) {
  std::vector<std::size_t>& columns = layout.score_columns;
  std::map<std::size_t, CellKinds> kinds_by_column;
  long in_digits = 0;
  long in_words = 0;
  for (const std::size_t column : columns) {
    const CellKinds& kinds =
        kinds_by_column.try_emplace(column, column, below, max_score).first->second;
    in_digits += kinds.words == 0 && kinds.scores() > 0 ? 1 : 0;
    in_words += kinds.is_in_words() ? 1 : 0;
  }
  const bool is_in_digits = in_digits > in_words;
  std::erase_if(columns, [&](std::size_t column) {
    const CellKinds& kinds = kinds_by_column.at(column);
    const std::string& heading = layout.headings[column];
    const bool is_other = kinds.is_text() || (is_in_digits && kinds.is_in_words()) ||
                          (kinds.bits + kinds.words < kinds.scores() + kinds.texts &&
                           (starts_like_aggregate(heading) || names_attribute(heading)));
    if (is_other) others.push_back(column);
    return is_other;
  });
  std::vector<std::size_t> odd;
  std::ranges::copy_if(columns, std::back_inserter(odd),
                       [&](std::size_t column) { return kinds_by_column.at(column).numbers > 0; });
  const bool are_few = odd.size() <= 2 && columns.size() >= odd.size() + 3;
  return are_few ? odd : std::vector<std::size_t>();
}

}  // namespace

bool find_matrix(Layout& layout, std::span<const HeadRecord> below, const ColumnChoices& choices) {
  std::vector<std::size_t> others;
  const std::vector<std::string> labels = split_matrix_columns(layout, others);
  if (labels.empty() || (labels.back().empty() && below.empty())) return false;
  Columns columns(labels, choices);
  const bool tall = columns.has(Field::task);
  if (columns.has(Field::score) || (tall && columns.names_system())) return false;
  const std::vector<std::size_t> odd = sift_score_columns(layout, below, tall ? 1 : 100, others);
  // A score column with only a few other numeric columns suggests a table of runs that lacks its
  // task column, not a matrix.
  const std::size_t min_score_columns = layout.columns.has(Field::score) ? 5 : tall ? 2 : 1;
  if (layout.score_columns.size() < std::max(min_score_columns, others.size() + 1)) return false;
  if (!tall && !columns.names_system()) columns.index[Field::system] = labels.size() - 1;
  if (tall) {
    columns.doubts.emplace_back(
        "has no score column, so each column is read as a system; --column score=HEADING names "
        "one");
  }
  for (const std::size_t column : others) {
    columns.doubts.push_back(
        fmt::format("the column {} is taken for a total or a remark, and was left out",
                    shown_cell(layout.headings[column])));
  }
  for (const std::size_t column : odd) {
    columns.doubts.push_back(fmt::format(
        "the column {} is read as scores, though the others only pass or fail; --column "
        "ignore=HEADING leaves it out",
        shown_cell(layout.headings[column])));
  }
  layout.shape = tall ? Shape::tall : Shape::wide;
  layout.columns = std::move(columns);
  layout.kind = TableKind::runs;
  return true;
}

bool holds_only_text(std::size_t column, std::span<const HeadRecord> below) {
  const CellKinds kinds(column, below, 100);
  return kinds.texts > 0 && kinds.scores() == 0;
}

void find_lone_score(Layout& layout, std::span<const HeadRecord> below) {
  Columns& columns = layout.columns;
  if (!columns.has(Field::task) || columns.has(Field::text)) return;
  std::vector<std::size_t> candidates;
  for (std::size_t column = 0; column < layout.headings.size(); ++column) {
    const std::string& heading = layout.headings[column];
    if (columns.names[column] || heading.empty() || names_failure(heading)) continue;
    const CellKinds kinds(column, below, names_percent(heading) ? 100 : 1);
    if (kinds.scores() > 0 && kinds.texts == 0) candidates.push_back(column);
  }
  if (candidates.size() != 1) return;
  columns.index[Field::score] = candidates.front();
  columns.doubts.push_back(
      fmt::format("the column {} is read as the score, since no other holds only scores; --column "
                  "score=HEADING settles it",
                  shown_cell(columns.heading(Field::score))));
  layout.kind = TableKind::runs;
  layout.score_is_inferred = true;
}

}  // namespace fewrun
