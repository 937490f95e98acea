"""Splits of the real data sets into references and targets, and their replay by the default model.

The sets were dealt into TUNING and REPORT before any constant was tuned. Sets of the same
benchmark are on one side, except that swe-bench-lite and terminal-bench-1 share some tasks with
their successors. The matrices of benchpred alternate, in order of name.
"""

import json
import subprocess
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from common import PROGRAM, SHARED
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Constants = dict[str, float]

TUNING = """agentdojo algotune alpacaeval-2 bfcl-v1 bigcodebench claw-eval hal-gaia hal-tau-airline
hal-usaco intercode-sql math-500 mcpmark metr-2025-01 mint-code openhands-gaia openhands-swt-bench
researchcodebench swe-bench-lite terminal-bench-1 benchpred/arc_challenge benchpred/gsm
benchpred/legalbench benchpred/med_qa benchpred/mrpc benchpred/openllm_math benchpred/rte"""
REPORT = """autogpt-versions bc-bench chi-bench cyber-horizons deepswe deepswe-v1.1 gpqa-main
hal-corebench-hard hal-scicode hal-swe-bench-verified-mini humaneval-plus livecodebench-v5
livecodebench-v6 openhands-commit0 openhands-swe-bench swe-bench-pro swe-bench-verified
terminal-bench-2 terminal-bench-2-wolfbench benchpred/commonsense benchpred/ifeval benchpred/math
benchpred/mmlu benchpred/musr benchpred/qnli benchpred/sst2"""

BUDGETS = (5, 20, 50)
MOST_TASKS = 800
MOST_TARGETS = 24

# Each kind of case, with its weight in the loss. The last four are simulated from real runs.
KINDS = {
    "alike": 0.20,  # A third of the models, from the rest.
    "alike, benchpred": 0.20,
    "stronger": 0.15,  # The best 30%, from the worst half.
    "stronger, benchpred": 0.07,
    "newer": 0.12,  # The next third by date, from the earlier ones.
    "newer, one batch": 0.05,
    "few references": 0.04,  # Two, three or five.
    "later version": 0.03,  # With --like naming another system of the same model.
    "a group fails": 0.02,
    "10% crash": 0.05,
    "30% crash": 0.05,
    "copied reference": 0.02,  # One reference is there 30 times.
}


@dataclass(frozen=True)
class DataSet:
    scores: Floats  # System by task, for the systems that ran over 90% of the tasks.
    trials: int
    models: Indices
    dates: NDArray[np.str_]
    categories: NDArray[np.str_]


@dataclass(frozen=True)
class Case:
    source: str
    kind: str
    references: Floats
    dates: list[str]
    categories: list[str]
    trials: int
    outcomes: Floats  # Target by task: one trial of each.
    truths: Floats
    likes: list[str]


@cache
def read_runs(folder: str) -> pd.DataFrame:
    path = next((SHARED / "data" / folder).glob("runs.csv*"))
    return pd.read_csv(path, dtype={"task": str}, low_memory=False).dropna(subset="score")


def categories_of(folder: str, tasks: pd.Index) -> list[str]:
    path = SHARED / "data" / folder / "tasks.jsonl"
    rows = map(json.loads, path.read_text().splitlines() if path.exists() else [])
    stated = {str(row["task"]): row.get("category") for row in rows}
    return [stated.get(task) or task.rpartition("__")[0] for task in tasks]


@cache
def load_set(name: str) -> DataSet:
    folder, _, benchmark = name.partition("/")
    runs = read_runs(folder)
    runs = runs[runs.benchmark == benchmark] if benchmark else runs
    table = runs.pivot_table(index="system", columns="task", values="score")
    trials = len(runs) / table.notna().to_numpy().sum()
    table = table[table.notna().mean(axis=1) > 0.9]
    systems = pd.DataFrame({"model": table.index, "date": ""})
    if not benchmark:
        systems = pd.read_csv(SHARED / "data" / folder / "systems.csv", index_col="system")
        systems = systems.loc[table.index]
    return DataSet(
        scores=table.T.fillna(table.mean(axis=1)).T.to_numpy(float),
        trials=round(trials) if trials > 1.5 else 1,
        models=pd.factorize(systems.model)[0],
        dates=systems.date.fillna("").to_numpy(str),
        categories=np.array(categories_of(folder, table.columns)),
    )


