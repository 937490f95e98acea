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
