"""Real systems, held out of a calibration and replayed by a child process."""

import json
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from common import PROGRAM, SHARED, fewrun
from model_cases import read_runs


def read_set(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A data set's runs and its systems."""
    return read_runs(name), pd.read_csv(SHARED / "data" / name / "systems.csv")


def held_out_groups(name: str, groups: list[list[str]], folder: Path) -> Iterator[list[str]]:
    """Each group in turn, with `folder`/cal.json fitted to all other systems."""
    runs, systems = read_set(name)
    for group in groups:
        runs[~runs.system.isin(group)].to_csv(folder / "training.csv", index=False)
        systems[~systems.system.isin(group)].to_csv(folder / "systems.csv", index=False)
        source = [folder / "training.csv", "--systems", folder / "systems.csv"]
        fewrun("fit", *source, "--no-traces", "--no-backtest", "-o", folder / "cal.json")
        yield group


def replay_command(runs: pd.DataFrame, path: Path) -> str:
    """A command that prints the recorded run of the task that it is given."""
    records = runs[["task", "score", "cost_usd"]].to_json(orient="records", lines=True)
    path.write_text(records.replace("\\/", "/"))
    return shlex.join(["grep", "-m1", "-F", '"task":"{task}"', str(path)])


def live(*arguments: object) -> Any:
    """The JSON of a live command, whose exit code may be a verdict."""
    command = [str(PROGRAM), *map(str, arguments), "--json", "--threads=1"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode not in (0, 1, 3):
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)
