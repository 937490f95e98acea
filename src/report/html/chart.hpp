#pragma once

#include <optional>
#include <string>
#include <vector>

// A chart as plain data. resources/report/charts.js draws it at the width of the reader's screen.

namespace fewrun::report {

struct Axis {
  std::string label;
  /// How ticks are written: "count", "number", "dollars", "percent" or "points" (both of which take
  /// fractions), "outcome" (a task's score) or "none".
  std::string unit = "count";
  /// The axis reaches at least this far, and always as far as the data.
  std::optional<double> from;
  std::optional<double> to;
  bool logarithmic = false;  ///< Ignored unless all values are positive and span a wide range.
};

struct Mark {
  double x = 0;
  double y = 0;
  std::string tip;  ///< ReplayProgress when the mark is pointed at.
  std::optional<double> low;
  std::optional<double> high;
  std::string label;  ///< Always shown.
};

struct Layer {
  /// "dots", "bars", "line", "curve" (a line with dots), "guide" (a dashed line), "band" (low to
  /// high, along x), "rows" or "columns" (the whole plot between low and high, of y or of x),
  /// "target" (a large dot, with an interval on y) or "span" (with one on x).
  std::string shape;
  /// "accent", "ink", "muted", "good", "bad", or what `series_tone` gives.
  std::string tone;
  std::string name;  ///< For the legend; may be empty.
  std::vector<Mark> marks;
};

struct Chart {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Layer> layers;  ///< Bottom first.
  int height = 300;           ///< In pixels.
};

/// The style sheet has this many colours that can be told apart; further series repeat them dashed.
inline constexpr int series_colours = 7;
std::string series_tone(int series);

/// One "span" below another. It sets their marks' y. An axis of points gets a guide at 0.
Chart interval_chart(std::string title, Axis x, std::vector<Layer> spans);

/// The JSON that charts.js reads.
std::string chart_data(const Chart& chart);

}  // namespace fewrun::report
