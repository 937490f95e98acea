#include "fewrun/task_flags.hpp"

#include "support/scratch.hpp"

namespace fewrun {
namespace {

using test::fails_with;
using testing::ElementsAre;

std::string flag_line(std::string_view format, const std::vector<std::string>& ids,
                      const TaskFlagOptions& options = {}) {
  return task_flags(format, ids, options).line;
}

TEST(TaskFlags, EachHarnessGetsItsOwn) {
  const std::vector<std::string> ids{"a-1", "b.2", "a-1"};
  EXPECT_EQ(flag_line("ids", ids), "a-1\nb.2");
  EXPECT_EQ(flag_line("harbor", ids),
            "--include-task-name a-1 --include-task-name '*/a-1' --include-task-name b.2 "
            "--include-task-name '*/b[.-]2'");
  EXPECT_EQ(flag_line("SWEbench", ids), "--instance_ids a-1 b.2");
  EXPECT_EQ(flag_line("swe-agent", ids), R"(--instances.filter '^(a-1|b\.2)$')");
  EXPECT_EQ(flag_line("mini_swe_agent", ids), R"(--filter '^(a-1|b\.2)$')");
  EXPECT_EQ(flag_line("inspect-ai", ids), "--sample-id a-1,b.2");
  EXPECT_EQ(flag_line("tau2", ids), "--task-ids a-1 b.2");
  EXPECT_THAT([&] { flag_line("helm", ids); }, fails_with("choose one of ids, harbor"));
}

TEST(TaskFlags, IdsStayText) {
  EXPECT_EQ(flag_line("harbor", {"it's/$(x)*", "-a/[1]"}),
            R"(--include-task-name 'it'\''s/$(x)[*]' '--include-task-name=-a/[[]1]')");
  EXPECT_THAT(
      task_flags("inspect", std::vector<std::string>{"a:b", " c?"}, {.benchmark = "t"}).words,
      ElementsAre("--sample-id", "t:a:b,[ ]c[?]"));
  EXPECT_EQ(flag_line("swe-bench", {"-a"}), "'--instance_ids=-a'");
}

TEST(TaskFlags, WhatAHarnessCannotSayIsAnError) {
  EXPECT_THAT([] { flag_line("inspect", {"a,b"}); }, fails_with("holds a comma"));
  EXPECT_THAT([] { flag_line("swe-bench", {"a", "-b"}); }, fails_with("'-b' for a flag"));
  EXPECT_THAT([] { flag_line("ids", {"a\nb"}); }, fails_with("one line"));
  EXPECT_THAT([] { flag_line("lm-eval", {"x"}, {.benchmark = "t"}); },
              fails_with("row of task 'x'"));
  EXPECT_THAT([] { flag_line("harbor", {}); }, fails_with("no tasks"));
}

TEST(TaskFlags, OpenHandsGetsAFile) {
  const test::Scratch scratch;
  const auto file = scratch.path() / "ids.txt";
  EXPECT_EQ(flag_line("openhands", {"a", "b c"}, {.list_file = file}), "--select " + file.string());
  EXPECT_EQ(read_file(file), "a\nb c\n");
}

TEST(TaskFlags, LmEvalRowsAscendAndNoTaskIsLeftToRunWhole) {
  EXPECT_EQ(flag_line("lm-eval", {"17", "q", "3"}, {.benchmark = "t", .positions = {{"q", 9}}}),
            R"(--tasks t --samples '{"t":[3,9,17]}')");
  EXPECT_THAT(lm_eval_flags({{"a", {2, 1, 2}}, {"b", {}}, {"c", {0}}}).words,
              ElementsAre("--tasks", "a,c", "--samples", R"({"a":[1,2],"c":[0]})"));
}

}  // namespace
}  // namespace fewrun
