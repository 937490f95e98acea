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


def verified_tasks() -> dict[str, dict[str, float]]:
    calibration = json.loads(
        (ROOT / "resources/calibrations/swe-bench-verified@2.json").read_text()
    )
    return {task["id"]: task for task in calibration["tasks"]}


def planned(count: int) -> list[str]:
    command = [PROGRAM, "plan", "swe-bench-verified@2", "-n", str(count)]
    return subprocess.check_output(command, text=True).split()


def verified_runs(
    system: str, lead: float, price: float, names: Iterable[str], chance: random.Random
) -> list[tuple[object, ...]]:
    """An agent `lead` ahead of the average reference in log odds, at `price` times its cost."""
    tasks, rows = verified_tasks(), []
    for name in names:
        rate = min(max(tasks[name]["pass_rate"], 0.005), 0.995)
        score = passes(1.5 * math.log(rate / (1 - rate)) + lead, chance)
        cost = price * tasks[name]["cost_usd"] * chance.uniform(0.6, 1.4)
        rows.append((system, name, score, round(cost, 2)))
    return [*rows]


def simulate_verified(chance: random.Random) -> None:
    """One agent; a change for the worse; four candidates; and checkpoints, of which one breaks."""
    files = {
        "results": [("simulated-agent", 2.0, 1.0, planned(20))],
        "main": [("simulated-main", 2.0, 1.0, planned(60))],
        "change": [("simulated-change", 0.4, 0.8, planned(60))],
        "candidates": [
            (f"simulated-{size}", lead, price, planned(40))
            for size, lead, price in (
                ("large", 2.8, 2),
                ("medium", 2, 0.7),
                ("old", 0.8, 1.2),
                ("small", 0, 0.2),
            )
        ],
        "checkpoints": [
            (f"simulated-step-{step}", lead, 1.0, planned(30))
            for step, lead in enumerate((1.8, 1.9, 2.0, 2.1, 0.2, 0.3), start=1)
        ],
    }
    for name, systems in files.items():
        rows = [row for system in systems for row in verified_runs(*system, chance)]
        write_table(f"simulated-{name}.csv", "system,task,score,cost_usd", rows)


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
    simulate_verified(random.Random(1))
    simulate_benchmark(random.Random(2))
