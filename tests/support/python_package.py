"""The Python package of the build under test, and simulated runs to give it."""

import importlib
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FEWRUN_BIN", ROOT / "build/release/fewrun")).resolve().parent
PACKAGE_FOLDER = BUILD / "python"

sys.path.insert(0, str(PACKAGE_FOLDER))
api = importlib.import_module("fewrun")

# Not in sorted order, so that a mix-up of positions and ids shows.
TASKS = [f"task-{index * 37 % 120}" for index in range(120)]
SYSTEMS = [f"system-{index}" for index in range(16)]
_DIFFICULTY = np.random.default_rng(0).normal(0, 1.5, len(TASKS))


def outcomes(ability, seed):
    chance = 1 / (1 + np.exp(_DIFFICULTY - ability))
    return (np.random.default_rng(seed).random(len(TASKS)) < chance).astype(float)


def scores(ability, seed, count=None):
    return dict(list(zip(TASKS, outcomes(ability, seed).tolist(), strict=True))[:count])


MATRIX = np.array([outcomes(-2 + index / 4, index + 1) for index in range(len(SYSTEMS))])
WIDE = pd.DataFrame(MATRIX, index=SYSTEMS, columns=TASKS)
LONG = WIDE.stack().rename_axis(["system", "task"]).reset_index(name="score")
