"""The default proxy beside PACE, the paper's protocol and the baselines, on the real proxy data."""

import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import SHARED, fewrun, print_table
from predictions import errors_by_system, short
from replays import read_set

BUDGET = 100
BLOCK = ["bigcodebench-complete", "bfcl-ast", "bfcl-executable", "bfcl-relevance"]
BASELINES = ("mean", "line-all", "line-random", "line-best", "lasso", "ridge")
Rows = dict[str, Any]


def write_agentdojo_block(path: Path) -> Path:
    """The 12 models that ran all of BigCodeBench and BFCL."""
    runs = pd.read_csv(SHARED / "data/pace-agentdojo/runs.csv.gz", dtype=str)
    runs = runs[runs["benchmark"].isin([*BLOCK, "agentdojo"])]
    complete = runs.groupby("system")["benchmark"].transform("nunique") == len(BLOCK) + 1
    runs[complete].to_csv(path, index=False)
    return path


def model_name(spelling: str) -> str:
    """Enough to join the names of ResearchCodeBench's models to the SWE-bench leaderboard's."""
    name = re.sub(r"[-_]20\d\d[-_]?\d\d[-_]?\d\d|[-_]\d\d[-_]\d\d$", "", spelling.lower())
    name = re.sub(r"preview|latest|high|instruct|chat|openrouter|experimental|exp", "", name)
    return "".join(re.findall(r"\d", name) + sorted(re.findall(r"[a-z]+", name)))


def write_coding_block(folder: Path) -> Path:
    """One system for each model on both benchmarks; its score on a task is its harnesses' mean."""
    tables = []
    families: dict[str, str] = {}
    for name in ("researchcodebench", "swe-bench-verified"):
        runs, systems = read_set(name)
        systems = systems.dropna(subset="model").assign(
            key=lambda known: known.model.map(model_name)
        )
        families |= dict(zip(systems.key, systems.family, strict=True))
        runs = runs.assign(system=runs.system.map(systems.set_index("system").key))
        table = runs.groupby(["system", "task"], as_index=False).score.mean()
        tables.append(table.assign(benchmark=name))
    shared = sorted(set(tables[0].system) & set(tables[1].system))
    runs = pd.concat(tables)
    runs[runs.system.isin(shared)].to_csv(folder / "runs.csv", index=False)
    pd.DataFrame({"system": shared, "family": [families[key] for key in shared]}).to_csv(
        folder / "systems.csv", index=False
    )
    (folder / "benchmarks.csv").write_text("benchmark,role\nresearchcodebench,source\n")
    return folder / "runs.csv"


def backtest(runs: Path, folder: Path, target: str, holdout: str) -> Rows:
    result = fewrun(
        *["proxy", "backtest", runs, "--target", target, "--holdout", holdout],
        *["--benchmarks", folder / "benchmarks.csv", "--systems", folder / "systems.csv"],
        *["--budgets", BUDGET, "--method", "all", "--predictions", "--draws", 5],
    )
    return {row["method"]: row for row in result["rows"]}


def mean_with_error_bar(by_target: list[Any]) -> str:
    """The mean over targets; those of one size share their systems, and so their resamples."""
    draws = [
        np.random.default_rng(len(values)).choice(values, size=(2000, len(values)))
        for values in by_target
    ]
    spread = np.mean([draw.mean(axis=1) for draw in draws], axis=0).std()
    return f"{np.mean([values.mean() for values in by_target]):.3f} ± {spread:.3f}"


def print_errors(holdout: str, results: dict[str, Rows]) -> None:
    three = list(results.values())[:3]
    table = []
    for method in three[0]:
        rows = [rows[method] for rows in results.values()]
        cells = [short(row["mae"], 3) for row in rows]
        cells.insert(3, mean_with_error_bar([errors_by_system(row) for row in rows[:3]]))
        table.append([f"`{method}`", *cells])
    best = min(BASELINES, key=lambda name: sum(rows[name]["mae"] for rows in three))
    gaps = [
        errors_by_system(rows["auto"]) - errors_by_system(rows[best]) for rows in results.values()
    ]
    cells = [mean_with_error_bar([gap]) for gap in gaps]
    cells.insert(3, mean_with_error_bar(gaps[:3]))
    table.append([f"`auto` less `{best}`", *cells])
    names = [
        f"{name}, {len(errors_by_system(rows['mean']))}".replace(" with gaps", "")
        for name, rows in results.items()
    ]
    print_table([f"one {holdout} held out", *names[:3], "mean of the three", *names[3:]], table)


def main() -> None:
    dojo, school = SHARED / "data/pace-agentdojo", SHARED / "data/pace-playschool"
    others = []
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        cases = {
            "agentdojo": (write_agentdojo_block(scratch / "12.csv"), dojo, "agentdojo"),
            "games-in-domain": (school / "runs.csv.gz", school, "games-in-domain"),
            "games-out-of-domain": (school / "runs.csv.gz", school, "games-out-of-domain"),
            "agentdojo with gaps": (dojo / "runs.csv.gz", dojo, "agentdojo"),
            "swe-bench-verified": (write_coding_block(scratch), scratch, "swe-bench-verified"),
        }
        for holdout in ("system", "family"):
            results = {name: backtest(*case, holdout) for name, case in cases.items()}
            print_errors(holdout, results)
            for target, rows in results.items():
                row = rows["auto"]
                figures = [
                    short(figure, 2)
                    for figure in (row["coverage"], row["width"] / 2, row["preference"])
                ]
                worth = [f"{row['worth'][key]:.0f}" for key in ("runs", "runs_beyond_mean")]
                others.append([target, holdout, *figures, *worth])
    measures = ["coverage", "half-width", "preference", "worth in runs", "beyond the mean"]
    print_table(["target", "held out", *measures], others)


if __name__ == "__main__":
    main()
