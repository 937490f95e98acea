#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "files/json_value.hpp"
#include "files/tables/column_choices.hpp"

namespace fewrun {

/// The shapes of JSON that hold a table.
enum class JsonShape {
  none,
  rows,       ///< Objects, one after another or in an array.
  wrapped,    ///< {"runs": [rows]}
  responses,  ///< py-irt: {"subject_id": system, "responses": {task: score}} on each line.
  by_task,    ///< {task: score} or {task: {"resolved": true, "cost": 0.4}}
  by_system,  ///< {system: by_task}
  columns,    ///< {heading: {row: value}} as pandas writes it, or {heading: [values]}
  indexed,    ///< {"0": row, "1": row}, pandas' orient="index".
  split,      ///< {"columns": [headings], "data": [[cells]]}, pandas' orient="split".
  names,      ///< An array of strings, bare or under "tasks" as in a plan.
};

/// The keys under which an object may hold its rows.
inline constexpr std::array row_list_keys{"runs", "results", "rows", "data"};

/// How a JSON table is arranged, as inferred from the start of its file.
struct JsonOutline {
  JsonShape shape = JsonShape::none;
  bool one_per_line = false;
  /// For `by_task`: whether each score is under a key such as "resolved", rather than bare.
  bool keyed_scores = false;
  /// The rows' keys, which act as column headings, in the order first seen.
  std::vector<std::string> keys;

  [[nodiscard]] bool has_headings() const {
    return shape == JsonShape::rows || shape == JsonShape::wrapped || shape == JsonShape::columns ||
           shape == JsonShape::indexed;
  }
};

/// Infers the outline from the start of a file, which may be cut off anywhere.
JsonOutline outline_json(std::string_view head, const ColumnChoices& choices);

/// The value under a key of a row. A key with dots, such as "result.passed", may reach into it.
JsonValue row_value(JsonValue row, std::string_view key);

}  // namespace fewrun
