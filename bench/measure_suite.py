"""One budget over three benchmarks of the OpenHands Index, with each model held out in turn."""

import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_table
from related_cases import real_set
from replays import held_out_groups, live, read_set, replay_command

SETS = ("openhands-swe-bench", "openhands-swt-bench", "openhands-gaia")
SHARES = (0.025, 0.05)
WAYS = ("`--aim mean`", "`--aim widest`", "an even split")


def replay_system(system: str, folder: Path) -> Iterator[dict[str, object]]:
    truths, full_cost = [], 0.0
    for name in SETS:
        runs = read_set(name)[0].query("system == @system", local_dict={"system": system})
        command = replay_command(runs, folder / f"{name}.jsonl").replace(name, "{benchmark}")
        truths.append(runs.score.mean())
        full_cost += runs.cost_usd.mean() * len(runs)
    suite = folder / "suite.yaml"
    suite.write_text("".join(f"{name}: {name}/cal.json\n" for name in SETS))
    for share in SHARES:
        for way in WAYS:
            out = Path(tempfile.mkdtemp(dir=folder))
            limits = ["--retries", 0, "--budget"]
            if way == WAYS[-1]:
                parts = [
                    live(
                        "run",
                        folder / name / "cal.json",
                        "--cmd",
                        command.replace("{benchmark}", name),
                        "--out",
                        out / name,
                        *limits,
                        share * full_cost / len(SETS),
                    )
                    for name in SETS
                ]
                spent = sum(one["charged_usd"] for one in parts)
                mean = {
                    "score": np.mean([one["score"] for one in parts]),
                    "low": np.nan,
                    "high": np.nan,
                }
            else:
                mean = live(
                    "run",
                    suite,
                    "--cmd",
                    command,
                    "--out",
                    out,
                    *way.strip("`").split(),
                    *limits,
                    share * full_cost,
                )
                parts, spent = mean["benchmarks"], mean["charged_usd"]
            truth = np.mean(truths)
            yield {
                "share": share,
                "way": way,
                "system": system,
                "error": abs(mean["score"] - truth),
                "held": np.nan if way == WAYS[-1] else float(mean["low"] <= truth <= mean["high"]),
                **{
                    name: one["low"] <= own <= one["high"]
                    for name, one, own in zip(SETS, parts, truths, strict=True)
                },
                "widest": max(one["high"] - one["low"] for one in parts) / 2,
                "spent": spent / (share * full_cost),
            }


def replay_model(systems: list[str], model: str) -> list[dict[str, object]]:
    with tempfile.TemporaryDirectory() as scratch:
        for name in SETS:
            described = read_set(name)[1]
            Path(scratch, name).mkdir()
            next(
                held_out_groups(
                    name, [list(described.system[described.model == model])], Path(scratch, name)
                )
            )
        return [row for system in systems for row in replay_system(system, Path(scratch))]


def main() -> None:
    shared = set.intersection(*(set(real_set(name).scores.index) for name in SETS))
    for name in SETS:
        shared &= set(read_set(name)[0].dropna(subset="cost_usd").system)
    described = read_set(SETS[0])[1]
    models = described[described.system.isin(shared)].groupby("model").system.agg(list)
    with ThreadPoolExecutor(2) as pool:
        cases = pd.DataFrame(
            [row for rows in pool.map(replay_model, models, models.index) for row in rows]
        )
    widths = cases.pivot(index=["share", "system"], columns="way", values="widest")
    table = []
    for (share, way), own in cases.groupby(["share", "way"], sort=False):
        wider = (widths[way] > widths[WAYS[-1]]).loc[own.share.iloc[0]].mean()
        held = [f"{own[column].mean():.0%}".replace("nan%", "") for column in ("held", *SETS)]
        table.append(
            [
                f"{share:.1%}",
                way,
                f"{own.error.mean():.3f}",
                *held,
                f"±{100 * own.widest.mean():.1f}",
                f"{wider:.0%}",
                f"{own.spent.mean():.0%}, {own.spent.max():.0%}",
            ]
        )
    print(f"{len(shared)} systems of {len(models)} models\n")
    print_table(
        [
            "budget",
            "split",
            "error of the mean",
            "its interval held",
            *SETS,
            "widest",
            "wider than even",
            "spent: mean, most",
        ],
        table,
    )


if __name__ == "__main__":
    main()
