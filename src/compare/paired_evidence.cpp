#include "compare/paired_evidence.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "math/distributions.hpp"

namespace fewrun {
namespace {

/// A bet of size b grows fastest when the win rate is sigmoid(2 * b). The first six cover 55% to
/// 95%. The last bets almost on the sign alone, which suits small fractional differences.
constexpr std::array bet_sizes{0.1, 0.25, 0.45, 0.7, 1.0, 1.5, 5.0};

/// The log of the mean wealth over all bets. `log_wealth(b)` gives that of one bet, where a
/// negative b backs the second system.
template <typename LogWealth>
double log_mean_wealth(const LogWealth& log_wealth) {
  std::array<double, 2 * bet_sizes.size()> logs{};
  for (std::size_t at = 0; at < bet_sizes.size(); ++at) {
    logs[2 * at] = log_wealth(bet_sizes[at]);
    logs[2 * at + 1] = log_wealth(-bet_sizes[at]);
  }
  const double largest = std::ranges::max(logs);
  double total = 0;
  for (const double one : logs) total += std::exp(one - largest);
  return largest + std::log(total / logs.size());
}

double log_evidence_of_counts(int wins, int losses) {
  return log_mean_wealth([&](double bet_size) {
    const double stake = std::tanh(bet_size);
    return wins * std::log1p(stake) + losses * std::log1p(-stake);
  });
}

}  // namespace

double log_evidence_of_difference(std::span<const PairedScore> pairs) {
  return log_mean_wealth([&](double bet_size) {
    double total = 0;
    for (const PairedScore& pair : pairs) {
      if (pair.difference == 0) continue;
      // Any odd function of a symmetric difference has mean zero. A skewed one needs a linear bet.
      total += std::log1p(pair.symmetric ? std::tanh(bet_size * pair.difference)
                                         : std::tanh(bet_size) * pair.difference);
    }
    return total;
  });
}

int lead_needed_at_last_look(int decisive, double alpha) {
  // chances[lead] is the probability that fair tosses reach this absolute lead without an earlier
  // look having rejected. `spent` is the probability that one has rejected.
  std::vector<double> chances{1};
  double spent = 0;
  for (int tosses = 1; tosses <= decisive; ++tosses) {
    std::vector<double> next(chances.size() + 1);
    for (int lead = 0; lead < std::ssize(chances); ++lead) {
      next[lead + 1] += chances[lead] / 2;
      next[std::abs(lead - 1)] += chances[lead] / 2;
    }
    while (next.size() > 1) {
      const int lead = static_cast<int>(next.size()) - 1;
      const int wins = (tosses + lead) / 2;
      if (next.back() > 0 && log_evidence_of_counts(wins, tosses - wins) < -std::log(alpha)) break;
      spent += next.back();
      next.pop_back();
    }
    chances = std::move(next);
  }
  int lead = static_cast<int>(chances.size());
  while (lead > 1 && spent + chances[lead - 1] <= alpha) spent += chances[--lead];
  return lead + (lead + decisive) % 2;  // A lead has the parity of the number of tosses.
}

bool differs_beyond_chance(std::span<const PairedScore> pairs, double alpha, bool last_look) {
  if (log_evidence_of_difference(pairs) >= -std::log(alpha)) return true;
  double lead = 0;
  double squares = 0;
  double fourth_powers = 0;
  for (const PairedScore& pair : pairs) {
    lead += pair.difference;
    squares += square(pair.difference);
    fourth_powers += square(square(pair.difference));
  }
  if (!last_look || fourth_powers == 0) return false;
  // Fractional differences are treated as n equal-sized ones with the same sums of squares and of
  // fourth powers.
  const int decisive = static_cast<int>(std::lround(square(squares) / fourth_powers));
  return std::abs(lead) * std::sqrt(decisive / squares) >=
         lead_needed_at_last_look(decisive, alpha) - 1e-9;
}

}  // namespace fewrun
