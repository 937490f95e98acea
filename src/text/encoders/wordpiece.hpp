#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace fewrun::text {

using TokenIds = std::vector<std::int32_t>;

/// BERT's tokenizer, following the Hugging Face `tokenizers` library.
class WordPiece {
 public:
  using Vocabulary = std::unordered_map<std::string, std::int32_t>;

  /// `uncased` lowers letters and drops accents. Throws Error without [CLS], [SEP] and [UNK].
  WordPiece(Vocabulary vocabulary, bool uncased);

  /// Returns at most `limit` ids, including [CLS] and [SEP]. A longer text loses its end, or its
  /// start with `keep_end`.
  [[nodiscard]] TokenIds encode(std::string_view text, std::size_t limit,
                                bool keep_end = false) const;

 private:
  /// Tokenizes `text`, stopping early once it has at least `enough` pieces.
  [[nodiscard]] TokenIds pieces(std::string_view text, std::size_t enough) const;
  /// Appends the longest matching pieces of `word`, and empties it.
  void end_word(std::string& word, TokenIds& ids) const;

  Vocabulary vocabulary_;
  bool uncased_;
};

}  // namespace fewrun::text
