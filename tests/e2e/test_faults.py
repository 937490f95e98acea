"""Whose fault an error is, and what runs without a score do to an estimate."""

import json
import shlex

import pytest
from harness_files import (
    mini_trajectory,
    openhands_row,
    scores,
    swe_bench_summary,
    warnings,
    write,
    write_harbor_trial,
    write_lines,
    write_scores,
)
from live_support import QUICK, Benchmark, calls, script, write_table

PROVIDER_ERRORS = [
    "NotFoundError",
    "BadRequestError",
    "PermissionDeniedError",
    "Timeout",
    "BadGatewayError",
]


def scored_and_broken(fewrun):
    shown = fewrun.json("show", "out")
    return shown["runs"] - shown["broken"], shown["broken"]


def write_to_out(name, content):
    """A shell line that writes the JSON to the attempt's folder, with its task in place of TASK."""
    return f'echo {shlex.quote(json.dumps(content))} | sed "s/TASK/$1/g" > "$2/{name}"'


@pytest.mark.parametrize(
    "status, counts",
    [
        *((error, (1, 1)) for error in PROVIDER_ERRORS),
        ("LimitsExceeded", (2, 0)),
        ("FileNotFoundError", (2, 0)),
    ],
)
def test_an_empty_patch_after_a_providers_error_is_no_failure(fewrun, status, counts):
    out = fewrun.folder / "out"
    write(out / "m.r.json", swe_bench_summary("ab", ["a"], []) | {"empty_patch_ids": ["b"]})
    write(out / "b/b.traj.json", mini_trajectory("b", status))
    assert scored_and_broken(fewrun) == counts


def test_a_mistyped_model_gives_no_score(fewrun):
    Benchmark(fewrun)
    agent = script(
        fewrun.folder, write_to_out("$1.traj.json", mini_trajectory("TASK", "NotFoundError"))
    )
    report = swe_bench_summary(["TASK"], [], []) | {
        "empty_patch_ids": ["TASK"],
        "incomplete_ids": [],
    }
    grader = script(fewrun.folder, write_to_out("m.r.json", report), "grader")
    flags = ("--cmd", agent, "--grade-cmd", grader, "--until", 5, *QUICK)
    assert "NotFoundError" in fewrun.error("run", "cal.json", *flags)


def test_an_agent_that_leaves_nothing_to_grade_fails_whatever_the_grader_does(fewrun):
    bench = Benchmark(fewrun, tasks=9)
    stuck = write_to_out("output_errors.jsonl", openhands_row("TASK", "MaxIterationsReached"))
    solved = write_to_out("output.jsonl", openhands_row("TASK"))
    body = f': > "$2/output.jsonl"; case $1 in *[036]) {stuck};; *) {solved};; esac'
    grader = """[ -s "$2/output.jsonl" ] && echo '{"score": 1}'"""
    flags = (
        "--cmd",
        script(fewrun.folder, body),
        "--grade-cmd",
        script(fewrun.folder, grader, "g"),
    )
    result = fewrun.json("run", "cal.json", *flags, *QUICK)
    assert (result["score"], result["broken_runs"]) == (pytest.approx(2 / 3), 0)
    assert sorted(calls(fewrun)) == bench.tasks


@pytest.mark.parametrize(
    "error",
    [
        "Runtime not yet ready",
        "Image x does not exist in container registry",
        "ImagePullBackOff",
        "Server disconnected without sending a response",
        "RUNTIME_API_KEY environment variable is not set",
    ],
)
def test_a_sandbox_outage_of_openhands_is_no_failure(fewrun, error):
    write(fewrun.folder / "out/output.report.json", swe_bench_summary("a", ["a"], []))
    write_lines(fewrun.folder / "out/output.jsonl", [openhands_row("a")])
    write_lines(fewrun.folder / "out/output_errors.jsonl", [openhands_row("b", error)])
    assert scored_and_broken(fewrun) == (1, 1)


@pytest.mark.parametrize("is_valid, counts", [(False, (1, 1)), (True, (2, 0))])
def test_harbors_policy_says_whether_a_trial_counts(fewrun, is_valid, counts):
    exception = {"exception_type": "NewKindOfError", "policy": {"has_valid_reward": is_valid}}
    write_harbor_trial(fewrun.folder / "out", "a", 1)
    write_harbor_trial(fewrun.folder / "out", "b", None, exception_info=exception)
    assert scored_and_broken(fewrun) == counts


