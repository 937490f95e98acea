import json
import os
import pty
import subprocess

import pytest
from live_support import AWKWARD_IDS, QUICK, Benchmark, calls, is_alive, lines, script, write_table


@pytest.fixture
def bench(fewrun):
    return Benchmark(fewrun)


def run(fewrun, command, *more, **options):
    return fewrun.json("run", "cal.json", "--cmd", command, *QUICK, *more, **options)


def refusal(fewrun, command, *more, **options):
    return fewrun.error("run", "cal.json", "--cmd", command, *QUICK, *more, **options)


def task_scores(result):
    return [step["task_score"] for step in result["history"]]


def test_the_folder_gives_the_runs_own_estimate(fewrun):
    bench = Benchmark(fewrun, method="auto")
    own_table = 'printf "task,score\\n$1,$score\\n" > "$2/results.csv"'
    result = run(fewrun, bench.agent(bench.outcomes(0.5), before=own_table), "--max-tasks", 12)
    again = fewrun.json("estimate", "cal.json", "out")
    assert (result["stopped"], result["runs"], len(calls(fewrun))) == ("max_tasks", 12, 12)
    assert {key: result[key] for key in again} == again


def test_stops_at_the_first_interval_that_is_narrow_enough(fewrun, bench):
    result = run(fewrun, bench.agent(bench.outcomes(0)), "--until", 10)
    widths = [(step["high"] - step["low"]) / 2 for step in result["history"]]
    assert result["stopped"] == "goal"
    assert widths[-1] <= 0.10 < min(widths[:-1])


def test_second_trials_narrow_the_interval_and_are_paid_for_once(fewrun):
    bench = Benchmark(fewrun, tasks=12, method="auto", trials=3)
    agent = bench.agent(bench.outcomes(0))
    once = run(fewrun, agent)
    assert (once["stopped"], once["runs"]) == ("no_tasks_left", 12)
    assert run(fewrun, agent, "--until", 1, "--max-trials", 1)["runs"] == 12

    assert run(fewrun, agent, "--max-tasks", 20, "-j", 3)["runs"] == len(calls(fewrun)) == 20
    result = run(fewrun, agent, "--until", 1, "-j", 3)
    assert sorted(calls(fewrun)) == sorted(bench.tasks * 3)
    assert (result["tasks_run"], result["runs"], result["reused_runs"]) == (12, 36, 20)
    assert result["high"] - result["low"] < 0.8 * (once["high"] - once["low"])
    again = fewrun.json("estimate", "cal.json", "out")
    assert (again["runs"], again["score"], again["warnings"]) == (36, result["score"], [])


def test_without_a_limit_every_task_is_run_once(fewrun, bench):
    outcomes = bench.outcomes(1)
    result = run(fewrun, bench.agent(outcomes), "-j", 4)
    assert sorted(calls(fewrun)) == bench.tasks
    assert result["score"] == pytest.approx(sum(outcomes.values()) / 40)


def test_one_job_makes_the_choices_of_plan(fewrun, bench):
    outcomes = bench.outcomes(0.3)
    run(fewrun, bench.agent(outcomes), "--max-tasks", 6)
    *earlier, last = calls(fewrun)
    given = bench.results("given.csv", {task: outcomes[task] for task in earlier})
    assert fewrun("plan", "cal.json", "-n", 1, "--given", given).stdout.strip() == last


def test_cheap_tasks_are_preferred_unless_turned_off(fewrun):
    bench = Benchmark(fewrun, costs=lambda task: 50 if int(task[1:]) % 2 else 1)
    command = bench.agent(bench.outcomes(0))
    run(fewrun, command, "--max-tasks", 8)
    fewrun("run", "cal.json", "--cmd", command, "--max-tasks", 8, "--out", "b", "--no-per-dollar")
    dear = [int(task[1:]) % 2 for task in calls(fewrun)]
    assert sum(dear[:8]) == 0 < sum(dear[8:])


def test_jobs_run_together_and_never_more(fewrun, bench):
    meet = """echo + >> overlap
        while [ "$(wc -l < agent.calls)" -lt 3 ]; do sleep 0.01; done; echo - >> overlap"""
    run(fewrun, bench.agent(bench.outcomes(0), before=meet), "-j", 3, "--max-tasks", 9, timeout=60)
    marks = lines(fewrun.folder / "overlap")
    assert max(2 * marks[:end].count("+") - end for end in range(len(marks))) <= 3
    assert len(set(calls(fewrun))) == len(calls(fewrun)) == 9


