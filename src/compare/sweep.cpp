#include "compare/sweep.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "core/names.hpp"
#include "fewrun/error.hpp"

namespace fewrun {
namespace {

/// The levels in a name such as `Sweep::cell_name` gives; empty unless it has every factor.
std::vector<std::string> levels_in_name(std::string_view name,
                                        std::span<const std::string> factors) {
  std::vector<std::string> levels(factors.size());
  for (const auto& word : std::views::split(name, ',')) {
    const std::string_view part(word);
    const std::size_t equals = part.find('=');
    if (const std::string* factor = find_named(factors, part.substr(0, equals));
        factor != nullptr && equals < part.size())
      levels[factor - factors.data()] = part.substr(equals + 1);
  }
  return levels;
}

/// Each system's levels, as stated. An empty level is not known.
std::vector<std::string> stated_levels(const std::string& system, const RankOptions& options) {
  const auto* row = find_named(
      options.levels, system, [](const auto& one) -> const std::string& { return one.first; },
      NameMatch::normalized);
  return row != nullptr ? row->second : levels_in_name(system, options.factors);
}

/// Means of the draws over cells. A cell that several systems share counts once.
class CellMeans {
 public:
  CellMeans(const Sweep& sweep, const Eigen::ArrayXXf& draws)
      : levels_(sweep.levels), draws_(draws) {
    for (const std::vector<int>& cell : levels_) ++sizes_[cell];
  }

  /// Over the cells that have these levels, each as a factor and a level.
  [[nodiscard]] Eigen::ArrayXf over(std::initializer_list<std::pair<int, int>> wanted) const {
    Eigen::ArrayXf total = Eigen::ArrayXf::Zero(draws_.rows());
    float cells = 0;
    for (int system = 0; system < std::ssize(levels_); ++system) {
      if (std::ranges::any_of(wanted,
                              [&](auto one) { return levels_[system][one.first] != one.second; }))
        continue;
      const float weight = 1.0F / static_cast<float>(sizes_.at(levels_[system]));
      total += weight * draws_.col(system);
      cells += weight;
    }
    return total / cells;
  }

