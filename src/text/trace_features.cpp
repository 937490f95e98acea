#include "text/trace_features.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "text/hashed_words.hpp"

namespace fewrun::text {
namespace {

/// Keeps only the start of a text, so that one pasted file does not dominate a trace's features.
std::string_view truncated(std::string_view text, std::size_t bytes = 4000) {
  return text.substr(0, bytes);
}

/// "src/app.py" or "notes.txt", but not "3.14" or "e.g".
bool looks_like_file(std::string_view word) {
  const std::size_t dot = word.rfind('.');
  if (dot == std::string_view::npos || dot < 2) return false;
  const std::string_view extension = word.substr(dot + 1);
  return !extension.empty() && extension.size() <= 5 && extension[0] >= 'a' && extension[0] <= 'z';
}

/// Adds the base name of each file in `text`. Folders are dropped, since harnesses mount the same
/// repository in different places.
void add_file_names(std::string_view text, HashedWords& files) {
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find_first_of(" \t\r\n\"'`,;:=()[]{}<>|/\\"));
    if (looks_like_file(word)) files.add_term(word);
    text.remove_prefix(std::min(word.size() + 1, text.size()));
  }
}

/// Returns the number of changed lines.
int add_patch(std::string_view patch, HashedWords& changes, HashedWords& files) {
  int changed = 0;
  for (const auto part : std::views::split(patch, '\n')) {
    const std::string_view line(part);
    if (line.starts_with("+++ ") || line.starts_with("--- ")) {
      add_file_names(line, files);
    } else if (line.starts_with('+') || line.starts_with('-')) {
      if (++changed <= 500) changes.add(truncated(line));
    }
  }
  return changed;
}

struct WordBlock {
  int size;
  float weight;
};

/// Actions, reasoning, layout, the last result, files and changes.
constexpr std::array<WordBlock, 6> word_blocks{
    {{224, 1}, {256, 1}, {128, 1}, {63, 0.5F}, {32, 0.5F}, {80, 1}}};
/// A term's lowest bits are its entry in the vector and its sign. The rest tell it from others.
constexpr unsigned place_bits = 11;

constexpr float counts_weight = 0.7F;
constexpr std::size_t behaviour_count = 17;
constexpr int calls_entry = 0;
constexpr int empty_results_entry = 9;

/// Returns log counts and per-call rates, scaled so that all vary about equally between systems.
std::vector<float> behaviour_counts(const Trace& trace, int changed_lines) {
  double calls = 0;
  double failures = 0;
  double empty_results = 0;
  double reasoning_bytes = 0;
  double argument_bytes = 0;
  double result_bytes = 0;
  double context_bytes = 0;  // Each step reads all that came before it.
  bool ended_in_failure = false;
  std::unordered_set<std::string> actions;
  std::unordered_set<std::string_view> tools;
  std::unordered_set<std::string_view> results;
  for (const Step& step : trace.steps) {
    context_bytes += trace.instruction.size() + reasoning_bytes + argument_bytes + result_bytes;
    reasoning_bytes += step.reasoning.size();
    if (step.tool.empty()) continue;
    ++calls;
    failures += step.failed ? 1 : 0;
    ended_in_failure = step.failed;
    empty_results += step.result.size() < 3 ? 1 : 0;
    argument_bytes += step.arguments.size();
    result_bytes += step.result.size();
    actions.insert(step.tool + ' ' + step.arguments);
    tools.insert(step.tool);
    results.insert(step.result);
  }

  const auto per_call = [&](double count) { return count / std::max(calls, 1.0); };
  const auto log_of = [](double count) { return std::log1p(std::max(count, 0.0)); };
  const auto tokens = [](const std::optional<std::int64_t>& stated, double bytes) {
    return stated ? static_cast<double>(*stated) : bytes / 4;
  };
  const double repeats = calls - actions.size();
  const std::array<double, behaviour_count> counts{
      log_of(calls),
      calls == 0 ? 1.0 : 0.0,
      log_of(tools.size()),
      log_of(failures),
      per_call(failures),
      ended_in_failure ? 1.0 : 0.0,
      log_of(repeats),
      per_call(repeats),
      per_call(calls - results.size()),
      per_call(empty_results),
      log_of(reasoning_bytes) / 4,
      log_of(per_call(argument_bytes)) / 2,
      log_of(result_bytes) / 4,
      log_of(changed_lines) / 4,
      log_of(tokens(trace.input_tokens, context_bytes)) / 8,
      log_of(tokens(trace.output_tokens, reasoning_bytes + argument_bytes)) / 8,
      log_of(trace.cost_usd.value_or(0)) / 2,
  };
  return {counts.begin(), counts.end()};
}

}  // namespace