def test_slow_failures_are_waited_for_and_counted_in_the_order_chosen(fewrun, bench):
    outcomes = bench.outcomes(0)
    slow = '[ "$score" = 1 ] || sleep 0.2'
    result = run(fewrun, bench.agent(outcomes, before=slow), "-j", 4, "--until", 10)
    chosen = [name[5:] for name in sorted(os.listdir(fewrun.folder / "out/attempts"))]
    assert [step["task"] for step in result["history"]] == chosen
    assert sorted(chosen) == sorted(calls(fewrun))
    assert task_scores(result) == [outcomes[task] for task in chosen]
    assert result["high"] - result["low"] <= 0.2


@pytest.mark.parametrize("jobs", [1, 8])
def test_the_budget_allows_for_runs_in_flight(fewrun, bench, jobs):
    result = run(fewrun, bench.agent(bench.outcomes(0), cost=2), "--budget", 11, "-j", jobs)
    assert (result["stopped"], result["spent_usd"], len(calls(fewrun))) == ("budget", 10, 5)


def test_broken_runs_are_charged(fewrun, bench):
    every_other = (
        """[ $(($(wc -l < agent.calls) % 2)) = 0 ] || { echo '{"cost_usd": 1}'; exit 1; }"""
    )
    result = run(fewrun, bench.agent(bench.outcomes(0), before=every_other, cost=1), "--budget", 6)
    assert (result["tasks_run"], result["broken_runs"], result["charged_usd"]) == (3, 3, 6)


def test_a_budget_needs_a_cost(fewrun, bench):
    command = bench.agent(bench.outcomes(0))
    assert "--cost-per-task" in refusal(fewrun, command, "--budget", 2, "-j", 4)
    assert len(calls(fewrun)) == 3
    assert run(fewrun, command, "--budget", 2, "--cost-per-task", 0.5)["tasks_run"] == 4
    assert len(calls(fewrun)) == 4


@pytest.mark.parametrize(
    "body, flags, score",
    [
        ("""echo noise; echo '{"score": 0.25}'; echo""", [], 0.25),
        ("""printf '50%%\\r{"score": true}\\r\\n'""", [], 1),
        ("""echo '{"score": 0}'; exit 3""", [], 0),
        ("""echo '{"task": "set/'$1'", "score": 1}'""", [], 1),
        ("""echo '{"score": 1}' > "$2/result.json" """, [], 1),
        ("""printf 'task,score\\n%s,pass\\nother,0\\n' $1 > "$2/r.csv" """, [], 1),
        ("""printf 'task,trial,score\\n%s,1,1\\n%s,2,0\\n' $1 $1 > "$2/r.csv" """, [], 0.5),
        ("""printf 'noise\\n{\\n  "score": 1\\n}\\n'""", [], 1),
        ("exit 0", ["--exit-code"], 1),
        ("exit 2", ["--exit-code"], 0),
    ],
)
def test_ways_to_report_a_result(fewrun, bench, body, flags, score):
    result = run(fewrun, script(fewrun.folder, body), "--max-tasks", 1, *flags)
    assert task_scores(result) == [score]


@pytest.mark.parametrize(
    "body, flags, message",
    [
        ("echo 'Cannot reach Docker' >&2; exit 1", [], "exited with code 1: Cannot reach Docker"),
        ("""echo '{"score": null, "error": "quota"}'""", ["--exit-code"], "quota"),
        ("exit 125", ["--exit-code"], "code 125"),
        ("kill -9 $$", ["--exit-code"], "signal 9"),
        ("sleep 60", ["--timeout", 0.05, "--on-timeout", "error"], "ran out of time"),
    ],
)
def test_errors_in_a_row_stop_the_run_unscored(fewrun, bench, body, flags, message):
    assert message in refusal(fewrun, script(fewrun.folder, body), *flags).splitlines()[-1]
    assert len(calls(fewrun)) == 7
    assert "no usable outcomes" in fewrun.error("estimate", "cal.json", "out").lower()


def test_an_outage_stops_many_jobs_soon_and_a_mended_command_resumes(fewrun, bench):
    assert "no-such-agent: no such program" in refusal(fewrun, "no-such-agent {task}", "-j", 8)
    assert len(os.listdir(fewrun.folder / "out/attempts")) <= 18
    assert run(fewrun, bench.agent(bench.outcomes(0)), "-j", 8)["tasks_run"] == 40


