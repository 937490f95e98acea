"""The accuracy and coverage tables of docs/measurements.md, from backtests on the real data."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from common import data_set, fewrun, print_table
from replays import read_set

LEADERBOARDS = ("swe-bench-verified", "terminal-bench-2")
Rows = list[dict[str, Any]]


def backtest(name: str, flags: str) -> Rows:
    rows: Rows = fewrun("backtest", *data_set(name), "--no-traces", *flags.split())["rows"]
    return rows


def figure(value: float, error: float, digits: int = 3) -> str:
    return f"{value:.{digits}f} ± {error:.{digits}f}".replace("0.", ".")


def errors(rows: Rows) -> list[str]:
    return [figure(row["mae"], row["mae_se"]) for row in rows]


def intervals(rows: Rows) -> list[str]:
    return [
        f"{figure(row['coverage'], row['coverage_se'], 2)} (±{100 * row['width'] / 2:.1f})"
        for row in rows
    ]


def leaderboards() -> None:
    arms = {
        "`auto`": "--holdout rolling",
        "`auto`, planned in one batch": "--holdout rolling --batch",
        "`auto`, random tasks": "--holdout rolling --select random --draws 5",
        "`guarantee`": "--holdout rolling --method guarantee --draws 5",
        "`irt`, `fisher`": "--holdout rolling --method irt --select fisher",
        "`sample`, random tasks": "--holdout rolling --method sample --select random",
        "`auto`, family held out": "--holdout family",
        "`auto`, stronger held out": "--holdout stronger",
    }
    results = [
        (name, label, backtest(name, f"{flags} --budgets 5,20,50"))
        for name in LEADERBOARDS
        for label, flags in arms.items()
    ]
    for cells in (errors, intervals):
        table = [[name, label, *cells(rows)] for name, label, rows in results]
        print_table(["set", "method", "5 tasks", "20", "50"], table)


def with_metadata() -> None:
    results = [
        (name, backtest(name, "--holdout system --metadata --budgets 0,1,5"))
        for name in LEADERBOARDS
    ]
    table = [[name, *errors(rows), intervals(rows)[1]] for name, rows in results]
    print_table(["set", "no task", "1", "5", "interval at 1"], table)


def one_batch_for_later_systems() -> None:
    """The systems of openhands-swe-bench, on the tasks that `plan -n` gives with no hints."""
    runs, _ = read_set("openhands-swe-bench")
    table = []
    with tempfile.TemporaryDirectory() as scratch:
        fitted, results = Path(scratch, "fitted.json"), Path(scratch, "results.csv")
        fewrun("fit", *data_set("swe-bench-verified"), "--no-traces", "-o", fitted)
        for label, calibration in (
            ("all 158 systems", fitted),
            ("shipped edition 1", "swe-bench-verified@1"),
        ):
            cells = []
            for count in (20, 50):
                tasks, found = fewrun("plan", calibration, "-n", count)["tasks"], []
                for _, own in runs.dropna(subset="score").groupby("system"):
                    own[own.task.isin(tasks)][["task", "score"]].to_csv(results, index=False)
                    got, truth = fewrun("estimate", calibration, results), own.score.mean()
                    found.append([abs(got["score"] - truth), got["low"] <= truth <= got["high"]])
                cells.append("{:.3f} ({:.2f})".format(*np.mean(found, axis=0)).replace("0.", "."))
            table.append([label, *cells])
    print_table(["calibration", "20 tasks", "50"], table)


if __name__ == "__main__":
    leaderboards()
    with_metadata()
    one_batch_for_later_systems()
