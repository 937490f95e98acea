#include "report/html/chart.hpp"

#include <fmt/format.h>

#include <cmath>

#include "fewrun/json.hpp"

namespace fewrun::report {
namespace {

/// Six decimals are finer than any screen, and take a third of the space in the page.
double drawn_precision(double value) { return std::round(value * 1e6) / 1e6; }

Json axis_data(const Axis& axis) {
  return {{"label", axis.label},
          {"unit", axis.unit},
          {"from", or_null(axis.from)},
          {"to", or_null(axis.to)},
          {"logarithmic", axis.logarithmic}};
}

Json mark_data(const Mark& mark) {
  Json data{{"x", drawn_precision(mark.x)}, {"y", drawn_precision(mark.y)}};
  if (mark.low) data["low"] = drawn_precision(*mark.low);
  if (mark.high) data["high"] = drawn_precision(*mark.high);
  if (!mark.tip.empty()) data["tip"] = mark.tip;
  if (!mark.label.empty()) data["label"] = mark.label;
  return data;
}

}  // namespace

std::string series_tone(int series) {
  return fmt::format("series{}{}", series % series_colours,
                     series / series_colours % 2 == 1 ? " dashed" : "");
}

Chart interval_chart(std::string title, Axis x, std::vector<Layer> spans) {
  const int rows = static_cast<int>(spans.size());
  const Axis y{"", "none", 0.6 - rows, 0.8};
  for (int row = 0; row < rows; ++row) spans[row].marks.front().y = -1.0 * row;
  if (x.unit == "points")
    spans.insert(spans.begin(), {"guide", "ink", "", {{0, *y.from}, {0, *y.to}}});
  return {std::move(title), std::move(x), y, std::move(spans), 70 + 48 * rows};
}

std::string chart_data(const Chart& chart) {
  Json layers = Json::array();
  for (const Layer& layer : chart.layers) {
    if (layer.marks.empty()) continue;
    Json marks = Json::array();
    for (const Mark& mark : layer.marks) marks.push_back(mark_data(mark));
    layers.push_back(
        {{"shape", layer.shape}, {"tone", layer.tone}, {"name", layer.name}, {"marks", marks}});
  }
  return json_text({{"title", chart.title},
                    {"x", axis_data(chart.x)},
                    {"y", axis_data(chart.y)},
                    {"height", chart.height},
                    {"layers", layers}});
}

}  // namespace fewrun::report
