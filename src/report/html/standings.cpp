#include "report/html/standings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/lineage.hpp"
#include "core/names.hpp"
#include "core/run_table.hpp"

namespace fewrun::report {
namespace {

/// A reference, or else the entrant with this index.
struct LeaderboardRow {
  double score = 0;
  const SystemInfo* reference = nullptr;
  int entrant = -1;
};

std::vector<LeaderboardRow> best_first(const std::vector<ReferenceSummary>& references,
                                       const std::vector<Entrant>& entrants) {
  std::vector<LeaderboardRow> standings;
  standings.reserve(entrants.size() + references.size());
  for (int at = 0; at < std::ssize(entrants); ++at) {
    standings.push_back({.score = entrants[at].estimate.score, .entrant = at});
  }
  for (const ReferenceSummary& other : references)
    standings.push_back({other.score, &other.system});
  std::ranges::stable_sort(standings, std::greater(), &LeaderboardRow::score);
  return standings;
}

/// Systems that tie share the better rank.
int rank_among(const std::vector<LeaderboardRow>& standings, double score) {
  const auto is_ahead = [&](const LeaderboardRow& other) { return other.score > score + 1e-6; };
  return 1 +
         static_cast<int>(std::ranges::partition_point(standings, is_ahead) - standings.begin());
}

Chart leaderboard_chart(const std::vector<LeaderboardRow>& standings,
                        const std::vector<Entrant>& entrants) {
  Chart chart{.title = "Scores by rank",
              .x = {.label = "Rank", .from = 1},
              .y = {.label = "Score", .unit = "percent"}};
  Layer references{"dots", entrants.empty() ? "accent" : "muted",
                   entrants.empty() ? "" : "References"};
  std::vector<Layer> targets;
  double place = 0;
  for (const auto& [score, reference, entrant] : standings) {
    ++place;
    if (reference != nullptr) {
      references.marks.push_back({place, score, reference->name + "\n" + percent(score)});
      continue;
    }
    const auto& [name, estimate, position] = entrants[entrant];
    const Mark mark{place,
                    score,
                    fmt::format("{}\n{} ({})", name, percent(score), percent_range(estimate)),
                    estimate.low,
                    estimate.high,
                    name + " · " + percent(score)};
    const std::string tone = series_tone(entrant);
    if (entrants.size() == 1) {
      chart.layers.push_back({"rows", tone, interval_title(estimate.level), {mark}});
    }
    targets.push_back({"target", tone, "", {mark}});
  }
  chart.layers.push_back(references);
  chart.layers.append_range(targets);
  return chart;
}

std::string table_name(const Entrant& entrant) {
  return entrant.name + (entrant.estimate.half_width() > 0 ? ", estimated" : "");
}

PageTable leaderboard_table(const std::vector<LeaderboardRow>& standings,
                            const std::vector<Entrant>& entrants) {
  const bool dated = std::ranges::any_of(standings, [](const LeaderboardRow& one) {
    return one.reference != nullptr && !one.reference->date.empty();
  });
  PageTable table{.columns = {{"Rank", "place"}, {"System", "name"}, {"Score", "share"}},
                  .shown = entrants.size() == 1 ? 6 : 10};
  if (dated) table.columns.insert(table.columns.begin() + 2, {"Date", "number", false});
  for (const auto& [score, reference, entrant] : standings) {
    if (reference == nullptr) table.marked.push_back(static_cast<int>(table.rows.size()));
    std::vector<std::string>& row = table.rows.emplace_back();
    row.push_back(std::to_string(rank_among(standings, score)));
    row.push_back(reference != nullptr ? reference->name : table_name(entrants[entrant]));
    if (dated) row.push_back(reference != nullptr ? reference->date : "");
    row.push_back(percent(score));
  }
  return table;
}

/// The largest families, which get a colour each.
std::vector<std::string> coloured_families(const SystemMap& map) {
  std::map<std::string, int> sizes;
  for (const MappedSystem& mapped : map) ++sizes[family_of(mapped.reference.system)];
  std::vector<std::string> families;
  for (const auto& [family, size] : sizes) {
    const bool is_family = !family.empty() && family != "unknown" && family != "mixed";
    if (is_family && size > 1) families.push_back(family);
  }
  std::ranges::stable_sort(families, std::greater(),
                           [&](const std::string& family) { return sizes[family]; });
  families.resize(std::min<std::size_t>(families.size(), series_colours));
  return families;
}

}  // namespace

std::string benchmark_title(const std::string& name, const std::string& version) {
  if (name.empty() || name == default_benchmark) return "the benchmark";
  return version.empty() ? name : name + " " + version;
}

void add_leaderboard(Page& page, const std::vector<ReferenceSummary>& references,
                     const std::vector<Entrant>& entrants) {
  if (references.empty()) return;
  const std::vector<LeaderboardRow> standings = best_first(references, entrants);
  std::string explanation =
      fmt::format("Each dot is one system, best first{}.", as_of(newest_date(references)));
  if (entrants.size() == 1) {
    explanation += " Those in the band may be better or worse than this one.";
  } else if (!entrants.empty()) {
    explanation += fmt::format(
        " The bars are each system's own {}, from all of its runs. They may overlap even where the "
        "comparison task by task is clear.",
        interval_title(entrants.front().estimate.level));
  }
  page.section("The leaderboard", explanation);
  page.charts({leaderboard_chart(standings, entrants)});
  page.table(leaderboard_table(standings, entrants));
}

void add_system_map(Page& page, const SystemMap& map, const std::vector<Entrant>& entrants) {
  if (map.empty()) return;
  const std::vector<std::string> families = coloured_families(map);
  Chart chart{
      .title = "Map of systems", .x = {.unit = "none"}, .y = {.unit = "none"}, .height = 400};
  for (int at = 0; at < std::ssize(families); ++at) {
    chart.layers.push_back({"dots", series_tone(at), families[at]});
  }
  chart.layers.push_back(
      {"dots", families.empty() ? "accent" : "muted", families.empty() ? "" : "other"});
  for (const auto& [reference, position] : map) {
    const auto layer = std::ranges::find(families, family_of(reference.system)) - families.begin();
    chart.layers[layer].marks.push_back(
        {position[0], position[1], reference.system.name + "\n" + percent(reference.score)});
  }
  std::string explanation =
      "Systems lie close together when, for their strength, they pass and fail the same tasks. The "
      "axes have no unit, and neither is the score.";
  bool has_target = false;
  for (const auto& [name, estimate, position] : entrants) {
    if (!position) continue;
    const Mark mark{.x = (*position)[0], .y = (*position)[1], .tip = name, .label = name};
    chart.layers.push_back({"target", "ink", "", {mark}});
    has_target = true;
  }
  if (has_target) explanation += " With few runs, a system stays near the centre.";
  page.section("The map of systems", explanation);
  page.charts({chart});
}

Layer score_span(const std::string& name, const Estimate& score, std::string tone) {
  const std::string tip =
      fmt::format("{}\n{} ({})", name, percent(score.score), percent_range(score));
  return {"span", std::move(tone), "", {{score.score, 0, tip, score.low, score.high, name}}};
}

Layer difference_span(const std::string& name, const Estimate& difference) {
  const auto& [size, low, high, level, warnings] = difference;
  const std::string tip =
      fmt::format("{}\n{} ({})", name, signed_points(size), signed_range(low, high));
  return {"span",
          low > 0    ? "good"
          : high < 0 ? "bad"
                     : "muted",
          "",
          {{size, 0, tip, low, high, name}}};
}

std::vector<std::string> calibration_sources(const Calibration& calibration) {
  std::vector<std::string> sources = calibration.credits;
  sources.insert(
      sources.begin(),
      fmt::format("Calibrated on {} by the method {}{}{}.",
                  counted(std::ssize(calibration.references), "reference"), calibration.method,
                  as_of(calibration.date),
                  calibration.edition > 0 ? fmt::format(" ({})", calibration.name()) : ""));
  return sources;
}

}  // namespace fewrun::report
