#include "text/trace_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "text/secrets.hpp"

namespace fewrun::text {
namespace {

/// Bounds on the bytes kept of a step's reasoning, arguments or result. The upper one is PTA-IRT's.
constexpr std::size_t longest_step_part = 2000;
constexpr std::size_t shortest_step_part = 250;

bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

std::string without_middle(std::string_view text, std::size_t bytes) {
  constexpr std::string_view gap = " [...] ";
  if (text.size() <= bytes) return std::string(text);
  const std::size_t half = (std::max(bytes, gap.size()) - gap.size()) / 2;
  return fmt::format("{}{}{}", head_of(text, half), gap, tail_of(text, half));
}

std::string joined_steps(const std::vector<Step>& steps, std::size_t part_bytes) {
  std::string text;
  const auto add = [&](std::string_view label, std::string_view part) {
    if (!part.empty()) text += fmt::format("{}: {}\n", label, without_middle(part, part_bytes));
  };
  for (const Step& step : steps) {
    add("Agent", step.reasoning);
    const bool both = !step.tool.empty() && !step.arguments.empty();
    add("Action", step.tool + (both ? " " : "") + step.arguments);
    add(step.failed ? "Error" : "Result", step.result);
  }
  return text;
}

}  // namespace

std::string_view head_of(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  while (bytes > 0 && continues_character(text[bytes])) --bytes;
  return text.substr(0, bytes);
}

std::string_view tail_of(std::string_view text, std::size_t bytes) {
  if (text.size() <= bytes) return text;
  std::size_t start = text.size() - bytes;
  while (start < text.size() && continues_character(text[start])) ++start;
  return text.substr(start);
}

std::string excerpt(std::string_view text, std::size_t bytes) {
  // Mask before cutting, because half of a secret would no longer be recognised.
  return without_middle(mask_secrets(text), bytes);
}

std::string steps_text(const Trace& trace, std::size_t bytes) {
  std::vector<Step> steps;
  steps.reserve(trace.steps.size());
  for (const Step& step : trace.steps) {
    steps.push_back({.reasoning = excerpt(step.reasoning, longest_step_part),
                     .tool = excerpt(step.tool, longest_step_part),
                     .arguments = excerpt(step.arguments, longest_step_part),
                     .result = excerpt(step.result, longest_step_part),
                     .failed = step.failed});
  }
  for (std::size_t part_bytes = longest_step_part;; part_bytes /= 2) {
    const std::string text = joined_steps(steps, part_bytes);
    if (text.size() <= bytes || part_bytes <= shortest_step_part)
      return without_middle(text, bytes);
  }
}

}  // namespace fewrun::text
