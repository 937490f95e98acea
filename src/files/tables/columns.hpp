#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace fewrun {

/// What a column of a table, or a key of a JSON row, holds.
enum class Field {
  system,
  task,
  trial,
  score,
  cost,
  benchmark,
  version,
  fault,
  error,
  model,
  family,
  harness,
  date,
  text,
  category,
  position,
};

template <typename Value>
struct ByField {
  std::array<Value, static_cast<std::size_t>(Field::position) + 1> values{};

  Value& operator[](Field field) { return values[static_cast<std::size_t>(field)]; }
  const Value& operator[](Field field) const { return values[static_cast<std::size_t>(field)]; }
};

struct ColumnName {
  Field field;
  int rank;  ///< Of two columns for one field, the lower rank is read.
};

/// The field that a heading names, if any. Case, punctuation, a unit in brackets and a prefix such
/// as "metadata." are ignored.
std::optional<ColumnName> column_name(std::string_view heading);

/// Whether a heading says that its numbers are out of 100.
bool names_percent(std::string_view heading);

/// Whether a heading or a row's label names an aggregate, such as "Total" or "mean_pct".
bool names_aggregate(std::string_view heading);

enum class TableKind { unknown, runs, systems, tasks };

/// Which column holds each field.
struct Columns {
  ByField<std::optional<std::size_t>> index;
  bool percent = false;
  bool cents = false;
  std::string score_warning;  ///< A warning if the wrong column may have been taken as the score.
  /// The heading of a system, task, score or cost column that appears twice.
  std::string repeated;

  explicit Columns(std::span<const std::string> headings = {});

  [[nodiscard]] bool has(Field field) const { return index[field].has_value(); }
  [[nodiscard]] bool names_system() const;
  [[nodiscard]] TableKind kind() const;
};

/// Says which columns these headings lack for a table of the wanted kind, for an error message.
std::string missing_columns(std::span<const std::string> headings, TableKind wanted);

}  // namespace fewrun
