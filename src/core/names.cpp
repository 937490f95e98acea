#include "core/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>
#include <vector>

namespace fewrun {
namespace {

int edit_distance(std::string_view from, std::string_view to) {
  std::vector<int> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : from) {
    int diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const bool differs =
          std::tolower(letter) != std::tolower(static_cast<unsigned char>(to[column - 1]));
      const int cheapest = std::min({row[column] + 1, row[column - 1] + 1, diagonal + differs});
      diagonal = std::exchange(row[column], cheapest);
    }
  }
  return row.back();
}

}  // namespace

std::string closest_name(std::string_view wanted, std::span<const std::string> names) {
  constexpr std::size_t compared_length = 200;  // The distance is quadratic in length.
  std::pair<int, std::string_view> best{compared_length + 1, ""};
  for (const std::string_view name : names) {
    const int distance =
        edit_distance(wanted.substr(0, compared_length), name.substr(0, compared_length));
    if (distance < best.first) best = {distance, name};
  }
  return std::string(best.second);
}

std::string folded_name(std::string_view name) {
  std::string folded;
  for (const unsigned char letter : name) {
    if (letter >= 0x80 || std::isalnum(letter)) folded += static_cast<char>(std::tolower(letter));
  }
  return folded;
}

std::string agent_system_name(std::string_view agent, std::string_view model) {
  return fmt::format("{}{}{}", agent, agent.empty() || model.empty() ? "" : "__", model);
}

std::string counted(long long count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace fewrun
