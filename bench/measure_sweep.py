"""`rank --factor` and `race --factor` on real sweeps, from a bare task list.

usage: measure_sweep.py [SET ...]   (mint-code is for tuning, and agentdyn for the report)
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import fewrun, print_table
from related_cases import real_set, replay_systems

FACTORS = {"mint-code": ["model", "harness"], "agentdyn": ["model", "defence"]}
DRAWS = 40
RACES = 60


class RealSweep:
    """The cells of a set, without the levels that have half as many as others, or fewer."""

    def __init__(self, name: str, folder: Path) -> None:
        real = real_set(name)
        cells = real.systems[FACTORS[name]].dropna().drop_duplicates()
        for factor in FACTORS[name]:
            sizes = cells.groupby(factor)[factor].transform("size")
            cells = cells[sizes > sizes.max() / 2]
        self.cells, self.scores, self.folder = cells, real.scores.loc[cells.index], folder
        cells.to_csv(folder / "cells.csv")
        (folder / "tasks.txt").write_text("\n".join(self.scores.columns))
        fewrun("fit", folder / "tasks.txt", "-o", folder / "bare.json")

    def effects(self, means: "pd.Series[float]") -> "pd.Series[float]":
        """Each level's mean over the cells that exist, against the mean of all."""
        return pd.concat(
            {
                factor: means.groupby(self.cells[factor]).mean() - means.mean()
                for factor in self.cells
            }
        )

    def ranked(self, count: int, random: np.random.Generator) -> list[float]:
        rows = [
            (cell, task, scores[task])
            for cell, scores in self.scores.iterrows()
            for task in random.choice(self.scores.columns, count, replace=False)
        ]
        runs = pd.DataFrame(rows, columns=["system", "task", "score"])
        runs.to_csv(self.folder / "runs.csv", index=False)
        factors = ["--systems", self.folder / "cells.csv", "--factor", ",".join(self.cells.columns)]
        result = fewrun("rank", self.folder / "tasks.txt", self.folder / "runs.csv", *factors)
        truths, plain = self.scores.mean(axis=1), runs.groupby("system").score.mean()
        cells = pd.DataFrame(result["systems"]).set_index("system").loc[truths.index]
        true = self.effects(truths)
        effects = pd.DataFrame(result["effects"]).set_index(["factor", "level"]).loc[true.index]
        return [
            (cells.score - truths).abs().mean(),
            (plain - truths).abs().mean(),
            truths.between(cells.low, cells.high).mean(),
            (effects["size"] - true).abs().mean(),
            (self.effects(plain) - true).abs().mean(),
            true.between(effects.low, effects.high).mean(),
        ]

    def race_case(self, idle_levels: int, random: np.random.Generator) -> dict[str, object]:
        """Three real levels of two factors, crossed with one whose levels change only the luck."""
        while True:
            picks = [
                random.choice(self.cells[factor].unique(), 3, replace=False)
                for factor in self.cells
            ]
            grid = (
                self.cells.reset_index()
                .set_index(list(self.cells))
                .system.reindex(pd.MultiIndex.from_product(picks))
            )
            if grid.notna().all():
                break
        # A rerun keeps a real outcome four times in five, and else goes by the cell's mean.
        real = np.repeat(self.scores.loc[grid].to_numpy(), idle_levels, axis=0)
        chances = 0.8 * real + 0.2 * real.mean(axis=1, keepdims=True)
        levels = list(np.ndindex(3, 3, idle_levels))
        return {
            "rows": 1.0 * (random.random(real.shape) < chances),
            "levels": levels,
            "margin": 0.01,
        }


def main(names: list[str]) -> None:
    ranks, races = [], []
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            sweep, random = RealSweep(name, Path(scratch)), np.random.default_rng(0)
            for count in (3, 6):
                figures = np.mean([sweep.ranked(count, random) for _ in range(DRAWS)], axis=0)
                ranks.append(
                    [
                        f"{name}, {len(sweep.cells)} cells",
                        count,
                        *(f"{100 * one:.1f}" for one in figures),
                    ]
                )
            for idle_levels in (2, 3):
                cases = [sweep.race_case(idle_levels, random) for _ in range(RACES)]
                budgets = [100, 300]
                answers = replay_systems("race", Path(scratch, "bare.json"), cases, budgets)
                for at, budget in enumerate(budgets):
                    signs = (
                        np.array([answer[at]["signs"][-idle_levels:] for answer in answers]) != 0
                    )
                    truths = [np.mean(case["rows"], axis=1) for case in cases]  # type: ignore[call-overload]
                    regret = np.mean(
                        [
                            own.max() - own[answer[at]["leader"]]
                            for own, answer in zip(truths, answers, strict=True)
                        ]
                    )
                    races.append(
                        [
                            name,
                            idle_levels,
                            budget,
                            f"{signs.any(axis=1).mean():.0%}",
                            f"{100 * regret:.1f}",
                        ]
                    )
    errors = ["error", "of plain means", "held, %"]
    print_table(
        [
            "set",
            "tasks a cell",
            *(f"cells: {one}" for one in errors),
            *(f"effects: {one}" for one in errors),
        ],
        ranks,
    )
    print_table(["set", "levels of the idle factor", "runs", "given an effect", "regret"], races)


if __name__ == "__main__":
    main(sys.argv[1:] or ["agentdyn"])
