"""The commands as functions. docs/python.md lists the forms that their data may take."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _tables
from ._calls import call, call_interruptibly, call_to_fit, command_line
from ._host import use_installed_onnx_runtime
from ._native import Error, Input
from ._tables import Data, FilePath
from .calibration import Calibration, Stored, adopted, locate, opened
from .results import (
    Audit,
    Backtest,
    Comparison,
    Estimate,
    Explanation,
    Plan,
    Race,
    Ranking,
    Result,
    Run,
    Trend,
    Watch,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import options as keywords

__all__ = [
    "audit",
    "backtest",
    "compare",
    "embed",
    "estimate",
    "explain",
    "fit",
    "import_runs",
    "list_calibrations",
    "plan",
    "race",
    "rank",
    "run",
    "show",
    "summarize",
    "trend",
    "watch",
]

Benchmarks: TypeAlias = Calibration | FilePath | Sequence[Calibration | FilePath]
"""One calibration; or a suite, as a list of them or as its file."""


def fit(source: Data | None = None, **options: Unpack[keywords.FitOptions]) -> Calibration:
    """Makes a calibration from earlier systems' runs, or adds runs to `base`.

    For an array of systems by tasks, `systems` and `tasks` name its rows and columns.
    """
    if options.get("dry_run"):
        raise Error("a dry run makes no calibration; summarize(..., dry_run=True) prices grades")
    return adopted(call_to_fit("fit", **_references(source, options)))


def plan(
    calibration: Benchmarks,
    count: int | None = None,
    *,
    given: Data | None = None,
    **options: Unpack[keywords.PlanOptions],
) -> Plan:
    """Chooses the tasks to run next: `count`, or as many as `until` needs, or 20."""
    # A loop's first round has no results yet.
    runs = None if is_empty(given) else target_runs(given, calibration)
    return call(Plan, "plan", CAL=calibration, count=count, given=runs, **options)


def estimate(
    calibration: Calibration | Data | None = None,
    results: Data | None = None,
    *,
    tasks: Iterable[object] | None = None,
    **options: Unpack[keywords.EstimateOptions],
) -> Estimate:
    """Estimates the full score from one system's runs. `tasks` names the entries of an array.

    As in `rank` and `trend`, the results may come alone. Their tasks then pick a shipped
    calibration, or else are taken for the whole benchmark.
    """
    named, results = _named_and_results(calibration, results)
    runs = target_runs(results, named, tasks)
    return call(Estimate, "estimate", CAL=named, RESULTS=runs, **options)


def run(
    calibration: Benchmarks,
    cmd: str | Sequence[object] | None = None,
    *,
    out: FilePath,
    **options: Unpack[keywords.RunOptions],
) -> Run:
    """Chooses tasks, runs `cmd` on each, and stops at a limit. The same call resumes from `out`.

    `cmd` is a command line or a list of its words, in which `{task}` stands for a task's id.
    """
    return call_interruptibly(Run, "run", CAL=calibration, cmd=cmd, out=out, **options)


def compare(
    calibration: Calibration | Data | None = None,
    a: Data | None = None,
    b: Data | None = None,
    *,
    tasks: Iterable[object] | None = None,
    **options: Unpack[keywords.CompareOptions],
) -> Comparison:
    """Says whether A is better than B. Each is its results, or else `cmd_a` or `cmd_b` to run.

    As in `estimate`, the calibration may be left out.
    """
    named: Any = calibration
    lacking = [side for side in "ab" if options.get(f"cmd_{side}") is None]
    given = [results for results in (a, b) if results is not None]
    if len(given) + 1 == len(lacking) and not isinstance(named, Stored | None):
        moved = dict(zip(lacking, [named, *given], strict=True))
        named, a, b = None, moved.get("a"), moved.get("b")
    names = None if tasks is None else list(tasks)
    sides: list[str | Input] = []
    for side, results in (("a", a), ("b", b)):
        if (results is None) == (options.get(f"cmd_{side}") is None):
            raise TypeError(f"give either {side} or cmd_{side}")
        if results is not None:
            parts = _tables.inputs(target_runs(results, named, names), side)
            if len(parts) != 1:
                raise Error("a and b are each one table, file or folder, not a list of files")
            sides += parts
    way = call if len(sides) == 2 else call_interruptibly
    return way(Comparison, "compare", CAL=named, RESULTS=sides or None, **options)


def explain(
    a: Data, b: Data | None = None, **options: Unpack[keywords.ExplainOptions]
) -> Explanation:
    """Says what A and B do differently, from their traces.

    Each is a folder, a file or a bank. Without `b`, `system_a` and `system_b` name both in `a`.
    """
    parts = [_tables.inputs(data, side) for side, data in (("a", a), ("b", b)) if data is not None]
    if b is not None and any(len(own) != 1 for own in parts):
        raise Error("a and b are each one table, file or folder, not a list of files")
    way = call if options.get("judge_endpoint") is None else call_interruptibly
    return way(Explanation, "explain", RESULTS=[one for own in parts for one in own], **options)


def rank(
    calibration: Calibration | Data | None = None,
    results: Data | None = None,
    **options: Unpack[keywords.RankOptions],
) -> Ranking:
    """Estimates every system in the results, whichever tasks each ran, and says which is best."""
    named, results = _named_and_results(calibration, results)
    return call(Ranking, "rank", CAL=named, RESULTS=results, **options)


def race(
    calibration: Calibration | FilePath,
    cmd: str | Sequence[object] | None = None,
    *,
    candidates: FilePath | Iterable[object] | Mapping[str, str | Sequence[object]] | None = None,
    factor: str | Iterable[str] | Mapping[str, Iterable[object]] | None = None,
    out: FilePath,
    **options: Unpack[keywords.RaceOptions],
) -> Race:
    """Runs the candidates on one budget, to find the best. The same call resumes from `out`.

    `candidates` are names for `{candidate}` in `cmd`, a dict of each one's command, or a file.
    A sweep has `factor` in their place: a dict of each factor's levels.
    """
    if isinstance(factor, Mapping):
        factor = [_factor_text(name, levels) for name, levels in factor.items()]
    listed: object = candidates
    if isinstance(candidates, Mapping):
        columns = [list(map(str, candidates)), list(map(command_line, candidates.values()))]
        listed = Input.table("<candidates>", ["candidate", "command"], columns)
    return call_interruptibly(
        Race, "race", CAL=calibration, cmd=cmd, candidates=listed, factor=factor, out=out, **options
    )


def trend(
    calibration: Calibration | Data | None = None,
    results: Data | None = None,
    **options: Unpack[keywords.TrendOptions],
) -> Trend:
    """Estimates versions in order, each with its neighbours' help, and finds the real changes."""
    named, results = _named_and_results(calibration, results)
    return call(Trend, "trend", CAL=named, RESULTS=results, **options)


