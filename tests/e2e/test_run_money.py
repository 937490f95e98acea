"""A live run pays for nothing twice, and for nothing that it cannot use."""

import csv
import os
import subprocess

import pytest
from live_support import QUICK, Benchmark, calls, lines, script


@pytest.fixture
def bench(fewrun):
    return Benchmark(fewrun)


@pytest.mark.parametrize(
    "body, message",
    [
        ("true", "gave no result"),
        ("""echo '{"score": 1}'; echo Done.""", "Done."),
        ("""echo '{"resolved": true}'""", '{"resolved": true}'),
        ("echo 1", "it printed: 1"),
        ("""echo '{"score": 85}'""", "the score is '85'"),
        ("""echo '{"task": "other", "score": 1}'""", "another task, 'other'"),
        ("""printf 'task,score\\nother,1\\n' > "$2/r.csv" """, "another task, 'other'"),
    ],
)
def test_output_that_is_not_understood_stops_at_the_first_run(fewrun, bench, body, message):
    assert message in fewrun.error("run", "cal.json", "--cmd", script(fewrun.folder, body), *QUICK)
    assert len(calls(fewrun)) == 1


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_journal_that_is_behind_its_attempts_pays_for_nothing(fewrun, bench, kept):
    run = ("run", "cal.json", "--cmd", bench.agent(bench.outcomes(0)), *QUICK, "--max-tasks")
    fewrun(*run, 10)
    journal, results = fewrun.folder / "out/fewrun-journal.jsonl", fewrun.folder / "out/results.csv"
    entries, table = lines(journal), results.read_text()
    journal.write_text("".join(f"{entry}\n" for entry in entries[: int(kept * len(entries))]))
    assert "fewrun-journal.jsonl" in fewrun.error(*run, 12)
    assert (len(calls(fewrun)), results.read_text()) == (10, table)


def test_outputs_are_checked_before_anything_is_spent(fewrun, bench):
    command = bench.agent(bench.outcomes(0))
    baseline = bench.results("b.csv", bench.outcomes(0))
    for line in (
        ("compare", "cal.json", baseline, "--cmd-a", command, *QUICK, "--markdown"),
        ("compare", "cal.json", baseline, "--cmd-a", command, *QUICK, "--report"),
        ("run", "cal.json", "--cmd", command, *QUICK, "--report"),
        ("fit", "absent.csv", "-o"),
    ):
        assert "nowhere" in fewrun.error(*line, "nowhere/file")
    assert calls(fewrun) == []


def test_one_missing_cost_is_charged_the_mean(fewrun, bench):
    unpriced = """[ $(wc -l < agent.calls) = 3 ] && echo '{"score": 1}' && exit"""
    command = bench.agent(bench.outcomes(0), before=unpriced, cost=2)
    result = fewrun.json("run", "cal.json", "--cmd", command, "--budget", 10, *QUICK)
    assert (result["stopped"], result["runs"], result["charged_usd"]) == ("budget", 5, 10)
    assert "1 run reported no cost" in str(result["warnings"])


def test_a_folder_with_a_space_never_meets_a_shell(fewrun, bench):
    (fewrun.folder / "my").write_text("kept")
    flags = ("--exit-code", "--max-tasks", 1, "--out", "my runs")
    refusal = fewrun.error("run", "cal.json", "--cmd", "sh -c 'echo hi > {out}/log'", *flags)
    assert "FEWRUN_OUT" in refusal
    assert (fewrun.folder / "my").read_text() == "kept"


def test_ids_stay_text_in_a_spreadsheet_and_come_back_unchanged(fewrun):
    ids = ["=1+1", "+SUM(A1)", "@x", "-2", "Total", "plain"]
    bench = Benchmark(fewrun, ids)
    result = fewrun.json("run", "cal.json", "--cmd", bench.agent(bench.outcomes(0)), *QUICK)
    cells = [row[0] for row in csv.reader(lines(fewrun.folder / "out/results.csv"))]
    assert not [cell for cell in cells if cell[0] in "=+@"]
    again = fewrun.json("estimate", "cal.json", "out")
    assert (again["tasks_run"], again["score"]) == (len(ids), result["score"])


