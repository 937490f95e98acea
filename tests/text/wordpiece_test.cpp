#include "text/encoders/wordpiece.hpp"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

namespace fewrun::text {
namespace {

std::string spelled_pieces(std::string_view text, std::size_t limit = 50, bool keep_end = false) {
  const std::vector<std::string> pieces{"[UNK]", "[CLS]", "[SEP]", "un", "##able", "##a", "cafe",
                                        "$",     "、",    "日",    "本", "да",     "a",   "b"};
  WordPiece::Vocabulary vocabulary;
  for (int id = 0; id < std::ssize(pieces); ++id) vocabulary[pieces[id]] = id;
  std::vector<std::string> spelled;
  for (const int id : WordPiece(vocabulary, true).encode(text, limit, keep_end)) {
    spelled.push_back(pieces[id]);
  }
  return fmt::to_string(fmt::join(spelled, " "));
}

TEST(WordPiece, TakesTheLongestPiecesOrGivesUpOnTheWholeWord) {
  EXPECT_EQ(spelled_pieces("unable unablex"), "[CLS] un ##able [UNK] [SEP]");
  EXPECT_EQ(spelled_pieces(std::string(101, 'a')), "[CLS] [UNK] [SEP]");
  EXPECT_EQ(spelled_pieces(""), "[CLS] [SEP]");
}

TEST(WordPiece, FoldsCaseAndAccentsAndSplitsPunctuationAndIdeographs) {
  EXPECT_EQ(spelled_pieces("CAFÉ$ДА\u00a0日本、a"), "[CLS] cafe $ да 日 本 、 a [SEP]");
  EXPECT_EQ(spelled_pieces("a[SEP]b"), "[CLS] a [SEP] b [SEP]");
}

TEST(WordPiece, DropsInvisibleCharactersAndBrokenBytes) {
  EXPECT_EQ(spelled_pieces("u\u200bn\x1b\xff\tb"), "[CLS] un b [SEP]");
}

TEST(WordPiece, KeepsEitherEndOfALongText) {
  EXPECT_EQ(spelled_pieces("a unable b", 4), "[CLS] a un [SEP]");
  EXPECT_EQ(spelled_pieces("a unable b", 4, true), "[CLS] ##able b [SEP]");
}

}  // namespace
}  // namespace fewrun::text
