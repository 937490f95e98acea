"""Attempts to rebuild the references' outcomes from nothing but a calibration."""

import base64
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

Floats = NDArray[np.floating[Any]]


def unpacked(matrix: dict[str, Any]) -> Floats:
    middle = 256 ** matrix["width"] // 2 - 1
    codes = np.frombuffer(base64.b64decode(matrix["data"]), f"<u{matrix['width']}")
    by_column = codes.reshape(len(matrix["scales"]), matrix["rows"]) / middle - 1
    return np.asarray(by_column.T * matrix["scales"])


class Attacker:
    """Each attempt gives a system-by-task matrix, in which over a half is a guess of a pass.

    It is written for references that ran every task once, and passed or failed.
    """

    def __init__(self, calibration: dict[str, Any]) -> None:
        model = calibration["model"]["tasks"]
        self.constants = calibration["model"]["constants"]["fit"]
        self.curves, self.loadings, self.places = (
            unpacked(model[key]) for key in ("curves", "loadings", "coordinates")
        )
        self.noise = model["factor_noise"]
        self.weights = unpacked(model["weights"])[:, 0]
        self.tasks = len(self.curves)
        self.totals = unpacked(model["scores"])[:, 0] * self.tasks
        self.offsets = logit((self.totals + 1) / (self.tasks + 2)) - model["centre"]
        rates = np.array([task["pass_rate"] for task in calibration["tasks"]])
        self.passes = np.rint(rates * len(self.totals)).astype(int)
        self.log_odds = self.curves[:, 0] + np.outer(self.offsets, self.curves[:, 1])
        self.chances = expit(self.log_odds)
        variances = self.chances * (1 - self.chances)
        self.sds = np.sqrt(np.maximum(variances, self.constants["least_outcome_variance"]))
        self.sizes = (self.loadings**2).sum(axis=0) + 1e-12

    def curves_alone(self) -> Floats:
        return np.asarray(self.chances)

    def factor_scores(self) -> Floats:
        full = self.loadings * np.sqrt(1 + self.noise / self.sizes)
        return np.asarray(self.chances + self.sds * (self.places @ full.T))

    def slope_sum(self, task: int, shift: float) -> float:
        """The sum of w x over those who passed, were the slope higher by `shift`."""
        intercept, slope = self.curves[task, :2] + [0, shift]
        wanted = self.weights @ self.chances[:, task]
        for _ in range(20):
            chances = expit(intercept + slope * self.offsets)
            pull = (intercept - self.curves[task, 0]) / self.constants["intercept_variance"]
            step = (wanted - self.weights @ chances - pull) / (
                self.weights @ (chances * (1 - chances)) + 1 / self.constants["intercept_variance"]
            )
            intercept += np.clip(step, -1, 1)
        prior = (slope - self.curves[:, 1].mean()) / self.constants["slope_variance"]
        return float(self.weights * self.offsets @ chances + prior)

    def subset_sums(self) -> Floats:
        """Weighs every set of references whose size and summed totals fit a task's curve."""
        count = len(self.totals)
        doubt = 1e-4 if self.places.any() else 1.5 / float(self.weights.sum())
        # A task that none passed shows how far the fit's mean slope is off the stored one.
        unanimous = np.flatnonzero(self.passes % count == 0).tolist()
        known = (self.passes[unanimous] > 0) * (self.weights @ self.offsets)
        errors = known - [self.slope_sum(task, 0) for task in unanimous]
        error = np.median(errors) if self.places.any() and len(errors) > 0 else 0
        halves = np.array_split(np.arange(count), 2)
        bits = [(np.arange(2 ** len(half))[:, None] >> np.arange(len(half))) & 1 for half in halves]
        # Each member counts for far more than any sum, so that one search fixes the size too.
        values = 1000 + self.weights * self.offsets
        sums = [own @ values[half] for own, half in zip(bits, halves, strict=True)]
        orders = [np.argsort(one) for one in sums]
        guesses = self.chances.copy()
        for task in range(self.tasks):
            size = 1000 * self.passes[task]
            ends = [size + error + self.slope_sum(task, shift) for shift in (-doubt, doubt)]
            odds = [np.exp(bits[at] @ self.log_odds[halves[at], task]) for at in (0, 1)]
            for own, other in ((0, 1), (1, 0)):
                below = np.r_[0, odds[other][orders[other]].cumsum()]
                low, high = (
                    np.searchsorted(sums[other][orders[other]], e - sums[own]) for e in ends
                )
                support = odds[own] * (below[high] - below[low])
                if support.sum() > 0:
                    guesses[halves[own], task] = support @ bits[own] / support.sum()
        return np.asarray(guesses)

    def anneal(self, rng: np.random.Generator, sweeps: int = 1500) -> Floats:
        """Swaps outcomes within tasks, until the residuals have the stored principal directions."""
        count, every = len(self.totals), np.arange(self.tasks)
        directions = self.loadings / np.sqrt(self.sizes)
        scale = np.sqrt(self.sizes + self.noise)
        ranks = (-self.log_odds - rng.gumbel(size=self.log_odds.shape)).argsort(0).argsort(0)
        outcomes, visits = 1.0 * (ranks < self.passes), []
        for sweep in range(sweeps):
            residuals = (outcomes - self.chances) / self.sds
            places = residuals @ directions
            pulls = places / (np.sqrt((places**2).mean(axis=0)) + 1e-9) / scale / count
            misfit = residuals.T @ pulls - directions
            variance = (0.09 + max(0, 1 - sweep / (0.6 * sweeps)) ** 2) / self.tasks
            one, other = rng.integers(count, size=(2, self.tasks))
            gain = outcomes[other, every] - outcomes[one, every]
            moved = misfit + gain[:, None] * (
                pulls[one] / self.sds[one, every, None]
                - pulls[other] / self.sds[other, every, None]
            )
            tilted = self.log_odds - 10 * (outcomes.sum(1) - self.totals)[:, None] / self.tasks
            log_ratio = gain * (tilted[one, every] - tilted[other, every])
            log_ratio -= (moved**2 - misfit**2).sum(axis=1) / (2 * variance)
            gain *= np.log(rng.random(self.tasks)) < log_ratio
            outcomes[one, every] += gain
            outcomes[other, every] -= gain
            if sweep > 0.7 * sweeps:
                visits.append(outcomes.copy())
        return np.asarray(np.mean(visits, axis=0))

    def solved_factors(self) -> Floats:
        rng = np.random.default_rng(0)
        return np.asarray(np.mean([self.anneal(rng) for _ in range(8)], axis=0))


ATTEMPTS: dict[str, Callable[[Attacker], Floats]] = {
    "curves alone": Attacker.curves_alone,
    "factor scores": Attacker.factor_scores,
    "subset sums": Attacker.subset_sums,
    "solved factors": Attacker.solved_factors,
}
