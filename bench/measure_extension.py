"""Calibrations that were extended, grown from partial runs, or tried under other conditions."""

import sys
import warnings
from collections.abc import Sequence
from multiprocessing import Pool

import numpy as np
import pandas as pd
from common import PROGRAM, print_table
from model_cases import Floats
from replays import read_set

sys.path.insert(0, str(PROGRAM.parent / "python"))
import fewrun
from fewrun import Calibration
from fewrun.options import FitOptions

BUDGET = 20
ROUNDS = 10
CHOSEN = 40
GROWTH_STEPS = (1, 2, 4, 8, 16)
# All are sets on which no constant was tuned.
PRIVATE_SETS = """chi-bench deepswe-v1.1 hal-corebench-hard hal-swe-bench-verified-mini
humaneval-plus livecodebench-v6 openhands-swe-bench swe-bench-verified terminal-bench-2""".split()
Systems = Sequence[str]


class RealSet:
    def __init__(self, *names: str, public_runs: bool = False) -> None:
        self.public_runs = public_runs
        runs, info = zip(*map(read_set, names), strict=True)
        self.runs: pd.DataFrame = pd.concat(runs)
        self.info: pd.DataFrame = pd.concat(info)
        self.systems: list[str] = list(self.info.system)
        self.trials = self.runs.groupby(["system", "task"]).score.agg(list).to_dict()
        self.truths = self.runs.groupby(["system", "task"]).score.mean().groupby("system").mean()

    def fit(
        self, runs: pd.DataFrame, base: Calibration | None = None, conditions: str = ""
    ) -> Calibration:
        options: FitOptions = {"systems": self.info, "no_backtest": True, "no_traces": True}
        options["public_runs"] = self.public_runs
        if base is not None:
            options |= {"base": base, "conditions": conditions}
        return fewrun.fit(runs, **options)

    def full_runs(self, systems: Systems) -> pd.DataFrame:
        return self.runs[self.runs.system.isin(systems)]

    def trial(self, system: str, task: str, rng: np.random.Generator) -> float:
        trials = self.trials[system, task]
        return float(trials[rng.integers(len(trials))])

    def play(
        self, calibration: Calibration, system: str, count: int, rng: np.random.Generator
    ) -> tuple[fewrun.Interval, pd.DataFrame]:
        """The estimate and the runs, where each task is chosen after the one before."""
        session = fewrun.Session(calibration, seed=int(rng.integers(2**31)))
        rows = []
        for _ in range(count):
            (task,) = session.ask()
            rows.append((system, task, self.trial(system, task, rng)))
            session.tell(*rows[-1][1:])
        return session.interval(), pd.DataFrame(rows, columns=["system", "task", "score"])

    def judge(self, calibration: Calibration, targets: Systems, seed: int) -> Floats:
        """The mean error, the coverage and the bias."""
        rng, rows = np.random.default_rng(seed), []
        for system in targets:
            found, truth = self.play(calibration, system, BUDGET, rng)[0], self.truths[system]
            covers = found.low - 1e-7 <= truth <= found.high + 1e-7
            rows.append([abs(found.score - truth), covers, found.score - truth])
        return np.array(rows).mean(axis=0)

    def sample_error(self, calibration: Calibration, targets: Systems, seed: int) -> float:
        """Of the plain score on a sample stratified by the same calibration's pass rates."""
        rng, errors = np.random.default_rng(seed), []
        for draw in rng.integers(2**31, size=20).tolist():
            tasks = fewrun.Session(calibration, select="stratified", seed=draw).ask(BUDGET)
            for system in targets:
                score = np.mean([self.trial(system, task, rng) for task in tasks])
                errors.append(abs(score - self.truths[system]))
        return float(np.mean(errors))


