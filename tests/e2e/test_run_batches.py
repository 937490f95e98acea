"""Several tasks for each start, with a stand-in for Inspect that writes its log."""

import json
import os
import sys

import pytest
from live_support import QUICK, Benchmark, kill_at_random, lines

STAND_IN = """
import json, sys, time
from pathlib import Path
words = [part for word in sys.argv for part in word.split("=")]
value = lambda flag: words[words.index(flag) + 1]
ids, outcomes = value("--sample-id").split(","), json.loads(Path("outcomes.json").read_text())
with open("starts", "a") as starts:
    print(*ids, file=starts)
time.sleep(0.03)
samples = [
    {"id": id, "epoch": 1, "input": "?", "target": "",
     "metadata": {"category": "even" if int(id[1:]) % 2 == 0 else "odd"},
     "messages": [{"role": "user", "content": "?"}, {"role": "assistant", "content": id}],
     "model_usage": {"m": {"total_cost": 1}}, "scores": {"match": {"value": outcomes[id]}}}
    for id in ids if len(ids) == 1 or id not in outcomes.get("lost", [])
]
header = {"task": "simulated", "task_id": ids[0], "model": "m"}
log = {"status": "success", "eval": header, "samples": samples}
Path(value("--log-dir"), "log.json").write_text(json.dumps(log))
"""
RUN = ["run", "cal.json", "--harness", "inspect", *QUICK]


@pytest.fixture
def outcomes(fewrun, monkeypatch):
    made = Benchmark(fewrun, 200).outcomes(0)
    (fewrun.folder / "outcomes.json").write_text(json.dumps(made))
    (fewrun.folder / "inspect").write_text(f"#!{sys.executable} -S\n{STAND_IN}")
    (fewrun.folder / "inspect").chmod(0o755)
    monkeypatch.setenv("PATH", f"{fewrun.folder}{os.pathsep}{os.environ['PATH']}")
    return made


def starts(fewrun):
    return [line.split() for line in lines(fewrun.folder / "starts")]


def assert_each_ran_once(fewrun, result, outcomes):
    ran = [task for start in starts(fewrun) for task in start]
    assert len(ran) == result["runs"] == result["charged_usd"] and not result["broken_runs"]
    assert {step["task"]: step["task_score"] for step in result["history"]} == {
        task: outcomes[task] for task in ran
    }


@pytest.mark.parametrize(
    ("flags", "sizes"),
    [
        (["--max-tasks", 24], [4, 10, 10]),
        (["--max-tasks", 9, "--batch", 4, "-j", 2], [1, 4, 4]),
        (["--budget", 8], [1, 7]),
        (["--max-tasks", 2, "--timeout", 60], [1, 1]),
    ],
)
def test_batches_keep_to_the_limits(fewrun, outcomes, flags, sizes):
    result = fewrun.json(*RUN, *flags)
    assert sorted(map(len, starts(fewrun))) == sizes
    assert_each_ran_once(fewrun, result, outcomes)
    assert not any("not asked" in warning for warning in result["warnings"])
    assert fewrun.json("show", "out")["traces"] == sum(sizes)


def test_a_sample_that_a_batch_lost_is_tried_again_alone(fewrun, outcomes):
    lost = fewrun.json("plan", "cal.json", "-n", 10)["tasks"][3]
    (fewrun.folder / "outcomes.json").write_text(json.dumps(outcomes | {"lost": [lost]}))
    result = fewrun.json(*RUN, "--max-tasks", 10)
    assert starts(fewrun)[1:] == [[lost]] and (result["runs"], result["broken_runs"]) == (10, 1)


def test_kills_lose_and_repeat_no_sample(fewrun, outcomes):
    command = [*RUN, "--batch", 3, "-j", 2]
    kill_at_random(fewrun, command, 8, lambda: len(starts(fewrun)))
    assert_each_ran_once(
        fewrun, fewrun.json(*command, "--max-tasks", 3 * len(starts(fewrun)) + 7), outcomes
    )


def test_a_batch_needs_a_command_that_can_run_one(fewrun, outcomes):
    assert "{select}" in fewrun.error(*RUN, "--cmd", "echo {task}", "--batch", 2)
    assert "--timeout" in fewrun.error(*RUN, "--timeout", 9, "--batch", 2)


def test_the_samples_categories_are_read(fewrun, outcomes):
    fewrun(*RUN, "--batch", 200)
    (log,) = fewrun.folder.glob("out/attempts/*/out/log.json")
    fewrun("fit", "bank.csv", log, "--benchmark", "simulated", "--no-backtest", "-o", "with.json")
    groups = fewrun.json("estimate", "with.json", log, "--by", "category")["groups"]
    assert {group["name"]: group["tasks"] for group in groups} == {"even": 100, "odd": 100}
