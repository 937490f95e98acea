"""`rank --factor` and `race --factor`, on simulated cells and a bare task list."""

import itertools
import json
import math
import random

import pytest
from live_support import QUICK, calls, script, write_table

MODELS = {"small": -1.5, "medium": 0, "large": 1.5}
PROMPTS = ("short", "long")
TASKS = [f"t{at:02}" for at in range(60)]
FACTORS = ("--factor", "model", "--factor", "prompt")


def chances(model, prompt, clash=0):
    """The prompt does nothing, except that it may clash with the large model."""
    ability = MODELS[model] - (clash if (model, prompt) == ("large", "long") else 0)
    return [1 / (1 + math.exp((at - 30) / 15 - ability)) for at in range(len(TASKS))]


def write_sweep(fewrun, count, seed=0, clash=0, absent=()):
    dice, runs, cells = random.Random(seed), [], []
    for model, prompt in itertools.product(MODELS, PROMPTS):
        cells.append([f"{model}-{prompt}", model, prompt])
        for at in dice.sample(range(len(TASKS)), 0 if cells[-1][0] in absent else count):
            runs.append(
                [cells[-1][0], TASKS[at], int(dice.random() < chances(model, prompt, clash)[at])]
            )
    write_table(fewrun.folder / "runs.csv", ["system", "task", "score"], runs)
    write_table(fewrun.folder / "cells.csv", ["system", "model", "prompt"], cells)
    (fewrun.folder / "tasks.txt").write_text("\n".join(TASKS))
    return cells


def ranked(fewrun, *more, systems="cells.csv"):
    return fewrun.json("rank", "tasks.txt", "runs.csv", "--systems", systems, *FACTORS, *more)


def true_effects():
    means = {model: sum(chances(model, "")) / len(TASKS) for model in MODELS}
    return {model: mean - sum(means.values()) / 3 for model, mean in means.items()} | dict.fromkeys(
        PROMPTS, 0
    )


def test_the_intervals_hold_the_true_effects(fewrun):
    truth, held, named = true_effects(), [], 0
    for seed in range(40):
        write_sweep(fewrun, 12, seed)
        result = ranked(fewrun)
        held += [one["low"] <= truth[one["level"]] <= one["high"] for one in result["effects"]]
        named += bool(result["interactions"])
        for factor in ("model", "prompt"):
            assert sum(
                one["size"] for one in result["effects"] if one["factor"] == factor
            ) == pytest.approx(0, abs=1e-4)
    assert 0.87 <= sum(held) / len(held) < 1 and named <= 2


def test_a_cell_that_did_not_run_is_judged(fewrun):
    write_sweep(fewrun, 50, absent=["large-long"])
    cells = {one["system"]: one for one in ranked(fewrun)["systems"]}
    unrun = cells["large-long"]
    assert unrun["tasks_run"] == 0 and unrun["levels"] == {"model": "large", "prompt": "long"}
    assert (
        cells["small-long"]["score"]
        < unrun["low"]
        < sum(chances("large", "long")) / 60
        < unrun["high"]
    )


def test_a_strong_interaction_is_named_and_drawn(fewrun):
    write_sweep(fewrun, 60, clash=4)
    strongest = ranked(fewrun, "--report", "page.html")["interactions"][0]
    assert strongest["levels"][0] == "large" and (strongest["size"] < 0) == (
        strongest["levels"][1] == "long"
    )
    page = (fewrun.folder / "page.html").read_text()
    assert "What each factor does" in page and "model=large with prompt=long" in page


def test_the_levels_are_read_from_any_table(fewrun):
    cells = write_sweep(fewrun, 12)
    expected = ranked(fewrun)["effects"]
    forms = {
        "a.csv": "Our sweep\n\nSystem;Model;PROMPT\n"
        + "".join(";".join(cell) + "\n\n" for cell in cells),
        "b.json": json.dumps(
            [dict(zip(("system", "model", "prompt"), cell, strict=True)) for cell in cells[::-1]]
        ),
        "c.md": "| system | model | prompt |\n|---|---|---|\n"
        + "".join(f"| {' | '.join(cell)} |\n" for cell in cells),
    }
    for name, text in forms.items():
        (fewrun.folder / name).write_text(text)
        assert ranked(fewrun, systems=name)["effects"] == expected
    arguments = ["rank", "tasks.txt", "runs.csv", "--factor", "model,tools"]
    assert "cells.csv, line 1: has no column 'tools'" in fewrun.error(
        *arguments, "--systems", "cells.csv"
    )
    assert "--systems" in fewrun.error(*arguments)


def test_a_race_runs_the_cells_and_its_folder_reads_back(fewrun):
    write_sweep(fewrun, 1)
    body = """case $3 in small) n=2;; medium) n=5;; large) n=9;; esac
        [ "$4" = "$FEWRUN_FACTOR_PROMPT" ] || exit 9
        echo "{\\"score\\": $(( ${1#t?} < n ))}" """
    command = script(fewrun.folder, body) + " {model} {prompt}"
    factors = ["--factor", "model=small,medium,large", "--factor", "prompt=short,long"]
    arguments = ["race", "tasks.txt", "--cmd", command, *QUICK, "--margin", 0]
    fewrun(*arguments, *factors, "--max-runs", 20)
    result = fewrun.json(*arguments, *factors[2:], *factors[:2], "--max-runs", 100, "-j", 3)
    assert result["runs"] == len(calls(fewrun)) and result["reused_runs"] == 20
    assert result["winner"].startswith("model=large,")
    effects = {one["level"]: one for one in result["effects"]}
    assert effects["small"]["high"] < 0 < effects["large"]["low"]
    assert effects["short"]["low"] < 0 < effects["short"]["high"]
    for one in fewrun.json("rank", "tasks.txt", "out", *FACTORS)["effects"]:
        assert one["size"] == pytest.approx(effects[one["level"]]["size"], abs=0.02)


@pytest.mark.parametrize(
    ("factor", "message"),
    [
        ("task=a,b", "placeholder already"),
        ("out=a,b", "placeholder already"),
        ("benchmark=a,b", "placeholder already"),
        ("a b=c,d", "cannot be a placeholder"),
        ("model=a", "needs two"),
        ("model=a,A", "twice"),
        ("model", "such as model="),
        ("n=" + ",".join(map(str, range(201))), "limit"),
    ],
)
def test_a_bad_factor_is_refused_before_any_run(fewrun, factor, message):
    write_sweep(fewrun, 1)
    command = script(fewrun.folder, "true")
    assert message in fewrun.error(
        "race", "tasks.txt", "--cmd", command, "--factor", factor, *QUICK
    )
    assert not calls(fewrun)
