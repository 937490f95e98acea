"""A live `compare` of real pairs, beside paired tests on random tasks; and of a system with itself.

Systems are dealt into three groups by model. Both systems of a pair come from one group, and the
calibration is fitted to the other two. A is replayed by a child process, against B's full run.
"""

import itertools
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import print_table
from numpy.typing import NDArray
from replays import held_out_groups, live, read_set, replay_command
from scipy.special import logsumexp
from scipy.stats import binom

# The caps on tasks at which each set is compared; the tests on random tasks get twice as many.
SETS = {
    "swe-bench-verified": [25, 50, 100],
    "openhands-swe-bench": [25, 50, 100],
    "openhands-gaia": [20, 40, 80],
    "terminal-bench-2": [10, 20, 40],
}
PAIRS_PER_GROUP = 30
CLOSE_PAIRS_PER_GROUP = 8
RANDOM_ORDERS = 20
STAKES = np.tanh([0.1, 0.25, 0.45, 0.7, 1.0, 1.5, 5.0])  # As in paired_evidence.cpp.
SIGNS = {"better": 1, "worse": -1}


def groups_by_model(name: str, random: np.random.Generator) -> list[list[str]]:
    systems = read_set(name)[1]
    models = random.permutation(sorted(set(systems.model.fillna("unknown"))))
    return [
        list(systems.system[systems.model.fillna("unknown").isin(models[at::3])]) for at in range(3)
    ]


def trial_of(runs: pd.DataFrame, system: str, trial: int = 0) -> pd.DataFrame:
    own = runs[runs.system == system]
    return own[own.groupby("task").cumcount() == trial]


def compare(folder: Path, a: pd.DataFrame, b: pd.DataFrame, caps: list[int]) -> Iterator[Any]:
    """The result at each cap. A resumed comparison ends where a fresh one would."""
    b[["task", "score"]].to_csv(folder / "b.csv", index=False)
    command = replay_command(a, folder / "a.jsonl")
    arguments = [folder / "cal.json", folder / "b.csv", "--cmd-a", command, "--out", folder / "out"]
    for cap in caps:
        yield live("compare", *arguments, "--max-tasks", cap)
    shutil.rmtree(folder / "out")


def random_task_tests(
    differences: NDArray[np.float64], caps: list[int], random: np.random.Generator
) -> Iterator[dict[str, float]]:
    """Right verdicts of the same betting test, and of one exact McNemar test, on random tasks."""
    orders = random.permuted(np.tile(differences, (RANDOM_ORDERS, 1)), axis=1)
    gains = np.log1p(np.r_[STAKES, -STAKES][:, None, None] * orders).cumsum(axis=2)
    evident = logsumexp(gains, axis=0) - np.log(len(gains)) >= np.log(20)
    wins, losses = (orders > 0).cumsum(axis=1), (orders < 0).cumsum(axis=1)
    for cap in caps:
        last = min(2 * cap, len(differences)) - 1
        won, lost = wins[:, last], losses[:, last]
        stops = [np.argmax(row) if row.any() else last for row in evident[:, : last + 1]]
        yield {
            "sequential": (evident & (wins > losses))[:, : last + 1].any(axis=1).mean(),
            "mcnemar": (2 * binom.cdf(lost, won + lost, 0.5) <= 0.05).mean(),
            "random_tasks": np.asarray(stops).mean().item() + 1,
        }


def measure_pairs(name: str, caps: list[int], folder: Path) -> pd.DataFrame:
    random = np.random.default_rng(0)
    runs = read_set(name)[0]
    scores = runs.groupby(["system", "task"]).score.mean().groupby("system").mean()
    rows = []
    for group in held_out_groups(name, groups_by_model(name, random), folder):
        pairs = list(itertools.permutations(group, 2))
        random.shuffle(pairs)
        apart = [(a, b) for a, b in pairs if abs(scores[a] - scores[b]) >= 0.05 - 1e-9]
        close = [(a, b) for a, b in pairs if abs(scores[a] - scores[b]) < 0.05 - 1e-9]
        for a, b in apart[:PAIRS_PER_GROUP] + close[:CLOSE_PAIRS_PER_GROUP]:
            first, second, truth = trial_of(runs, a), trial_of(runs, b), scores[a] - scores[b]
            differences = first.set_index("task").score - second.set_index("task").score
            baselines = random_task_tests(np.sign(truth) * differences.to_numpy(), caps, random)
            results = list(compare(folder, first, second, caps))
            for cap, result, baseline in zip(caps, results, baselines, strict=True):
                verdict = result["verdict"]
                right = (
                    abs(truth) <= 0.02 + 1e-9
                    if verdict == "equivalent"
                    else SIGNS.get(verdict, 0) * truth > 0
                )
                measured = {
                    "apart": (a, b) in apart,
                    "cap": cap,
                    "right": right,
                    "wrong": verdict != "undecided" and not right,
                    "tasks": result["tasks_run"],
                    "covered": result["low"] - 1e-9 <= truth <= result["high"] + 1e-9,
                }
                rows.append(measured | baseline)
    return pd.DataFrame(rows)


def measure_reruns(name: str, caps: list[int], folder: Path) -> list[list[object]]:
    runs = read_set(name)[0]
    claims: dict[int, list[bool]] = {cap: [] for cap in caps}
    for group in held_out_groups(name, groups_by_model(name, np.random.default_rng(0)), folder):
        for system, trial in itertools.product(group, (0, 2)):
            first, second = trial_of(runs, system, trial), trial_of(runs, system, trial + 1)
            second = second[second.task.isin(first.task)]
            if len(second) < 0.9 * runs.task.nunique():
                continue
            for cap, result in zip(caps, list(compare(folder, first, second, caps)), strict=True):
                claims[cap].append(result["verdict"] in SIGNS)
    return [
        [name, cap, len(made), f"{sum(made)} ({np.mean(made):.1%})"] for cap, made in claims.items()
    ]


def main() -> None:
    apart: list[list[object]] = []
    close: list[list[object]] = []
    with tempfile.TemporaryDirectory() as folder:
        for name, caps in SETS.items():
            table = measure_pairs(name, caps, Path(folder))
            for cap, rows in table[table.apart].groupby("cap"):
                shares = rows[["right", "sequential", "mcnemar", "wrong", "covered"]].mean()
                tasks = f"{rows.tasks.mean():.0f} / {rows.random_tasks.mean():.0f}"
                apart.append([name, len(rows), cap, *(f"{share:.2f}" for share in shares), tasks])
            rows = table[~table.apart & (table.cap == caps[-1])]
            shares = rows[["right", "wrong", "covered"]].mean()
            close.append([name, len(rows), caps[-1], *(f"{share:.2f}" for share in shares)])
        reruns = measure_reruns("terminal-bench-2", [20, 40, 89], Path(folder))
    header = ["set", "pairs", "N", "right", "random, 2N", "McNemar, 2N", "wrong", "coverage"]
    print_table([*header, "mean tasks / random"], apart)
    print_table(["set", "pairs under 5 points apart", "N", "right", "wrong", "coverage"], close)
    print_table(["set", "N", "pairs of trials", "called better or worse"], reruns)


if __name__ == "__main__":
    main()
