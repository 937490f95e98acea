#include "report/figures.hpp"

#include <fmt/format.h>

#include <array>
#include "core/names.hpp"
#include "fewrun/terminal.hpp"
#include "math/distributions.hpp"

namespace fewrun::report {

Json interval_json(const Estimate& estimate, Json others) {
  others.update({{"score", estimate.score}, {"low", estimate.low}, {"high", estimate.high}});
  return others;
}

std::string score_with_interval(const Estimate& estimate) {
  return fmt::format("{}   ({} {})", percent(estimate.score), interval_title(estimate.level),
                     points_range(estimate));
}

std::string points_range(const Estimate& estimate) {
  return fmt::format("{} to {}", points(estimate.low), points(estimate.high));
}

std::string percent_range(const Estimate& estimate) { return points_range(estimate) + "%"; }

std::string interval_title(double level) { return fmt::format("{:g}% interval", 100 * level); }

std::string signed_points(double fraction) {
  return fraction == 0 ? "0" : fmt::format("{:+.1f}", 100 * fraction);
}

std::string signed_range(double low, double high) {
  return fmt::format("{} to {}", signed_points(low), signed_points(high));
}

std::string chance_text(double chance) {
  if (chance < 0.01) return "<1%";
  return chance > 0.99 ? ">99%" : fmt::format("{:.0f}%", 100 * chance);
}

Json rerun_json(const RerunNoise& noise) {
  constexpr std::array names{"usual", "references", "own_trials", "stated"};
  return {{"sd", noise.sd}, {"source", names[static_cast<int>(noise.source)]}};
}

std::string rerun_text(const RerunNoise& noise, double level) {
  constexpr std::array sources{"as is usual on public benchmarks",
                               "going by the references' trials", "going by the repeated trials",
                               "as stated"};
  const char* source = sources[static_cast<int>(noise.source)];
  if (noise.sd == 0) return fmt::format("do not differ, {}", source);
  return fmt::format("move a full score by ±{} points, {}", points(two_sided_z(level) * noise.sd),
                     source);
}

std::string floor_text(const FloorGate& gate) {
  if (!gate.withheld.empty()) return "undecided: " + gate.withheld;
  if (gate.result == GateResult::undecided)
    return fmt::format("undecided: the interval reaches either side of {}", percent(gate.floor));
  return fmt::format("{}: the score is {} {}", gate_result_name(gate.result),
                     gate.result == GateResult::passed ? "at least" : "below", percent(gate.floor));
}

std::string guarantee_text(const EstimateResult& result) {
  return fmt::format(
      "tasks were drawn at random from seed {}, so the interval holds even if the model is wrong{}",
      result.seed, result.guarantee->stopped_early ? ", and wherever the run stopped" : "");
}

void add_floor_json(const std::optional<FloorGate>& gate, Json& json) {
  if (!gate) return;
  json["at_least"] = {{"score", gate->floor}, {"result", gate_result_name(gate->result)}};
  if (!gate->withheld.empty()) json["warnings"].push_back("the gate is " + floor_text(*gate));
}

Json prior_json(const std::optional<ScorePrior>& prior) {
  if (!prior) return nullptr;
  Json sources = Json::array();
  for (const auto& [benchmark, score, systems, references, weight] : prior->sources) {
    sources.push_back({{"benchmark", benchmark},
                       {"score", score},
                       {"systems", systems},
                       {"references", references},
                       {"weight", weight}});
  }
  return {{"score", prior->mean}, {"sd", prior->sd}, {"sources", sources}};
}

TextRows prior_rows(const std::optional<ScorePrior>& prior) {
  constexpr std::size_t most_shown = 3;
  if (!prior || prior->sources.empty()) return {};
  const std::span sources = prior->sources;
  TextRows rows{{"Prior", fmt::format("{} ± {}, from {}", percent(prior->mean), points(prior->sd),
                                      counted(std::ssize(sources), "other benchmark"))}};
  for (const PriorSource& source : sources.first(std::min(sources.size(), most_shown))) {
    const std::vector<std::string>& systems = source.systems;
    const std::string others =
        systems.size() > 1 ? fmt::format(" and {} more", systems.size() - 1) : "";
    rows.push_back(
        {"", fmt::format("{} on {}{}, through {}", percent(source.score), source.benchmark,
                         systems.empty() ? "" : " by " + systems.front() + others,
                         counted(std::ssize(source.references), "reference"))});
  }
  return rows;
}

Json held_out_json(const std::optional<HeldOut>& figures) {
  if (!figures) return nullptr;
  return {{"budget", figures->budget},
          {"systems", figures->systems},
          {"mae", figures->mae},
          {"coverage", figures->coverage},
          {"sample_mae", figures->sample_mae}};
}

std::string held_out_text(const HeldOut& figures) {
  return fmt::format(
      "{} points off from {}, against {} for a stratified sample; the 90% interval held {:.0f}% "
      "({})",
      points(figures.mae), counted(figures.budget, "task"), points(figures.sample_mae),
      100 * figures.coverage, counted(figures.systems, "system"));
}

}  // namespace fewrun::report
