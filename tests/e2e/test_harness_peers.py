"""`plan --format` against the harnesses' own parsers and filters, and the files their code writes.

SWE-agent's batch runner, the OpenHands benchmarks and tau2-bench are not published on PyPI.
"""

import csv
import json
import os
import subprocess

import pytest
from harness_peers import harness_environment

pytestmark = pytest.mark.peers

WANTED = ["django-1", "a.b", "x*", "q?", "s[1]", "it's", "two words", "$(touch z)", "p|q", "k:v"]
# Each would be selected too if an id were not escaped or not anchored.
DECOYS = ["django-11", "my-django-1", "aXb", "xy", "qq", "s1", "two", "p", "v"]
OFFLINE = {
    "HARBOR_TELEMETRY": "0",
    "HF_HUB_OFFLINE": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "MSWEA_SILENT_STARTUP": "1",
}


def planned(fewrun, harness, tasks):
    """Fits a benchmark named `demo` with just these tasks, and gives the flags for all of them."""
    with open(fewrun.folder / "references.csv", "w", newline="") as table:
        rows = [(f"s{s}", task, (s + t) % 3 % 2) for s in range(4) for t, task in enumerate(tasks)]
        csv.writer(table).writerows([("system", "task", "score"), *rows])
    fewrun("fit", "references.csv", "-o", "cal", "--benchmark", "demo", "--method", "sample")
    return fewrun("plan", "cal", "-n", len(tasks), "--format", harness).stdout.strip()


