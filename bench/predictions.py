"""Figures from the rows of a backtest that was run with `--predictions`."""

from typing import Any

import pandas as pd


def errors_by_system(row: Any) -> Any:
    table = pd.DataFrame(row["predictions"])
    return (table["score"] - table["truth"]).abs().groupby(table["system"]).mean()


def change_in_error(row: Any, baseline: Any) -> tuple[float, float]:
    """As a share of the baseline's error, with its paired standard error over systems."""
    change = (errors_by_system(row) - errors_by_system(baseline)) / baseline["mae"]
    return change.mean(), change.sem()


def change_cell(row: Any, baseline: Any) -> str:
    change, error = change_in_error(row, baseline)
    return f"{change:+.0%} ± {100 * error:.0f} ({short(row['coverage'], 2)})"


def error_cell(row: Any) -> str:
    return f"{short(row['mae'], 3)} ({short(row['coverage'], 2)})"


def short(value: float, decimals: int) -> str:
    return f"{value:.{decimals}f}".removeprefix("0")
