"""Several benchmarks on one budget, with simulated benchmarks and agents."""

import json
import os
import shutil
from collections import Counter

import pytest
from live_support import QUICK, Benchmark, calls, kill_at_random, lines, write_table

PRICES = {"code": 2.0, "tests": 0.5, "web": 1.0}
SUITE = "code.json,tests.json,web.json"
COMMAND = "./{benchmark}.sh {task}"


class Suite:
    """`code` and `tests` have the same task ids, as SWE-bench and SWT-bench do."""

    def __init__(self, fewrun, tasks=80):
        self.folder, self.benchmarks = fewrun.folder, {}
        for name, price in PRICES.items():
            ids = [f"{'w' if name == 'web' else 't'}{at:03}" for at in range(tasks)]
            self.benchmarks[name] = Benchmark(
                fewrun, ids, lambda _, price=price: price, "auto", name
            )
            self.benchmarks[name].random.seed(name)
            (self.folder / "cal.json").rename(self.folder / f"{name}.json")

    def outcomes(self, abilities=(1, -1, 0)):
        return {
            name: one.outcomes(ability)
            for (name, one), ability in zip(self.benchmarks.items(), abilities, strict=True)
        }

    def agents(self, outcomes, prefix="", before=""):
        for name, one in self.benchmarks.items():
            one.agent(outcomes[name], prefix + name, before, cost=PRICES[name])

    def table(self, file, systems, count=30):
        rows = [
            [system, name, task, score, PRICES[name]]
            for system, outcomes in systems.items()
            for name in outcomes
            for task, score in list(outcomes[name].items())[::-2][:count]
        ]
        write_table(self.folder / file, ["system", "benchmark", "task", "score", "cost_usd"], rows)
        return file

    def files(self, pattern, outcomes, count=30):
        for name, own in outcomes.items():
            (self.folder / pattern.format(name)).parent.mkdir(parents=True, exist_ok=True)
            self.benchmarks[name].results(
                pattern.format(name), dict(list(own.items())[::-2][:count])
            )
        return [pattern.format(name) for name in outcomes]


@pytest.fixture
def suite(fewrun):
    return Suite(fewrun)


def scores_of(result):
    return {
        one["name"]: (one["score"], one["low"], one["high"], one["tasks_run"])
        for one in result["benchmarks"]
    }


def half_width(result):
    return (result["high"] - result["low"]) / 2


def test_each_row_is_its_own_estimate_and_the_mean_allows_for_shared_errors(fewrun, suite):
    results = suite.table("all.csv", {"mine": suite.outcomes()})
    result = fewrun.json("estimate", SUITE, results)
    for one in result["benchmarks"]:
        alone = fewrun.json("estimate", f"{one['name']}.json", results)
        assert [one[key] for key in ("score", "low", "high")] == [
            alone[key] for key in ("score", "low", "high")
        ]
        assert one["cost_usd"] == 30 * PRICES[one["name"]]
        assert one["saved_usd"] == pytest.approx(50 * PRICES[one["name"]], rel=0.01)
    assert result["score"] == pytest.approx(sum(one["score"] for one in result["benchmarks"]) / 3)
    widths = [half_width(one) / 3 for one in result["benchmarks"]]
    assert 1.05 * sum(width**2 for width in widths) ** 0.5 < half_width(result) < sum(widths)
    assert not any("left out" in warning for warning in result["warnings"])
    assert (
        result["system"],
        result["inputs"]["runs"]["used"],
        result["inputs"]["runs"]["ignored"],
    ) == ("mine", 90, 0)


def test_results_are_parted_however_they_are_filed(fewrun, suite):
    outcomes = suite.outcomes()
    write_table(
        fewrun.folder / "stated.csv",
        ["benchmark", "task", "score"],
        [[name, *run] for name in outcomes for run in list(outcomes[name].items())[::-2][:30]],
    )
    expected = scores_of(fewrun.json("estimate", SUITE, "stated.csv"))
    suite.files("flat/{}.csv", outcomes)
    suite.files("deep/{}/results.csv", outcomes)
    named = suite.files("mine-{}-run.csv", outcomes)
    for results in (["flat"], ["deep"], named[::-1]):
        assert scores_of(fewrun.json("estimate", SUITE, *results)) == expected
    unnamed = [
        shutil.copy(fewrun.folder / file, fewrun.folder / f"{at}.csv").name
        for at, file in enumerate(named)
    ]
    by_place = fewrun.json("estimate", SUITE, *unnamed)
    assert scores_of(by_place) == expected and "by its place" in by_place["warnings"][0]
    assert "in both code and tests" in fewrun.error("estimate", SUITE, *unnamed[:2])
    assert "no run is on web" in fewrun.error("estimate", SUITE, *named[:2])


def test_a_benchmark_outside_the_suite_is_left_out_although_its_ids_fit(fewrun, suite):
    results = suite.table("all.csv", {"mine": suite.outcomes()})
    result = fewrun.json("estimate", "code.json,web.json", results)
    whole = scores_of(fewrun.json("estimate", SUITE, results))
    assert scores_of(result) == {name: whole[name] for name in ("code", "web")}
    assert "tests" in result["warnings"][0] and result["inputs"]["runs"]["ignored"] == 30


