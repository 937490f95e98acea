#include "core/random.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>
#include <numeric>

namespace fewrun {

std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a, then mixed so that the low bits are usable.
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return Random(hash).bits();
}

std::string short_hash(std::string_view text) {
  return fmt::format("{:08x}", stable_hash(text) >> 32U);
}

Random Random::fork(std::uint64_t key) const {
  return Random(Random(state_ ^ Random(key).bits()).bits());
}

double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

std::vector<int> Random::permutation(int size) {
  std::vector<int> order(size);
  std::iota(order.begin(), order.end(), 0);
  shuffle(order);
  return order;
}

}  // namespace fewrun
