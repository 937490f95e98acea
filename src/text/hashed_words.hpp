#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace fewrun::text {

enum class Tokens {
  words,      ///< Words in any letter case, and pairs of them.
  prose,      ///< Punctuation and line ends too.
  structure,  ///< Runs of up to three tokens, each word reduced to its kind: layout without
              ///< content.
};

/// A set of terms, folded into a short vector by signed hashing. The dot product of two such
/// vectors estimates the cosine between the sets.
class HashedWords {
 public:
  explicit HashedWords(Tokens tokens = Tokens::words) : tokens_(tokens) {}

  /// Adds the tokens of `text` and their runs of neighbours.
  void add(std::string_view text);
  /// Adds `term` whole, such as a path.
  void add_term(std::string_view term);

  /// Of unit length, or zero where nothing was added.
  [[nodiscard]] std::vector<float> vector(int size) const;

 private:
  Tokens tokens_;
  std::unordered_set<std::uint64_t> terms_;
};

}  // namespace fewrun::text