def test_swe_benchs_guess_at_an_outage_excuses_no_failure(fewrun):
    summary = swe_bench_summary("ab", ["a"], ["b"]) | {"infra_failure_ids": ["b"]}
    write(fewrun.folder / "out/m.r.json", summary)
    assert scores(fewrun.json("show", "out")) == {"m": 0.5}


def test_an_empty_patch_in_a_file_of_its_own_fails(fewrun):
    for task, patch in {"a": "diff", "b": "diff", "c": "", "d": None}.items():
        prediction = {"instance_id": task, "model_name_or_path": "m", "model_patch": patch}
        write(fewrun.folder / f"out/predictions/{task}.json", prediction)
        if patch:
            report = {task: {"patch_exists": True, "resolved": task == "a"}}
            write(fewrun.folder / f"out/logs/run_evaluation/r/m/{task}/report.json", report)
    assert scores(fewrun.json("show", "out")) == {"m": 0.25}


def write_with_outages(fewrun, name, outcomes, broken):
    rows = [[t, "", "infrastructure"] if t in broken else [t, s, ""] for t, s in outcomes.items()]
    write_table(fewrun.folder / name, ["task", "score", "fault"], rows)


def test_the_interval_covers_both_readings_of_many_unscored_tasks(fewrun):
    bench = Benchmark(fewrun, tasks=60, method="auto")
    passes = dict.fromkeys(bench.tasks[:30], 1)
    write_with_outages(fewrun, "few.csv", passes, bench.tasks[:2])
    assert fewrun.json("estimate", "cal.json", "few.csv")["with_unscored_failed"] is None

    write_with_outages(fewrun, "many.csv", passes, bench.tasks[:10])
    write_scores(fewrun.folder / "dropped.csv", dict.fromkeys(bench.tasks[10:30], 1))
    both = fewrun.json("estimate", "cal.json", "many.csv")
    dropped = fewrun.json("estimate", "cal.json", "dropped.csv")
    failed = fewrun.json("estimate", "cal.json", "many.csv", "--errors-as-failures")
    assert (both["low"], both["high"]) == pytest.approx((failed["low"], dropped["high"]))
    assert both["with_unscored_failed"]["score"] == pytest.approx(failed["score"])
    assert "10 tasks unscored" in fewrun("estimate", "cal.json", "many.csv").stdout.splitlines()[0]


def test_a_run_whose_slow_tasks_are_killed_is_never_precise(fewrun):
    bench = Benchmark(fewrun, tasks=60, method="auto")
    killed = "case $1 in *[036]) exit 143;; esac"
    command = bench.agent(dict.fromkeys(bench.tasks, 1), before=killed)
    flags = ("--until", 5, "--retries", 0, "--max-errors", 50, *QUICK)
    result = fewrun.json("run", "cal.json", "--cmd", command, *flags)
    assert result["stopped"] != "goal"
    assert result["low"] <= 0.7 <= result["high"]


def test_unscored_tasks_that_could_turn_a_verdict_leave_it_open(fewrun):
    bench = Benchmark(fewrun, tasks=100, method="auto")
    passes = dict.fromkeys(bench.tasks, 1)
    write_scores(fewrun.folder / "b.csv", {t: int(at % 3 > 0) for at, t in enumerate(bench.tasks)})
    write_scores(fewrun.folder / "a.csv", passes)
    assert fewrun.json("compare", "cal.json", "a.csv", "b.csv")["verdict"] == "better"
    write_with_outages(fewrun, "a.csv", passes, bench.tasks[:40])
    assert fewrun.json("compare", "cal.json", "a.csv", "b.csv", expect=3)["verdict"] == "undecided"


def test_a_run_in_which_nothing_passes_doubts_the_set_up(fewrun):
    Benchmark(fewrun, method="auto")
    done = fewrun("run", "cal.json", "--cmd", "false", "--exit-code", "--until", 10, *QUICK)
    assert "set-up may be broken" in done.stdout and "narrow enough" not in done.stdout
    assert "set-up may be broken" in warnings(fewrun.json("estimate", "cal.json", "out"))
