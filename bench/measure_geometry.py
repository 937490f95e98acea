"""Errors of the geometry methods, and the linear probes, on two corpora of traces.

Embedding raw traces is by far the slowest step, so it covers at most 200 tasks of a corpus, and
its bank is kept in build/trace-banks for the next run.
"""

import json
import random
import tarfile
import tempfile
from pathlib import Path

from common import ROOT, SHARED, fewrun, print_table
from predictions import error_cell, short

CORPORA = ("agentdojo", "intercode-sql")
METHODS = ("geometry-raw", "geometry-features", "blend", "irt", "auto")
HOLDOUTS = ("model", "family")
ATTRIBUTES = ("task", "correctness", "system", "family", "harness")
MOST_EMBEDDED_TASKS = 200


def embedded_bank(corpus: Path) -> Path:
    """A seeded sample of the corpus's tasks, as a benchmark of its own."""
    lines = (corpus / "tasks.jsonl").read_text().splitlines()
    lines = random.Random(0).sample(lines, min(len(lines), MOST_EMBEDDED_TASKS))
    tasks = {json.loads(line)["task"] for line in lines}
    header, *runs = (corpus / "runs.csv").read_text().splitlines()
    bank = ROOT / "build/trace-banks" / f"{corpus.name}.db"
    bank.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name, tarfile.open(corpus / "traces.tar.xz") as archive:
        sample, task_file = Path(name, "sample"), Path(name, "tasks.jsonl")
        traces = (member for member in archive if Path(member.name).stem in tasks)
        archive.extractall(sample, traces, filter="data")
        kept = (run for run in runs if tasks.intersection(run.split(",")))
        (sample / "runs.csv").write_text("\n".join([header, *kept]) + "\n")
        task_file.write_text("\n".join(lines) + "\n")
        if not bank.exists():
            fewrun(
                "import", bank, sample, "--tasks", task_file, "--systems", corpus / "systems.csv"
            )
    fewrun("embed", bank)
    return bank


def errors(bank: Path) -> list[list[str]]:
    rows = [
        row
        for holdout in HOLDOUTS
        for row in fewrun(
            *("backtest", bank, "--holdout", holdout, "--draws", 10, "--budgets", "1,5,20"),
            *("--method", ",".join(METHODS), "--select", "random"),
        )["rows"]
    ]
    return [
        [bank.stem, f"`{method}`", *(error_cell(row) for row in rows if row["method"] == method)]
        for method in METHODS
    ]


def probes(bank: Path) -> list[list[str]]:
    rows: dict[str, dict[str, float]] = {"chance": {}}
    for probe in fewrun("backtest", bank, "--method", "mean", "--budgets", 1, "--probes")["probes"]:
        name = probe["vectors"] + (", centred" if probe["centred"] else "")
        rows.setdefault(name, {})[probe["attribute"]] = probe["accuracy"]
        rows["chance"][probe["attribute"]] = probe["chance"]
    return [
        [bank.stem, name, *(short(row[each], 2) for each in ATTRIBUTES)]
        for name, row in rows.items()
    ]


def main() -> None:
    banks = [embedded_bank(SHARED / "data" / name) for name in CORPORA]
    columns = [f"{holdout}, {size}" for holdout in HOLDOUTS for size in (1, 5, 20)]
    print_table(["corpus", "method", *columns], (row for bank in banks for row in errors(bank)))
    print_table(["corpus", "vectors", *ATTRIBUTES], (row for bank in banks for row in probes(bank)))


if __name__ == "__main__":
    main()
