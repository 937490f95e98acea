#include "files/tables/tables.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "files/json_head.hpp"
#include "files/json_text.hpp"
#include "files/tables/rows.hpp"

namespace fewrun {
namespace {

std::string stem_of(const InputFile& file) { return folded_name(file.path().stem().native()); }

bool has_table_suffix(const InputFile& file, std::initializer_list<std::string_view> suffixes) {
  return std::ranges::contains(suffixes, folded_name(file.path().extension().native()));
}

bool has_delimited_suffix(const InputFile& file) { return has_table_suffix(file, {"csv", "tsv"}); }

bool has_json_suffix(const InputFile& file) {
  return has_table_suffix(file, {"json", "jsonl", "jsonlines", "ndjson"});
}

/// Takes the runs of a trial reading, to say what it would give.
struct TriedRecords final : Records {
  std::map<std::pair<std::string, std::optional<Settings>>, std::pair<double, long>> totals;

  void add_run(Run run) override {
    auto& [sum, count] = totals[{run.system, origin()->setup.settings}];
    sum += run.score.value_or(0);
    count += run.score ? 1 : 0;
  }
  void add_ungraded_run(Run, const Trace*) override {}
  void add_system(SystemInfo) override {}
  void add_task(std::string_view, TaskInfo) override {}
  void warn(std::string) override {}
};

/// Chooses a file's grid and its reading, and reads it.
class TableReader {
 public:
  std::optional<RowReader> rows;
  std::optional<std::string> why_unread;
  bool is_surely_table = false;

  TableReader(InputFile& file, TableKind wanted, bool is_named, Records& records)
      : file_(file),
        wanted_(wanted),
        is_named_(is_named),
        records_(records),
        choices_(records.request.columns) {}

  void read() {
    read_grids(file_, records_.request, choices_,
               [this](std::span<const Grid> grids) { return choose(grids); });
  }

 private:
  using Choices = std::vector<std::string>;

  /// A file named tasks.* or systems.* that describes those holds what its name says, even if
  /// another column looks like scores.
  [[nodiscard]] Reading reading_of(const Grid& grid, const ColumnChoices& choices) const {
    const std::string stem = stem_of(file_);
    Reading reading = account_for(grid, wanted_, choices, records_.request.task_ids);
    const auto score = reading.index[Field::score];
    if (wanted_ != TableKind::unknown || (stem != "tasks" && stem != "systems") ||
        (score && column_name(grid.header[*score])))
      return reading;
    Reading named = account_for(grid, stem == "tasks" ? TableKind::tasks : TableKind::systems,
                                choices, records_.request.task_ids);
    named.is_plain = stem == "systems" ? !named.index[Field::task]
                                       : named.index[Field::text] || named.index[Field::category];
    return named.kind != TableKind::unknown && (named.is_plain || reading.kind != TableKind::runs)
               ? named
               : reading;
  }

  std::pair<const Grid*, RecordVisitor> choose(std::span<const Grid> grids) {
    std::vector<std::string> headings;
    for (const Grid& grid : grids) headings.append_range(grid.header.cells);
    choices_.add_remembered(file_.path(), headings);
    const std::string named = choices_.value_of(Field::rows);
    const bool has_named = std::ranges::contains(grids, named, &Grid::name);
    std::vector<std::pair<const Grid*, Reading>> readings;
    for (const Grid& grid : grids) {
      if (!has_named || grid.name == named)
        readings.emplace_back(&grid, reading_of(grid, choices_));
    }
    const auto runs_in = [](const auto& one) {
      return one.first->rows.size() * std::max(one.second.score_columns.size(), 1UZ);
    };
    // Where headings do not tell, a small table beside a long one is a summary, or settings.
    const auto merit = [&](const auto& one) {
      const auto& [own, fit] = one;
      const bool may_fit = !fit.choices.empty() ||
                           fit.kind == (wanted_ == TableKind::unknown ? TableKind::runs : wanted_);
      return fit.is_headed()
                 ? std::tuple(fit.task_level, fit.is_own, fit.has_one_verdict_each,
                              own->rows.size() > 1, may_fit, 0UZ)
                 : std::tuple(0, fit.is_own && may_fit, may_fit,
                              fit.kind != TableKind::unknown || may_fit, false, runs_in(one));
    };
    std::ranges::stable_sort(readings, std::greater(), merit);
    if (readings.empty() && is_named_)
      fail("{}: is of no known format, and holds no rows", file_.name());
    if (readings.empty()) return {};
    auto& [grid, reading] = readings.front();
    std::vector<std::string> fitting;
    const auto is_rival = [&](const auto& other) {
      const auto& [own, fit] = other;
      const bool is_within = grid->name == "." || own->name.starts_with(grid->name);
      return merit(other) == merit(readings.front()) ||
             (!fit.is_headed() && fit.score_level > 0 && fit.is_own && !is_within &&
              reading.task_level < 3 &&
              (reading.is_headed() ? runs_in(other) > 2 * runs_in(readings.front())
                                   : 2 * runs_in(other) > runs_in(readings.front())));
    };
    const auto rivals = std::ranges::count_if(readings, is_rival);
    for (const auto& [own, unused] : readings | std::views::filter(is_rival)) {
      if (rivals > 1 || reading.kind == TableKind::unknown)
        list_readings(*own, rivals > 1 ? Choices{"rows=" + own->name} : Choices(), fitting);
    }
    if (reading.kind == TableKind::unknown || fitting.size() > 1)
      return refuse(*grid, reading,
                    rivals > 1 && !fitting.empty() ? "it holds more than one table" : reading.doubt,
                    fitting);
    if (!is_named_ &&
        !(reading.is_plain && (has_delimited_suffix(file_) || has_json_suffix(file_))) &&
        !is_keyed_results(*grid, reading)) {
      if (reading.kind == TableKind::runs && (grid->rows.size() > 1 || reading.score_level > 1) &&
          (reading.task_level > 1 || has_delimited_suffix(file_)))
        why_unread = "it may hold results; name the file itself to use it";
      if (reading.kind == TableKind::tasks && !reading.remarks.empty() &&
          has_delimited_suffix(file_))
        why_unread = reading.remarks.back();
      return {};
    }
    for (const auto& [other, own] : readings | std::views::drop(1)) {
      if (other->separator != 0 && !other->rows.empty() && wanted_ == TableKind::unknown)
        records_.warn(fmt::format(
            "{}, {} {}: another table starts here, and was left out; --column rows={} reads it",
            file_.name(), other->row_noun, other->header.line, shell_quoted(other->name)));
    }
    records_.request.columns.note_found(grid->header.cells);
    records_.request.columns.note_found(std::array{grid->name});
    is_surely_table = true;
    rows.emplace(file_, *grid, std::move(reading), records_);
    return {grid, [this](Cells cells, long line) { rows->add(cells, line); }};
  }

