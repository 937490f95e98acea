"""`fit` on a large simulated table, 10% filled, and on tables a tenth of its size."""

import tempfile
from pathlib import Path

import numpy as np
from common import PROGRAM, print_table
from timing import measure_process


def write_simulated(path: Path, systems: int, tasks: int) -> None:
    random = np.random.default_rng(0)
    difficulty, slope = random.normal(0, 1, tasks), random.lognormal(0.3, 0.3, tasks)
    with path.open("w") as file:
        file.write("system,task,score\n")
        for system, ability in enumerate(random.normal(0, 1, systems)):
            ran = random.choice(tasks, tasks // 10, replace=False)
            passed = random.logistic(size=len(ran)) < slope[ran] * (ability - difficulty[ran])
            cells = zip(ran.tolist(), passed.tolist(), strict=True)
            file.write("".join(f"s{system},t{task},{score:d}\n" for task, score in cells))


def main() -> None:
    rows, largest = [], 0.0
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "runs.csv")
        for systems, tasks in ((5000, 20000), (500, 20000), (1581, 6325), (5000, 2000)):
            write_simulated(table, systems, tasks)
            used = measure_process(
                [PROGRAM, "fit", table, "-o", f"{folder}/fit", "--threads", 1, "--no-backtest"]
            )
            largest = largest or used.seconds
            time, ratio = f"{used.seconds:.1f} s", f"{largest / used.seconds:.1f}×"
            rows.append([f"{systems:,} × {tasks:,}", time, f"{used.megabytes:.0f} MB", ratio])
    print_table(["systems × tasks", "time", "peak memory", "the largest takes"], rows)


if __name__ == "__main__":
    main()
