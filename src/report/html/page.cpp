#include "report/html/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/hash2/sha2.hpp>
#include <utility>

#include "core/base64.hpp"
#include "core/resources.hpp"

namespace fewrun::report {
namespace {

/// Keeps the page of a very large benchmark quick to open.
constexpr int most_table_rows = 2000;

std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : printable(text)) {
    switch (letter) {
      case '&':
        html += "&amp;";
        break;
      case '<':
        html += "&lt;";
        break;
      case '>':
        html += "&gt;";
        break;
      case '\'':
        html += "&#39;";
        break;
      default:
        html += letter;
    }
  }
  return html;
}

/// Attributes are in single quotes throughout, which spares escaping the many double ones of JSON.
std::string element(std::string_view tag, std::string_view text, std::string_view style = "") {
  if (text.empty() && tag != "td" && tag != "th") return {};
  return fmt::format("<{0}{1}>{2}</{0}>", tag,
                     style.empty() ? "" : fmt::format(" class='{}'", style), escaped(text));
}

std::string_view page_resource(std::string_view name) {
  return std::ranges::find(resources(), name, &Resource::name)->content;
}

/// How a Content-Security-Policy names the one inline script or style that it allows.
std::string policy_hash(std::string_view content) {
  boost::hash2::sha2_256 hash;
  hash.update(content.data(), content.size());
  const auto digest = hash.result();
  return "sha256-" + to_base64(std::string(digest.begin(), digest.end()));
}

std::string column_style(const PageColumn& column) {
  return column.kind + (column.on_phone ? "" : " wide");
}

std::string cell_html(const PageColumn& column, const std::string& text) {
  if (column.kind != "share" || !text.ends_with('%')) {
    return element("td", text, column_style(column));
  }
  return fmt::format(
      "<td class='{0}'><svg aria-hidden='true'><rect width='{1}' height='100%'/></svg>"
      "<span>{1}</span></td>",
      column_style(column), escaped(text));
}

std::string table_html(const PageTable& table, const std::function<bool(int)>& is_shown) {
  std::string html = "<div class='table'><table><thead><tr>";
  for (const PageColumn& column : table.columns) {
    constexpr std::size_t longest_unbroken = 20;
    html += element("th", column.title,
                    column_style(column) + (column.title.size() > longest_unbroken ? " long" : ""));
  }
  html += "</tr></thead><tbody>\n";
  int previous = -1;
  for (int row = 0; row < std::ssize(table.rows); ++row) {
    if (!is_shown(row)) continue;
    html +=
        fmt::format("<tr class='{}{}'>", std::ranges::contains(table.marked, row) ? "marked" : "",
                    previous >= 0 && previous < row - 1 ? " after-gap" : "");
    for (std::size_t at = 0; at < table.columns.size(); ++at) {
      html += cell_html(table.columns[at], table.rows[row][at]);
    }
    html += "</tr>\n";
    previous = row;
  }
  return html + "</tbody></table></div>\n";
}

}  // namespace

Page::Page(std::string_view topic, std::string_view answer, std::string_view detail)
    : title_(answer),
      body_(fmt::format("<header>{}\n{}\n{}</header>\n", element("p", topic, "topic"),
                        element("h1", answer), element("p", detail, "detail"))) {}

void Page::tiles(const std::vector<Tile>& tiles) {
  body_ += "<dl class='tiles'>\n";
  for (const auto& [label, value, note] : tiles) {
    body_ += fmt::format("<div>{}{}{}</div>\n", element("dt", label), element("dd", value, "value"),
                         element("dd", note));
  }
  body_ += "</dl>\n";
}

void Page::warnings(const std::vector<std::string>& warnings) {
  if (warnings.empty()) return;
  body_ += "<aside>" + element("strong", warnings.size() > 1 ? "Warnings" : "Warning") + "<ul>\n";
  for (const std::string& warning : warnings) body_ += element("li", warning) + "\n";
  body_ += "</ul></aside>\n";
}

void Page::chapter(std::string_view title) { body_ += element("h2", title, "chapter") + "\n"; }

void Page::section(std::string_view title, std::string_view explanation) {
  body_ += element("h2", title) + "\n";
  note(explanation);
}

void Page::note(std::string_view text) { body_ += element("p", text) + "\n"; }

void Page::charts(const std::vector<Chart>& charts) {
  body_ += "<div class='charts'>\n";
  for (const Chart& chart : charts) {
    body_ += fmt::format(
        "<figure data-chart='{}'>{}<noscript>This chart needs JavaScript.</noscript></figure>\n",
        escaped(chart_data(chart)), charts.size() > 1 ? element("figcaption", chart.title) : "");
  }
  body_ += "</div>\n";
}

void Page::table(const PageTable& table) {
  const int rows = static_cast<int>(table.rows.size());
  if (rows == 0) return;
  // Folding away a row or two would save no room.
  const bool folded = rows > table.shown + 2;
  body_ += table_html(table, [&](int row) {
    if (!folded || table.marked.empty()) return !folded || row < table.shown;
    const int reach = table.shown / 2 / static_cast<int>(table.marked.size());
    return std::ranges::any_of(table.marked, [&](int at) { return std::abs(row - at) <= reach; });
  });
  if (!folded) return;
  body_ +=
      fmt::format("<details><summary>Show {} {}</summary>{}</details>\n",
                  rows > most_table_rows ? fmt::format("the first {} of", most_table_rows) : "all",
                  rows, table_html(table, [](int row) { return row < most_table_rows; }));
}

void Page::quote(std::string_view text) { body_ += element("blockquote", text) + "\n"; }

void Page::transcripts(const std::vector<Transcript>& transcripts) {
  body_ += "<div class='transcripts'>\n";
  for (const Transcript& transcript : transcripts) {
    body_ +=
        "<section>" + element("h3", transcript.title) + element("p", transcript.source, "source");
    for (const auto& [title, words, input, output, is_marked] : transcript.entries) {
      body_ +=
          fmt::format("<div class='{}'>{}{}{}{}</div>\n", is_marked ? "step matters" : "step",
                      element("h4", is_marked ? title + " · see here" : title), element("p", words),
                      element("pre", input, "input"), element("pre", output));
    }
    body_ += "</section>\n";
  }
  body_ += "</div>\n";
}

void Page::verbatim(std::string_view text) { body_ += element("pre", text) + "\n"; }

void Page::folded(std::string_view title, const std::function<void()>& write) {
  std::string above = std::exchange(body_, {});
  write();
  if (!body_.empty())
    above +=
        fmt::format("<details class='fold'>{}\n{}</details>\n", element("summary", title), body_);
  body_ = std::move(above);
}

std::string Page::html(const std::vector<std::string>& sources) const {
  const std::string_view style = page_resource("report/style.css");
  const std::string script =
      fmt::format("{}\n{}", page_resource("report/scales.js"), page_resource("report/charts.js"));
  std::string footer;
  for (const std::string& source : sources) footer += element("p", source);
  return fmt::format(fmt::runtime(page_resource("report/page.html")),
                     fmt::arg("title", escaped(title_)), fmt::arg("body", body_),
                     fmt::arg("footer", footer), fmt::arg("version", version()),
                     fmt::arg("style", style), fmt::arg("style_hash", policy_hash(style)),
                     fmt::arg("script", script), fmt::arg("script_hash", policy_hash(script)));
}

}  // namespace fewrun::report
