#include "commands/candidate_file.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "files/tables/cells.hpp"
#include "files/tables/csv.hpp"
#include "files/tables/grid.hpp"
#include "files/walker.hpp"
#include "files/yaml.hpp"

namespace fewrun::commands {
namespace {

/// The place of the first of these headings that the cells have, or else their count.
std::size_t column_of(Cells cells, std::initializer_list<std::string_view> headings) {
  std::size_t place = cells.size();
  for (const std::string_view heading : headings) {
    if (place == cells.size())
      place = std::ranges::find(cells, heading, folded_name) - cells.begin();
  }
  return place;
}

std::size_t name_column(Cells cells) {
  return column_of(cells, {"candidate", "candidates", "name", "system"});
}
std::size_t command_column(Cells cells) { return column_of(cells, {"command", "cmd", "template"}); }

std::vector<ListedCandidate> candidates_of_table(InputFile& file) {
  std::optional<HeaderPlace> header = find_header(file, [](Cells cells) {
    return std::max(name_column(cells), command_column(cells)) < cells.size();
  });
  if (!header)
    header = find_header(file, [](Cells cells) { return name_column(cells) < cells.size(); });
  std::vector<ListedCandidate> candidates;
  std::size_t width = 1;
  std::size_t name = 0;
  std::size_t command = 1;
  const HeaderPlace place = header.value_or(HeaderPlace{});
  for_each_csv_record(file, place.separator, std::max(place.line, 1L), [&](Cells cells, long line) {
    if (line == place.line) {
      std::tie(width, name, command) =
          std::tuple(cells.size(), name_column(cells), command_column(cells));
      return;
    }
    while (!cells.empty() && cells.back().empty()) cells = cells.first(cells.size() - 1);
    if (is_blank_or_remark(cells)) return;
    if (cells.size() > width ||
        (!header && cells.front().find_first_of(";\t") != std::string_view::npos)) {
      fail("{}:{}: {}", file.name(), line,
           header ? "has more cells than there are headings; put the command in double quotes"
                  : "has several cells, so the file needs the headings 'candidate' and 'command'");
    }
    if (name >= cells.size() || cells[name].empty())
      fail("{}:{}: names no candidate", file.name(), line);
    candidates.emplace_back(name_cell(cells[name]),
                            std::string(command < cells.size() ? cells[command] : ""));
  });
  return candidates;
}

std::vector<ListedCandidate> candidates_of_map(InputFile& file) {
  std::vector<ListedCandidate> candidates;
  std::string text;
  file.for_each_line([&](std::string_view line, long /*number*/) { text.append(line) += '\n'; });
  try {
    const YAML::Node document = YAML::Load(text);
    if (!document.IsMap()) fail("{}: must map each candidate's name to its command", file.name());
    for (const auto& entry : document) {
      ListedCandidate& candidate = candidates.emplace_back(entry.first.as<std::string>());
      if (!entry.second.IsNull()) candidate.command = yaml_command(entry.second);
    }
  } catch (const YAML::Exception& error) {
    fail("{}:{}: must map each candidate's name to its command: {}", file.name(),
         error.mark.line + 1, error.msg);
  }
  return candidates;
}

}  // namespace

std::vector<ListedCandidate> read_candidates(const Input& input) {
  constexpr auto maps = std::to_array<std::string_view>({"json", "yaml", "yml"});
  InMemoryInputs in_memory;
  std::vector<ListedCandidate> candidates;
  walk(input.add_to(in_memory), in_memory, [&](InputFile& file, bool /*named*/) {
    const bool is_map = std::ranges::contains(maps, folded_name(file.path().extension().native()));
    candidates = is_map ? candidates_of_map(file) : candidates_of_table(file);
  });
  if (candidates.size() < 2)
    fail("{}: lists {}, and a race needs two", input.name,
         counted(std::ssize(candidates), "candidate"));
  return candidates;
}

}  // namespace fewrun::commands
