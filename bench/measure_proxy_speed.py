"""The nested leave-one-out backtest beside a NumPy version: CPU time on one thread."""

import json
import sys

from common import PROGRAM, ROOT, SHARED, print_table
from timing import race

RUNS = SHARED / "data/pace-playschool/runs.csv.gz"
TARGET = "games-in-domain"
SOURCES = ["bbh", "cladder", "eqbench", "ifeval", "mmlu-pro"]


def main() -> None:
    command: list[object] = [
        PROGRAM,
        "proxy",
        "backtest",
        RUNS,
        "--target",
        TARGET,
        "--budgets",
        100,
    ]
    command += ["--source-benchmark", ",".join(SOURCES), "--method", "pace"]
    command += ["--predictions", "--threads", 1, "--json"]
    script = [sys.executable, ROOT / "bench/proxy_numpy.py", RUNS, TARGET, 100, *SOURCES]
    first, second = race(command, script, rounds=5)
    result, our_time = json.loads(first.output), first.seconds
    theirs, their_time = json.loads(second.output), second.seconds
    [row] = result["rows"]
    gap = max(
        abs(ours[key] - other[key])
        for ours, other in zip(row["predictions"], theirs, strict=True)
        for key in ("score", "low", "high")
    )
    preference = sum(one["right"] for one in theirs) / sum(one["pairs"] for one in theirs)
    if gap > 1e-4 or abs(preference - row["preference"]) > 1e-9:
        sys.exit(f"the two disagree: by {gap}, and {row['preference']} against {preference}")
    print_table(
        ["fewrun", "NumPy", "ratio", "largest difference in a forecast or bound"],
        [
            [
                f"{our_time:.2f} s",
                f"{their_time:.1f} s",
                f"{our_time / their_time:.3f}",
                f"{gap:.0e}",
            ]
        ],
    )


if __name__ == "__main__":
    main()
