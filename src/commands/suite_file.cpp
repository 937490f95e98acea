#include "commands/suite_file.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "core/names.hpp"
#include "fewrun/error.hpp"
#include "fewrun/proxy_calibration.hpp"
#include "files/tables/cells.hpp"
#include "files/tables/grid.hpp"
#include "files/walker.hpp"
#include "files/yaml.hpp"

namespace fewrun::commands {
namespace {

/// One benchmark's keys and values, as written.
struct SuiteEntry {
  long line = 0;
  std::vector<std::pair<std::string, std::string>> fields;
};

bool is_calibration_key(std::string_view key) { return folded_name(key) == "calibration"; }

SuiteEntry entry_of(const YAML::Node& node, const std::string& name) {
  SuiteEntry entry{node.Mark().line + 1L};
  if (!name.empty()) entry.fields.emplace_back("name", name);
  if (node.IsScalar()) entry.fields.emplace_back("calibration", node.Scalar());
  if (!node.IsMap()) return entry;
  for (const auto& field : node) {
    if (!field.second.IsNull())
      entry.fields.emplace_back(field.first.as<std::string>(), yaml_command(field.second));
  }
  return entry;
}

/// The benchmarks are a list, or a map by name; at the top, or under the key "benchmarks".
std::vector<SuiteEntry> entries_of_document(InputFile& file) {
  std::vector<SuiteEntry> entries;
  try {
    const YAML::Node document = YAML::Load(file.read_all());
    const YAML::Node inner = yaml_field(document, "benchmarks");
    const YAML::Node listed = inner.IsNull() ? document : inner;
    for (const auto& item : listed)
      entries.push_back(listed.IsMap() ? entry_of(item.second, item.first.as<std::string>())
                                       : entry_of(item, ""));
  } catch (const YAML::Exception& error) {
    fail("{}:{}: must list a suite's benchmarks: {}", file.name(), error.mark.line + 1, error.msg);
  }
  if (entries.empty()) fail("{}: lists no benchmarks", file.name());
  return entries;
}

std::vector<SuiteEntry> entries_of_table(InputFile& file) {
  const std::optional<HeaderPlace> header = find_header(file, [](Cells cells) {
    const auto is_task_key = [](std::string_view key) {
      return folded_name(key).starts_with("task");
    };
    return std::ranges::any_of(cells, is_calibration_key) &&
           std::ranges::none_of(cells, is_task_key);
  });
  std::vector<SuiteEntry> entries;
  if (!header) return entries;
  std::vector<std::string> headings;
  for_each_csv_record(file, header->separator, header->line, [&](Cells cells, long line) {
    if (line == header->line) return headings.assign(cells.begin(), cells.end());
    if (is_blank_or_remark(cells)) return;
    SuiteEntry& entry = entries.emplace_back(line);
    for (std::size_t at = 0; at < cells.size(); ++at) {
      if (cells[at].empty()) continue;
      if (at >= headings.size())
        fail("{}:{}: has more cells than there are headings; put the command in double quotes",
             file.name(), line);
      if (!headings[at].empty()) entry.fields.emplace_back(headings[at], cells[at]);
    }
  });
  if (entries.empty()) fail("{}: lists no benchmarks", file.name());
  return entries;
}

ListedBenchmark benchmark_of(const SuiteEntry& entry, const std::filesystem::path& file) {
  ListedBenchmark listed;
  const std::map<std::string, std::string*> texts{{"calibration", &listed.calibration.name},
                                                  {"name", &listed.name},
                                                  {"benchmark", &listed.name},
                                                  {"command", &listed.command},
                                                  {"cmd", &listed.command},
                                                  {"gradecommand", &listed.grade_command},
                                                  {"gradecmd", &listed.grade_command},
                                                  {"harness", &listed.harness},
                                                  {"harnessargs", &listed.harness_arguments}};
  for (const auto& [key, value] : entry.fields) {
    const std::string folded = folded_name(key);
    if (const auto text = texts.find(folded); text != texts.end()) {
      *text->second = value;
      continue;
    }
    if (folded != "weight" && folded != "costpertask") {
      fail(
          "{}:{}: '{}' is none of calibration, name, weight, command, grade_command, harness, "
          "harness_args and cost_per_task",
          file.string(), entry.line, key);
    }
    const std::string_view digits = std::string_view(value).substr(value.starts_with('$') ? 1 : 0);
    const bool is_percentage = digits.ends_with('%');
    const std::optional<double> number =
        comma_number(std::string(digits.substr(0, digits.size() - (is_percentage ? 1 : 0))));
    if (!number || *number < 0)
      fail("{}:{}: {} is {}, but must be a positive number", file.string(), entry.line, key,
           shown_cell(value));
    (folded == "weight" ? listed.weight : listed.cost_per_task.emplace()) =
        *number / (is_percentage ? 100 : 1);
  }
  listed.name = name_cell(listed.name);
  std::string& calibration = listed.calibration.name;
  if (calibration.empty())
    fail("{}:{}: the benchmark has no calibration", file.string(), entry.line);
  if (const auto beside = file.parent_path() / calibration;
      std::filesystem::is_regular_file(beside) || shipped_editions(calibration).empty())
    calibration = beside;
  return listed;
}

std::vector<ListedBenchmark> benchmarks_in_file(const Input& input) {
  constexpr std::uintmax_t most_bytes = 256 << 10;
  const std::string suffix = folded_name(std::filesystem::path(input.name).extension().native());
  const bool is_yaml = suffix == "yaml" || suffix == "yml";
  if (!input.data && std::filesystem::file_size(input.name) > most_bytes) {
    if (is_yaml) fail("{}: is larger than the 256 KiB that a suite file may have", input.name);
    return {};
  }
  InMemoryInputs in_memory;
  std::vector<ListedBenchmark> listed;
  walk(input.add_to(in_memory), in_memory, [&](InputFile& file, bool is_named) {
    if (!is_named) return;
    const std::string_view head = trimmed_cell(file.head());
    const bool is_json = head.starts_with('{') || head.starts_with('[');
    if (is_json && !is_yaml && !head.contains("\"calibration\":") &&
        !head.contains("\"calibration\" :"))
      return;
    for (const SuiteEntry& entry :
         is_yaml || is_json ? entries_of_document(file) : entries_of_table(file))
      listed.push_back(benchmark_of(entry, input.name));
  });
  return listed;
}

}  // namespace

std::vector<ListedBenchmark> listed_benchmarks(const Input& input) {
  std::vector<ListedBenchmark> listed;
  for (const Input& part : input.parts) listed.push_back({part});
  if (!listed.empty() || input.calibration || input.proxy) return listed;
  if (input.data || std::filesystem::is_regular_file(input.name))
    return names_calibration(input.name) || names_proxy_calibration(input.name)
               ? listed
               : benchmarks_in_file(input);
  if (!input.name.contains(',') || std::filesystem::exists(input.name)) return listed;
  for (const auto& word : std::views::split(input.name, ',')) {
    if (const std::string_view name = trimmed_cell(std::string_view(word)); !name.empty())
      listed.push_back({{std::string(name)}});
  }
  return listed;
}

}  // namespace fewrun::commands
