#include "files/json_head.hpp"

#include <gtest/gtest.h>

#include <string>

#include "core/random.hpp"
#include "files/json_text.hpp"

namespace fewrun {
namespace {

const std::string indented_trace = R"({
  "cost": NaN, "said": "a \"quote\", a } and caf\u00e9",
  "steps": [{"source": "agent", "tools": [{"name": null}]}, {"seen": true}],
  "by task": {"resolved": -1.5e3}
})";

TEST(JsonHead, FindsPathsThroughArraysAndUnderAnyKey) {
  const JsonHead head(indented_trace);
  EXPECT_TRUE(
      head.has_all({"cost", "steps.source", "steps.tools.name", "steps.seen", "*.resolved"}));
  EXPECT_FALSE(head.has_any({"source", "steps.name", "quote", "resolved", "*.name"}));
  EXPECT_EQ(head.first()["said"].string(), "a \"quote\", a } and café");
  EXPECT_TRUE(head.is_indented());
  EXPECT_FALSE(head.is_cut_off());
}

TEST(JsonHead, KeepsEveryKeyBeforeACutAnywhere) {
  const std::size_t key_end = indented_trace.find(':', indented_trace.find("source"));
  for (std::size_t length = 1; length < indented_trace.size(); ++length) {
    const JsonHead head(indented_trace.substr(0, length));
    EXPECT_TRUE(head.first().is_object() && head.is_cut_off()) << length;
    EXPECT_EQ(head.has("steps.source"), length > key_end) << length;
  }
}

TEST(JsonHead, SeesPastDamageSoThatTheReaderCanReportIt) {
  for (const char* text :
       {"{\"a\": \"caf\xE9\", \"late\": 1}", R"({"a": [1,], "late": 1})", R"({"a": 1 "late": 1})",
        R"({"a": None, "late": 1})", "```json\n{\"a\": 1}\n{\"late\": 1}\n```"}) {
    EXPECT_TRUE(JsonHead(text).has("late")) << text;
  }
  EXPECT_FALSE(JsonHead(R"(log line {"late": 1})").first());
}

TEST(JsonHead, RepairsAnySequenceOfTokens) {
  constexpr std::string_view letters = "{}[],:\"\\ \na1\xFF";
  Random random(0);
  for (int round = 0; round < 5000; ++round) {
    std::string text = "{";
    for (int left = random.below(40); left > 0; --left)
      text += letters[random.below(letters.size())];
    EXPECT_TRUE(JsonHead(text).first().is_object()) << text;
  }
  EXPECT_TRUE(JsonHead(std::string(100'000, '[')).is_array());
}

TEST(JsonText, FindsTheLineOfAnErrorAndAcceptsNaN) {
  EXPECT_EQ(json_error_line("[\n NaN,\n \"NaN\",\n oops,\n 1]"), 4);
  EXPECT_EQ(strict_json(R"([NaN, "NaN", -Infinity])"), R"([null, "NaN", null])");
}

}  // namespace
}  // namespace fewrun
