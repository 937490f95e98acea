"""PTA-IRT where its paper measures it: one batch of 5 to 25% of a large benchmark, in folds."""

import io
import json
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import SHARED, data_set, fewrun, print_table
from predictions import short
from replays import read_set

SHARES = (0.05, 0.1, 0.25)
PAPER_SYSTEMS = 70
COLLAPSED_SPREAD = 0.5


def verified_with_empty_traces(folder: Path) -> tuple[list[object], Path]:
    """As many random systems as the paper has, and for each run a trace that says nothing."""
    runs, systems = read_set("swe-bench-verified")
    chosen = systems.sample(PAPER_SYSTEMS, random_state=0)
    runs = runs[runs.system.isin(chosen.system)]
    runs[["system", "task", "score"]].to_csv(folder / "runs.csv", index=False)
    call = {"id": "1", "type": "function", "function": {"name": "bash", "arguments": "{}"}}
    messages = [
        {"role": "user", "content": "A task."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "done"},
    ]
    content = json.dumps({"messages": messages}).encode()
    with tarfile.open(folder / "traces.tar", "w") as archive:
        for system, task in zip(runs.system, runs.task, strict=True):
            member = tarfile.TarInfo(f"{system}/{task}.json")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return [folder / "runs.csv"], folder / "traces.tar"


def rows_of(name: str, source: list[object], traces: Path, tasks: int) -> Iterator[list[str]]:
    budgets = ",".join(str(round(share * tasks)) for share in SHARES)
    for label, methods, inputs in (
        ("with", "pta-irt-full,pta-irt", [traces, *source]),
        ("without", "pta-irt-full,pta-irt", source),
        ("", "auto-outcomes,sample", source),
    ):
        result = fewrun(
            "backtest",
            *inputs,
            "--holdout",
            "folds",
            "--batch",
            "--budgets",
            budgets,
            "--method",
            methods,
        )
        for method in methods.split(","):
            rows = [row for row in result["rows"] if row["method"] == method]
            figures = [f"{short(row['mae'], 3)} ± {short(row['mae_se'], 3)}" for row in rows]
            yield [
                name,
                f"`{method}`",
                label,
                *figures,
                *(short(rows[1][key], 2) for key in ("kendall", "coverage")),
            ]


def print_collapses(folder: Path) -> None:
    """Fits agentdojo without each family, at four seeds, and estimates an agent that passes all."""
    runs, systems = read_set("agentdojo")
    passed = sorted(set(runs.task))[::2]
    (folder / "passed.csv").write_text("task,score\n" + "".join(f"{task},1\n" for task in passed))
    spreads, scores, warned = [], [], 0
    for family in sorted(set(systems.family)):
        kept = systems[systems.family != family]
        runs[runs.system.isin(kept.system)].to_csv(folder / "training.csv", index=False)
        kept.to_csv(folder / "systems.csv", index=False)
        source = [folder / "training.csv", SHARED / "data/agentdojo/traces.tar.xz"]
        for seed in range(4):
            options = ["--systems", folder / "systems.csv", "--seed", seed, "--no-backtest"]
            fewrun("fit", *source, *options, "--method", "pta-irt", "-o", folder / "cal.json")
            model = json.loads((folder / "cal.json").read_text())["model"]
            spreads.append(float(np.std([item[1] for item in model["items"]])))
            warned += not model["converged"]
            scores.append(fewrun("estimate", folder / "cal.json", folder / "passed.csv")["score"])
    collapsed = sum(spread < COLLAPSED_SPREAD for spread in spreads)
    print_table(
        [
            "fits",
            "collapsed",
            "not converged",
            "least spread of difficulty",
            f"least estimate for {len(passed)} of {len(passed)}",
        ],
        [[len(spreads), collapsed, warned, f"{min(spreads):.2f}", f"{min(scores):.0%}"]],
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        print_collapses(Path(name))
        table = [*rows_of("swe-bench-verified", *verified_with_empty_traces(Path(name)), 500)]
    for corpus, tasks in (("mint-code", 136), ("intercode-sql", 1032)):
        table += rows_of(
            corpus, data_set(corpus), SHARED / "data" / corpus / "traces.tar.xz", tasks
        )
    shares = [f"{share:.0%}" for share in SHARES]
    print_table(
        ["benchmark", "method", "teacher", *shares, "Kendall at 10%", "coverage at 10%"], table
    )


if __name__ == "__main__":
    main()