VectorSpace feature_space() { return {.kind = "features", .encoder = "fewrun-features-1"}; }

TraceVector trace_features(const Trace& trace, bool with_terms) {
  HashedWords actions;
  HashedWords reasoning(Tokens::prose);
  HashedWords layout(Tokens::structure);
  HashedWords files;
  std::string_view last_result;
  for (const Step& step : trace.steps) {
    reasoning.add(truncated(step.reasoning));
    layout.add(truncated(step.reasoning));
    if (step.tool.empty()) continue;
    actions.add(step.tool + ' ' + std::string(truncated(step.arguments)));
    add_file_names(truncated(step.arguments), files);
    last_result = step.result;
  }
  HashedWords ending;
  ending.add(truncated(last_result, 2000));
  HashedWords changes;
  const int changed_lines = add_patch(trace.patch, changes, files);

  TraceVector features{.space = feature_space()};
  for (const auto [words, block] : std::views::zip(
           std::array{&actions, &reasoning, &layout, &ending, &files, &changes}, word_blocks)) {
    const std::size_t first = features.values.size();
    for (const float value : words->vector(block.size))
      features.values.push_back(block.weight * value);
    if (!with_terms) continue;
    for (const auto [hash, slot, is_positive] : words->terms(block.size)) {
      features.terms.push_back(static_cast<std::uint32_t>(hash >> (32 + place_bits) << place_bits |
                                                          (first + slot) << 1U |
                                                          std::size_t{is_positive}));
    }
  }
  for (const float count : behaviour_counts(trace, changed_lines))
    features.values.push_back(counts_weight * count);
  features.terms.shrink_to_fit();
  return features;
}

std::vector<float> features_with_only(std::span<const float> features,
                                      std::span<const std::uint32_t> terms,
                                      const std::function<bool(std::uint32_t)>& kept,
                                      Random random) {
  std::vector<float> values(features.size());
  std::ranges::copy(features.last(behaviour_count), values.end() - behaviour_count);
  const auto slot_of = [](std::uint32_t term) { return term % (1U << place_bits) >> 1U; };
  for (std::size_t first = 0; const auto [size, weight] : word_blocks) {
    // The blocks' terms come one after another.
    int replaced = 0;
    for (; !terms.empty() && slot_of(terms.front()) < first + size; terms = terms.subspan(1)) {
      if (kept(terms.front())) {
        values[slot_of(terms.front())] += (terms.front() & 1U) != 0 ? 1 : -1;
      } else {
        ++replaced;
      }
    }
    while (replaced-- > 0) {
      const std::size_t slot = first + random.below(size);
      values[slot] += random.chance(0.5) ? 1 : -1;
    }
    scale_to_length(std::span(values).subspan(first, size), weight);
    first += size;
  }
  return values;
}

bool shows_damage(std::span<const float> features) {
  if (features.size() < behaviour_count) return false;
  const std::span counts = features.last(behaviour_count);
  const double calls = std::round(std::expm1(counts[calls_entry] / counts_weight));
  return calls == 0 || (calls >= 3 && counts[empty_results_entry] / counts_weight > 0.99F);
}

}  // namespace fewrun::text
