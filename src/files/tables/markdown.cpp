#include "files/tables/markdown.hpp"

#include <boost/algorithm/string/replace.hpp>

#include <algorithm>

namespace fewrun {

bool is_markdown_rule(std::span<const std::string_view> cells) {
  return std::ranges::all_of(cells, [](std::string_view cell) {
    return cell.find_first_not_of("-:") == std::string_view::npos;
  });
}

std::string without_markdown(std::string_view cell) {
  std::string text(cell);
  if (const std::size_t address = text.find("](");
      text.starts_with('[') && text.ends_with(')') && address != std::string::npos) {
    text = text.substr(1, address - 1);
  }
  // Only a mark that opens the cell is removed, since ids are full of underscores and stars.
  for (const std::string_view mark : {"**", "*", "`"}) {
    const std::size_t end = text.find(mark, mark.size());
    if (text.starts_with(mark) && end != std::string::npos)
      text.erase(end, mark.size()).erase(0, mark.size());
  }
  boost::algorithm::replace_all(text, "\\_", "_");
  return text;
}

}  // namespace fewrun