  /// py-irt's lines and graders' verdicts by task, which have no heading for the task.
  [[nodiscard]] bool is_keyed_results(const Grid& grid, const Reading& reading) const {
    const auto score = reading.index[Field::score];
    return reading.kind == TableKind::runs && !grid.keys.empty() && score &&
           (grid.header[*score] == "resolved" || file_.path().filename() == "eval_results.json" ||
            std::ranges::contains(grid.header.cells, "subject_id"));
  }

  std::pair<const Grid*, RecordVisitor> refuse(const Grid& grid, const Reading& reading,
                                               const std::string& doubt,
                                               std::span<const std::string> fitting) {
    const std::string listed =
        fitting.empty()
            ? ""
            : fmt::format(". These readings fit:\n{}\nAdd {} to keep the choice in a file",
                          fmt::join(fitting | std::views::take(12), "\n"),
                          option_name("remember_columns"));
    const bool is_unknown =
        !reading.index[Field::task] || (!reading.index[Field::score] && reading.choices.empty());
    const std::string place = grid.separator == 0 ? file_.name()
                                                  : fmt::format("{}, {} {}", file_.name(),
                                                                grid.row_noun, grid.header.line);
    is_surely_table = reading.is_headed() && reading.task_level == 3 && grid.rows.size() > 1 &&
                      (grid.separator != 0 || grid.name == ".") &&
                      !has_table_suffix(file_, {"md", "txt"});
    if (is_named_ || is_surely_table)
      fail("{}: {}{}{}", place,
           !is_unknown           ? ""
           : grid.separator == 0 ? "is JSON of no known format: "
                                 : "is no known format, or lacks its header: ",
           doubt, listed);
    if (has_delimited_suffix(file_) ? reading.index[Field::task] || reading.index[Field::score]
                                    : reading.is_headed())
      why_unread = doubt;
    return {};
  }

  /// Adds a line for each complete reading that starts with these choices: its flags, and its
  /// scores.
  void list_readings(const Grid& grid, const Choices& chosen,
                     std::vector<std::string>& lines) const {
    constexpr std::size_t most_choices = 4;
    TriedRecords tried;
    ColumnChoices choices = choices_;
    choices.add(chosen);
    const Reading reading = reading_of(grid, choices);
    for (Choices more : reading.choices) {
      more.insert_range(more.begin(), chosen);
      if (more.size() <= most_choices && lines.size() < 12) list_readings(grid, more, lines);
    }
    if (reading.kind != TableKind::runs || chosen.empty()) return;
    std::string outcome;
    try {
      RowReader reader(file_, grid, reading, tried);
      visit_rows(grid, [&](Cells cells, long line) { reader.add(cells, line); });
      for (const auto& [sum, count] : tried.totals | std::views::values | std::views::take(4))
        outcome += fmt::format("{}{:.1f}% of {}", outcome.empty() ? "" : ", ",
                               100 * sum / std::max(count, 1L), counted(count, "run"));
    } catch (const Error& error) {
      outcome = std::string_view(error.what()).contains("out of range")
                    ? "needs --column out_of=N"
                    : "has cells that are not scores";
    }
    std::string flags;
    for (const std::string_view choice : chosen) {
      const std::size_t value = choice.find('=') + 1;
      flags += fmt::format(" --column {}{}", choice.substr(0, value),
                           shell_quoted(choice.substr(value)));
    }
    lines.push_back(fmt::format(" {}   {}", flags, outcome));
  }

