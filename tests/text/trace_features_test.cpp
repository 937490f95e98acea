#include "text/trace_features.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "text/hashed_words.hpp"

namespace fewrun::text {
namespace {

double hashed_cosine(std::string_view first, std::string_view second, Tokens tokens) {
  HashedWords left(tokens);
  HashedWords right(tokens);
  left.add(first);
  right.add(second);
  const std::vector<float> values = left.vector(4096);
  return std::inner_product(values.begin(), values.end(), right.vector(4096).begin(), 0.0);
}

Trace editing_trace() {
  return {.instruction = "Fix the parser.",
          .steps = {{"Let me look.", "bash", "cat src/parser.py", "def parse(): pass"}, {"Done."}},
          .patch = "--- a/src/parser.py\n+++ b/src/parser.py\n-    pass\n+    return 1\n"};
}

TEST(HashedWords, DotProductIsTheShareOfCommonWordsAndPairs) {
  EXPECT_NEAR(hashed_cosine("SELECT name FROM dogs", "select name, from DOGS;", Tokens::words), 1,
              1e-6);
  // Three words and one pair in common, of seven terms each.
  EXPECT_NEAR(hashed_cosine("select name from dogs", "select age from dogs", Tokens::words),
              4.0 / 7, 1e-6);
  EXPECT_NEAR(hashed_cosine("你好 世界", "再见 朋友", Tokens::words), 0, 1e-6);
}

TEST(HashedWords, StructureIgnoresWhatIsSaid) {
  EXPECT_NEAR(hashed_cosine("1. **Open** it\n", "22. **Shut** doors\n", Tokens::structure), 1,
              1e-6);
  EXPECT_LT(hashed_cosine("1. **Open** it\n", "Open it", Tokens::structure), 0.6);
}

TEST(TraceFeatures, EveryPartOfTheWorkCountsButTheInstructionsWordsDoNot) {
  const std::vector<float> original = trace_features(editing_trace()).values;
  const auto after = [](auto change) {
    Trace trace = editing_trace();
    change(trace);
    return trace_features(trace).values;
  };
  EXPECT_EQ(after([](Trace& trace) { trace.instruction = "Mend that lexer"; }), original);
  EXPECT_NE(after([](Trace& trace) { trace.steps[0].arguments = "cat src/lexers.py"; }), original);
  EXPECT_NE(after([](Trace& trace) { trace.steps[0].failed = true; }), original);
  EXPECT_NE(after([](Trace& trace) { trace.steps[1].reasoning = "Gone."; }), original);
  EXPECT_NE(after([](Trace& trace) { trace.patch.back() = '2'; }), original);
  EXPECT_NE(after([](Trace& trace) { trace.output_tokens = 900; }), original);
  EXPECT_NE(after([](Trace& trace) { trace.cost_usd = 2; }), original);
}

TEST(TraceFeatures, OddTracesGiveFiniteVectorsOfOneLength) {
  const Trace garbled{.steps = {{"\xff\xfe", "t", std::string(1'000'000, '.'), "", true}},
                      .patch = "+++ \n+",
                      .input_tokens = -5,
                      .cost_usd = -1};
  for (const Trace& trace : {Trace{}, garbled}) {
    const std::vector<float> values = trace_features(trace).values;
    EXPECT_EQ(values.size(), 800);
    EXPECT_TRUE(std::ranges::all_of(values, [](float value) { return std::isfinite(value); }));
  }
}

// Stored calibrations hold weights for exactly these features. If the checksum changes, the
// encoder's name must change too.
TEST(TraceFeatures, MatchTheirEncoderName) {
  const TraceVector features = trace_features(editing_trace());
  double checksum = 0;
  for (int index = 0; index < features.values.size(); ++index) {
    checksum += features.values[index] * std::sin(index);
  }
  EXPECT_EQ(features.space.encoder, "fewrun-features-1");
  EXPECT_NEAR(checksum, -0.45519, 1e-4);
}

TEST(TraceFeatures, ShowWhenATraceLostItsStepsOrTheirResults) {
  const auto damaged = [](const Trace& trace) {
    return shows_damage(trace_features(trace).values);
  };
  const fewrun::Step silent{.tool = "bash", .arguments = "ls"};
  const fewrun::Step answered{.tool = "bash", .arguments = "ls", .result = "a.py"};
  EXPECT_TRUE(damaged({.patch = "+x = 1"}));
  EXPECT_TRUE(damaged({.steps = {silent, silent, silent}}));
  EXPECT_FALSE(damaged({.steps = {silent, answered, silent}}));
  EXPECT_FALSE(damaged({.steps = {silent}}));
}

}  // namespace
}  // namespace fewrun::text
