#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace fewrun::text {

/// Which terms HashedWords takes from a text.
enum class Tokens {
  words,  ///< Lower-cased words and their bigrams.
  prose,  ///< Like `words`, but punctuation and line ends are tokens too.
  /// Layout without content: n-grams of up to three tokens, with each word reduced to whether it
  /// starts with a digit, a capital or anything else.
  structure,
};

struct HashedTerm {
  std::uint64_t hash = 0;
  int slot = 0;
  bool is_positive = false;
};

/// Scales the values to this length, unless all are 0.
void scale_to_length(std::span<float> values, float length);

/// A set of terms, folded into a short vector by signed hashing. The dot product of two such
/// vectors estimates the cosine between the sets.
class HashedWords {
 public:
  explicit HashedWords(Tokens tokens = Tokens::words) : tokens_(tokens) {}

  /// Adds the tokens of `text` and their n-grams.
  void add(std::string_view text);
  /// Adds `term` whole, such as a path.
  void add_term(std::string_view term);

  /// Returns a vector of unit length, or of zeros if nothing was added.
  [[nodiscard]] std::vector<float> vector(int size) const;
  /// For each term, its hash and the entry of `vector(size)` that it moves.
  [[nodiscard]] std::vector<HashedTerm> terms(int size) const;

 private:
  Tokens tokens_;
  std::unordered_set<std::uint64_t> terms_;
};

}  // namespace fewrun::text
