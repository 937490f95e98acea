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

  /// At most `limit` ids, from [CLS] to [SEP]. Of a longer text the start is kept, or the end.
  [[nodiscard]] TokenIds encode(std::string_view text, std::size_t limit,
                                bool keep_end = false) const;

 private:
  /// Stops soon after `enough` pieces.
  [[nodiscard]] TokenIds pieces(std::string_view text, std::size_t enough) const;
  /// Appends the longest matching pieces of `word`, and empties it.
  void end_word(std::string& word, TokenIds& ids) const;

  Vocabulary vocabulary_;
  bool uncased_;
};

}  // namespace fewrun::text
