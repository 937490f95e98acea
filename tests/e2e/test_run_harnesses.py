"""`run --harness` drives the real Inspect and lm-evaluation-harness, each on a small local task."""

import json
import os

import pytest
from harness_peers import harness_environment
from live_support import Benchmark

pytestmark = pytest.mark.peers

INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes

def say_yes(*_):
    output = ModelOutput.from_content("mockllm", "yes")
    # Without a usage, the mock model would download a tokenizer to count one.
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
    return output

@task
def local():
    outcomes = {outcomes!r}
    samples = [Sample("Well?", id=id, target="yes" if ok else "no") for id, ok in outcomes.items()]
    model = get_model("mockllm/model", custom_outputs=say_yes)
    return Task(samples, scorer=includes(), model=model)
"""

LM_EVAL_TASK = """
task: local
dataset_path: json
dataset_kwargs: {data_files: {test: rows.jsonl}}
test_split: test
output_type: generate_until
doc_to_text: question
doc_to_target: answer
metric_list: [{metric: exact_match, aggregation: mean, higher_is_better: true}]
"""


def drive(fewrun, harness, harness_arguments, outcomes):
    environment = os.environ | {
        "PATH": f"{harness_environment(harness)}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(fewrun.folder),
        "HF_HOME": str(fewrun.folder / "hf"),
        "HF_HUB_OFFLINE": "1",
        "HF_DATASETS_OFFLINE": "1",
    }
    template = ["--harness", harness, "--harness-args", harness_arguments]
    limits = ["--max-tasks", 4, "-j", 2, "--max-errors", 1]
    result = fewrun.json("run", "cal.json", *template, *limits, "--out", "out", env=environment)
    scores = {step["task"]: step["task_score"] for step in result["history"]}
    assert (result["runs"], result["broken_runs"]) == (4, 0)
    assert scores == {task: outcomes[task] for task in scores}
    assert set(scores.values()) == {0, 1}
    assert not any("not asked" in warning for warning in result["warnings"])
    assert fewrun.json("estimate", "cal.json", "out")["score"] == result["score"]


def test_inspect_with_its_mock_model(fewrun):
    tasks = ["q-1", "q-11", "q*", "two words", "-dash", "$(x)"]
    Benchmark(fewrun, tasks, name="local")
    outcomes = {task: at % 2 for at, task in enumerate(tasks)}
    (fewrun.folder / "local.py").write_text(INSPECT_TASK.format(outcomes=outcomes))
    drive(fewrun, "inspect", "local.py", outcomes)
    assert len(list(fewrun.folder.glob("out/attempts/*"))) == 1
    assert fewrun.json("show", "out")["traces"] == 4


def test_lm_eval_with_its_dummy_model(fewrun):
    Benchmark(fewrun, [str(row) for row in range(6)], name="local")
    outcomes = {str(row): row % 2 for row in range(6)}
    # The dummy model always answers "lol".
    rows = [{"question": "Well?", "answer": "lol" if ok else "no"} for ok in outcomes.values()]
    (fewrun.folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (fewrun.folder / "tasks").mkdir()
    (fewrun.folder / "tasks/local.yaml").write_text(LM_EVAL_TASK)
    drive(fewrun, "lm-eval", "--model dummy --include_path tasks", outcomes)
