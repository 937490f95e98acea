"""`run` with real child processes, beside `backtest`; and coverage where `--until` stops it."""

import shutil
import tempfile
from pathlib import Path

import pandas as pd
from common import data_set, fewrun, print_table
from replays import held_out_groups, live, read_set, replay_command

TASKS = 20
# Sets with one trial a task, so that a backtest draws nothing; each with its --until.
SETS = {"swe-bench-verified": 5, "openhands-swe-bench": 5, "openhands-gaia": 5}


def replay_set(name: str, until: int, folder: Path) -> pd.DataFrame:
    runs, systems = read_set(name)
    families = [list(family.system) for _, family in systems.groupby("family")]
    limits: dict[str, list[object]] = {
        "fixed": ["--max-tasks", TASKS, "--no-per-dollar"],
        "until": ["--until", until],
        "parallel": ["--until", until, "-j", 4],
    }
    rows = []
    for family in held_out_groups(name, families, folder):
        for system in family:
            own = runs[runs.system == system]
            command = replay_command(own, folder / "recorded.jsonl")
            for kind, flags in limits.items():
                out = folder / "out"
                result = live("run", folder / "cal.json", "--cmd", command, "--out", out, *flags)
                shutil.rmtree(out)
                truth = own.score.mean()
                rows.append(
                    {
                        "kind": kind,
                        "mae": abs(result["score"] - truth),
                        "coverage": result["low"] - 1e-9 <= truth <= result["high"] + 1e-9,
                        "width": result["high"] - result["low"],
                        "tasks": result["tasks_run"],
                    }
                )
    return pd.DataFrame(rows).groupby("kind").mean()


def main() -> None:
    beside, stopped = [], []
    for name, until in SETS.items():
        [row] = fewrun(
            "backtest", *data_set(name), "--no-traces", "--holdout", "family", "--budgets", TASKS
        )["rows"]
        with tempfile.TemporaryDirectory() as folder:
            means = replay_set(name, until, Path(folder)).to_dict("index")
        keys = ["mae", "coverage", "width"]
        beside.append([name, *(f"{means['fixed'][key]:.4f} / {row[key]:.4f}" for key in keys)])
        for kind, jobs in (("until", 1), ("parallel", 4)):
            tasks, coverage, error = (means[kind][key] for key in ("tasks", "coverage", "mae"))
            stopped.append([name, until, jobs, f"{tasks:.0f}", f"{coverage:.2f}", f"{error:.3f}"])
    print_table(["set", "mean error", "coverage", "width"], beside)
    print_table(["set", "`--until`", "`-j`", "mean tasks", "coverage", "mean error"], stopped)


if __name__ == "__main__":
    main()
