"""Forecasts an agent's score from cheap non-agentic benchmarks: the `fewrun proxy` commands."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ._calls import call, call_to_fit
from ._native import Input
from ._tables import Data, FilePath, existing
from .calibration import Stored
from .results import ProxyBacktest, ProxyEstimate, ProxyPlan, ProxyScreen, Result

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import options as keywords

__all__ = ["Calibration", "backtest", "estimate", "fit", "plan", "screen"]


class Calibration(Stored):
    """What `proxy.fit` makes."""

    def __init__(self, path: FilePath) -> None:
        self._opened = Input.open_proxy(existing(path))

    @classmethod
    def open(cls, path: FilePath) -> Calibration:
        return cls(path)

    def summary(self) -> Result:
        """What `fewrun proxy fit` prints: the held-out error, and the instances' make-up."""
        return call(Result, "show", SOURCE=self._opened)

    # Pickles that users have stored hold the file's bytes under this key.
    def __getstate__(self) -> dict[str, bytes]:
        return {"_content": self._opened.text().encode()}

    def __setstate__(self, state: dict[str, bytes]) -> None:
        self._opened = Input.parse(state["_content"].decode(), True)


def fit(source: Data, target: str, **options: Unpack[keywords.ProxyFitOptions]) -> Calibration:
    """Chooses cheap instances that predict `target`, from runs with a `benchmark` column."""
    fitted = Calibration.__new__(Calibration)
    fitted._opened = call_to_fit("proxy fit", SOURCE=source, target=target, **options)
    return fitted


def plan(
    calibration: Calibration | FilePath,
    count: int | None = None,
    **options: Unpack[keywords.ProxyPlanOptions],
) -> ProxyPlan:
    """Lists the instances to run."""
    return call(ProxyPlan, "proxy plan", CAL=calibration, count=count, **options)


def estimate(
    calibration: Calibration | FilePath,
    results: Data,
    **options: Unpack[keywords.ProxyEstimateOptions],
) -> ProxyEstimate:
    """Forecasts one system's score. The result also serves as a `prior` for `fewrun.estimate`."""
    return call(ProxyEstimate, "proxy estimate", CAL=calibration, RESULTS=results, **options)


def screen(
    calibration: Calibration | FilePath,
    results: Data,
    **options: Unpack[keywords.ProxyScreenOptions],
) -> ProxyScreen:
    """Ranks many candidates, and says which deserve agent runs."""
    return call(ProxyScreen, "proxy screen", CAL=calibration, RESULTS=results, **options)


def backtest(
    source: Data, target: str, **options: Unpack[keywords.ProxyBacktestOptions]
) -> ProxyBacktest:
    """Measures a proxy's error on held-out systems."""
    return call(ProxyBacktest, "proxy backtest", SOURCE=source, target=target, **options)