SUITE_FILES = {
    "s.yaml": "benchmarks:\n  - {calibration: ../code.json, weight: 3}\n  - ../web.json\n",
    "s.yml": "code:\n  Calibration: ../code.json\n  weight: 75%\n"
    "web: {calibration: ../web.json, weight: 25%}\n",
    "s.json": '[{"calibration": "../code.json", "weight": 0.75},'
    '{"calibration": "../web.json", "weight": 0.25}]',
    "s.csv": "Our suite\n\nCalibration;Weight\n../code.json;1,5\n\n../web.json;0,5\n",
}


@pytest.mark.parametrize("name", SUITE_FILES)
def test_a_suite_file_gives_weights(fewrun, suite, name):
    (fewrun.folder / "config").mkdir()
    (fewrun.folder / "config" / name).write_text(SUITE_FILES[name])
    result = fewrun.json(
        "estimate", f"config/{name}", suite.table("all.csv", {"mine": suite.outcomes()})
    )
    code, web = result["benchmarks"]
    assert (code["name"], web["name"]) == ("code", "web")
    assert result["score"] == pytest.approx(0.75 * code["score"] + 0.25 * web["score"])


def test_a_bad_suite_is_refused_with_its_place(fewrun, suite):
    for text, message in {
        "- code.json\n- {calibration: web.json, wieght: 2}": "s.yaml:2: 'wieght'",
        "- code.json\n- {calibration: web.json, weight: heavy}": "s.yaml:2: weight is",
        "- {name: web}": "s.yaml:1: the benchmark has no calibration",
        "- code.json\n- code.json": "'code' twice",
        "- [": "s.yaml:",
        "- code.json\n" * 101: "1 to 100",
    }.items():
        (fewrun.folder / "s.yaml").write_text(text)
        assert message in fewrun.error("plan", "s.yaml")
    assert "is a suite" in fewrun.error("trend", SUITE, "bank.csv")


def test_a_plan_keeps_to_the_budget_and_narrows_what_it_aims_at(fewrun, suite):
    widest, mean = (
        fewrun.json("plan", SUITE, "--budget", 90, "--aim", aim) for aim in ("widest", "mean")
    )
    for plan in (widest, mean):
        cost = sum(PRICES[one["name"]] * len(set(one["tasks"])) for one in plan["benchmarks"])
        assert 89 < cost == pytest.approx(plan["cost_usd"]) and cost <= 90
    even = [fewrun.json("plan", f"{name}.json", "--budget", 30) for name in PRICES]
    assert [len(plan["tasks"]) for plan in even] == [15, 60, 30]
    assert max(map(half_width, widest["benchmarks"])) < max(
        plan["until"]["half_width"] for plan in even
    )
    assert half_width(mean) <= half_width(widest)
    printed = Counter(
        line.split("\t")[0] for line in fewrun("plan", SUITE, "--budget", 90).stdout.splitlines()
    )
    assert printed == {one["name"]: len(one["tasks"]) for one in widest["benchmarks"]}
    assert "does not cover" in fewrun.error("plan", SUITE, "--budget", 1)


def test_a_budget_needs_a_price(fewrun):
    (fewrun.folder / "tasks.txt").write_text("\n".join(f"t{at}" for at in range(50)))
    assert "--cost-per-task" in fewrun.error("plan", "tasks.txt", "--budget", 10)
    assert (
        len(fewrun("plan", "tasks.txt", "--budget", 10, "--cost-per-task", 2).stdout.split()) == 5
    )


def test_a_run_shares_one_budget_and_its_folder_reads_back(fewrun, suite):
    suite.agents(suite.outcomes())
    command = ["run", SUITE, "--cmd", COMMAND, *QUICK, "--system", "v2", "-j", 3]
    fewrun(*command, "--budget", 20)
    result = fewrun.json(*command, "--budget", 60, "--markdown", "card.md", "--report", "card.html")
    made = {name: calls(fewrun, name) for name in PRICES}
    assert (
        57
        < sum(PRICES[name] * len(set(tasks)) for name, tasks in made.items())
        == result["cost_usd"]
        <= 60
    )
    assert {one["name"]: one["tasks_run"] for one in result["benchmarks"]} == {
        name: len(tasks) for name, tasks in made.items()
    }
    again = fewrun.json("estimate", SUITE, "out")
    assert scores_of(again) == scores_of(result) and again["system"] == "v2"
    assert "| Mean |" in (fewrun.folder / "card.md").read_text()
    assert "v2 would score about" in (fewrun.folder / "card.html").read_text()


def test_a_suite_file_gives_each_benchmark_its_command(fewrun, suite):
    suite.agents(suite.outcomes(), "own-")
    listed = [
        {"calibration": f"{name}.json", "command": [f"./own-{name}.sh", "{task}"]}
        for name in PRICES
    ]
    (fewrun.folder / "suite.json").write_text(json.dumps({"benchmarks": listed}))
    result = fewrun.json("run", "suite.json", *QUICK, "--until", 12)
    assert result["stopped"] == "goal" and max(map(half_width, result["benchmarks"])) <= 0.12
    assert result["tasks_run"] == sum(len(calls(fewrun, f"own-{name}")) for name in PRICES) < 200