def test_tasks_given_up_in_an_outage_do_not_overrun_the_limit(fewrun, bench):
    refusal(fewrun, "false", "--max-tasks", 1)
    run(fewrun, bench.agent(bench.outcomes(0)), "--max-tasks", 1)
    assert len(calls(fewrun)) == 1


def test_a_task_that_always_breaks_is_given_up(fewrun, bench):
    command = bench.agent(bench.outcomes(0), before='[ "$1" != t007 ] || exit 1')
    for _ in range(2):
        result = run(fewrun, command, "--retries", 1)
        assert (result["tasks_run"], result["rerun"]) == (39, ["t007"])
        assert calls(fewrun).count("t007") == 2


def test_a_time_out_ends_the_whole_process_group_and_is_a_failure(fewrun, bench):
    command = script(fewrun.folder, "(trap '' TERM; exec sleep 600) & echo $! > child; wait")
    result = run(fewrun, command, "--timeout", 1, "--max-tasks", 1, timeout=60)
    assert not is_alive(int(lines(fewrun.folder / "child")[0]))
    assert task_scores(result) == [0]
    assert any("--timeout" in warning for warning in result["warnings"])


def test_a_broken_grader_does_not_repeat_the_paid_command(fewrun, bench):
    agent = script(fewrun.folder, """echo fix > "$2/patch"; echo '{"cost_usd": 3}'""")
    broken = script(fewrun.folder, "echo 'no daemon' >&2; exit 1", "broken")
    assert "grader exited with code 1: no daemon" in refusal(
        fewrun, agent, "--grade-cmd", broken, "--max-errors", 2
    )
    grader = script(fewrun.folder, 'grep -q fix "$2/patch"', "grader")
    result = run(fewrun, agent, "--grade-cmd", grader, "--exit-code", "--max-tasks", 2)
    assert (task_scores(result), result["spent_usd"], len(calls(fewrun))) == ([1, 1], 6, 2)


PATCHING = """echo fix > "$2/patch"; echo '{"cost_usd": 2}'"""


@pytest.mark.parametrize("graders_cost, tasks", [(0.5, 4), (2, 5)])
def test_a_graders_own_cost_is_added(fewrun, bench, graders_cost, tasks):
    grader = script(fewrun.folder, f"""echo '{{"score": 1, "cost_usd": {graders_cost}}}'""", "g")
    result = run(fewrun, script(fewrun.folder, PATCHING), "--grade-cmd", grader, "--budget", 10)
    assert (len(calls(fewrun)), result["spent_usd"]) == (tasks, 10)


def test_a_forgotten_grader_finds_the_paid_work_even_with_the_budget_gone(fewrun, bench):
    agent, limits = script(fewrun.folder, PATCHING), ["--budget", 4, "--retries", 0, "--exit-code"]
    assert "gave no result" in refusal(fewrun, agent, *limits[:-1], "--cost-per-task", 2)
    result = run(fewrun, agent, *limits, "--grade-cmd", "true")
    assert (task_scores(result), len(calls(fewrun))) == ([1, 1], 2)


def test_a_wrong_grader_is_pointed_out_and_can_be_overruled(fewrun, bench):
    agent, limits = script(fewrun.folder, PATCHING), ["--max-tasks", 3, "--exit-code"]
    run(fewrun, agent, *limits, "--grade-cmd", "false")
    assert "--regrade" in str(run(fewrun, agent, *limits, "--grade-cmd", "true")["warnings"])
    for again in ["--regrade"], []:
        result = run(fewrun, agent, *limits, "--grade-cmd", "true", *again)
        assert (task_scores(result), result["spent_usd"], len(calls(fewrun))) == ([1] * 3, 6, 3)
        assert "--regrade" not in str(result["warnings"])
    assert "needs --grade-cmd" in refusal(fewrun, agent, "--regrade")


def test_a_regrading_reads_only_the_new_graders_files_and_adds_its_cost(fewrun, bench):
    agent, limit = script(fewrun.folder, PATCHING), ["--max-tasks", 2]
    old = script(fewrun.folder, """echo '{"score": 0, "cost_usd": 1}' > "$2/result.json" """, "old")
    assert run(fewrun, agent, *limit, "--grade-cmd", old)["spent_usd"] == 6
    assert "no such program" in refusal(fewrun, agent, *limit, "--grade-cmd", "./typo", "--regrade")
    new = script(fewrun.folder, """echo "$3" >> names; echo '{"score": 1, "cost_usd": 0.5}'""", "g")
    result = run(fewrun, agent, *limit, "--grade-cmd", new + " {grading}")
    assert set(task_scores(result)) == {1} and "1" not in lines(fewrun.folder / "names")
    assert result["spent_usd"] == 2.5 * len(calls(fewrun)) + 2


