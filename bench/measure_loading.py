"""Time and memory to read simulated tables of runs, beside pandas in the same run."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from common import PROGRAM, print_table
from timing import measure_process

SIZES = [(158, 500, 500), (500, 20_000, 2_000), (5_000, 20_000, 2_000)]
FILE_COUNTS = [100, 1_000, 4_000, 16_000]

# What fewrun's reading amounts to: each system's mean score on each task.
PANDAS = """
import sys, pandas
pandas.read_csv(sys.argv[1]).groupby(["system", "task"]).score.mean()
"""
PANDAS_FILES = """
import sys, pathlib, pandas
tables = map(pandas.read_csv, pathlib.Path(sys.argv[1]).iterdir())
pandas.concat(tables).groupby("task").score.mean()
"""


def write_table(path: Path, systems: int, tasks: int, tasks_run: int, seed: int = 0) -> None:
    random = np.random.default_rng(seed)
    with path.open("w") as table:
        table.write("system,task,score\n")
        for system in range(systems):
            chosen = random.choice(tasks, tasks_run, replace=False).tolist()
            scores = random.integers(2, size=tasks_run).tolist()
            table.writelines(
                f"simulated-system-{system},simulated-task-{task},{score}\n"
                for task, score in zip(chosen, scores, strict=True)
            )


def usage(*command: object) -> str:
    used = measure_process(command)
    return f"{used.seconds:.2f} s, {used.megabytes:.0f} MB"


def measure(systems: int, tasks: int, tasks_run: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        table, bank = Path(folder, "runs.csv"), Path(folder, "bank.db")
        write_table(table, systems, tasks, tasks_run)
        return [
            f"{systems * tasks_run:,} ({systems:,} systems, {tasks:,} tasks)",
            usage(PROGRAM, "show", table, "--json"),
            usage(sys.executable, "-c", PANDAS, table),
            usage(PROGRAM, "import", bank, table, "--json"),
            usage(PROGRAM, "show", bank, "--json"),
            f"{bank.stat().st_size / 2**20:.0f} MB",
        ]


def measure_reruns(files: int) -> list[str]:
    """Unlabelled reruns of one system, of which each could be a copy of any other."""
    with tempfile.TemporaryDirectory() as folder:
        reruns = Path(folder, "reruns")
        reruns.mkdir()
        for file in range(files):
            write_table(reruns / f"{file}.csv", systems=1, tasks=500, tasks_run=50, seed=file)
        return [
            f"{files:,}",
            usage(PROGRAM, "import", Path(folder, "bank.db"), reruns, "--json"),
            usage(sys.executable, "-c", PANDAS_FILES, reruns),
        ]


if __name__ == "__main__":
    print_table(
        ["Runs", "`show` the CSV", "pandas", "`import`", "`show` the bank", "Bank"],
        (measure(*size) for size in SIZES),
    )
    print_table(["Files", "`import`", "pandas"], map(measure_reruns, FILE_COUNTS))
