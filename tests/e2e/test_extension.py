"""`fit --base` and `--only-tasks` through the command line, on simulated systems."""

import json
import shlex

import pandas as pd
import pytest
from python_package import LONG, outcomes
from python_package import TASKS as UNSORTED

SYSTEMS = sorted(set(LONG.system))
TASKS = sorted(set(LONG.task))
IS_NEW = LONG.system.isin(SYSTEMS[-6:])


@pytest.fixture(autouse=True)
def base(fewrun, tmp_path):
    LONG[~IS_NEW].to_csv(tmp_path / "old.csv", index=False)
    LONG[IS_NEW].to_csv(tmp_path / "new runs.csv", index=False)
    return fewrun.json("fit", "old.csv", "-o", "base.json")


def test_the_audits_command_refreshes_and_a_second_time_changes_nothing(fewrun, base, tmp_path):
    last_line = fewrun("audit", "base.json", "new runs.csv").stdout.splitlines()[-1]
    first = fewrun.json(*shlex.split(last_line)[1:])
    assert (first["systems"], first["systems_added"]) == (len(SYSTEMS), 6)
    assert first["held_out"]["systems"] == base["held_out"]["systems"] + 6
    path = tmp_path / first["path"]
    before = path.read_bytes()
    again = fewrun.json("fit", "--base", path, "new runs.csv", "old.csv", "-o", path)
    assert again["runs_added"] == 0 and "name of its own" in again["warnings"][-1]
    assert path.read_bytes() == before


def test_fit_says_whether_it_beats_a_sample(fewrun):
    assert "It beats" in fewrun("fit", "old.csv", "-o", "c.json").stdout
    assert "does not beat" in fewrun("fit", "old.csv", "--method", "mean", "-o", "c.json").stdout
    assert fewrun.json("fit", "old.csv", "--no-backtest", "-o", "c.json")["held_out"] is None


@pytest.mark.parametrize("source", [["old.csv"], ["--base", "base.json"]])
def test_only_tasks_retires_and_adds(fewrun, tmp_path, source):
    listed = [*(task.upper() for task in TASKS[5:]), "fresh"]
    (tmp_path / "now.txt").write_text("\n".join(listed) + "\n")
    result = fewrun.json("fit", *source, "--only-tasks", "now.txt", "-o", "c.json")
    assert (result["tasks_retired"], result["tasks_added"]) == (5, 1)
    (shown,) = fewrun.json("show", "c.json")["benchmarks"]
    assert {task["task"] for task in shown["task_list"]} == {*TASKS[5:], "fresh"}
    (tmp_path / "other.txt").write_text("a\nb\n")
    assert "lists none of" in fewrun.error("fit", *source, "--only-tasks", "other.txt", "-o", "x")
    assert not (tmp_path / "x").exists()


def test_tasks_keeps_unlisted_tasks_and_warns(fewrun, tmp_path):
    (tmp_path / "some.txt").write_text("\n".join(TASKS[5:]) + "\n")
    result = fewrun.json("fit", "old.csv", "--tasks", "some.txt", "-o", "c.json")
    assert result["tasks"] == len(TASKS)
    assert any("does not list 5 tasks" in warning for warning in result["warnings"])


def test_a_dear_partial_run_raises_all_costs_alike(fewrun, tmp_path):
    LONG.assign(cost_usd=1).to_csv(tmp_path / "priced.csv", index=False)
    fewrun("fit", "priced.csv", "-o", "c.json")
    (tmp_path / "r.csv").write_text("task,score,cost_usd\n" + f"{TASKS[0]},1,50\n{TASKS[1]},0,50\n")
    fewrun("fit", "--base", "c.json", "r.csv", "--system", "dear", "-o", "c.json")
    (shown,) = fewrun.json("show", "c.json")["benchmarks"]
    expected = (len(SYSTEMS) + 50) / (len(SYSTEMS) + 1)
    assert all(task["cost_usd"] == pytest.approx(expected) for task in shown["task_list"])


