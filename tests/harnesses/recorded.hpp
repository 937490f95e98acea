#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "harnesses/inputs.hpp"
#include "support/scratch.hpp"

namespace fewrun::test {

/// What the readers find under a path, before any of it is joined.
struct Recorded : Records {
  std::vector<Run> runs;
  std::vector<Run> attempts;
  std::vector<Trace> traces;
  std::vector<SystemInfo> systems;
  std::vector<TaskInfo> tasks;
  std::vector<std::string> warnings;

  explicit Recorded(const std::filesystem::path& path) { read_inputs({.paths = {path}}, *this); }

  void add_run(Run run) override { runs.push_back(std::move(run)); }
  void add_ungraded_run(Run run, const Trace* trace) override {
    attempts.push_back(std::move(run));
    if (trace != nullptr) traces.push_back(*trace);
  }
  void add_system(SystemInfo system) override { systems.push_back(std::move(system)); }
  void add_task(std::string_view /*benchmark*/, TaskInfo task) override {
    tasks.push_back(std::move(task));
  }
  void warn(std::string message) override { warnings.push_back(std::move(message)); }
};

inline long tool_calls(const Trace& trace) {
  return std::ranges::count_if(trace.steps, [](const Step& step) { return !step.tool.empty(); });
}

inline std::string whole_text(const Trace& trace) {
  std::string text = trace.instruction + trace.patch;
  for (const Step& step : trace.steps) {
    text += '\n' + step.reasoning + '\n' + step.tool + '\n' + step.arguments + '\n' + step.result;
  }
  return text;
}

}  // namespace fewrun::test
