#pragma once

#include <deque>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "files/reader.hpp"

namespace fewrun {

using Cells = std::span<const std::string_view>;

/// The cells of a row of a Markdown table as they read when rendered: without code marks, emphasis,
/// a link's address or escapes.
std::vector<std::string> markdown_cells(std::string_view line);

/// Whether a record is empty, a comment, or a rule or fence of Markdown.
bool is_blank_or_remark(Cells cells);

/// Splits lines into the cells of RFC 4180 records. It also allows spaces around a quoted cell, and
/// a quotation mark inside a bare one. A line that starts with the separator `|` is Markdown.
class CsvSplitter {
 public:
  enum class Status {
    complete,
    open,       ///< A quoted cell goes on in the next line.
    malformed,  ///< Text follows a closing quotation mark.
  };

  explicit CsvSplitter(char separator) : separator_(separator) {}

  Status feed(std::string_view line);

  /// The trimmed cells of a complete record. They are valid while the line is, and until the next
  /// call of `feed`.
  [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }
  [[nodiscard]] std::size_t open_bytes() const { return open_record_.size(); }

 private:
  Status split(std::string_view record);

  char separator_;
  std::string open_record_;
  std::string closed_record_;
  std::deque<std::string> unescaped_;
  std::vector<std::string_view> cells_;
};

/// Takes a record's trimmed cells, and the line on which it starts.
using RecordVisitor = std::function<void(Cells cells, long line)>;

/// Streams the file's records from `first_line` on, also where it is a table in memory. Throws
/// where quotation marks do not pair up.
void for_each_csv_record(InputFile& file, char separator, long first_line,
                         const RecordVisitor& visit);

/// Visits these lines of a table in memory, whose headings are line 1.
void for_each_table_record(const Table& table, const RecordVisitor& visit, long first_line,
                           long last_line = std::numeric_limits<long>::max());

}  // namespace fewrun