def test_a_reader_can_check_a_guarantee(fewrun, suite):
    """The sums are those of docs/model.md."""
    outcomes = suite.outcomes()
    suite.agents(outcomes)
    command = [
        "run",
        SUITE,
        "--cmd",
        COMMAND,
        *QUICK,
        "--max-tasks",
        60,
        "--guarantee",
        "--seed",
        7,
    ]
    result = fewrun.json(*command)
    assert result["guarantee"] and result["seed"] == 7
    for one in result["benchmarks"]:
        total, known, terms, weights = one["tasks_total"], 0, [], []
        for at, draw in enumerate(one["guarantee"]["draws"]):
            score = outcomes[one["name"]][draw["task"]]
            terms.append(
                (known + draw["expected_left"] + (score - draw["expected"]) / draw["probability"])
                / total
            )
            weights.append(1 / ((total - at) * (total - at - 1)))
            known += score
        assert [draw["task"] for draw in one["guarantee"]["draws"]] == calls(fewrun, one["name"])
        assert one["score"] == pytest.approx(
            sum(a * b for a, b in zip(terms, weights, strict=True)) / sum(weights)
        )
    assert result["low"] == pytest.approx(sum(one["low"] for one in result["benchmarks"]) / 3)
    assert "from seed 7" in fewrun(*command).stdout
    assert "from seed 7" in fewrun("estimate", "web.json", "out", "--guarantee", "--seed", 7).stdout


def test_kills_lose_and_repeat_nothing_and_the_budget_holds(fewrun):
    """FEWRUN_KILLS=100 makes it the long test."""
    kills = int(os.environ.get("FEWRUN_KILLS", 12))
    suite = Suite(fewrun, 8 * kills)
    outcomes = suite.outcomes()
    suite.agents(outcomes, before="sleep 0.0$(($$ % 6))")
    command = ["run", SUITE, "--cmd", COMMAND, *QUICK, "-j", 3]

    def made():
        return [(name, task) for name in PRICES for task in calls(fewrun, name)]

    kill_at_random(fewrun, [*command, "--budget", 28 * kills], kills, lambda: len(made()))
    budget = sum(PRICES[name] for name, _ in made()) + 6
    result = fewrun.json(*command, "--budget", budget)
    assert len(made()) == len(set(made())) == len(lines(fewrun.folder / "out/results.csv")) - 1
    assert budget - 2 <= sum(PRICES[name] for name, _ in made()) == result["charged_usd"] <= budget
    assert {
        (step["benchmark"], step["task"]): step["task_score"] for step in result["history"]
    } == {(name, task): outcomes[name][task] for name, task in made()}


def test_compare_judges_the_mean(fewrun, suite):
    new, old = suite.outcomes((-1, -2, -1)), suite.outcomes()
    files = [
        suite.table(f"{name}.csv", {name: own}, 40) for name, own in (("new", new), ("old", old))
    ]
    result = fewrun.json(
        "compare", SUITE, *files, "--markdown", "s.md", "--report", "s.html", expect=1
    )
    assert result["verdict"] == "worse" and result["high"] < 0
    assert result["difference"] == pytest.approx(
        sum(one["difference"] for one in result["benchmarks"]) / 3, abs=0.005
    )
    assert fewrun.json("compare", SUITE, files[1], files[1], expect=None)["verdict"] in (
        "undecided",
        "equivalent",
    )
    suite.agents(new)
    live = fewrun.json("compare", SUITE, files[1], "--cmd-a", COMMAND, *QUICK, expect=1)
    assert (
        live["stopped"] == "goal"
        and live["tasks_run"] == sum(len(calls(fewrun, name)) for name in PRICES) < 120
    )


def test_rank_orders_by_the_mean_however_systems_are_filed(fewrun, suite):
    systems = {
        "even": suite.outcomes((1, 1, 1)),
        "narrow": suite.outcomes((2, -2, -1)),
        "weak": suite.outcomes((-2, -2, -2)),
    }
    partial = {"partial": {"web": systems["even"]["web"]}}
    result = fewrun.json(
        "rank", SUITE, suite.table("all.csv", systems | partial), "--report", "r.html"
    )
    assert [one["system"] for one in result["systems"]] == list(systems)
    assert result["systems"][0]["chance_best"] > 0.9
    assert any("partial: left out" in warning for warning in result["warnings"])
    for folder, pattern in enumerate(("{0}/{{}}.csv", "{{}}/{0}.csv", "{0}-{{}}.csv")):
        for name, outcomes in systems.items():
            suite.files(f"filed{folder}/" + pattern.format(name), outcomes)
        filed = fewrun.json("rank", SUITE, f"filed{folder}")["systems"]
        assert [(one["system"], one["tasks_run"]) for one in filed] == [
            (name, 90) for name in systems
        ]
