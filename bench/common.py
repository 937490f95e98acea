"""What the measurements share: the program, the real data and Markdown tables."""

import json
import os
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
PROGRAM = Path(os.environ.get("FEWRUN_BIN", ROOT / "build/release/fewrun")).resolve()


def fewrun(*arguments: object) -> Any:
    """The JSON that a command prints."""
    command = [str(PROGRAM), *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def data_set(name: str, traces: bool = False) -> list[object]:
    """The arguments that read one of the real data sets."""
    folder = SHARED / "data" / name
    archives = [folder / "traces.tar.xz"] if traces else []
    return [next(folder.glob("runs.csv*")), *archives, "--systems", folder / "systems.csv"]
