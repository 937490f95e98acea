#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fewrun {

/// The same on every platform and in every release, unlike std::hash. Not cryptographic.
std::uint64_t stable_hash(std::string_view text);
/// Eight hexadecimal digits of it, to stand for the text in a name.
std::string short_hash(std::string_view text);

/// A seeded random stream (SplitMix64). Its draws are the same with any standard library, and
/// parallel work takes one `fork` for each item, so that one seed gives one answer at any thread
/// count.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// An independent stream named by `key`; this one does not advance.
  [[nodiscard]] Random fork(std::uint64_t key) const;
  [[nodiscard]] Random fork(std::string_view key) const { return fork(stable_hash(key)); }

  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }
  /// In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  double normal();
  int below(int bound) { return static_cast<int>(uniform() * bound); }
  bool chance(double probability) { return uniform() < probability; }
  std::vector<int> permutation(int size);

  template <typename Item>
  void shuffle(std::vector<Item>& items) {
    for (int left = static_cast<int>(items.size()); left > 1; --left) {
      std::swap(items[left - 1], items[below(left)]);
    }
  }

 private:
  std::uint64_t state_;
};

}  // namespace fewrun
