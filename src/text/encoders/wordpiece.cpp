#include "text/encoders/wordpiece.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <span>

#include "fewrun/error.hpp"

namespace fewrun::text {
namespace {

using CodePoint = utf8proc_int32_t;
constexpr CodePoint replacement_character = 0xfffd;
constexpr int longest_word = 100;  // Characters; a longer word is one [UNK].

enum class CharacterRole { dropped, space, word_of_its_own, letter };

bool is_ideograph(CodePoint code) {
  static constexpr auto blocks = std::to_array<std::pair<CodePoint, CodePoint>>({
      {0x3400, 0x4dbf},
      {0x4e00, 0x9fff},
      {0xf900, 0xfaff},
      {0x20000, 0x2a6df},
      {0x2a700, 0x2b81f},
      {0x2b920, 0x2ceaf},
      {0x2f800, 0x2fa1f},
  });
  return std::ranges::any_of(blocks,
                             [&](auto it) { return code >= it.first && code <= it.second; });
}

CharacterRole role_of(CodePoint code, bool uncased) {
  using enum CharacterRole;
  if (code == '\t' || code == '\n' || code == '\r') return space;
  if (code == replacement_character) return dropped;
  switch (const utf8proc_category_t category = utf8proc_category(code)) {
    case UTF8PROC_CATEGORY_CC:
    case UTF8PROC_CATEGORY_CF:
    case UTF8PROC_CATEGORY_CO:
      return dropped;
    case UTF8PROC_CATEGORY_MN:
      return uncased ? dropped : letter;
    case UTF8PROC_CATEGORY_ZS:
    case UTF8PROC_CATEGORY_ZL:
    case UTF8PROC_CATEGORY_ZP:
      return space;
    default:
      // In ASCII, symbols such as $ and + count as punctuation too.
      const auto last = code < 0x80 ? UTF8PROC_CATEGORY_SO : UTF8PROC_CATEGORY_PO;
      const bool punctuation = category >= UTF8PROC_CATEGORY_PC && category <= last;
      return punctuation || is_ideograph(code) ? word_of_its_own : letter;
  }
}

CodePoint take_character(std::string_view& text) {
  CodePoint code = 0;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       std::ssize(text), &code);
  text.remove_prefix(length > 0 ? length : 1);
  return length > 0 ? code : replacement_character;
}

void append_character(std::string& word, CodePoint code) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  word.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
}

/// Returns the special token that `text` starts with, or "". Special tokens are kept verbatim.
std::string_view leading_special_token(std::string_view text) {
  for (const std::string_view special : {"[CLS]", "[SEP]", "[UNK]", "[PAD]", "[MASK]"}) {
    if (text.starts_with(special)) return special;
  }
  return {};
}

}  // namespace

WordPiece::WordPiece(Vocabulary vocabulary, bool uncased)
    : vocabulary_(std::move(vocabulary)), uncased_(uncased) {
  for (const char* special : {"[CLS]", "[SEP]", "[UNK]"}) {
    if (!vocabulary_.contains(special)) fail("the vocabulary has no {}, so is not BERT's", special);
  }
}

TokenIds WordPiece::encode(std::string_view text, std::size_t limit, bool keep_end) const {
  const std::size_t room = limit - 2;
  const TokenIds all = pieces(text, keep_end ? text.size() : room);
  const std::size_t count = std::min(all.size(), room);
  const auto kept = keep_end ? std::span(all).last(count) : std::span(all).first(count);
  TokenIds ids{vocabulary_.at("[CLS]")};
  ids.insert(ids.end(), kept.begin(), kept.end());
  ids.push_back(vocabulary_.at("[SEP]"));
  return ids;
}

TokenIds WordPiece::pieces(std::string_view text, std::size_t enough) const {
  TokenIds ids;
  std::string word;
  while (!text.empty() && ids.size() < enough) {
    if (const std::string_view special = leading_special_token(text); !special.empty()) {
      end_word(word, ids);
      end_word(word = special, ids);
      text.remove_prefix(special.size());
      continue;
    }
    std::array<CodePoint, 4> parts{take_character(text)};  // No canonical decomposition is longer.
    const auto count = uncased_ ? utf8proc_decompose_char(parts[0], parts.data(), parts.size(),
                                                          UTF8PROC_DECOMPOSE, nullptr)
                                : 1;
    for (const CodePoint code : std::span(parts).first(count)) {
      const CharacterRole role = role_of(code, uncased_);
      if (role == CharacterRole::dropped) continue;
      if (role != CharacterRole::letter) end_word(word, ids);
      if (role == CharacterRole::space) continue;
      append_character(word, uncased_ ? utf8proc_tolower(code) : code);
      if (role == CharacterRole::word_of_its_own) end_word(word, ids);
    }
  }
  end_word(word, ids);
  return ids;
}

void WordPiece::end_word(std::string& word, TokenIds& ids) const {
  const std::size_t first_piece = ids.size();
  bool known =
      std::ranges::count_if(word, [](char byte) { return (byte & 0xc0) != 0x80; }) <= longest_word;
  for (std::size_t start = 0; known && start < word.size();) {
    const std::string_view prefix = start > 0 ? "##" : "";
    std::string piece = std::string(prefix).append(word, start);
    while (piece.size() > prefix.size() && !vocabulary_.contains(piece)) piece.pop_back();
    known = piece.size() > prefix.size();
    if (known) ids.push_back(vocabulary_.at(piece));
    start += piece.size() - prefix.size();
  }
  if (!known) {
    ids.resize(first_piece);
    ids.push_back(vocabulary_.at("[UNK]"));
  }
  word.clear();
}

}  // namespace fewrun::text