def test_a_run_that_was_given_up_for_its_grader_is_graded_later(fewrun, bench):
    agent, limits = script(fewrun.folder, PATCHING), ["--budget", 6, "--exit-code"]
    grader = script(fewrun.folder, '[ "$1" != "$(head -n 1 agent.calls)" ] || exit 125', "grader")
    assert run(fewrun, agent, *limits, "--grade-cmd", grader)["tasks_run"] == 2
    assert (
        run(fewrun, agent, *limits, "--grade-cmd", "true")["tasks_run"] == len(calls(fewrun)) == 3
    )


def test_a_grader_does_not_overrule_an_outage_that_the_agent_reports(fewrun, bench):
    agent = script(fewrun.folder, """echo '{"score": null, "error": "rate limit"}'""")
    assert "rate limit" in refusal(fewrun, agent, "--grade-cmd", "false", "--exit-code")
    assert len(calls(fewrun)) == 7


def swe_bench_grader(fewrun, outcome, printed=""):
    lists = f"""'{{"resolved_ids": [], "unresolved_ids": [], "{outcome}": ["'$1'"]}}'"""
    return script(fewrun.folder, f"""echo '{printed}'; echo {lists} > "$2/m.r.json" """, "grader")


def test_an_agent_that_met_an_outage_is_run_again_and_not_regraded(fewrun, bench):
    outage = """printf 'instances_by_exit_status:\\n  RateLimitError: [%s]\\n' $1 > "$2/s.yaml" """
    agent = script(fewrun.folder, f"""[ "$(wc -l < agent.calls)" -gt 1 ] || {outage}""")
    grader = swe_bench_grader(fewrun, "empty_patch_ids")
    result = run(fewrun, agent, "--grade-cmd", grader, "--max-tasks", 1)
    assert (task_scores(result), result["broken_runs"], len(calls(fewrun))) == ([0], 1, 2)


def test_a_patch_that_does_not_apply_fails_but_a_broken_container_does_not(fewrun, bench):
    agent = script(fewrun.folder, PATCHING)
    grader = swe_bench_grader(fewrun, "error_ids", "Image not found")
    assert "grading error" in refusal(fewrun, agent, "--grade-cmd", grader, "--max-tasks", 1)
    grader = swe_bench_grader(fewrun, "error_ids", "Error: >>>>> Patch Apply Failed:")
    result = run(fewrun, agent, "--grade-cmd", grader, "--max-tasks", 1)
    assert task_scores(result) == [0] * len(calls(fewrun))


def test_a_time_out_is_charged_the_usual_cost(fewrun, bench):
    first_hangs = '[ "$(wc -l < agent.calls)" -gt 1 ] || sleep 600'
    command = bench.agent(bench.outcomes(0), before=first_hangs, cost=2)
    result = run(fewrun, command, "--timeout", 2, "--budget", 8)
    assert (result["tasks_run"], result["spent_usd"], result["charged_usd"]) == (4, 6, 8)


def test_a_mistyped_command_costs_nothing(fewrun, bench):
    limits = ["--budget", 4, "--cost-per-task", 2]
    assert "no such program" in refusal(fewrun, "no-such-agent {task}", *limits)
    assert run(fewrun, bench.agent(bench.outcomes(0)), *limits)["tasks_run"] == 2


@pytest.mark.parametrize("results", ["out", "out/results.csv"])
@pytest.mark.parametrize("first_limit", [["--max-tasks", 2], ["--until", 40]])
def test_a_guarantee_read_back_from_a_run_recalls_early_stopping(
    fewrun, bench, results, first_limit
):
    command = bench.agent(bench.outcomes(0))
    run(fewrun, command, "--guarantee", *first_limit)
    result = run(fewrun, command, "--guarantee", "--until", 25)
    assert fewrun.json("estimate", "cal.json", results, "--guarantee")["low"] == result["low"]
    resumed = run(fewrun, command, "--guarantee", "--max-tasks", result["tasks_run"])
    assert resumed["low"] == result["low"]