def test_a_shipped_base_is_credited_and_loses_its_edition(fewrun, tmp_path):
    tasks = fewrun("plan", "terminal-bench-2").stdout.split()
    (tmp_path / "mine.csv").write_text("task,score\n" + "".join(f"tb/{t},1\n" for t in tasks))
    result = fewrun.json(
        "fit", "--base", "terminal-bench-2", "mine.csv", "--system=x", "-o", "c.json"
    )
    assert (result["tasks"], result["runs_added"], result["warnings"]) == (89, 20, [])
    before, after = (fewrun.json("show", name) for name in ("terminal-bench-2", "c.json"))
    assert after["credits"] == [*before["credits"], "Extends the shipped terminal-bench-2@2"]
    assert after["edition"] is None and after["other_conditions"] == before["other_conditions"]


def test_a_base_refuses_another_benchmarks_tasks(fewrun, tmp_path):
    other = LONG[IS_NEW].replace({"task": {task: f"other-{task}" for task in TASKS[:3]}})
    other.to_csv(tmp_path / "other.csv", index=False)
    extend = ["fit", "--base", "base.json", "other.csv", "-o", "c.json"]
    assert "--only-tasks" in fewrun.error(*extend) and not (tmp_path / "c.json").exists()
    (tmp_path / "now.txt").write_text("\n".join({*TASKS, *other.task}) + "\n")
    assert fewrun.json(*extend, "--only-tasks", "now.txt")["tasks_added"] == 3


def test_a_base_refuses_another_benchmark_that_has_the_same_ids(fewrun, tmp_path):
    tasks = fewrun("plan", "swe-bench-verified").stdout.split()
    extend = ["fit", "--base", "swe-bench-verified", "r.csv", "--system", "x", "-o", "c.json"]
    for name, code in (("SWT-bench", 2), ("openhands-swe-bench", 0), ("nightly", 0)):
        pd.DataFrame({"task": tasks, "score": 1, "benchmark": name}).to_csv(
            tmp_path / "r.csv", index=False
        )
        fewrun(*extend, expect=code)


@pytest.mark.parametrize("with_first_trials", [False, True])
@pytest.mark.parametrize("has_digests", [False, True])
def test_later_trials_count_once(fewrun, tmp_path, with_first_trials, has_digests):
    saved = json.loads((tmp_path / "base.json").read_text())
    if not has_digests:
        saved["references"] = [
            {k: v for k, v in one.items() if k != "passes"} for one in saved["references"]
        ]
        (tmp_path / "base.json").write_text(json.dumps(saved))
    first = LONG[LONG.system == SYSTEMS[0]].assign(trial=1)
    later = [first.assign(task=UNSORTED, score=outcomes(1, trial), trial=trial) for trial in (2, 3)]
    pd.concat([first] * with_first_trials + later).to_csv(tmp_path / "later.csv", index=False)
    extend = ["fit", "--base", "base.json", "later.csv", "-o", "base.json"]
    result = fewrun.json(*extend)
    assert (result["systems_added"], result["runs_added"]) == (0, 2 * len(TASKS))
    reference = json.loads((tmp_path / "base.json").read_text())["references"][0]
    assert reference["score"] == pytest.approx(pd.concat([first, *later]).score.mean(), abs=1e-4)
    assert fewrun.json(*extend)["runs_added"] == 0


def test_a_partial_run_is_taken_once_as_it_grows(fewrun, tmp_path):
    extend = ["fit", "--base", "base.json", "part.csv", "-o", "base.json"]
    for count, added in ((20, 20), (20, 0), (30, 10), (30, 0)):
        LONG[IS_NEW].head(count).to_csv(tmp_path / "part.csv", index=False)
        assert fewrun.json(*extend)["runs_added"] == added


def test_a_limit_on_factors_outlives_a_task_list(fewrun, tmp_path):
    def factors(*flags):
        fewrun("fit", "--base", "young.json", "old.csv", "--public-runs", "-o", "c.json", *flags)
        return len(
            json.loads((tmp_path / "c.json").read_text())["model"]["tasks"]["loadings"]["scales"]
        )

    (tmp_path / "tasks.txt").write_text("\n".join(TASKS) + "\n")
    fewrun("fit", "tasks.txt", "--max-factors", 1, "-o", "young.json")
    assert (factors(), factors("--max-factors", 3)) == (1, 3)