def run_peer(fewrun, harness, command):
    """Through a shell, as a user would paste the flags."""
    path = f"{harness_environment(harness)}{os.pathsep}{os.environ['PATH']}"
    home = {"HOME": str(fewrun.folder), "PATH": path}
    done = subprocess.run(
        ["sh", "-c", command],
        cwd=fewrun.folder,
        env=os.environ | OFFLINE | home,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert not (fewrun.folder / "z").exists()
    return done.stdout


def run_script(fewrun, harness, script, flags=""):
    """What a script, run beside the harness, leaves in `answer`."""
    preamble = f"import json, sys\nTASKS = {WANTED + DECOYS!r}\nanswer = None\n"
    (fewrun.folder / "check.py").write_text(f"{preamble}{script}\nprint(json.dumps(answer))")
    return json.loads(run_peer(fewrun, harness, f"python check.py {flags}").splitlines()[-1])


def test_harbor_selects_exactly_the_planned_tasks(fewrun):
    script = """
import typer
from harbor.cli.main import app
from harbor.models.job.config import DatasetConfig
from harbor.models.task.id import LocalTaskId
parsed = typer.main.get_command(app).commands["run"].make_context("run", sys.argv[1:]).params
dataset = DatasetConfig(name="demo", task_names=parsed["dataset_task_names"])
tasks = [LocalTaskId(path=f"/tasks/{name}") for name in [*TASKS, "-dash", "a,b"]]
answer = [task.get_name() for task in dataset._filter_task_ids(tasks)]
"""
    wanted = [*WANTED, "-dash", "a,b"]
    assert run_script(fewrun, "harbor", script, planned(fewrun, "harbor", wanted)) == wanted


def test_harbor_selects_the_tasks_of_a_packaged_data_set(fewrun):
    script = """
import typer
from harbor.cli.main import app
from harbor.models.job.config import DatasetConfig
from harbor.models.task.id import PackageTaskId
parsed = typer.main.get_command(app).commands["run"].make_context("run", sys.argv[1:]).params
dataset = DatasetConfig(name="org/demo", task_names=parsed["dataset_task_names"])
tasks = [PackageTaskId(org="org", name=name) for name in ["a-1", "a-11", "my-a-1", "v-3-1"]]
answer = [task.get_name() for task in dataset._filter_task_ids(tasks)]
"""
    flags = planned(fewrun, "harbor", ["a-1", "v-3.1"])
    assert run_script(fewrun, "harbor", script, flags) == ["org/a-1", "org/v-3-1"]


def test_trials_written_by_harbors_own_models_are_read(fewrun):
    script = """
from pathlib import Path
from harbor.models.trial.config import TrialConfig
from harbor.models.trial.result import ExceptionInfo, TrialResult
endings = [(1, ""), (0, "AgentTimeoutError"), (None, "VerifierTimeoutError"),
           (0, "ApiRateLimitError")]
for task, (reward, error) in zip(TASKS, endings):
    config = TrialConfig(task={"path": f"/tasks/{task}"})
    result = TrialResult(
        task_name=task, trial_name=config.trial_name, trial_uri="file:///", task_checksum="0",
        task_id=config.task.get_task_id(), config=config,
        agent_info={"name": "oracle", "version": "1"},
        verifier_result=None if reward is None else {"rewards": {"reward": reward}},
        exception_info=ExceptionInfo.from_exception(type(error, (Exception,), {})())
        if error else None,
    )
    folder = Path("job", config.trial_name)
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(config.model_dump_json(indent=4))
    (folder / "result.json").write_text(result.model_dump_json(indent=4))
"""
    planned(fewrun, "harbor", WANTED)
    run_script(fewrun, "harbor", script)
    estimate = fewrun.json("estimate", "cal", "job")
    assert (estimate["tasks_run"], estimate["score"]) == (2, 0.5)


def test_swe_bench_parses_the_flags_and_its_report_is_read(fewrun):
    script = """
import argparse, os, runpy
from pathlib import Path
from swebench.harness.reporting import make_run_report

def parse_and_stop(parser):
    global answer
    answer = parse(parser).instance_ids
    sys.exit()

parse, argparse.ArgumentParser.parse_args = argparse.ArgumentParser.parse_args, parse_and_stop
try:
    runpy.run_module("swebench.harness.run_evaluation", run_name="__main__")
except SystemExit:
    pass

Path("graded").mkdir()
os.chdir("graded")
predictions = {}
for task, resolved in zip(TASKS, [True, False, True, None]):
    patch = "" if resolved is None else "diff"
    predictions[task] = {"instance_id": task, "model_name_or_path": "o/m-4.1", "model_patch": patch}
    if patch:
        folder = Path("logs/run_evaluation/v1.2/o__m-4.1", task)
        folder.mkdir(parents=True)
        (folder / "report.json").write_text(json.dumps({task: {"resolved": resolved}}))
make_run_report(predictions, [{"instance_id": task} for task in TASKS[:10]], "v1.2")
"""
    flags = planned(fewrun, "swe-bench", WANTED) + " --predictions_path p.json --run_id r"
    assert sorted(run_script(fewrun, "swe-bench", script, flags)) == sorted(WANTED)
    assert fewrun.json("estimate", "cal", "graded")["score"] == 0.5
    fewrun("import", "bank", "graded")
    assert fewrun.json("show", "bank")["runs"] == 4


def test_mini_swe_agent_selects_exactly_the_planned_tasks(fewrun):
    script = """
import typer
from minisweagent.run.benchmarks.swebench import app, filter_instances
parsed = typer.main.get_command(app).make_context("swebench", sys.argv[1:]).params
instances = [{"instance_id": task} for task in TASKS]
kept = filter_instances(instances, filter_spec=parsed["filter_spec"])
answer = [instance["instance_id"] for instance in kept]
"""
    flags = planned(fewrun, "mini-swe-agent", WANTED)
    assert run_script(fewrun, "mini-swe-agent", script, flags) == WANTED


@pytest.mark.parametrize("log_format", ["eval", "json"])
def test_inspect_runs_exactly_the_planned_tasks_and_its_log_is_read(fewrun, log_format):
    wanted = [*WANTED, "-dash", "a/b"]
    (fewrun.folder / "demo.py").write_text(f"""
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import includes
from inspect_ai.solver import solver

@solver
def say_e():
    async def solve(state, generate):
        if state.sample_id == "a.b":
            raise RuntimeError("the sandbox is gone")
        state.output = ModelOutput.from_content("mockllm/model", "e")
        state.messages.append(state.output.message)
        return state
    return solve

@task
def demo():
    targets = {{"django-1": "z"}}
    samples = [Sample("Say it.", id=id, target=targets.get(id, "e")) for id in {wanted + DECOYS!r}]
    return Task(samples, solver=say_e(), scorer=includes(), epochs=2)
""")
    options = f"--model mockllm/model --log-format {log_format} --no-fail-on-error --display none"
    flags = planned(fewrun, "inspect", wanted)
    run_peer(fewrun, "inspect", f"inspect eval demo.py {options} --log-dir logs {flags}")

    fewrun("import", "bank", "logs")
    assert fewrun.json("show", "bank")["tasks"] == len(wanted)
    estimate = fewrun.json("estimate", "cal", "logs")
    assert estimate["tasks_run"] == len(wanted) - 1
    assert estimate["score"] == pytest.approx(10 / 11)


def test_lm_eval_parses_the_flags(fewrun):
    script = """
from lm_eval._cli.harness import HarnessCLI
parsed = HarnessCLI().parse_args()
answer = [parsed.tasks, parsed.samples]
"""
    flags = planned(fewrun, "lm-eval", ["17", "3", "100"])
    assert run_script(fewrun, "lm-eval", script, flags) == [["demo"], {"demo": [3, 17, 100]}]