def test_a_guarantee_of_a_fixed_size_is_read_back_as_one(fewrun, bench):
    result = run(fewrun, bench.agent(bench.outcomes(0)), "--guarantee", "--max-tasks", 20)
    again = ["estimate", "cal.json", "out", "--guarantee"]
    assert fewrun.json(*again)["low"] == result["low"]
    assert fewrun.json(*again, "--stopped-early")["low"] < result["low"]


def test_awkward_ids_arrive_whole_and_do_nothing(fewrun):
    bench = Benchmark(fewrun, AWKWARD_IDS)
    whole = '[ $# = 2 ] && [ -d "$2" ] && [ "$1" = "$FEWRUN_TASK" ] || exit 1'
    command = bench.agent(bench.outcomes(0), before=whole)
    result = fewrun.json("run", "cal.json", "--cmd", command, "--out", "my runs/{task}", "-j", 3)
    assert (sorted(calls(fewrun)), result["broken_runs"]) == (sorted(AWKWARD_IDS), 0)
    assert not list(fewrun.folder.rglob("pwned")) and not (fewrun.folder.parent / "pwned").exists()
    assert len(os.listdir(fewrun.folder / "my runs/{task}/attempts")) == len(AWKWARD_IDS)
    assert fewrun.json("estimate", "cal.json", "my runs/{task}")["score"] == result["score"]
    assert "$FEWRUN_TASK" in refusal(fewrun, "bash -lc 'echo {task}'")


def test_keys_stay_out_of_the_journal_and_messages(fewrun, bench):
    key = "made-up-key-123"
    command = script(fewrun.folder, 'echo "refused $MY_API_KEY" >&2; exit 1') + f" --key {key}"
    assert "refused ***" in refusal(fewrun, command, env={**os.environ, "MY_API_KEY": key})
    assert key not in (fewrun.folder / "out/fewrun-journal.jsonl").read_text()


def test_a_folder_is_resumed_only_for_the_same_system(fewrun, bench):
    command = bench.agent(bench.outcomes(0))
    run(fewrun, command, "--max-tasks", 2)
    assert "another command" in refusal(fewrun, command + " --fast")
    assert "other commands or settings" in refusal(fewrun, command, "--guarantee")
    result = run(fewrun, command + " --fast", "--max-tasks", 3, "--same-system")
    assert (result["reused_runs"], len(calls(fewrun))) == (2, 3)
    Benchmark(fewrun, name="another")
    assert "not of 'another'" in refusal(fewrun, command)


def test_a_users_own_results_are_not_overwritten(fewrun, bench):
    (fewrun.folder / "out").mkdir()
    write_table(fewrun.folder / "out/results.csv", ["task", "score"], [["t000", 1]])
    assert "no journal" in refusal(fewrun, bench.agent(bench.outcomes(0)))


def test_templates_give_the_harness_its_flags(fewrun):
    Benchmark(fewrun, name="swe-bench-verified")
    script(fewrun.folder, """printf '%s\\n' "$@" > words""", "mini-extra")
    (fewrun.folder / "mini-extra.sh").rename(fewrun.folder / "mini-extra")
    arguments = ["run", "cal.json", "--harness", "mini-swe-agent", "--max-tasks", 1, *QUICK]
    assert "--grade-cmd" in fewrun.error(*arguments)
    result = fewrun.json(
        *arguments,
        *[
            "--model",
            "m1",
            "--harness-args",
            "-c 'my config'",
            "--grade-cmd",
            "true",
            "--exit-code",
        ],
        env={**os.environ, "PATH": f"{fewrun.folder}:{os.environ['PATH']}"},
    )
    task = result["history"][0]["task"]
    assert lines(fewrun.folder / "words")[5:] == [
        *["-c", "my config", "--model", "m1", "--filter", f"^({task})$"],
        *["-o", f"{fewrun.folder}/out/attempts/0001-{task}/out"],
    ]


def test_a_terminal_gets_a_live_line(fewrun, bench):
    reader, writer = pty.openpty()
    command = bench.agent(bench.outcomes(0), cost=1.5)
    arguments = ["run", "cal.json", "--cmd", command, "--out", "out", "--max-tasks", "2", "--json"]
    done = subprocess.run(
        [fewrun.path, *arguments], cwd=fewrun.folder, stdout=subprocess.PIPE, stderr=writer
    )
    shown = os.read(reader, 4096).decode()
    assert f"{100 * json.loads(done.stdout)['score']:.1f}% (" in shown
    assert "2 tasks   $3.00" in shown and "\n" not in shown
