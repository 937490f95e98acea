"""How many outcomes can be rebuilt from a calibration, and what concealing them costs."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from common import ROOT, SHARED, fewrun, print_table
from model_cases import read_runs
from readback import ATTEMPTS, Attacker

FITS = {"default": [], "`--public-runs`": ["--public-runs"]}
ROUNDS = 200


def data_sets() -> Iterator[tuple[str, pd.DataFrame, Path]]:
    examples = ROOT / "examples"
    runs = pd.read_csv(examples / "simulated-references.csv")
    yield "simulated example", runs, examples / "simulated-systems.csv"
    for name in ("agentdojo", "intercode-sql", "hal-corebench-hard"):
        runs = read_runs(name).drop_duplicates(["system", "task"])
        table = runs.pivot_table(index="system", columns="task", values="score")
        whole = table.dropna().iloc[:28, :200]  # The subset sums cannot take more systems.
        runs = runs[runs.system.isin(whole.index) & runs.task.isin(whole.columns)]
        yield name, runs, SHARED / "data" / name / "systems.csv"


def fit(runs: pd.DataFrame, systems: Path, folder: Path, flags: list[str]) -> float:
    """Writes cal.json, and returns its held-out error at 20 tasks."""
    runs[["system", "task", "score"]].to_csv(folder / "runs.csv", index=False)
    arguments = [folder / "runs.csv", "--systems", systems, "-o", folder / "cal.json", *flags]
    return float(fewrun("fit", *arguments)["held_out"]["mae"])


def rebuilt_shares(runs: pd.DataFrame, calibration: Path) -> list[str]:
    saved = json.loads(calibration.read_text())
    truth = runs.pivot_table(index="system", columns="task", values="score").loc[
        [one["name"] for one in saved["references"]], [task["id"] for task in saved["tasks"]]
    ]
    attacker = Attacker(saved)
    hits = [(attempt(attacker) > 0.5) == (truth.to_numpy() > 0.5) for attempt in ATTEMPTS.values()]
    return [f"{one.mean():.1%}" for one in hits]


def rise_in_error(runs: pd.DataFrame, systems: Path, folder: Path) -> str:
    """Chosen tasks give one draw for each system, so each round keeps another 85% of the tasks."""
    errors = []
    for seed in range(ROUNDS):
        kept = pd.Series(runs.task.unique()).sample(frac=0.85, random_state=seed)
        errors.append([fit(runs[runs.task.isin(kept)], systems, folder, f) for f in FITS.values()])
    concealed, public = np.transpose(errors)
    rises = (concealed - public) / public.mean()
    return f"{rises.mean():+.1%} ± {100 * rises.std(ddof=1) / np.sqrt(ROUNDS):.1f}"


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, runs, systems in data_sets():
            for label, flags in FITS.items():
                fit(runs, systems, folder, flags)
                shares = rebuilt_shares(runs, folder / "cal.json")
                rise = "" if flags else rise_in_error(runs, systems, folder)
                rows.append([name, runs.system.nunique(), label, *shares, rise])
    print_table(["set", "references", "fit", *ATTEMPTS, "error at 20 tasks"], rows)


if __name__ == "__main__":
    main()
