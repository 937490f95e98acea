"""Writes the simulated results and references that the demo and the manual use.

usage: ./dev exec python scripts/simulate_examples.py
"""

import csv
import json
import math
import os
import random
import subprocess
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = os.environ.get("FEWRUN_BIN", str(ROOT / "build/release/fewrun"))


def write_table(name: str, header: str, rows: Iterable[Iterable[object]]) -> None:
    with (ROOT / "examples" / name).open("w") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(","), *rows])


def passes(log_odds: float, chance: random.Random) -> int:
    return int(chance.random() < 1 / (1 + math.exp(-log_odds)))


def simulate_target(chance: random.Random) -> None:
    """An agent better than the average reference, on the tasks that the demo plans."""
    path = ROOT / "resources/calibrations/swe-bench-verified@2.json"
    calibration = json.loads(path.read_text())
    tasks = {task["id"]: task for task in calibration["tasks"]}
    planned = subprocess.check_output([PROGRAM, "plan", path], text=True).split()
    rows = []
    for name in planned:
        rate, cost = tasks[name]["pass_rate"], tasks[name]["cost_usd"]
        score = passes(1.5 * math.log(rate / (1 - rate)) + 2, chance)
        rows.append(("simulated-agent", name, score, round(cost * chance.uniform(0.6, 1.4), 2)))
    write_table("simulated-results.csv", "system,task,score,cost_usd", rows)


def simulate_benchmark(chance: random.Random) -> None:
    """Sixteen systems and a newcomer on a private benchmark of 60 tasks."""
    difficulty = {f"ticket-{number:02}": chance.gauss(0, 1) for number in range(60)}
    systems, runs = [], []
    for family in ("ash", "birch", "cedar", "elm"):
        strength = chance.gauss(-0.8, 0.5)
        for version in range(1, 5):
            name = f"simulated-{family}-{version}"
            systems.append((name, f"{family}-{version}", family, "loop", f"2025-0{2 * version}-01"))
            for task, hardness in difficulty.items():
                runs.append((name, task, passes(2 * (strength + 0.4 * version - hardness), chance)))
    write_table("simulated-systems.csv", "system,model,family,harness,date", systems)
    write_table("simulated-references.csv", "system,task,score", runs)
    tried = chance.sample(sorted(difficulty), 15)
    newcomer = [(task, passes(2 * (0.4 - difficulty[task]), chance)) for task in tried]
    write_table("simulated-newcomer.csv", "task,score", newcomer)


if __name__ == "__main__":
    simulate_target(random.Random(1))
    simulate_benchmark(random.Random(2))