class Splitter:
    """One round's cases from one set. Rounds differ in their tasks, splits and drawn trials."""

    def __init__(self, name: str, round_number: int) -> None:
        self.name, self.turn = name, round_number % 3
        self.rng = np.random.default_rng([round_number, zlib.crc32(name.encode())])
        whole = load_set(name)
        count = min(MOST_TASKS, whole.scores.shape[1] * (20 if self.turn == 0 else 17) // 20)
        tasks = self.rng.permutation(whole.scores.shape[1])[:count]
        self.data = replace(
            whole, scores=whole.scores[:, tasks], categories=whole.categories[tasks]
        )
        # Half of the rounds have a bare matrix of mean scores, as many users do: no categories,
        # dates or separate trials.
        self.described = round_number % 2 == 1

    def case(
        self,
        kind: str,
        references: Indices,
        targets: Indices,
        damage: Floats | float = 1,
        likes: Indices | None = None,
    ) -> Case:
        data = self.data
        picked = self.rng.permutation(len(targets))[:MOST_TARGETS]
        if data.trials > 1:
            picked = np.resize(picked, MOST_TARGETS)
        scores = (data.scores * damage)[targets[picked]]
        drawn = scores if data.trials == 1 else 1.0 * (self.rng.random(scores.shape) < scores)
        dated = self.described or kind.startswith("newer")
        grouped = dated or kind == "a group fails"
        return Case(
            source=self.name,
            kind=kind,
            references=data.scores[references],
            dates=[date if dated else "" for date in data.dates[references]],
            categories=[category if grouped else "" for category in data.categories],
            trials=data.trials if dated else 1,
            outcomes=drawn,
            truths=scores.mean(axis=1),
            likes=["" if likes is None else str(likes[at]) for at in picked],
        )

    def real_cases(self, rest: Indices, held: Indices) -> Iterator[Case]:
        data, count = self.data, len(self.data.scores)
        family = ", benchpred" if self.name.startswith("benchpred") else ""
        yield self.case("alike" + family, rest, held)
        by_score = np.argsort(data.scores.mean(axis=1), kind="stable")
        yield self.case("stronger" + family, by_score[: count // 2], by_score[-(3 * count // 10) :])
        shuffled, few = self.rng.permutation(count), (2, 3, 5)[self.turn]
        yield self.case("few references", shuffled[:few], shuffled[few:])
        if len(set(data.dates)) > 4:
            by_date = np.argsort(data.dates, kind="stable")
            cut = int(count * (0.5, 0.65, 0.8)[self.turn])
            for kind in ("newer", "newer, one batch"):
                yield self.case(kind, by_date[:cut], by_date[cut : cut + max(3, count // 3)])
        later = np.setdiff1d(shuffled[: count // 3], np.flatnonzero(data.models < 0))
        kept = np.setdiff1d(shuffled, later)
        same_model = data.models[later, None] == data.models[kept]
        paired = same_model.any(axis=1)
        if paired.sum() >= 3:
            yield self.case("later version", kept, later[paired], 1, same_model[paired].argmax(1))

    def simulated_cases(self, rest: Indices, held: Indices) -> Iterator[Case]:
        data = self.data
        if len(rest) < 30:
            yield self.case("copied reference", np.r_[rest, [self.rng.choice(rest)] * 30], held)
        able = held[data.scores[held].mean(axis=1) > 0.4]
        if len(able) < 3:
            return
        for rate in (10, 30):
            survives = 1.0 * (self.rng.random(data.scores.shape) > rate / 100)
            yield self.case(f"{rate}% crash", rest, able, survives)
        names, sizes = np.unique(data.categories, return_counts=True)
        if len(names) > 2:
            failed = names[np.argsort(-sizes, kind="stable")[self.turn % 2]]
            yield self.case("a group fails", rest, able, 1.0 * (data.categories != failed))

    def cases(self) -> list[Case]:
        models = self.rng.permutation(np.unique(self.data.models))
        is_held = np.isin(self.data.models, models[: max(1, len(models) // 3)])
        rest, held = np.flatnonzero(~is_held), np.flatnonzero(is_held)
        if len(rest) < 2:
            return []
        return [*self.real_cases(rest, held), *self.simulated_cases(rest, held)]


def cases_of(sets: str, rounds: Iterable[int]) -> Iterator[Case]:
    for number in rounds:
        for name in sets.split():
            yield from Splitter(name, number).cases()


@cache
def replayer() -> tuple[subprocess.Popen[bytes], Constants]:
    """This process's own replaying program, and the default constants by their dotted names."""
    child = subprocess.Popen(
        [f"{PROGRAM}_replay_cases"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    )
    assert child.stdout
    (defaults,) = pd.json_normalize(json.loads(child.stdout.readline())).to_dict("records")
    return child, {str(name): value for name, value in defaults.items()}


def nested(constants: Constants) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for name, value in constants.items():
        *path, leaf = name.split(".")
        branch = tree
        for part in path:
            branch = branch.setdefault(part, {})
        branch[leaf] = value
    return tree


MEASURES = ERROR, COVERAGE, HALF_WIDTH, INTERVAL_SCORE, WARNED, HELD_OR_WARNED = range(6)


def replay(case: Case, changes: Sequence[Constants], budgets: Sequence[int] = BUDGETS) -> Floats:
    """The MEASURES at each budget, for each set of changes to the default constants."""
    child, defaults = replayer()
    assert child.stdin and child.stdout
    request = {
        "constants": [nested(defaults | change) for change in changes],
        "budgets": [min(budget, int(0.8 * len(case.categories))) for budget in budgets],
        "batch": case.kind.endswith("batch"),
        **{field: getattr(case, field) for field in ("dates", "categories", "trials", "likes")},
    }
    rows = np.vstack([case.references, case.outcomes]).astype(np.float32)
    child.stdin.write(json.dumps(request).encode() + b"\n" + rows.tobytes())
    child.stdin.flush()
    points = json.loads(child.stdout.readline())
    # Being outside the references' range is no sign of damage, so that warning is not counted.
    flat = [[*ends, any("every reference" not in w for w in said)] for *ends, said in points]
    by_point = np.reshape(flat, (len(changes), -1, len(budgets), 4))
    score, low, high, warned = np.moveaxis(by_point, -1, 0)
    truths = case.truths[:, None]
    miss = np.maximum(low - truths, 0) + np.maximum(truths - high, 0)
    held = miss < 1e-6
    # The proper score for a 90% interval charges 20 times a miss. A confident wrong number is the
    # worst outcome, so this charges more.
    interval_score = high - low + 28 * miss
    measures = [abs(score - truths), held, (high - low) / 2, interval_score, warned]
    return np.stack([*measures, np.maximum(held, warned)], axis=1).mean(axis=2)


def loss_of(measures: Floats) -> Floats:
    """Lower is better. A difference of 0.01 is about 1% of the error and of the interval score."""
    logs = 0.6 * np.log(measures[..., ERROR, :]) + 0.4 * np.log(measures[..., INTERVAL_SCORE, :])
    return np.asarray(logs.mean(axis=-1))


def mean_by_kind(results: Iterable[tuple[str, Floats]]) -> dict[str, Floats]:
    found: dict[str, list[Floats]] = {kind: [] for kind in KINDS}
    for kind, measures in results:
        found[kind].append(measures)
    return {kind: np.mean(cells, axis=0) for kind, cells in found.items() if cells}
