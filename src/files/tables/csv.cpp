#include "files/tables/csv.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/spirit/home/x3.hpp>
#include <utility>

#include "fewrun/error.hpp"
#include "files/tables/cells.hpp"

namespace fewrun {

bool is_blank_or_remark(Cells cells) {
  const auto is_rule = [](std::string_view cell) {
    return cell.find_first_not_of("-:") == std::string_view::npos;
  };
  return std::ranges::all_of(cells, is_rule) || cells.front().starts_with('#') ||
         cells.front().starts_with("```");
}

std::vector<std::string> markdown_cells(std::string_view line) {
  std::vector<std::string> cells(1);
  line = trimmed_cell(line);
  if (line.ends_with('|') && !line.ends_with("\\|")) line.remove_suffix(1);
  for (std::size_t at = line.starts_with('|') ? 1 : 0; at < line.size(); ++at) {
    if (line[at] == '|') {
      cells.emplace_back();
      continue;
    }
    const bool escapes =
        line[at] == '\\' && at + 1 < line.size() && std::string_view("|_*").contains(line[at + 1]);
    cells.back() += line[escapes ? ++at : at];
  }
  for (std::string& text : cells) {
    text = trimmed_cell(text);
    if (const std::size_t address = text.find("](");
        text.starts_with('[') && text.ends_with(')') && address != std::string::npos)
      text = text.substr(1, address - 1);
    // Only a mark that opens the cell is removed, since ids are full of underscores and stars.
    for (const std::string_view mark : {"**", "*", "`"}) {
      const std::size_t end = text.find(mark, mark.size());
      if (text.starts_with(mark) && end != std::string::npos)
        text.erase(end, mark.size()).erase(0, mark.size());
    }
  }
  return cells;
}

CsvSplitter::Status CsvSplitter::split(std::string_view record) {
  namespace x3 = boost::spirit::x3;
  using x3::standard::char_;

  cells_.clear();
  if (!unescaped_.empty()) unescaped_.clear();
  if (separator_ == '|' && record.starts_with('|')) {
    if (record.find_first_not_of("|-: ") != std::string_view::npos)
      unescaped_.append_range(markdown_cells(record));
    cells_.assign_range(unescaped_);
    if (cells_.empty()) cells_.emplace_back();
    return Status::complete;
  }
  // The grammar takes several times as long, and most lines have no use for it.
  if (!record.contains('"')) {
    for (std::size_t end = 0; end != std::string_view::npos; record.remove_prefix(end + 1))
      cells_.push_back(trimmed_cell(record.substr(0, end = record.find(separator_))));
    return Status::complete;
  }
  bool closed = true;
  const auto matched = [](auto& context) {
    return std::string_view(x3::_attr(context).begin(), x3::_attr(context).end());
  };
  const auto take_bare = [&](auto& context) { cells_.push_back(trimmed_cell(matched(context))); };
  const auto take_quoted = [&](auto& context) {
    std::string_view cell = matched(context);
    if (cell.contains('"')) {
      boost::algorithm::replace_all(unescaped_.emplace_back(cell), "\"\"", "\"");
      cell = unescaped_.back();
    }
    cells_.push_back(trimmed_cell(cell));
  };
  const auto leave_open = [&](auto& /*context*/) { closed = false; };

  const auto quote = x3::lit('"');
  const auto spaces = *x3::lit(' ');
  const auto quoted = spaces >> quote >> x3::raw[*(~char_('"') | (quote >> quote))][take_quoted] >>
                      ((quote >> spaces) | x3::eoi[leave_open]);
  const auto bare = x3::raw[*~char_(separator_)][take_bare];

  const char* next = record.data();
  const char* const end = next + record.size();
  x3::parse(next, end, (quoted | bare) % x3::lit(separator_));
  if (next != end) return Status::malformed;
  return closed ? Status::complete : Status::open;
}

CsvSplitter::Status CsvSplitter::feed(std::string_view line) {
  if (open_record_.empty()) {
    const Status status = split(line);
    if (status == Status::open) open_record_ = line;
    return status;
  }
  open_record_.append("\n").append(line);
  // A line with an even number of quotation marks leaves the cell open. Splitting the record again
  // at every such line would take quadratic time.
  if (std::ranges::count(line, '"') % 2 == 0) return Status::open;
  closed_record_ = std::exchange(open_record_, {});
  const Status status = split(closed_record_);
  if (status == Status::open) open_record_ = std::move(closed_record_);
  return status;
}

void for_each_csv_record(InputFile& file, char separator, long first_line,
                         const RecordVisitor& visit) {
  if (const Table* table = file.table()) return for_each_table_record(*table, visit, first_line);
  constexpr std::size_t longest_quoted_record = 16U << 20U;
  CsvSplitter splitter(separator);
  long record_line = 0;
  const auto refuse_open = [&] {
    fail("{}, line {}: a quotation mark is never closed; the file may be cut off", file.name(),
         record_line);
  };
  file.for_each_line([&](std::string_view line, long number) {
    if (number < first_line) return;
    if (splitter.open_bytes() == 0) record_line = number;
    const CsvSplitter::Status status = splitter.feed(line);
    if (status == CsvSplitter::Status::malformed) {
      fail("{}, line {}: text follows a closing quotation mark", file.name(), record_line);
    }
    if (splitter.open_bytes() > longest_quoted_record) refuse_open();
    if (status == CsvSplitter::Status::complete) visit(splitter.cells(), record_line);
  });
  if (splitter.open_bytes() > 0) refuse_open();
}

void for_each_table_record(const Table& table, const RecordVisitor& visit, long first_line,
                           long last_line) {
  const std::size_t rows = table.columns.empty() ? 0 : table.columns.front().size();
  if (table.columns.size() != table.headings.size() ||
      std::ranges::any_of(table.columns,
                          [&](const auto& column) { return column.size() != rows; })) {
    fail("the columns of the table differ in length, or in number from its headings");
  }
  std::vector<std::string_view> cells(table.headings.size());
  for (std::size_t row = first_line - 1; row <= rows && row < last_line && !cells.empty(); ++row) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
      cells[column] =
          trimmed_cell(row == 0 ? table.headings[column] : table.columns[column][row - 1]);
    }
    visit(cells, static_cast<long>(row) + 1);
  }
}

}  // namespace fewrun
