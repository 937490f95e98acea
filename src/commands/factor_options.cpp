#include "commands/factor_options.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "core/names.hpp"
#include "files/tables/cells.hpp"
#include "files/tables/reading.hpp"
#include "files/walker.hpp"

namespace fewrun::commands {
namespace {

using LevelsBySystem = std::map<std::string, std::vector<std::string>>;

void add_levels_in(InputFile& file, const ColumnChoices& choices,
                   std::span<const std::string> factors, LevelsBySystem& levels) {
  read_grids(
      file, ReadRequest(), choices,
      [&](std::span<const Grid> grids) -> std::pair<const Grid*, RecordVisitor> {
        const auto columns_in = [&](const Grid& grid) {
          std::vector<std::size_t> columns;
          for (const std::string& factor : factors) {
            if (const std::string* heading = find_named(grid.header.cells, factor))
              columns.push_back(heading - grid.header.cells.data());
          }
          return columns;
        };
        if (grids.empty()) fail("{}: holds no table", file.name());
        const Grid& grid = *std::ranges::max_element(
            grids, {}, [&](const Grid& one) { return columns_in(one).size(); });
        for (const std::string& factor : factors) {
          if (find_named(grid.header.cells, factor) == nullptr)
            fail("{}, {} {}: has no column '{}', but only {}", file.name(), grid.row_noun,
                 grid.header.line, factor, fmt::join(grid.header.cells, ", "));
        }
        const Reading reading = account_for(grid, TableKind::systems, choices, {});
        return {
            &grid, [&, columns = columns_in(grid), index = reading.index, noun = grid.row_noun](
                       Cells cells, long line) {
              const auto cell = [&](std::optional<std::size_t> column) {
                return column && *column < cells.size() ? id_cell(cells[*column]) : "";
              };
              const std::string system =
                  index[Field::system]
                      ? cell(index[Field::system])
                      : agent_system_name(cell(index[Field::harness]), cell(index[Field::model]));
              if (system.empty() || is_blank_or_remark(cells)) return;
              const std::vector<std::string> own(std::from_range,
                                                 columns | std::views::transform(cell));
              if (const auto& known = levels.try_emplace(system, own).first->second; known != own) {
                fail("{}, {} {}: '{}' has the levels {} here, but {} before", file.name(), noun,
                     line, system, fmt::join(own, ", "), fmt::join(known, ", "));
              }
            }};
      });
}

}  // namespace

Factor parse_factor(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string_view::npos)
    fail("{} is '{}', but must be a name and its levels, such as model=small,large",
         option_name("factor"), text);
  Factor factor{std::string(trimmed_cell(text.substr(0, equals)))};
  for (const auto& level : std::views::split(text.substr(equals + 1), ','))
    factor.levels.emplace_back(trimmed_cell(std::string_view(level)));
  return factor;
}

LevelsBySystem read_levels(const SourceArguments& results, std::span<const std::string> factors) {
  LevelsBySystem levels;
  const ColumnChoices choices(results.columns, {});
  const auto read = [&](const Input& table, LevelsBySystem& into) {
    InMemoryInputs in_memory;
    walk(table.add_to(in_memory), in_memory, [&](InputFile& file, bool is_named) {
      if (is_named) add_levels_in(file, choices, factors, into);
    });
  };
  if (!results.systems.name.empty()) {
    read(results.systems, levels);
    return levels;
  }
  for (Input input : results.inputs) {
    if (std::filesystem::is_directory(input.name))
      input.name = std::filesystem::path(input.name) / "systems.csv";
    if (input.is_pipe() && !input.data) continue;
    try {
      LevelsBySystem own;
      read(input, own);
      levels.merge(own);
    } catch (const Error&) {
      continue;  // The ranking says what is missing, unless the systems' names hold their levels.
    }
  }
  return levels;
}

}  // namespace fewrun::commands
