#include "text/hashed_words.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "core/random.hpp"

namespace fewrun::text {
namespace {

bool is_capital(char byte) { return byte >= 'A' && byte <= 'Z'; }
bool is_numeral(char byte) { return byte >= '0' && byte <= '9'; }

/// Bytes beyond ASCII count as letters, so that words of any script stay whole.
bool is_word_byte(char byte) {
  return (byte >= 'a' && byte <= 'z') || is_capital(byte) || is_numeral(byte) || byte == '_' ||
         static_cast<unsigned char>(byte) >= 0x80;
}

std::uint64_t word_hash(std::string_view word, Tokens tokens) {
  if (tokens == Tokens::structure) {
    return stable_hash(is_numeral(word[0]) ? "0" : is_capital(word[0]) ? "A" : "a");
  }
  std::string lower(word);
  for (char& byte : lower) {
    if (is_capital(byte)) byte += 'a' - 'A';
  }
  return stable_hash(lower);
}

std::vector<std::uint64_t> token_hashes(std::string_view text, Tokens tokens) {
  std::vector<std::uint64_t> hashes;
  while (!text.empty()) {
    const std::size_t letters = std::ranges::find_if_not(text, is_word_byte) - text.begin();
    if (letters > 0) {
      hashes.push_back(word_hash(text.substr(0, letters), tokens));
    } else if (tokens != Tokens::words && !std::string_view(" \t\r").contains(text[0])) {
      hashes.push_back(stable_hash(text.substr(0, 1)));
    }
    text.remove_prefix(std::max<std::size_t>(letters, 1));
  }
  return hashes;
}

}  // namespace

void HashedWords::add(std::string_view text) {
  std::vector<std::uint64_t> hashes = token_hashes(text, tokens_);
  if (tokens_ != Tokens::words && !hashes.empty()) {
    hashes.insert(hashes.begin(), stable_hash(" start"));
    hashes.push_back(stable_hash(" end"));
  }
  const std::size_t longest_ngram = tokens_ == Tokens::structure ? 3 : 2;
  for (std::size_t first = 0; first < hashes.size(); ++first) {
    std::uint64_t ngram = 0;
    for (std::size_t next = first; next < std::min(first + longest_ngram, hashes.size()); ++next) {
      ngram = Random(ngram).bits() ^ hashes[next];
      terms_.insert(ngram);
    }
  }
}

void HashedWords::add_term(std::string_view term) { terms_.insert(stable_hash(term)); }

void scale_to_length(std::span<float> values, float length) {
  const double before =
      std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
  if (before == 0) return;
  for (float& value : values) value = length * static_cast<float>(value / before);
}

std::vector<HashedTerm> HashedWords::terms(int size) const {
  std::vector<HashedTerm> hashed;
  hashed.reserve(terms_.size());
  for (const std::uint64_t term : terms_) {
    const std::uint64_t mixed = Random(term).bits();
    hashed.push_back({mixed, static_cast<int>((mixed >> 1) % size), (mixed & 1) != 0});
  }
  return hashed;
}

std::vector<float> HashedWords::vector(int size) const {
  std::vector<float> values(size);
  for (const HashedTerm& term : terms(size)) values[term.slot] += term.is_positive ? 1 : -1;
  scale_to_length(values, 1);
  return values;
}

}  // namespace fewrun::text
