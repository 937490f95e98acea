#include "files/tables/column_choices.hpp"

#include <fmt/ranges.h>

#include <map>
#include <ranges>

#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "files/tables/cells.hpp"

namespace fewrun {
namespace {

Field chosen_field(std::string_view assignment) {
  using enum Field;
  static const std::map<std::string, Field> fields{{"system", system},
                                                   {"task", task},
                                                   {"suite", suite},
                                                   {"trial", trial},
                                                   {"score", score},
                                                   {"cost_usd", cost},
                                                   {"benchmark", benchmark},
                                                   {"benchmark_version", version},
                                                   {"fault", fault},
                                                   {"fault_detail", error},
                                                   {"model", model},
                                                   {"family", family},
                                                   {"harness", harness},
                                                   {"date", date},
                                                   {"text", text},
                                                   {"category", category},
                                                   {"position", position},
                                                   {"setting", setting},
                                                   {"steps", steps},
                                                   {"tokens", tokens},
                                                   {"input_tokens", input_tokens},
                                                   {"output_tokens", output_tokens},
                                                   {"ignore", ignored}};
  const std::size_t equals = assignment.find('=');
  if (equals != std::string_view::npos && equals + 1 < assignment.size()) {
    const std::string_view name = trimmed_cell(assignment.substr(0, equals));
    if (const auto* known = find_named(fields, name, [](const auto& one) { return one.first; }))
      return known->second;
    if (const std::optional<ColumnName> usual = column_name(name)) return usual->field;
  }
  fail("{} is '{}', but must be FIELD=HEADING, with one of the fields {}", option_name("column"),
       assignment, fmt::join(std::views::keys(fields), ", "));
}

}  // namespace

ColumnChoices::ColumnChoices(std::span<const std::string> assignments,
                             std::span<const std::string> metrics) {
  for (const std::string& assignment : assignments) {
    choices_.emplace_back(chosen_field(assignment),
                          name_cell(assignment.substr(assignment.find('=') + 1)), assignment);
  }
  for (const std::string& metric : metrics) choices_.emplace_back(Field::score, metric);
}

std::optional<ColumnName> ColumnChoices::name_of(std::string_view heading) const {
  const Choice* chosen = find_named(choices_, heading, &Choice::heading, NameMatch::normalized);
  return chosen == nullptr ? column_name(heading)
                           : ColumnName{chosen->field, ColumnName::chosen_rank};
}

std::vector<std::string> ColumnChoices::headings() const {
  return {std::from_range, choices_ | std::views::transform(&Choice::heading)};
}

void ColumnChoices::note_found(std::span<const std::string> headings) {
  if (!choices_.empty()) found_.insert_range(headings);
}

void ColumnChoices::require_all_found() const {
  for (const Choice& choice : choices_) {
    if (choice.assignment.empty() ||
        find_named(found_, choice.heading, {}, NameMatch::normalized) != nullptr)
      continue;
    fail("{}: no table has that column{}", option_name("column", choice.assignment),
         found_.empty() ? "" : "; they have " + abbreviated_list(found_));
  }
}

}  // namespace fewrun
