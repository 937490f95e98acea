"""`audit` on faults planted in real systems' runs, and the plain mean of `plan --mini`.

usage: measure_upkeep.py [tuning]
"""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from common import fewrun, print_table
from related_cases import real_set

TUNING = ("swe-bench-lite", "bigcodebench", "mint-code", "bfcl-v1")
REPORT = ("swe-bench-verified", "terminal-bench-2", "humaneval-plus", "livecodebench-v5")
CAUSES = ("broken", "leaked", "random")
NEW_SYSTEMS = 40
DRAWS = 4


def audited(name: str, random: np.random.Generator, folder: Path, least: float) -> list[float]:
    """The share found of each fault, and of the other tasks that were named.

    A task is broken or leaked only if that moves the references' pass rate by `least` or more.
    """
    real = real_set(name)
    new = real.scores.loc[
        random.choice(real.scores.index, min(NEW_SYSTEMS, len(real.scores) - 10), replace=False)
    ].copy()
    rates = real.scores.drop(new.index).mean()
    count = max(2, len(rates) // 50)
    pools = {"broken": rates >= least, "leaked": rates <= 1 - least, "random": rates >= 0}
    planted: dict[str, str] = {}
    for cause, pool in pools.items():
        for task in random.choice(
            rates.index[pool].difference(list(planted)), count, replace=False
        ):
            planted[task] = cause
            new[task] = 1.0 * (
                random.random(len(new)) < {"broken": 0, "leaked": 1, "random": 0.5}[cause]
            )
    new.melt(value_name="score", ignore_index=False).to_csv(folder / "new.csv")
    result = fewrun("audit", real.calibration_without(new.index), folder / "new.csv")
    named = {
        one["task"]: one["cause"] for one in result["suspect_tasks"] if one["cause"] != "saturated"
    }
    found = [
        sum(named.get(task) == cause for task in planted if planted[task] == cause) / count
        for cause in CAUSES
    ]
    return [*found, len(named.keys() - planted.keys()) / (len(rates) - len(planted))]


def mini_row(label: str, calibration: Path | str, scores: pd.DataFrame) -> list[object]:
    random, truths = np.random.default_rng(0), scores.mean(axis=1)

    def errors(tasks: Iterable[str]) -> "pd.Series[float]":
        return 100 * (scores.filter(items=list(tasks)).mean(axis=1) - truths)

    minis = [
        errors(fewrun("plan", calibration, "-n", 50, "--mini", "--seed", seed)["tasks"])
        for seed in range(20)
    ]
    sampled = np.mean(
        [errors(random.choice(scores.columns, 50, replace=False)).abs().mean() for _ in range(500)]
    )
    planned = errors(fewrun("plan", calibration, "-n", 50)["tasks"])
    figures = [
        minis[0].mean(),
        minis[0].abs().mean(),
        np.mean([abs(one.mean()) for one in minis]),
        np.mean(np.abs(minis)),
        sampled,
        planned.mean(),
    ]
    return [label, *(f"{one:.1f}" for one in figures)]


def main(names: tuple[str, ...]) -> None:
    random, audits, minis = np.random.default_rng(0), [], []
    with tempfile.TemporaryDirectory() as scratch:
        for name in names:
            shares, anywhere = (
                np.mean([audited(name, random, Path(scratch), least) for _ in range(DRAWS)], axis=0)
                for least in (0.25, 0)
            )
            audits.append(
                [
                    name,
                    *(f"{one:.0%}" for one in shares[:3]),
                    f"{shares[:3].mean():.0%}",
                    f"{anywhere[:3].mean():.0%}",
                    f"{shares[3]:.1%}",
                ]
            )
            real = real_set(name)
            best = real.truths.nlargest(len(real.truths) // 3).index
            minis.append(
                mini_row(
                    f"{name}, the best third", real.calibration_without(best), real.scores.loc[best]
                )
            )
    if names == REPORT:
        minis.insert(
            0,
            mini_row(
                "swe-bench-verified@1, OpenHands systems",
                "swe-bench-verified@1",
                real_set("openhands-swe-bench").scores,
            ),
        )
    print_table(["set", *CAUSES, "all three", "if planted anywhere", "others named"], audits)
    print_table(
        [
            "held out",
            "bias",
            "error",
            "size of bias, 20 seeds",
            "error, 20 seeds",
            "error of random tasks",
            "bias of a plain plan",
        ],
        minis,
    )


if __name__ == "__main__":
    main(TUNING if sys.argv[1:] == ["tuning"] else REPORT)