 private:
  const Levels& levels_;
  const Eigen::ArrayXXf& draws_;
  std::map<std::vector<int>, int> sizes_;
};

Estimate effect_size(const Eigen::ArrayXf& draws, double level) {
  const float centre = draws.mean();
  return summarise_draws(
      centre + static_cast<float>(sweep_constants.effect_widening) * (draws - centre), level);
}

}  // namespace

Sweep Sweep::of_all(std::vector<Factor> factors, long most_cells) {
  Sweep sweep{std::move(factors), {{}}};
  std::set<std::string> names;
  for (const auto& [name, levels] : sweep.factors) {
    if (!names.insert(normalized_name(name)).second) fail("the factor '{}' is named twice", name);
    if (levels.size() < 2)
      fail("the factor '{}' has {}, and needs two", name, counted(std::ssize(levels), "level"));
    if (std::ssize(sweep.levels) * std::ssize(levels) > most_cells)
      fail(
          "the levels combine into more than {} cells, which is the limit; leave out a factor or "
          "some levels",
          most_cells);
    Levels longer;
    for (const std::vector<int>& cell : sweep.levels) {
      for (int level = 0; level < std::ssize(levels); ++level)
        longer.emplace_back(cell).push_back(level);
    }
    sweep.levels = std::move(longer);
  }
  return sweep;
}

std::vector<std::string> Sweep::level_names(int system) const {
  std::vector<std::string> names;
  for (const auto& [factor, level] : std::views::zip(factors, levels[system]))
    names.push_back(factor.levels[level]);
  return names;
}

std::string Sweep::cell_name(int system) const {
  std::set<std::string> parts;
  for (const auto& [factor, level] : std::views::zip(factors, level_names(system)))
    parts.insert(factor.name + "=" + level);
  return fmt::to_string(fmt::join(parts, ","));
}

Sweep complete_sweep(std::vector<NamedSession>& sessions, const RankOptions& options,
                     std::vector<std::string>& warnings) {
  constexpr long most_cells = 1000;
  std::set<std::string> unplaced;
  std::erase_if(sessions, [&](const NamedSession& one) {
    return std::ranges::contains(stated_levels(one.system.name, options), "") &&
           (unplaced.insert(one.system.name), true);
  });
  if (sessions.empty()) {
    fail(
        "no system has a level of every factor ({}): give {}, a table with a row for each system, "
        "such as '{}', and a column for each factor",
        fmt::join(options.factors, ", "), option_name("systems"), *unplaced.begin());
  }
  if (std::ssize(sessions) > most_cells)
    fail("a sweep takes at most {} systems, and has {}", most_cells, sessions.size());
  if (!unplaced.empty())
    warnings.push_back(fmt::format("{}: left out, for want of a level of every factor",
                                   abbreviated_list(unplaced)));

  std::vector<Factor> factors;
  for (const std::string& name : options.factors) factors.push_back({name});
  for (const NamedSession& one : sessions) {
    for (auto [factor, level] : std::views::zip(factors, stated_levels(one.system.name, options))) {
      if (find_named(factor.levels, level, {}, NameMatch::normalized) == nullptr)
        factor.levels.push_back(level);
    }
  }
  for (Factor& factor : factors) std::ranges::sort(factor.levels, {}, with_padded_numbers);
  const Sweep whole = Sweep::of_all(std::move(factors), most_cells);

  Sweep sweep{whole.factors};
  for (const NamedSession& one : sessions) {
    std::vector<int>& cell = sweep.levels.emplace_back();
    for (const auto& [factor, level] :
         std::views::zip(sweep.factors, stated_levels(one.system.name, options)))
      cell.push_back(static_cast<int>(find_named(factor.levels, level, {}, NameMatch::normalized) -
                                      factor.levels.data()));
  }
  const std::set<std::vector<int>> present(std::from_range, sweep.levels);
  const Session fresh(sessions.front().session.shared_calibration(),
                      sessions.front().session.options());
  for (int cell = 0; cell < std::ssize(whole.levels); ++cell) {
    if (present.contains(whole.levels[cell])) continue;
    const auto listed = std::ranges::find(options.levels, whole.level_names(cell),
                                          [](const auto& one) { return one.second; });
    sweep.levels.push_back(whole.levels[cell]);
    sessions.push_back(
        {{listed == options.levels.end() ? whole.cell_name(cell) : listed->first}, fresh});
  }
  return sweep;
}

void describe_effects(const Sweep& sweep, const Eigen::ArrayXXf& draws, Ranking& ranking) {
  struct Level {
    std::pair<int, int> place;
    Eigen::ArrayXf effect;
  };
  ranking.factors = sweep.factors;
  const CellMeans means(sweep, draws);
  const Eigen::ArrayXf overall = means.over({});
  std::vector<Level> all;
  for (int factor = 0; factor < std::ssize(sweep.factors); ++factor) {
    for (int level = 0; const std::string& name : sweep.factors[factor].levels) {
      const std::pair place(factor, level++);
      all.push_back({place, means.over({place}) - overall});
      ranking.effects.push_back(
          {sweep.factors[factor].name, name, effect_size(all.back().effect, ranking.level)});
    }
  }
  for (std::size_t first = 0; first < all.size(); ++first) {
    for (std::size_t second = first + 1; second < all.size(); ++second) {
      const auto& [one, other] = std::tie(all[first], all[second]);
      if (one.place.first == other.place.first) continue;
      const Eigen::ArrayXf excess =
          means.over({one.place, other.place}) - overall - one.effect - other.effect;
      // There are many pairs, so each must pass a stricter test than its interval.
      const Estimate strict = effect_size(excess, 1 - (1 - ranking.level) / 10);
      if (std::abs(strict.score) < sweep_constants.least_interaction ||
          (strict.low < 0 && strict.high > 0))
        continue;
      const auto& [of_one, of_other] = std::tie(ranking.effects[first], ranking.effects[second]);
      ranking.interactions.push_back({{of_one.factor, of_other.factor},
                                      {of_one.level, of_other.level},
                                      effect_size(excess, ranking.level)});
    }
  }
  std::ranges::stable_sort(ranking.interactions, std::greater(),
                           [](const Interaction& one) { return std::abs(one.size.score); });
}

}  // namespace fewrun
