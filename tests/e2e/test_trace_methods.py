"""The trace methods through the command, on simulated agents whose habits betray their skill."""

import json
import random

import pytest

TASKS = [f"task-{number:02}" for number in range(30)]
PRIVATE = "a-private-remark"


def conversation(task, skill, rng):
    careful = [f"pytest tests/{task}.py", "git diff", f"grep -rn {task} src"]
    careless = ["rm -rf build", "pip install everything", "echo done"]
    messages = [{"role": "user", "content": f"Mend {task}."}]
    for step in range(6):
        command = rng.choice(careful if rng.random() < skill else careless)
        function = {"name": "bash", "arguments": json.dumps({"command": command})}
        call = {"id": f"call-{step}", "type": "function", "function": function}
        messages.append({"role": "assistant", "content": PRIVATE, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": "ok"})
    return {"messages": messages}


def write_runs(folder, skills, tasks, passes=None):
    rng = random.Random(0)
    rows = ["system,task,score,cost_usd"]
    for system, skill in skills.items():
        (folder / system).mkdir(parents=True)
        for task in tasks:
            score = rng.random() < skill if passes is None else passes
            rows.append(f"{system},{task},{int(score)},0.5")
            trace = conversation(task, skill, rng)
            (folder / system / f"{task}.json").write_text(json.dumps(trace))
    (folder / "runs.csv").write_text("\n".join(rows) + "\n")
    return folder


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    skills = {f"agent-{number:02}": 0.05 + 0.06 * number for number in range(16)}
    return write_runs(tmp_path_factory.mktemp("references"), skills, TASKS)


@pytest.mark.parametrize("method", ["auto", "geometry", "blend"])
def test_traces_tell_apart_two_targets_with_the_same_outcomes(fewrun, references, tmp_path, method):
    fewrun("fit", references, "-o", "cal.json", "--method", method)
    assert PRIVATE not in (tmp_path / "cal.json").read_text()

    def estimate(name, skill):
        target = write_runs(tmp_path / name, {name: skill}, TASKS[:2], passes=True)
        return fewrun.json("estimate", "cal.json", target)["score"]

    assert estimate("careful", 0.95) > estimate("careless", 0.05) + 0.1


def test_a_target_without_traces_gets_the_estimate_from_outcomes(fewrun, references, tmp_path):
    (tmp_path / "target.csv").write_text("task,score\ntask-03,1\ntask-04,0\n")
    answers = {}
    for method in ("auto", "auto-outcomes", "geometry"):
        fewrun("fit", references, "-o", "cal.json", "--method", method)
        answers[method] = fewrun.json("estimate", "cal.json", "target.csv")
    for key in ("score", "low", "high"):
        assert answers["auto"][key] == answers["auto-outcomes"][key]
    assert any("references' mean" in warning for warning in answers["geometry"]["warnings"])


def test_geometry_estimates_from_ungraded_traces(fewrun, references, tmp_path):
    fewrun("fit", references, "-o", "cal.json", "--method", "geometry")
    target = write_runs(tmp_path / "target", {"new": 0.95}, TASKS[:5])
    (target / "runs.csv").unlink()
    assert fewrun.json("estimate", "cal.json", target)["score"] > 0.7


def test_pta_irt_plans_what_the_subset_still_lacks(fewrun, references, tmp_path):
    fewrun("fit", references, "-o", "cal.json", "--method", "pta-irt")
    subset = fewrun("plan", "cal.json", "-n", 8).stdout.split()
    assert len(set(subset)) == 8
    (tmp_path / "done.csv").write_text("task,score\n" + "".join(f"{t},1\n" for t in subset[:3]))
    assert fewrun("plan", "cal.json", "-n", 5, "--given", "done.csv").stdout.split() == subset[3:]


def test_backtest_prices_its_rows_and_probes_the_vectors(fewrun, references):
    result = fewrun.json(
        *("backtest", references, "--holdout", "folds", "--budgets", 2, "--select", "random"),
        *("--method", "auto,auto-outcomes", "--probes"),
    )
    with_traces, without = result["rows"]
    assert with_traces["mae"] < 0.85 * without["mae"]
    assert with_traces["coverage"] > 0.85
    assert with_traces["cost_usd"] == pytest.approx(1.0)
    probes = {(row["attribute"], row["centred"]): row for row in result["probes"]}
    assert probes["task", False]["accuracy"] > 0.5
    assert probes["correctness", True]["accuracy"] > 0.6


@pytest.mark.parametrize(
    ("source", "method", "advice"),
    [("runs.csv", "blend", "needs traces"), (".", "geometry-rubric", "fewrun summarize")],
)
def test_a_method_without_its_vectors_says_what_to_do(fewrun, references, source, method, advice):
    assert advice in fewrun.error("fit", references / source, "-o", "cal.json", "--method", method)


def test_damaged_vectors_in_a_calibration_are_refused(fewrun, references, tmp_path):
    fewrun("fit", references, "-o", "cal.json", "--method", "geometry")
    saved = json.loads((tmp_path / "cal.json").read_text())
    saved["model"]["trace_systems"][0] = 99
    (tmp_path / "cal.json").write_text(json.dumps(saved, separators=(",", ":")))
    assert "damaged" in fewrun.error("plan", "cal.json", "-n", 1)


def test_a_fit_that_learnt_nothing_is_named_wherever_it_is_used(fewrun, tmp_path):
    rng = random.Random(1)
    rows = [
        f"s{system},t{task},{int(rng.random() < 0.5)}\n"
        for system in range(8)
        for task in range(60)
    ]
    (tmp_path / "noise.csv").write_text("system,task,score\n" + "".join(rows))
    (tmp_path / "new.csv").write_text("task,score\nt1,1\n")
    for command in (
        ["fit", "noise.csv", "--method", "pta-irt-full", "--no-backtest", "-o", "cal.json"],
        ["estimate", "cal.json", "new.csv"],
        ["backtest", "noise.csv", "--method", "pta-irt-full", "--holdout", "folds", "--budgets", 5],
    ):
        assert any("not converge" in warning for warning in fewrun.json(*command)["warnings"])
