#pragma once

#include <string>

#include "fewrun/rank.hpp"
#include "report/comparison_answer.hpp"

// The tables of a suite, which the text, the Markdown and the pages share. The first row is the
// heading, and users' names pass through `quote`.

namespace fewrun::report {

using Quote = std::string (*)(std::string_view name);
inline std::string unquoted(std::string_view name) { return std::string(name); }

TextRows suite_table(const SuiteEstimate& result, Quote quote = unquoted);
/// Labels and their values: how the table was made.
TextRows suite_facts(const SuiteEstimate& result, Quote quote = unquoted);
/// What the results call the target, or "This system".
std::string suite_system(const SuiteEstimate& result);
std::string suite_stop_text(const SuiteRun& result);

ComparisonAnswer answer_of(const SuiteComparison& result);
TextRows suite_table(const SuiteComparison& result, Quote quote = unquoted);
TextRows suite_table(const SuiteRanking& ranking);

}  // namespace fewrun::report
