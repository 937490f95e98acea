"""`watch` on real agents' recorded trials, and the time that a long history takes to open.

usage: measure_watch.py [tuning]
"""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import fewrun, print_table
from model_cases import read_runs
from related_cases import replay_systems
from replays import live

# Each set, with the trials that a system needs.
TUNING = {"mcpmark": 3.5, "terminal-bench-1": 4, "metr-2025-01": 4}
REPORT = {"bc-bench": 9.5, "terminal-bench-2-wolfbench": 4.5}
DROPS = {"15 or more": (15, 100), "15 to 20": (15, 20), "10 to 15": (10, 15), "5 to 10": (5, 10)}
SERIES = 200


class Recorded:
    """Systems' trials on the tasks that all of them ran."""

    def __init__(self, runs: pd.DataFrame, folder: Path) -> None:
        table = runs.groupby(["system", "task"]).score.agg(list).unstack().dropna(axis=1)
        self.names, self.trials = list(table.index), table.to_numpy().tolist()
        self.truths = table.map(np.mean).mean(axis=1).to_numpy(float)
        self.tasks, self.calibration = table.shape[1], folder / "bare.json"
        (folder / "tasks.txt").write_text("\n".join(table.columns))
        fewrun("fit", folder / "tasks.txt", "-o", self.calibration)

    def watch(self, series: list[list[int]], accepts: bool = False) -> Any:
        """Each series names a system for each day."""
        cases = []
        for seed, days in enumerate(series):
            systems, places = np.unique(days, return_inverse=True)
            trials = [self.trials[system] for system in systems]
            cases.append({"systems": trials, "days": places, "seed": seed, "accepts": accepts})
        return replay_systems("watch", self.calibration, cases, [])


def simulated_runs(spread: float) -> pd.DataFrame:
    """Systems whose log odds differ by the same amount on every task, with 40 trials of each."""
    ease = spread * np.random.default_rng(0).normal(size=60)
    rows = [
        (f"s{at}", f"t{task}", float(trial < 40 / (1 + np.exp(-ability - ease[task])) - 0.5))
        for at, ability in enumerate(np.linspace(-0.5, 0.5, 8) * (1 + spread))
        for task in range(len(ease))
        for trial in range(40)
    ]
    return pd.DataFrame(rows, columns=["system", "task", "score"])


def switches_row(name: str, runs: pd.DataFrame, least_trials: float, folder: Path) -> list[str]:
    random = np.random.default_rng(0)
    systems = runs.groupby("system").task.agg(["size", "nunique"])
    is_kept = (systems["size"] >= least_trials * systems["nunique"]) & (
        systems["nunique"] > 0.9 * systems["nunique"].max()
    )
    real = Recorded(runs[runs.system.isin(systems.index[is_kept])], folder)
    steady = real.watch([[at % len(real.names)] * 26 for at in range(SERIES)])
    days = pd.DataFrame([day for series in steady for day in series[1:]])
    shares = days.runs.mean() / real.tasks, (25 * days.runs.mean() / real.tasks + 1) / 26
    row = [name, f"{25 * (days.verdict != 'steady').mean():.2f}", "{:.0%} ({:.0%})".format(*shares)]
    gaps = 100 * np.subtract.outer(real.truths, real.truths)

    def switch_days(is_case: Any) -> tuple[list[Any], Any]:
        """The answers on the day of a switch between such pairs, and the new systems' scores."""
        pairs = random.choice(np.argwhere(is_case), SERIES)
        answers = real.watch([[old] * random.integers(3, 16) + [new] for old, new in pairs])
        return [series[-1] for series in answers], real.truths[pairs[:, 1]]

    for least, most in DROPS.values():
        answers, _ = switch_days((gaps >= least) & (gaps < most))
        row.append(f"{np.mean([day['verdict'] == 'worse' for day in answers]):.0%}")
    for is_case in (gaps == 0, gaps >= 10, gaps <= -10):
        answers, truths = switch_days(is_case)
        _, low, high = np.transpose([day["ends"] for day in answers])
        held = np.mean((low <= truths) & (truths <= high))
        row.append(f"{held:.0%}, ±{50 * np.mean(high - low):.0f}")
    return row


def builds_row(name: str, prefix: str, accepts: bool, folder: Path) -> list[str]:
    runs = read_runs(name)
    real = Recorded(runs[runs.system.str.startswith(prefix)], folder)
    answers = real.watch([list(range(len(real.names)))] * 20, accepts)
    score, low, high = np.moveaxis(
        np.array([[day["ends"] for day in series] for series in answers]), 2, 0
    )
    is_worse = np.array([[day["verdict"] == "worse" for day in series] for series in answers])
    breakages = np.flatnonzero((real.truths[1:] == 0) & (real.truths[:-1] > 0.15)) + 1
    share = np.mean([[day["runs"] for day in series] for series in answers]) / real.tasks
    held = ((low <= real.truths) & (real.truths <= high)).mean()
    return [
        f"{prefix}, {len(real.names)} builds",
        "always" if accepts else "never",
        f"{100 * np.abs(score - real.truths).mean():.1f}",
        f"{held:.0%}",
        f"{share:.0%}",
        f"{is_worse[:, breakages].mean():.0%} of {len(breakages)}",
    ]


def opening_ratio(folder: Path) -> float:
    """Simulated nights of 60 tasks. Each time is the least of five."""
    random, seconds = np.random.default_rng(0), []
    chances = pd.Series(random.beta(0.4, 0.4, 60), [f"t{at}" for at in range(60)])
    (folder / "tasks.txt").write_text("\n".join(chances.index))
    command = ["watch", folder / "tasks.txt", "--history", folder / "history"]
    for day in range(1, 366):
        night = pd.Series(random.binomial(1, chances.to_numpy()), chances.index, name="score")
        night.to_csv(folder / "night.csv", index_label="task")
        live(*command, folder / "night.csv", "--system", f"day-{day}")
        if day in (30, 365):
            starts = [(time.perf_counter(), live(*command))[0] for _ in range(6)]
            seconds.append(np.diff(starts).min())
    print(f"A month opens in {1000 * seconds[0]:.0f} ms, and a year in {1000 * seconds[1]:.0f} ms.")
    return float(seconds[1] / seconds[0])


def main(is_tuning: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rows = [
            switches_row(name, read_runs(name), trials, folder)
            for name, trials in (TUNING if is_tuning else REPORT).items()
        ]
        for name, spread in {"simulated, even drops": 3, "simulated, all flaky": 0}.items():
            rows.append(switches_row(name, simulated_runs(spread), 1, folder))
        held = ["held: no change", "a drop of 10 or more", "a rise"]
        print_table(
            ["set", "false alarms in 25 days", "runs (with the first day)", *DROPS, *held], rows
        )
        agents = ["agent06", "agent09"] if is_tuning else ["agent02"]
        rows = [
            builds_row("terminal-bench-2-versions", agent, accepts, folder)
            for agent in agents
            for accepts in (False, True)
        ]
        print_table(["series", "`--accept`", "error", "held", "runs", "breakages caught"], rows)
        print(f"The ratio is {opening_ratio(folder):.1f}.")


if __name__ == "__main__":
    main(sys.argv[1:] == ["tuning"])
