#pragma once

#include <string>

#include "fewrun/compare.hpp"
#include "report/comparison_answer.hpp"

namespace fewrun::report {

/// Rows that the text, the Markdown and the page all show, where they apply: what tasks
/// not shared add, the costs and what a verdict would take.
TextRows comparison_remarks(const CompareResult& result, const std::array<std::string, 2>& names);

ComparisonAnswer answer_of(const CompareResult& result);

}  // namespace fewrun::report
