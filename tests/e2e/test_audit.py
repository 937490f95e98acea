"""`fewrun audit`, on simulated systems."""

import shlex

import numpy as np
import pandas as pd
import pytest
from simulated_skills import World, write_runs


@pytest.fixture
def world():
    return World(seed=2, instances=60, tasks=150)


def fit(fewrun, world, method="auto"):
    rows = world.systems("reference", 60, ["agent"])
    fewrun("fit", write_runs(fewrun.folder / "old.csv", rows), "--method", method, "-o", "c.json")
    return rows


def fit_proxy(fewrun, world):
    runs = write_runs(fewrun.folder / "old.csv", world.systems("reference", 30))
    fewrun("proxy", "fit", runs, "--target", "agent", "-n", 30, "-o", "c.json")


def audit(fewrun, rows, *flags, **options):
    runs = write_runs(fewrun.folder / "new.csv", rows)
    return fewrun.json("audit", "c.json", runs, *flags, **options)


@pytest.mark.parametrize("method", ["auto", "sample"])
def test_quiet_without_drift_and_leaves_out_references(fewrun, world, method):
    references = fit(fewrun, world, method)
    result = audit(fewrun, references + world.systems("new", 30, ["agent"]), "--check")
    assert (result["systems"], result["references_left_out"]) == (30, 60)
    assert not result["refit"] and not result["drifted"] and result["tasks_checked"] == 150


def test_flags_tasks_that_became_easy(fewrun, world):
    fit(fewrun, world)
    leaked = np.argsort(world.difficulty["agent"])[-40::4]
    world.difficulty["agent"][leaked] -= 2.5
    result = audit(fewrun, world.systems("new", 30, ["agent"]), "--check", expect=1)
    found = {int(task["task"]) for task in result["drifted"]}
    assert result["refit"] and len(found & set(leaked)) >= 8 and len(found - set(leaked)) <= 1
    assert "Refit" in fewrun("audit", "c.json", "new.csv").stdout


def test_flags_a_family_that_trained_on_the_plan(fewrun, world, tmp_path):
    fit_proxy(fewrun, world)
    plan = fewrun.json("proxy", "plan", "c.json")["instances"]
    planned = {(instance["benchmark"], instance["id"]) for instance in plan}
    gamed = [(*r[:3], 1) if (r[0], r[2]) in planned else r for r in world.systems("gamed", 8)]
    rows = world.systems("fair", 20) + gamed
    systems = {f"{row[1]},{row[1][:-2]},h,2026-05-01\n" for row in rows}
    (tmp_path / "systems.csv").write_text("system,family,harness,date\n" + "".join(systems))

    result = audit(fewrun, rows, "--systems", "systems.csv")
    groups = {group["name"]: group for group in result["groups"]}
    assert set(groups) == {"fair", "gamed", "h", "2026-Q2"}
    assert groups["gamed"]["under_covered"] and groups["gamed"]["bias"] > 0.1
    assert not groups["fair"]["biased"] and not groups["fair"]["under_covered"]
    assert any("family gamed" in reason for reason in result["reasons"])


def test_a_sound_proxy_stands(fewrun, world):
    fit_proxy(fewrun, world)
    result = audit(fewrun, world.systems("new", 20))
    assert result["proxy"] and not result["refit"] and result["tasks_checked"] == 30


def test_new_tasks_ask_for_a_refit_and_partial_systems_are_left_out(fewrun, world):
    fit(fewrun, world, "irt")
    rows = world.systems("new", 3, ["agent"]) + world.systems("partial", 1, ["agent"])[:50]
    result = audit(fewrun, [*rows, ("agent", "new00", "added", 1)])
    assert result["systems"] == 3 and "'added'" in result["reasons"][0]
    assert any("partial00" in warning for warning in result["warnings"])
    assert "60 were references" in fewrun.error("audit", "c.json", "old.csv")


@pytest.mark.parametrize(
    "version, other", [("2.0", False), ("v2", False), ("2.1", True), ("21", True)]
)
def test_another_version_asks_for_a_refit(fewrun, world, version, other):
    def versioned(name, rows, version):
        table = pd.read_csv(write_runs(fewrun.folder / name, rows))
        table.assign(benchmark_version=version).to_csv(fewrun.folder / name, index=False)
        return name

    old = versioned("old.csv", world.systems("reference", 20, ["agent"]), "2")
    fewrun("fit", old, "--method", "sample", "-o", "c.json")
    new = versioned("new.csv", world.systems("new", 3, ["agent"]), version)
    reasons = fewrun.json("audit", "c.json", new)["reasons"]
    assert any("version" in reason for reason in reasons) == other


def test_names_each_fault_and_its_command_retires_them(fewrun, world):
    fit(fewrun, world)
    by_difficulty = np.argsort(world.difficulty["agent"]).astype(str)
    planted = dict.fromkeys(by_difficulty[40:44], "broken") | dict.fromkeys(
        by_difficulty[100:104], "leaked"
    )
    planted |= dict.fromkeys([*by_difficulty[:2], *by_difficulty[-2:]], "random")
    runs = pd.read_csv(
        write_runs(fewrun.folder / "new.csv", world.systems("new", 40, ["agent"], mean=0.5)),
        dtype={"task": str},
    )
    chances = runs.task.map(planted).map({"broken": 0, "leaked": 1, "random": 0.5})
    runs["score"] = runs.score.where(
        chances.isna(), 1 * (np.random.default_rng(0).random(len(runs)) < chances)
    )
    runs.to_csv(fewrun.folder / "new.csv", index=False)
    result = fewrun.json("audit", "c.json", "new.csv")
    causes = {one["task"]: one["cause"] for one in result["suspect_tasks"]}
    faulty = {task: cause for task, cause in causes.items() if cause != "saturated"}
    assert planted.items() <= faulty.items() and len(faulty) <= len(planted) + 2
    assert runs[runs.task.isin(causes.keys() - faulty.keys())].score.mean() > 0.85
    assert result["retire"] in fewrun("audit", "c.json", "new.csv").stdout
    words = shlex.split(result["retire"])
    fewrun(*words[1:])
    left = fewrun.json("plan", words[words.index("-o") + 1], "-n", 150)["tasks"]
    assert set(left) == set(by_difficulty) - faulty.keys()


def test_the_plain_mean_of_a_mini_is_fair_to_stronger_systems(fewrun, world):
    fit(fewrun, world)
    runs = pd.read_csv(
        write_runs(fewrun.folder / "new.csv", world.systems("new", 100, ["agent"], mean=1)),
        dtype={"task": str},
    )
    scores = runs.pivot(index="system", columns="task", values="score")

    def errors(tasks):
        return scores[tasks].mean(axis=1) - scores.mean(axis=1)

    mini = fewrun.json("plan", "c.json", "-n", 30, "--mini")["tasks"]
    dice = np.random.default_rng(0)
    at_random = np.mean(
        [errors(dice.choice(scores.columns, 30, replace=False)).abs().mean() for _ in range(100)]
    )
    assert (
        len(set(mini)) == 30
        and abs(errors(mini).mean()) < 0.02
        and errors(mini).abs().mean() < at_random
    )