def test_a_command_that_a_full_disk_broke_has_not_failed(fewrun, bench):
    (fewrun.folder / "disk").mkdir()
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=2m none disk"
    if subprocess.run([*private, mount], cwd=fewrun.folder, capture_output=True).returncode:
        pytest.skip("a small file system cannot be mounted here")
    fills = "[ -e once ] || { touch once; cat /dev/zero > disk/filler; }; head -c 300000 /dev/zero"
    run = f"{fewrun.path} run cal.json --cmd '{script(fewrun.folder, fills)}' --exit-code"
    run += " --max-tasks 3 --retry-delay 0 --out disk/out"
    steps = f"{mount}; {run}; rm disk/filler; {run} && cp disk/out/results.csv ."
    subprocess.run([*private, steps], cwd=fewrun.folder, capture_output=True, check=True)
    rows = csv.DictReader(lines(fewrun.folder / "results.csv"))
    assert [row["score"] for row in rows if row["score"]] == ["1"] * 3


@pytest.fixture
def started(fewrun, monkeypatch):
    """The words with which a template starts its harness, which is a stand-in."""
    programs = fewrun.folder / "bin"
    programs.mkdir()
    for name in (
        "swebench-infer",
        "swtbench-infer",
        "gaia-infer",
        "mini-extra",
        "python",
        "harbor",
    ):
        (programs / name).write_text(
            """#!/bin/sh\necho "${0##*/} $*" > words\necho '{"score": 1}'"""
        )
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")

    def words(benchmark, *flags):
        Benchmark(fewrun, tasks=5, name=benchmark)
        fewrun("run", "cal.json", "--max-tasks", 1, *QUICK, *flags)
        return (fewrun.folder / "words").read_text()

    return words


@pytest.mark.parametrize(
    "harness, benchmark, expected",
    [
        ("openhands", "swe-bench-verified", "swebench-infer "),
        ("openhands", "openhands-swt-bench", "swtbench-infer "),
        ("openhands", "openhands-gaia", "gaia-infer --level 2023_all"),
        ("mini-swe-agent", "swe-bench-lite", "--subset lite --split test"),
        ("swe-bench", "swe-bench-verified", "--dataset_name SWE-bench/SWE-bench_Verified"),
        ("harbor", "terminal-bench-2", "--include-task-name */t00"),
    ],
)
def test_a_template_runs_the_calibrations_benchmark(started, harness, benchmark, expected):
    grader = (
        ["--grade-cmd", """echo '{"score": 1}'"""] if harness.endswith(("hands", "agent")) else []
    )
    assert expected in started(benchmark, "--harness", harness, *grader)


def test_a_template_refuses_a_benchmark_that_its_harness_cannot_run(fewrun):
    Benchmark(fewrun, tasks=5, name="openhands-swt-bench")
    flags = ("--harness", "mini-swe-agent", "--grade-cmd", "true", *QUICK)
    assert "cannot run openhands-swt-bench" in fewrun.error("run", "cal.json", *flags)


def test_a_report_that_the_grader_left_in_the_current_folder_is_collected(fewrun, bench):
    body = """echo '{"resolved_ids": ["'$1'"], "unresolved_ids": []}' > "m.$FEWRUN_NAME.json" """
    command = script(fewrun.folder, body)
    assert fewrun.json("run", "cal.json", "--cmd", command, "--max-tasks", 2, *QUICK)["runs"] == 2
    assert not list(fewrun.folder.glob("m.*.json"))


@pytest.mark.parametrize(
    "line",
    [
        '{"score": 0, "error": "RateLimitError: 429"}',
        '{"score": false, "Error": {"type": "APIConnectionError"}}',
        '{"score": 0, "fault": "infrastructure"}',
        '{"error": "litellm.InternalServerError: overloaded"}',
    ],
)
@pytest.mark.parametrize("place", ["", '> "$2/result.json"'])
def test_a_providers_error_is_a_broken_run_and_is_retried(fewrun, bench, line, place):
    outage = f"""if [ ! -e "seen-$1" ]; then touch "seen-$1"; echo '{line}' {place}; exit; fi"""
    command = bench.agent(dict.fromkeys(bench.tasks, 1), before=outage)
    result = fewrun.json("run", "cal.json", "--cmd", command, *QUICK, "--max-tasks", 2)
    assert [step["task_score"] for step in result["history"]] == [1, 1]
    assert result["broken_runs"] == 2


