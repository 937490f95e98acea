"""How often `audit` asks for a refit, on simulated benchmarks with and without drift."""

import tempfile
from pathlib import Path

import numpy as np
from common import fewrun, print_table
from simulated_skills import LOADINGS, World, write_runs

WORLDS = 20
NEW_SYSTEMS = 25
CASES = ("nothing", "new systems are stronger", "5 tasks become easy", "trained on the plan")


def audit_world(seed: int, proxy: bool, folder: Path) -> list[list[float]]:
    """By case: whether a refit was asked for, and the tasks rightly and wrongly named."""
    world, calibration = World(seed, instances=100, tasks=200), folder / f"{proxy}.json"
    benchmarks = list(LOADINGS) if proxy else ["agent"]
    runs = write_runs(folder / "old.csv", world.systems("reference", 40, benchmarks))
    if proxy:
        fewrun("proxy", "fit", runs, "--target", "agent", "-n", 50, "-o", calibration)
        instances = fewrun("proxy", "plan", calibration)["instances"]
        planned = [(one["benchmark"], one["id"]) for one in instances]
        checked = planned
    else:
        fewrun("fit", runs, "--no-backtest", "-o", calibration)
        planned = [("agent", task) for task in fewrun("plan", calibration, "-n", 20)["tasks"]]
        checked = [("agent", str(task)) for task in range(world.tasks)]
    hard = [(name, task) for name, task in checked if world.difficulty[name][int(task)] > 0][:5]

    systems = folder / "systems.csv"
    lines = (f"new{at:02},f{at % 5},h{at % 3},2026-0{1 + at % 7}-01\n" for at in range(NEW_SYSTEMS))
    systems.write_text("system,family,harness,date\n" + "".join(lines))
    figures = []
    for case, leaked in zip(CASES, ([], [], hard, planned), strict=True):
        for name, task in leaked:
            world.difficulty[name][int(task)] -= 2
        rows = world.systems("new", NEW_SYSTEMS, benchmarks, mean=0.7 if case == CASES[1] else 0)
        for name, task in leaked:
            world.difficulty[name][int(task)] += 2
        new = write_runs(folder / "new.csv", rows)
        result = fewrun("audit", calibration, new, "--systems", systems)
        named = {(one["benchmark"], one["task"]) for one in result["drifted"]}
        found = len(named & set(leaked)) / max(len(leaked), 1)
        figures.append([result["refit"], found, len(named - set(leaked))])
    return figures


def main() -> None:
    table = []
    with tempfile.TemporaryDirectory() as scratch:
        for kind in ("`fit`", "`proxy fit`"):
            worlds = [audit_world(seed, "proxy" in kind, Path(scratch)) for seed in range(WORLDS)]
            for case, (refit, found, wrong) in zip(CASES, np.mean(worlds, axis=0), strict=True):
                named = "" if case in CASES[:2] else f"{found:.2f}"
                table.append([kind, case, f"{refit * WORLDS:.0f}", named, f"{wrong:.2f}"])
    measures = [f"refits asked, of {WORLDS}", "share of drifted tasks named", "others named"]
    print_table(["calibration", "what changed", *measures], table)


if __name__ == "__main__":
    main()
