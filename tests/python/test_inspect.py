"""fewrun.inspect inside the real Inspect, with its mock model."""

import json
import os
import subprocess

import pytest
from harness_peers import HARNESS_PACKAGES, harness_environment
from peers import peer_environment
from python_package import PACKAGE_FOLDER, ROOT, TASKS, scores

pytestmark = pytest.mark.peers
TRUTH = scores(0.4, seed=70)

EVALUATION = """
import json, sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.solver import solver
from fewrun.inspect import AdaptiveSamples
from inspect_mock import mock_model

truth, options, settings, broken = json.load(sys.stdin)
dataset = [Sample("Hello", id=id, target="default" if truth[id] else "never") for id in truth]

@solver
def agent():
    async def solve(state, generate):
        if state.sample_id in broken:
            if settings.get("task_retry_attempts"):
                broken.remove(state.sample_id)
            raise ConnectionError("the sandbox is down")
        return await generate(state)
    return solve

samples = AdaptiveSamples("cal.json", dataset, **options)
models = [mock_model(name) for name in settings.pop("models", ["one"])]
settings |= {"model": models, "log_dir": "logs", "display": "none"}
task = Task(dataset=samples, solver=agent(), scorer=includes(), metrics=samples.metrics())
logs = eval(task, **settings)
ran = sorted(logs[-1].samples, key=lambda sample: sample.started_at)
json.dump({"errors": [log.error.message for log in logs if log.error],
           "ran": [sample.id for sample in ran], "estimate": samples.estimate()}, sys.stdout)
"""


@pytest.fixture
def evaluate(calibration, tmp_path):
    calibration.save(tmp_path / "cal.json")

    def run(options, settings=None, broken=(), truth=TRUTH):
        done = subprocess.run(
            [harness_environment("inspect") / "python", "-c", EVALUATION],
            input=json.dumps([truth, options, settings or {}, broken]),
            env={**os.environ, "PYTHONPATH": f"{PACKAGE_FOLDER}:{ROOT}/tests/support"},
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    return run


def test_it_stops_once_the_interval_is_tight(evaluate, fewrun):
    outcome = evaluate({"until": 0.07})
    estimate = outcome["estimate"]
    assert not outcome["errors"] and 4 < len(outcome["ran"]) == estimate["tasks_run"] < 80
    assert estimate["high"] - estimate["low"] <= 0.14
    assert set(outcome["ran"][:4]) == set(fewrun.json("plan", "cal.json", "-n", 4)["tasks"])
    from_log = fewrun.json("estimate", "cal.json", "logs")
    for key in ("score", "low", "high"):
        assert from_log[key] == pytest.approx(estimate[key], abs=1e-5)


def test_epochs_errors_and_a_partial_dataset(evaluate, fewrun):
    first, *others = fewrun.json("plan", "cal.json", "-n", 2)["tasks"]
    truth = {task: TRUTH[task] for task in [first, *others, *TASKS[:30]]}
    settings = {"epochs": 2, "fail_on_error": False}
    outcome = evaluate({"max_tasks": 8, "parallel": 2}, settings, [first], truth)
    estimate = outcome["estimate"]
    assert len(outcome["ran"]) == 16 and set(outcome["ran"]) <= set(truth)
    assert (estimate["tasks_run"], estimate["runs"], estimate["rerun"]) == (7, 14, [first])


def test_a_retry_counts_no_sample_twice(evaluate, fewrun):
    broken = fewrun.json("plan", "cal.json", "-n", 3)["tasks"][2:]
    outcome = evaluate({"max_tasks": 8, "parallel": 3}, {"task_retry_attempts": 1}, broken)
    assert not outcome["errors"] and len(outcome["ran"]) == outcome["estimate"]["runs"] == 8


def test_two_models_are_not_mixed(evaluate):
    outcome = evaluate({"max_tasks": 3}, {"models": ["a", "b"], "max_tasks": 1})
    assert "for each model" in outcome["errors"][0] and outcome["estimate"]["runs"] == 3


OBJECTS = """
import json, sys, warnings
import fewrun
from inspect_ai.analysis import evals_df, samples_df
from inspect_ai.log import list_eval_logs, read_eval_log

[listed] = list_eval_logs("logs")
log, frame = read_eval_log(listed), samples_df("logs")
header = read_eval_log(listed, header_only=True)
forms = [log, [log], listed, header, log.samples, frame, evals_df("logs")]
metrics = {name: one.value for name, one in log.results.scores[0].metrics.items()}
estimates = [fewrun.estimate("cal.json", form) for form in forms]
part = fewrun.rank("cal.json", frame.head(3)).systems[0]
json.dump({"metrics": metrics, "estimates": estimates, "part": part}, sys.stdout)
"""


def test_the_log_records_the_estimate_and_inspects_objects_give_it_again(
    evaluate, fewrun, tmp_path
):
    broken = fewrun.json("plan", "cal.json", "-n", 1)["tasks"]
    estimate = evaluate({"max_tasks": 12}, {"fail_on_error": False}, broken)["estimate"]
    python = peer_environment(
        "inspect-frames", pip=[HARNESS_PACKAGES["inspect"], "pandas", "pyarrow"]
    )
    environment = {**os.environ, "PYTHONPATH": str(PACKAGE_FOLDER)}
    printed = subprocess.check_output(
        [python / "python", "-c", OBJECTS], cwd=tmp_path, env=environment
    )
    read = json.loads(printed.splitlines()[-1])
    for key in ("score", "low", "high"):
        assert read["metrics"][f"fewrun_{key}"] == pytest.approx(estimate[key])
        assert [one[key] for one in read["estimates"]] == pytest.approx(
            [estimate[key]] * 7, abs=1e-5
        )
    assert all(one["rerun"] == broken for one in read["estimates"])
    assert (
        "accuracy" in read["metrics"]
        and "one" in read["part"]["system"]
        and read["part"]["runs"] <= 3
    )
