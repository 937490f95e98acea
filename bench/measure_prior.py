"""What the catalogue's pooled prior buys on each shipped benchmark, and what a wrong prior costs.

The rule of pooling was chosen on the sets that model_cases.py allows tuning on.
"""

import json
import statistics
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd
import tomllib
from common import ROOT, data_set, fewrun, print_table
from model_cases import TUNING, read_runs
from predictions import change_cell, change_in_error, error_cell

FEWEST_SHARED_MODELS = 8
Entry = dict[str, Any]


def backtest(source: list[object], budgets: str, *flags: object) -> list[Any]:
    options = ["--no-traces", "--holdout", "family", "--budgets", budgets, "--predictions"]
    rows: list[Any] = fewrun("backtest", *source, *options, *flags)["rows"]
    return rows


def shipped(entry: Entry) -> Any:
    path = ROOT / "resources/calibrations" / f"{entry['name']}@{entry['edition']}.json"
    return json.loads(path.read_text())


def shares_enough_models(entry: Entry, newest: dict[str, Entry]) -> bool:
    """With some benchmark of other tasks, by the product's own matching of names."""
    own = shipped(entry)
    tasks = {task["id"] for task in own["tasks"] if not task["id"].isdigit()}
    others = {
        name
        for name, other in newest.items()
        if tasks.isdisjoint(task["id"] for task in shipped(other)["tasks"])
    }
    systems: dict[str, set[tuple[str, ...]]] = {}
    for model in {reference["model"] for reference in own["references"]} - {""}:
        prior = fewrun("plan", entry["name"], "-n", 1, "--model", model)["prior"]
        for source in prior["sources"] if prior else []:
            found = systems.setdefault(source["benchmark"], set())
            found.add(tuple(source["systems"]))
            if source["benchmark"] in others and len(found) >= FEWEST_SHARED_MODELS:
                return True
    return False


def references_of(entry: Entry, rules: Entry, folder: Path) -> list[object]:
    """The runs of the calibration's references, with the names and models that it gives them."""
    systems = pd.DataFrame(shipped(entry)["references"])
    tables = {name: read_runs(name) for name in entry["sets"]}
    for name, table in tables.items():
        table["task"] = rules[name].get("task_prefix", "") + table.task
    runs = pd.concat(tables.values())
    runs[runs.system.isin(systems.name)].to_csv(folder / "runs.csv", index=False)
    systems = systems.rename(columns={"name": "system"})[["system", "model", "family"]]
    systems.to_csv(folder / "systems.csv", index=False)
    return [folder / "runs.csv", "--systems", folder / "systems.csv", "--benchmark", entry["name"]]


def print_gains(folder: Path) -> None:
    manifest = tomllib.loads((ROOT / "scripts/catalogue.toml").read_text())
    newest = {entry["name"]: entry for entry in manifest["calibrations"]}
    table = []
    results: dict[bool, list[list[tuple[Any, Any]]]] = {True: [], False: []}
    for name, entry in newest.items():
        if not shares_enough_models(entry, newest):
            continue
        source = references_of(entry, manifest["sets"], folder)
        flags = ["--select", "best,random"]
        plain = backtest(source, "1,5,15", *flags)
        pairs = list(
            zip(backtest(source, "1,5,15", *flags, "--prior", "catalogue"), plain, strict=True)
        )
        pairs = [pairs[0], pairs[1], pairs[2], pairs[4]]
        tuned = entry["sets"][0] in TUNING.split()
        results[tuned].append(pairs)
        table.append(
            [name + "*" * tuned, error_cell(plain[1]), *(change_cell(*pair) for pair in pairs)]
        )
    for label, group in (
        ("mean, starred", results[True]),
        ("mean, others", results[False]),
        ("mean, all", results[True] + results[False]),
    ):
        means = [
            f"{statistics.mean(change_in_error(*pair)[0] for pair in column):+.0%} "
            f"({statistics.mean(pair[0]['coverage'] for pair in column):.2f})"
            for column in zip(*group, strict=True)
        ]
        table.append([label, "", *means])
    print_table(["calibration", "no prior, 5", "1 task", "5", "15", "5, random"], table)


def print_wrong_priors() -> None:
    table = []
    for name in ("openhands-swe-bench", "openhands-gaia"):
        for prior in ("0.2:0.03", "0.95:0.03", ""):
            rows = backtest(data_set(name), "0,5,20,40", *(["--prior", prior] if prior else []))
            table.append([name, f"`{prior}`" if prior else "none", *map(error_cell, rows)])
    print_table(["benchmark", "prior", "0 tasks", "5", "20", "40"], table)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_gains(Path(folder))
    print_wrong_priors()


if __name__ == "__main__":
    main()
