"""--at-least, --no-worse-than, and what `compare` says besides its verdict. All is simulated."""

from pathlib import Path

import pytest
from live_support import Benchmark, calls, write_table

EXIT_CODES = {"passed": 0, "failed": 1, "undecided": 3}


@pytest.fixture
def bench(fewrun):
    return Benchmark(fewrun, 200, method="auto", costs=lambda _: 2)


def first(outcomes, count):
    return dict(list(outcomes.items())[:: len(outcomes) // count][:count])


def test_at_least_goes_by_the_interval(fewrun, bench):
    estimate = ["estimate", "cal.json", bench.results("a.csv", first(bench.outcomes(0), 40))]
    plain = fewrun.json(*estimate)
    floors = {
        "passed": plain["low"] - 0.01,
        "undecided": plain["score"] - 0.01,
        "failed": plain["high"] + 0.01,
    }
    for answer, floor in floors.items():
        for text in (floor, 100 * floor, f"{100 * floor}%"):
            gate = fewrun.json(*estimate, "--at-least", text, expect=EXIT_CODES[answer])["at_least"]
            assert gate == {"score": pytest.approx(floor), "result": answer}
    assert "must be a score" in fewrun.error(*estimate, "--at-least", 140)


@pytest.mark.parametrize("flags", [[], ["--guarantee"]])
@pytest.mark.parametrize("floor, answer", [(25, "passed"), (75, "failed")])
def test_a_run_stops_once_its_gate_is_decided(fewrun, bench, floor, answer, flags):
    live = ["run", "cal.json", "--cmd", bench.agent(bench.outcomes(0)), "--out", "o", *flags]
    result = fewrun.json(*live, "--at-least", floor, expect=EXIT_CODES[answer])
    assert result["stopped"] == "goal" and result["tasks_run"] < 80
    fewrun(*live, "--at-least", result["score"], "--max-tasks", result["tasks_run"], expect=3)


@pytest.mark.parametrize(
    "ability, tasks, answer", [(0, 5, "undecided"), (0.4, 150, "passed"), (-1.2, 150, "failed")]
)
def test_no_worse_than_passes_only_on_evidence(fewrun, bench, ability, tasks, answer):
    live = [
        bench.results("b.csv", bench.outcomes(0)),
        "--cmd-a",
        bench.agent(bench.outcomes(ability)),
    ]
    flags = ["--out", "o", "--max-tasks", tasks, "--no-worse-than", 5]
    result = fewrun.json("compare", "cal.json", *live, *flags, expect=EXIT_CODES[answer])
    assert result["no_worse_than"] == {"margin": 0.05, "result": answer}
    assert answer == "undecided" or result["tasks_run"] < tasks


def test_the_difference_is_that_of_the_scores_even_with_no_shared_task(fewrun, bench):
    new, old = list(bench.outcomes(1).items()), list(bench.outcomes(-1).items())
    files = bench.results("new.csv", dict(new[0::4])), bench.results("old.csv", dict(old[1::4]))
    result = fewrun.json("compare", "cal.json", *files)
    assert (result["verdict"], result["tasks_run"]) == ("better", 0)
    assert result["difference"] == pytest.approx(result["a"]["score"] - result["b"]["score"])
    assert "new is better than old" in fewrun("compare", "cal.json", *files).stdout


def test_the_reach_is_told_before_anything_is_spent(fewrun, bench):
    live = [
        "compare",
        "cal.json",
        bench.results("b.csv", bench.outcomes(0)),
        "--cmd-a",
        bench.agent(bench.outcomes(0), cost=2),
    ]
    small, large = (
        fewrun.json(*live, "--dry-run", "--budget", budget)["reach"] for budget in (60, 240)
    )
    assert not calls(fewrun)
    assert (small["tasks"], small["cost_usd"], large["tasks"]) == (30, 60, 120)
    assert 0.05 < large["gap"] < small["gap"] < 0.4
    done = fewrun(*live, "--budget", 60, "--out", "o", expect=None)
    assert done.stderr.startswith("The limits allow 30 tasks (about $60), which can detect a gap")


def test_undecided_says_what_a_verdict_would_cost(fewrun, bench):
    old = bench.outcomes(0)
    command = bench.agent(bench.outcomes(-0.6), cost=2)
    live = ["compare", "cal.json", bench.results("b.csv", old), "--cmd-a", command, "--out", "o"]
    cost = fewrun.json(*live, "--max-tasks", 12, expect=3)["to_decide"]
    assert cost["reachable"] and cost["cost_usd"] == 2 * cost["more_tasks"]
    decided = fewrun.json(*live, expect=1)
    assert decided["to_decide"] is None
    assert 1 / 5 < (decided["tasks_run"] - 12) / cost["more_tasks"] < 5


def test_costs_are_compared_on_shared_tasks(fewrun, bench):
    outcomes = first(bench.outcomes(0), 40)
    for name, price in [("a", 3), ("b", 2)]:
        rows = [[*run, price * bench.random.uniform(0.8, 1.2)] for run in outcomes.items()]
        write_table(fewrun.folder / f"{name}.csv", ["task", "score", "cost_usd"], rows)
    result = fewrun.json("compare", "cal.json", "a.csv", "b.csv", expect=None)
    assert 1.3 < result["cost_ratio"]["low"] < 1.5 < result["cost_ratio"]["high"] < 1.7
    assert result["a"]["cost_per_task_usd"] == pytest.approx(3, abs=0.2)


def test_a_flip_has_its_rate_among_the_references_and_its_log(fewrun, bench):
    live = [bench.results("b.csv", bench.outcomes(0)), "--cmd-a", bench.agent(bench.outcomes(-1))]
    result = fewrun.json(
        "compare", "cal.json", *live, "--out", "gate", "--system-a", "pr", expect=1
    )
    assert (result["a"]["system"], result["b"]["system"]) == ("pr", "b")
    assert {flip["task"] for flip in result["flips"]} == {*result["won"], *result["lost"]}
    shown = fewrun.json("show", "cal.json")["benchmarks"][0]["task_list"]
    rates = {task["task"]: task["pass_rate"] for task in shown}
    for flip in result["flips"]:
        assert flip["flip_rate"] == pytest.approx(
            2 * rates[flip["task"]] * (1 - rates[flip["task"]])
        )
        assert flip["log_b"] == "b.csv" and Path(flip["log_a"]).name.endswith(flip["task"])
        assert (fewrun.folder / flip["log_a"]).is_dir()
    assert fewrun.json("compare", "cal.json", "gate", "b.csv", expect=1)["flips"] == result["flips"]