@pytest.mark.parametrize(
    "line, score",
    [
        ('{"score": 0, "error": "AssertionError: 2 != 3"}', 0),
        ('{"score": null, "error": "ContextWindowExceededError"}', 0),
        ('{"score": 1, "error": "RateLimitError, retried"}', 1),
        ('{"score": "pass", "error": null}', 1),
    ],
)
def test_a_line_scores_as_the_same_row_of_a_file(fewrun, bench, line, score):
    command = script(fewrun.folder, f"echo '{line}'")
    (step,) = fewrun.json("run", "cal.json", "--cmd", command, *QUICK, "--max-tasks", 1)["history"]
    (fewrun.folder / "row.jsonl").write_text(f'{{"task": "{step["task"]}", {line[1:]}\n')
    assert step["task_score"] == score
    assert fewrun.json("estimate", "cal.json", "row.jsonl")["score"] == step["score"]


@pytest.mark.parametrize(
    "body",
    [
        """echo '{"score": 1, "cost_usd": 0}'""",
        """echo '{"score": 1, "cost": 0.0}' > "$2/result.json" """,
        """printf 'task,score,cost_usd\\n%s,1,0\\n' "$1" > "$2/r.csv" """,
    ],
)
def test_a_cost_of_zero_is_unknown(fewrun, bench, body):
    live = ["run", "cal.json", "--cmd", script(fewrun.folder, body), *QUICK, "--budget", 5]
    result = fewrun.json(*live, "--cost-per-task", 2)
    assert (result["tasks_run"], result["charged_usd"], result["spent_usd"]) == (2, 4, None)


@pytest.mark.parametrize("line", ['{"passed": false}', '{"score": -1}', "{'score': 0}"])
def test_a_near_miss_stops_at_once_whatever_the_exit_code(fewrun, bench, line):
    (fewrun.folder / "line").write_text(line + "\n")
    command = script(fewrun.folder, "cat line; exit 1")
    assert "not understood" in fewrun.error("run", "cal.json", "--cmd", command, *QUICK)
    assert len(calls(fewrun)) == 1


def test_a_question_that_nobody_can_answer_is_named(fewrun, bench):
    command = script(fewrun.folder, "printf 'Proceed? (Y/n): '; echo Aborted. >&2; exit 1")
    message = fewrun.error("run", "cal.json", "--cmd", command, *QUICK)
    assert "Proceed? (Y/n)" in message and "-y" in message and len(calls(fewrun)) == 1


def test_an_unknown_placeholder_is_refused_before_any_run(fewrun, bench):
    command = bench.agent(bench.outcomes(0))
    for flags in (
        ["--cmd", "./agent.sh {instance_id}"],
        ["--cmd", command, "--grade-cmd", "x {dir}"],
    ):
        assert "no placeholder" in fewrun.error("run", "cal.json", *flags, *QUICK)
    assert not calls(fewrun)


@pytest.mark.parametrize("harness", ["mini-swe-agent", "swe-agent", "swe-bench", "openhands"])
def test_a_template_runs_no_benchmark_that_it_does_not_know(fewrun, bench, harness):
    flags = ["--harness", harness, "--grade-cmd", "true", *QUICK, "--max-errors", 1]
    environment = {**os.environ, "PATH": str(fewrun.folder)}
    for name in ("terminal-bench-2", "deepswe", "cal.json"):
        assert "cannot run" in fewrun.error("run", name, *flags, env=environment)
    assert not (fewrun.folder / "out").exists()
    assert "no such program" in fewrun.error("run", "openhands-swe-bench", *flags, env=environment)
