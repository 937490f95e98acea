#include "files/tables/csv.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/spirit/home/x3.hpp>
#include <utility>

#include "files/tables/cells.hpp"

namespace fewrun {

CsvSplitter::Status CsvSplitter::split(std::string_view record) {
  namespace x3 = boost::spirit::x3;
  using x3::standard::char_;

  cells_.clear();
  if (!unescaped_.empty()) unescaped_.clear();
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
  // Splitting again at every line would take quadratic time.
  if (std::ranges::count(line, '"') % 2 == 0) return Status::open;
  closed_record_ = std::exchange(open_record_, {});
  const Status status = split(closed_record_);
  if (status == Status::open) open_record_ = std::move(closed_record_);
  return status;
}

}  // namespace fewrun
