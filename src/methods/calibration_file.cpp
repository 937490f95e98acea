#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/file_io.hpp"
#include "core/names.hpp"
#include "core/resources.hpp"
#include "core/stored_format.hpp"
#include "fewrun/calibration.hpp"
#include "fewrun/error.hpp"
#include "methods/curves/curve_storage.hpp"
#include "methods/method.hpp"

namespace fewrun {
namespace {

constexpr int calibration_version = 2;

/// Seven decimals keep the file short, and exceed the precision of the data.
Json rounded(std::optional<double> value) {
  return value ? Json(std::round(*value * 1e7) / 1e7) : Json();
}

std::optional<double> optional_number(const Json& value) {
  return value.is_null() ? std::nullopt : std::optional(value.get<double>());
}

Calibration calibration_from_json(const Json& saved) {
  Calibration calibration{.benchmark = saved.at("benchmark"),
                          .benchmark_version = saved.at("benchmark_version"),
                          .date = saved.at("date"),
                          .credits = saved.at("credits"),
                          .repeated_trials = saved.at("repeated_trials"),
                          .method = saved.at("method")};
  for (const Json& task : saved.at("tasks")) {
    calibration.tasks.push_back({task.at("id"), optional_number(task.at("pass_rate")),
                                 optional_number(task.at("cost_usd")), task.value("category", "")});
  }
  for (const Json& entry : saved.at("references")) {
    calibration.references.push_back(
        {.system = {entry.at("name"), entry.at("model"), entry.at("family"), entry.at("harness"),
                    entry.at("date")},
         .score = entry.at("score"),
         .tasks_run = entry.at("tasks_run")});
  }
  const Method& method = find_method(calibration.method);
  calibration.model =
      saved.at("version") == 1
          ? method.load(upgrade_curves(saved.at("model"), group_tasks(calibration.tasks)))
          : method.load(saved.at("model"));
  if (calibration.tasks.empty() ||
      calibration.model->task_count() != std::ssize(calibration.tasks) ||
      !std::ranges::is_sorted(calibration.tasks, {}, &TaskSummary::id)) {
    fail("its tasks are not the ones that it was fitted to");
  }
  return calibration;
}

/// Each shipped calibration under its name.
std::vector<Resource> shipped_files() {
  constexpr std::string_view folder = "calibrations/";
  std::vector<Resource> files;
  for (auto [name, content] : resources()) {
    if (!name.starts_with(folder)) continue;
    name.remove_prefix(folder.size());
    files.push_back({name.substr(0, name.rfind('.')), content});
  }
  return files;
}

std::optional<std::string_view> shipped_content(std::string_view name) {
  for (const Resource& file : shipped_files()) {
    if (names_match(file.name, name)) return file.content;
  }
  return std::nullopt;
}

}  // namespace

// Each task and reference gets its own line, so that a committed calibration has a readable diff.
std::string calibration_text(const Calibration& calibration) {
  std::vector<std::string> tasks;
  for (const TaskSummary& task : calibration.tasks) {
    Json line{{"id", task.id},
              {"pass_rate", rounded(task.pass_rate)},
              {"cost_usd", rounded(task.cost_usd)}};
    if (!task.category.empty()) line["category"] = task.category;
    tasks.push_back(json_text(line));
  }
  std::vector<std::string> references;
  for (const auto& [system, score, tasks_run] : calibration.references) {
    references.push_back(json_text({{"name", system.name},
                                    {"model", system.model},
                                    {"family", system.family},
                                    {"harness", system.harness},
                                    {"date", system.date},
                                    {"score", rounded(score)},
                                    {"tasks_run", tasks_run}}));
  }
  return fmt::format(
      "{{\"format\":{},\"version\":{},\n\"benchmark\":{},\"benchmark_version\":{},\"date\":{},"
      "\n"
      "\"credits\":{},\n\"repeated_trials\":{},\n\"tasks\":[\n{}],\n\"references\":[\n{}],\n"
      "\"method\":{},\n\"model\":{}}}\n",
      calibration_format, calibration_version, json_text(calibration.benchmark),
      json_text(calibration.benchmark_version), json_text(calibration.date),
      json_text(calibration.credits), calibration.repeated_trials, fmt::join(tasks, ",\n"),
      fmt::join(references, ",\n"), json_text(calibration.method),
      json_text(calibration.model->save()));
}

Calibration parse_calibration(std::string_view text, const std::string& name) {
  if (text.contains(proxy_calibration_format)) {
    fail("{}: is a proxy calibration, for the `fewrun proxy` commands", name);
  }
  if (!text.contains(calibration_format)) {
    fail("{}: is not a calibration; `fewrun fit SOURCE -o FILE` makes one", name);
  }
  return read_versioned_json(text, name, "calibration", calibration_version, calibration_from_json);
}

void save_calibration(const Calibration& calibration, const std::filesystem::path& path) {
  write_file_atomically(path, calibration_text(calibration));
}

Calibration open_calibration(const std::string& file_or_name) {
  if (std::filesystem::exists(file_or_name) && !std::filesystem::is_directory(file_or_name)) {
    return parse_calibration(read_file(file_or_name), file_or_name);
  }
  if (const auto content = shipped_content(file_or_name)) {
    return parse_calibration(*content, file_or_name);
  }
  fail("{}: there is no such calibration file, and the shipped ones are {}", file_or_name,
       fmt::join(shipped_calibrations(), ", "));
}

bool names_calibration(const std::string& file_or_name) {
  if (!std::filesystem::exists(file_or_name)) return shipped_content(file_or_name).has_value();
  return file_has_format(file_or_name, calibration_format);
}

std::vector<std::string> shipped_calibrations() {
  std::vector<std::string> names;
  for (const Resource& file : shipped_files()) names.emplace_back(file.name);
  return names;
}

}  // namespace fewrun
