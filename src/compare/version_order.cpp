#include "compare/version_order.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <optional>
#include <ranges>
#include <set>

#include "core/lineage.hpp"
#include "core/names.hpp"
#include "fewrun/error.hpp"

namespace fewrun {
namespace {

/// A name's numbers, such as "250" or "1.10.2", and the text around them.
struct NumberedName {
  std::string pattern;
  std::vector<std::string> numbers;

  explicit NumberedName(std::string_view name) {
    while (!name.empty()) {
      const std::string_view text = name.substr(0, name.find_first_of("0123456789"));
      pattern += normalized_name(text);
      name.remove_prefix(text.size());
      if (name.empty()) break;
      std::string_view number = name.substr(0, name.find_first_not_of("0123456789."));
      number = number.substr(0, number.find_last_not_of('.') + 1);
      numbers.emplace_back(number);
      pattern += '\0';
      name.remove_prefix(number.size());
    }
  }
};

/// The place of the one number in which the names differ, if there is no other difference.
std::optional<std::size_t> differing_number(std::span<const NumberedName> names) {
  std::set<std::size_t> places;
  for (const NumberedName& name : names) {
    if (name.pattern != names.front().pattern) return std::nullopt;
    for (std::size_t place = 0; place < name.numbers.size(); ++place) {
      if (name.numbers[place] != names.front().numbers[place]) places.insert(place);
    }
  }
  return places.size() == 1 ? std::optional(*places.begin()) : std::nullopt;
}

/// Whether numbers with points count releases, where 1.10 follows 1.9, or are decimals, where 0.5
/// follows 0.25. Releases show themselves by a "v", a second point or a last 0, as in 1.10.
bool are_releases(std::span<const NumberedName> names, std::size_t place) {
  const auto before = *std::ranges::next(std::views::split(names.front().pattern, '\0').begin(),
                                         static_cast<long>(place));
  const std::vector<std::string> words = name_words(std::string_view(before));
  if (!words.empty() && (words.back() == "v" || words.back() == "version")) return true;
  return std::ranges::any_of(names, [&](const NumberedName& name) {
    const std::string& number = name.numbers[place];
    const auto points = std::ranges::count(number, '.');
    return points > 1 || (points == 1 && number.ends_with('0') && !number.ends_with(".0"));
  });
}

/// Returns whether the names gave the order.
bool sort_by_number(std::span<NamedSession> versions) {
  std::vector<NumberedName> names;
  for (const NamedSession& version : versions) names.emplace_back(version.system.name);
  const std::optional<std::size_t> place = differing_number(names);
  if (!place) return false;
  const auto number_of = [&](std::size_t at) -> const std::string& {
    return names[at].numbers[*place];
  };
  auto order = std::views::iota(0UZ, names.size()) | std::ranges::to<std::vector>();
  std::ranges::stable_sort(order, {},
                           [&](std::size_t at) { return with_padded_numbers(number_of(at)); });
  const auto as_decimal = [&](std::size_t at) {
    return std::strtod(number_of(at).c_str(), nullptr);
  };
  if (!are_releases(names, *place) && !std::ranges::is_sorted(order, {}, as_decimal)) return false;
  std::vector<NamedSession> sorted;
  sorted.reserve(order.size());
  for (const std::size_t at : order) sorted.push_back(std::move(versions[at]));
  std::ranges::move(sorted, versions.begin());
  return true;
}

/// Names two versions that stay as read although their numbers suggest otherwise.
void warn_of_falling_numbers(std::span<const NamedSession> versions,
                             std::vector<std::string>& warnings) {
  std::map<std::string, std::string> latest;  // By pattern.
  for (const NamedSession& version : versions) {
    const std::string& name = version.system.name;
    const std::string before = std::exchange(latest[NumberedName(name).pattern], name);
    if (with_padded_numbers(before) <= with_padded_numbers(name)) continue;
    warnings.push_back(fmt::format(
        "{} stays before {}, since the names do not settle the order; give the versions oldest "
        "first, or give them dates",
        before, name));
    return;
  }
}

}  // namespace

VersionOrder put_in_order(std::vector<NamedSession>& versions, std::vector<std::string>& warnings) {
  constexpr double seconds_in_year = 365.25 * 86400;
  const auto undated = std::ranges::count_if(
      versions, [](const NamedSession& one) { return !date_in_years(one.system.date); });
  VersionOrder order{.by_date = undated == 0};
  if (undated > 0 && undated < std::ssize(versions)) {
    warnings.push_back(
        fmt::format("with {} undated, the dates give no order", counted(undated, "version")));
  }
  const auto moment = [&](const NamedSession& one) {
    if (!order.by_date) return 0.0;
    return std::round(*date_in_years(one.system.date) * seconds_in_year) + one.system.time;
  };
  std::ranges::stable_sort(versions, {}, moment);
  for (std::span rest(versions); !rest.empty();) {
    const std::span<NamedSession> tied(
        rest.begin(), std::ranges::upper_bound(rest, moment(rest.front()), {}, moment));
    rest = rest.subspan(tied.size());
    if (tied.size() == 1) continue;
    if (sort_by_number(tied)) {
      order.by_number = true;
    } else {
      order.as_read = true;
      warn_of_falling_numbers(tied, warnings);
    }
  }
  return order;
}

}  // namespace fewrun
