"""What `estimate` says besides the total: scores by category, each task's chance and pass@k."""

import json

import pytest
from live_support import Benchmark, write_table

SWE = "swe-bench-verified"
TASKS = [f"t{at:03}" for at in range(30)]
CATEGORY = {task: "parser" if at % 3 else "network" for at, task in enumerate(TASKS)}


def passes(system, task):
    return int((TASKS.index(task) * 7 + system * 3) % 30 < 8 + 2 * system)


def write_references(folder, category=None, tasks=TASKS):
    rows = [
        [f"s{system}", name, passes(system, task), category and category(system, task)]
        for system in range(8)
        for name, task in zip(tasks, TASKS, strict=True)
    ]
    write_table(folder / "runs.csv", ["system", "task", "score", category and "Category"], rows)
    write_table(folder / "new.csv", ["task", "score"], [[task, 1] for task in tasks[:6]])


def group_sizes(fewrun, *source):
    fewrun("fit", *source, "-o", "cal.json")
    groups = fewrun.json("estimate", "cal.json", "new.csv", "--by", "category")["groups"]
    return {group["name"]: group["tasks"] for group in groups}


def test_categories_come_from_the_runs_the_task_list_or_a_bank(fewrun, tmp_path):
    wanted = {"network": 10, "parser": 20}
    write_references(tmp_path, lambda at, task: CATEGORY[task].upper() if at else CATEGORY[task])
    assert group_sizes(fewrun, "runs.csv") == wanted
    fewrun("import", "bank.db", "runs.csv")
    assert group_sizes(fewrun, "bank.db") == wanted

    write_references(tmp_path)
    rows = (json.dumps({"task": task, "category": name}) for task, name in CATEGORY.items())
    (tmp_path / "tasks.jsonl").write_text("\n".join(rows))
    assert group_sizes(fewrun, "runs.csv", "--tasks", "tasks.jsonl") == wanted

    rows = [[task, CATEGORY[task], *(passes(at, task) for at in range(8))] for task in TASKS]
    write_table(tmp_path / "tall.csv", ["task", "category", *(f"s{at}" for at in range(8))], rows)
    assert group_sizes(fewrun, "tall.csv") == wanted


@pytest.mark.parametrize("form", ["{}__lib-{}", "{}/case{}", "{}:x{}", "{}_{}", "{}-{}"])
def test_ids_make_groups_where_no_category_does(fewrun, tmp_path, form):
    write_references(tmp_path, tasks=[form.format(CATEGORY[task], task[1:]) for task in TASKS])
    assert group_sizes(fewrun, "runs.csv") == {"network": 10, "parser": 20}


def test_a_column_that_differs_within_a_task_is_not_its_category(fewrun, tmp_path):
    write_references(tmp_path, lambda system, task: "fine" if passes(system, task) else "wrong")
    assert "that column was left out" in fewrun("fit", "runs.csv", "-o", "cal.json").stderr
    assert "no categories" in fewrun.error("estimate", "cal.json", "new.csv", "--by", "category")


def test_a_failed_repository_is_named_and_the_parts_add_up(fewrun, tmp_path):
    tasks = fewrun.json("plan", SWE, "-n", 40)["tasks"]
    outcomes = {task: int(not task.startswith("django")) for task in tasks}
    write_table(tmp_path / "new.csv", ["task", "score"], outcomes.items())
    result = fewrun.json("estimate", SWE, "new.csv", "--by", "category", "--predictions")

    failed = list(outcomes.values()).count(0)
    assert f"failed {failed} of {failed} django tasks" in result["warnings"][0]
    groups = {group["name"]: group for group in result["groups"]}
    assert groups["django"]["high"] < 0.3 < groups["sympy"]["low"]
    assert (groups["django"]["tasks"], groups["django"]["tasks_run"]) == (231, failed)
    total = sum(group["score"] * group["tasks"] for group in groups.values()) / 500
    chances = {row["task"]: row["chance"] for row in result["predictions"]}
    assert [total, sum(chances.values()) / 500] == pytest.approx([result["score"]] * 2, abs=1e-5)
    assert outcomes.items() <= chances.items()


def test_pass_at_k_needs_references_with_repeated_trials(fewrun):
    bench = Benchmark(fewrun, method="auto", trials=4)
    results = bench.results("new.csv", bench.outcomes(0))
    usual, once = (fewrun.json("estimate", "cal.json", results, *k) for k in ([], ["--pass-k", 1]))
    assert usual["pass_at_k"]["k"] == usual["pass_hat_k"]["k"] == 4
    assert usual["pass_hat_k"]["high"] < usual["score"] < usual["pass_at_k"]["low"]
    assert once["pass_at_k"]["score"] == pytest.approx(once["score"], abs=0.02)

    Benchmark(fewrun, method="auto")
    assert fewrun.json("estimate", "cal.json", results)["pass_at_k"] is None
    assert "repeated trials" in fewrun.error("estimate", "cal.json", results, "--pass-k", 2)


def test_another_method_gives_predictions_but_no_groups(fewrun):
    bench = Benchmark(fewrun, method="irt")
    results = bench.results("new.csv", {"t000": 1})
    first, second, *_ = fewrun.json("estimate", "cal.json", results, "--predictions")["predictions"]
    assert first == {"task": "t000", "chance": 1} and 0 < second["chance"] < 1
    assert "'auto'" in fewrun.error("estimate", "cal.json", results, "--by", "category")