  InputFile& file_;
  TableKind wanted_;
  bool is_named_;
  Records& records_;
  ColumnChoices choices_;  ///< With any that were remembered for this table.
};

/// A bare list of task ids has no header, and no separators or markup. In one that the user did not
/// call a list, an id has no space either.
long read_bare_task_list(InputFile& file, bool is_wanted, Records& records) {
  const std::string_view text = trimmed_cell(file.head());
  std::string_view first = text.substr(0, text.find_first_of("\r\n"));
  const auto name = records.request.columns.name_of(first);
  const bool is_table = text.empty() || starts_like_json(text) || text.starts_with(zip_magic) ||
                        (name && name->field == Field::task);
  const bool is_list =
      is_wanted
          ? first.starts_with('#')
                ? !text.contains('|')
                : std::ranges::none_of(std::views::split(text, '\n') | std::views::take(30),
                                       [](auto line) {
                                         return !std::string_view(line).starts_with('#') &&
                                                std::string_view(line).find_first_of(",;\t|") !=
                                                    std::string_view::npos;
                                       })
          : !has_table_suffix(file, {"csv", "tsv", "json", "jsonl"}) &&
                first.size() < text.size() &&
                text.find_first_of(",;\t|\"<{") == std::string_view::npos &&
                (!text.contains(' ') || stem_of(file).contains("task"));
  if (is_table || !is_list) return -1;
  const Grid grid{.header = {0, {"task"}}};
  Reading reading{.kind = TableKind::tasks};
  reading.index[Field::task] = 0;
  RowReader reader(file, grid, reading, records);
  file.for_each_line([&](std::string_view line, long number) {
    if (!line.starts_with('#') && !line.starts_with("```"))
      reader.add(std::array{trimmed_cell(line)}, number);
  });
  return reader.finish();
}

long read_named(InputFile& file, TableKind wanted, Records& records) {
  const long listed = wanted == TableKind::systems
                          ? -1
                          : read_bare_task_list(file, wanted == TableKind::tasks, records);
  if (listed >= 0) return listed;
  TableReader reader(file, wanted, true, records);
  reader.read();
  return reader.rows->finish();
}

}  // namespace

void read_grids(InputFile& file, const ReadRequest& request, const ColumnChoices& choices,
                const GridChooser& choose) {
  const std::string_view head = trimmed_cell(file.head());
  if (file.head().starts_with(zip_magic)) {
    read_xlsx_grids(file, choices, choose);
  } else if (head.starts_with("<?xml") || head.starts_with("<testsuite")) {
    read_junit_grid(file, request, choose);
  } else if (starts_like_json(head)) {
    read_json_grids(file, choices, choose);
  } else {
    read_text_grids(file, choices, choose);
  }
}

void read_table(InputFile& file, Records& records) {
  if (read_named(file, TableKind::unknown, records) == 0)
    fail("{}: has a header but no rows", file.name());
}

FoundTable read_table_if_plain(InputFile& file, Records& records) {
  const bool is_json = has_json_suffix(file);
  // Logs are many and long, so under any other suffix the first line must look like a header.
  const std::string first_line =
      folded_name(file.head().substr(0, std::min(file.head().find('\n'), 1000UZ)));
  const bool is_text = has_table_suffix(file, {"csv", "tsv", "md", "txt"}) ||
                       first_line.contains("task") || first_line.contains("instance");
  if (starts_like_json(file.head()) ? !is_json
                                    : !is_text || trimmed_cell(file.head()).starts_with('<'))
    return {};
  TableReader reader(file, TableKind::unknown, false, records);
  try {
    reader.read();
  } catch (const Error& error) {
    // Any other file may be malformed, but a table's runs must not go missing.
    if (reader.is_surely_table) throw;
    const JsonHead& head = json_head(file);
    const bool has_runs = is_json ? head.has_any({"task", "task_id", "instance_id"})
                                  : has_delimited_suffix(file) && first_line.contains("task");
    if (has_runs && (is_json ? head.has_any({"score", "resolved", "passed", "reward"})
                             : first_line.contains("score")))
      throw;
    return {false, has_runs ? std::optional<std::string>(error.what()) : std::nullopt};
  }
  if (reader.rows) reader.rows->finish();
  return {reader.rows.has_value(), reader.why_unread};
}

void read_systems_file(InputFile& file, Records& records) {
  if (read_named(file, TableKind::systems, records) == 0) fail("{}: lists no systems", file.name());
}

void read_tasks_file(InputFile& file, Records& records) {
  if (read_named(file, TableKind::tasks, records) == 0) fail("{}: lists no tasks", file.name());
}

}  // namespace fewrun