def watch(
    tasks: Calibration | FilePath,
    results: Data | None = None,
    *,
    history: FilePath,
    **options: Unpack[keywords.WatchOptions],
) -> Watch:
    """Adds a day to `history`, from `results` or by running `cmd`, and gives its verdict."""
    runs = None if results is None else target_runs(results, None)
    return call_interruptibly(Watch, "watch", TASKS=tasks, RESULTS=runs, history=history, **options)


def backtest(source: Data, **options: Unpack[keywords.BacktestOptions]) -> Backtest:
    """Measures methods on systems that they were not fitted to."""
    return call(Backtest, "backtest", **_references(source, options))


def audit(
    calibration: Stored | FilePath, source: Data, **options: Unpack[keywords.AuditOptions]
) -> Audit:
    """Checks a calibration, or a proxy's, against systems that have since run in full."""
    return call(Audit, "audit", CAL=calibration, **_references(source, options))


def import_runs(bank: FilePath, source: Data, **options: Unpack[keywords.ImportOptions]) -> Result:
    """Reads runs into a bank, which is made if there is none."""
    return call(Result, "import", BANK=bank, **_references(source, options, "PATH"))


def show(source: Stored | Data, **options: Unpack[keywords.ShowOptions]) -> Result:
    """Says what a bank, a calibration or a table holds, and what looks wrong."""
    if isinstance(source, str | os.PathLike) and not os.path.exists(name := locate(source)):
        source = Calibration(name)
    if isinstance(source, Stored):
        return call(Result, "show", SOURCE=source._opened, **options)
    return call(Result, "show", **_references(source, options))


def list_calibrations(**options: Unpack[keywords.ListOptions]) -> Result:
    """Lists the shipped calibrations, with their measured errors."""
    return call(Result, "list", **options)


def summarize(source: Data, **options: Unpack[keywords.SummarizeOptions]) -> Result:
    """Has a language model describe a bank's traces. The same call resumes."""
    return call_interruptibly(Result, "summarize", SOURCE=source, **options)


def embed(source: Data, **options: Unpack[keywords.EmbedOptions]) -> Result:
    """Turns a bank's traces, summaries and task texts into vectors. The same call resumes."""
    use_installed_onnx_runtime()
    return call_interruptibly(Result, "embed", SOURCE=source, **options)


def target_runs(results: Any, calibration: Any, tasks: Iterable[object] | None = None) -> Any:
    """The results, with the entries of an array joined to their tasks."""
    if tasks is not None and isinstance(results, list | tuple):
        return list(zip(_tables.labels(tasks, len(results), "tasks"), results, strict=True))
    if not _tables.is_array(results):
        if tasks is not None:
            raise TypeError("tasks names the entries of an array, and the results are not one")
        return results
    if results.ndim != 1:
        raise Error(f"an array of results has one score a task, not the shape {results.shape}")
    # Guessing the order of named tasks would give a confident wrong number.
    numbered = set(_tables.numbered(len(results)))
    if tasks is None and (calibration is None or set(opened(calibration).tasks) != numbered):
        raise Error("say which tasks the array's scores are for, as in dict(zip(tasks, scores))")
    return list(zip(_tables.labels(tasks, len(results), "tasks"), results.tolist(), strict=True))


def is_empty(data: Any) -> bool:
    return data is None or (hasattr(data, "__len__") and len(data) == 0)


def _named_and_results(first: Any, second: Any) -> tuple[Calibration | FilePath | None, Any]:
    if second is None and (first is None or isinstance(first, Stored)):
        raise TypeError("give the results")
    return (None, first) if second is None else (first, second)


def _factor_text(name: str, levels: Iterable[object]) -> str:
    texts = [levels] if isinstance(levels, str) else list(map(str, levels))
    if len(texts) > 1 and any("," in text for text in texts):
        raise Error(f"the levels of '{name}' need names without commas")
    return f"{name}={','.join(texts)}"


def _is_names(value: Any) -> bool:
    if not _tables.is_collection(value) or isinstance(value, Mapping) or hasattr(value, "columns"):
        return False
    return not any(map(_tables.is_collection, value))


def _references(source: Any, options: Mapping[str, Any], key: str = "SOURCE") -> dict[str, Any]:
    given = dict(options)
    if _tables.is_array(source):
        systems, tasks = (
            given.pop(axis) if _is_names(given.get(axis)) else None for axis in ("systems", "tasks")
        )
        source = _tables.matrix_runs(source, systems, tasks)
    elif _is_names(given.get("tasks")):
        given["tasks"] = {"task": given["tasks"]}
    if _is_names(given.get("only_tasks")):
        given["only_tasks"] = {"task": given["only_tasks"]}
    return {key: source, **given}