def halves(systems: Systems, seed: int) -> tuple[list[str], list[str]]:
    order = list(np.random.default_rng(seed).permutation(systems))
    return order[: len(order) // 2], order[len(order) // 2 :]


def extension_round(seed: int) -> Floats:
    data = RealSet("swe-bench-verified", "openhands-swe-bench")
    newer = list(read_set("openhands-swe-bench")[1].system)
    older = [system for system in data.systems if system not in newer]
    added, targets = halves(newer, seed)
    base, rng = data.fit(data.full_runs(older)), np.random.default_rng(seed)
    chosen = pd.concat(data.play(base, system, CHOSEN, rng)[1] for system in added)
    calibrations = [
        base,
        data.fit(data.full_runs(older + added)),
        data.fit(data.full_runs(added), base),
        data.fit(pd.concat([data.full_runs(older), chosen])),
        extended := data.fit(chosen, base),
    ]
    drift = np.mean([extended.references[system] - data.truths[system] for system in added])
    return np.array([[*data.judge(one, targets, seed), drift] for one in calibrations])


def conditions_round(seed: int) -> Floats:
    # Only a fit of public runs has a source effect.
    data = RealSet("terminal-bench-2", "terminal-bench-2-wolfbench", public_runs=True)
    other = list(read_set("terminal-bench-2-wolfbench")[1].system)
    usual = [system for system in data.systems if system not in other]
    (known, usual_targets), (added, targets) = halves(usual, seed), halves(other, seed)
    base, runs = data.fit(data.full_runs(known)), data.full_runs(added)
    rows = [
        [*data.judge(one, targets, seed)[:2], *data.judge(one, usual_targets, seed)[:2]]
        for one in (base, data.fit(runs, base), data.fit(runs, base, "wolfbench"))
    ]
    return np.array([*rows, [*data.judge(data.fit(data.full_runs(usual)), other, seed), 0]])


def growth_round(name: str, seed: int) -> Floats:
    """For each step: our error, our coverage and the sample's error."""
    data, rng = RealSet(name), np.random.default_rng(seed)
    order = list(rng.permutation(data.systems))
    targets = order[GROWTH_STEPS[-1] :][:30]
    calibration = fewrun.fit({"task": sorted(set(data.runs.task))})
    rows = []
    for step, system in enumerate([*order[: GROWTH_STEPS[-1]], ""]):
        if step in (0, *GROWTH_STEPS):
            ours = data.judge(calibration, targets, seed)[:2]
            rows.append([*ours, data.sample_error(calibration, targets, seed)])
        if system:
            calibration = data.fit(data.play(calibration, system, BUDGET, rng)[1], calibration)
    return np.array(rows)


def points(value: float) -> str:
    return f"{100 * value:.2f}"


def report_extension(results: Floats) -> None:
    names = ["base alone", "refit, full runs", "extended, full runs"]
    names += [f"refit, {CHOSEN} chosen tasks", f"extended, {CHOSEN} chosen tasks"]
    means = results.mean(axis=0)
    rows = [
        [name, points(error), f"{error / means[1, 0]:.2f}", f"{coverage:.0%}", points(bias)]
        for name, (error, coverage, bias, _) in zip(names, means, strict=True)
    ]
    print_table(["calibration", "error", "over the full refit's", "coverage", "bias"], rows)
    print(f"Stored scores of the partly run systems, less their true ones: {points(means[0, 3])}\n")


def report_conditions(results: Floats) -> None:
    *means, alone = results.mean(axis=0)
    rows = [
        [name, points(row[0]), f"{row[1]:.0%}", points(row[2]), f"{row[3]:.0%}"]
        for name, row in zip(["base alone", "pooled", "with a source effect"], means, strict=True)
    ]
    print_table(
        ["calibration", "WolfBench error", "coverage", "leaderboard error", "coverage"], rows
    )
    print(f"All of terminal-bench-2, on WolfBench: {points(alone[0])}, covers {alone[1]:.1%}\n")


def report_growth(names: Systems, results: Floats) -> None:
    excess = results[..., 0] - results[..., 2]
    is_worse = excess.mean(axis=1) > 2 * excess.std(axis=1, ddof=1) / np.sqrt(ROUNDS)
    rows = []
    for place, step in enumerate((0, *GROWTH_STEPS)):
        error, coverage, sample = results[:, :, place].mean(axis=(0, 1))
        worse = [
            "{} ({} against {})".format(name, *map(points, own[:, place].mean(axis=0)[::2]))
            for name, own, clearly in zip(names, results, is_worse[:, place], strict=True)
            if clearly
        ]
        rows.append([step, points(error), f"{coverage:.0%}", points(sample), ", ".join(worse)])
    print_table(["partial runs", "error", "coverage", "sample's error", "clearly worse on"], rows)


def main(private_sets: Systems) -> None:
    warnings.simplefilter("ignore", fewrun.DataWarning)
    with Pool() as pool:
        report_extension(np.array(pool.map(extension_round, range(ROUNDS))))
        report_conditions(np.array(pool.map(conditions_round, range(ROUNDS))))
        grown = [
            pool.starmap(growth_round, [(name, seed) for seed in range(ROUNDS)])
            for name in private_sets
        ]
    report_growth(private_sets, np.array(grown))


if __name__ == "__main__":
    main(sys.argv[1:] or PRIVATE_SETS)
