#include <gmock/gmock.h>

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

}  // namespace
}  // namespace fewrun
