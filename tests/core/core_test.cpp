#include <gmock/gmock.h>

#include <set>

#include "core/lineage.hpp"
#include "core/names.hpp"
#include "core/packed.hpp"
#include "core/random.hpp"
#include "fewrun/error.hpp"
#include "fewrun/runs.hpp"
#include "support/scratch.hpp"

namespace fewrun {
namespace {

TEST(OutcomeMatrix, ScoresTasksEquallyWhateverTheirTrials) {
  OutcomeMatrix matrix(3);
  matrix.add_system({{2, 1}, {0, 1}, {0, 0}, {0, 0}, {0, 0}});
  EXPECT_EQ(matrix.mean_score(0), 0.625);
  EXPECT_EQ(matrix.trials(0, 0).size(), 4);
  EXPECT_TRUE(matrix.trials(0, 1).empty());
  EXPECT_THAT([&] { matrix.add_system({{1, 2}}); }, test::fails_with("score 2 is outside"));
}

TEST(Random, ForksAreRepeatableAndDistinct) {
  const Random random(7);
  EXPECT_EQ(random.fork(1).bits(), random.fork(1).bits());
  EXPECT_NE(random.fork(1).bits(), random.fork(2).bits());
  EXPECT_NE(random.fork(1).fork(2).bits(), random.fork(2).fork(1).bits());
}

TEST(PackedMatrix, KeepsEntriesToItsPrecision) {
  Random random(1);
  const Eigen::MatrixXf matrix =
      Eigen::MatrixXf::NullaryExpr(7, 5, [&] { return static_cast<float>(random.normal()); });
  EXPECT_TRUE(unpack_matrix(pack_matrix(matrix)).isApprox(matrix, 1e-4F));
  EXPECT_TRUE(unpack_matrix(pack_matrix(matrix, Precision::coarse)).isApprox(matrix, 1e-2F));
  Json damaged = pack_matrix(matrix);
  damaged["rows"] = 8;
  EXPECT_THAT([&] { unpack_matrix(damaged); }, test::fails_with("8 by 5"));
}

TEST(Names, FindsTheClosest) {
  const std::vector<std::string> names{"django-11", "django-1", "flask-1"};
  EXPECT_EQ(closest_name("Django_1", names), "django-1");
}

TEST(Files, FailedWriteNamesTheFileAndLeavesNothing) {
  const test::Scratch scratch;
  EXPECT_THAT([&] { write_file_atomically(scratch.path() / "absent/file", "text"); },
              test::fails_with("absent/file: cannot be written"));
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
}

TEST(Names, TheClosestKindOfMatchWins) {
  const std::vector<std::string> names{"gpt41", "GPT_4.1", "gpt-4.1", "Café"};
  EXPECT_EQ(find_named(names, "gpt-4.1"), &names[2]);
  EXPECT_EQ(find_named(names, "Gpt 4.1"), &names[1]);
  EXPECT_EQ(find_named(names, "gpt-4-1"), names.data());
  EXPECT_EQ(find_named(names, "gpt-4-1", {}, NameMatch::normalized), nullptr);
  EXPECT_EQ(find_named(names, "CAFE\u0301", {}, NameMatch::normalized), &names[3]);
  EXPECT_EQ(find_named(names, "gpt-4"), nullptr);
}

TEST(Error, EachFrontEndSpellsItsOptionsEvenThroughAnotherError) {
  const Error inner(
      fmt::format("give {} or {}", option_name("max_tasks"), option_name("prior", "a=1")));
  const Error outer("--tasks.csv: " + cause_text(inner));
  EXPECT_STREQ(outer.what(), "--tasks.csv: give --max-tasks or --prior a=1");
  EXPECT_EQ(outer.option(), "max_tasks");
  const auto bracketed = [](std::string_view name, std::string_view value) {
    return fmt::format("{}[{}]", name, value);
  };
  EXPECT_EQ(outer.message(bracketed), "--tasks.csv: give max_tasks[] or prior[a=1]");
}

TEST(Lineage, TheUsualSpellingsOfAModelShareABaseKey) {
  const std::vector<std::vector<std::string_view>> models{
      {"claude-opus-4-5", "Claude Opus 4.5 High (November 2025)", "claude-4.5-opus-high-thinking",
       "us.anthropic.claude-opus-4-5-20251101-v1:0", "vertex_ai/claude-opus-4-5@20251101",
       "opus-4.5"},
      {"claude-opus-4", "claude-opus-4-20250514"},
      {"gpt-5", "openai/GPT-5-2025-08-07", "gpt5", "GPT-5 Medium (August 2025)"},
      {"gpt-5-mini"},
      {"gpt-5.1-codex"},
      {"gpt-5.1-codex-max"},
      {"glm-4.6", "glm-4p6", "zai-org/GLM-4.6-FP8"},
      {"gemini-2.5-pro", "Gemini-2.5-Pro-06-05", "Gemini 2.5 Pro Preview (March 2025)"},
      {"qwen-3-coder-480B", "Qwen--Qwen3-Coder-480B-A35B-Instruct"},
      {"grok-4", "grok-4-0709"},
      {"mistral-medium-3"},
      {"mistral-3"}};
  std::set<std::string> keys;
  for (const auto& spellings : models) {
    EXPECT_TRUE(keys.insert(base_model_key(spellings.front())).second) << spellings.front();
    for (const std::string_view name : spellings)
      EXPECT_EQ(base_model_key(name), base_model_key(spellings.front())) << name;
  }
  for (const std::string_view none : {"", "unknown", "gpt-5 + o3"})
    EXPECT_EQ(base_model_key(none), "");
}

}  // namespace
}  // namespace fewrun
