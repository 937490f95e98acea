"""Estimate an agent's full-benchmark score from a few task runs.

Each function is the command of the same name. Its keywords are the command's flags, and its result
has the keys of the command's JSON. Scores, differences and widths are fractions throughout.
"""

from . import _native, operations, options, proxy
from ._calls import DataWarning
from ._native import Error
from .calibration import Calibration
from .operations import *  # noqa: F403
from .results import (
    Audit,
    Backtest,
    Comparison,
    Estimate,
    Explanation,
    Interval,
    Plan,
    Race,
    Ranking,
    Result,
    Run,
    Trend,
    Watch,
)
from .session import Session

__version__ = _native.version()

__all__ = [
    "Audit",
    "Backtest",
    "Calibration",
    "Comparison",
    "DataWarning",
    "Error",
    "Estimate",
    "Explanation",
    "Interval",
    "Plan",
    "Race",
    "Ranking",
    "Result",
    "Run",
    "Session",
    "Trend",
    "Watch",
    "options",
    "proxy",
]
__all__ += operations.__all__
