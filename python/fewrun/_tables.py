"""Turns data held in memory into columns of text, for the readers that the command line uses.

NumPy and pandas are recognised by their methods, so that neither has to be installed.
"""

import errno
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

from . import _native
from ._inspect_data import inspect_inputs, is_inspect_object
from ._native import Error, Input

FilePath: TypeAlias = str | os.PathLike[str]


class ArrayLike(Protocol):
    """A NumPy array, or a pandas series or frame."""

    @property
    def ndim(self) -> int: ...


Data: TypeAlias = FilePath | ArrayLike | Mapping[Any, Any] | Iterable[Any]
Rows: TypeAlias = Iterable[Sequence[object]]

_RUN_HEADINGS = ("system", "task", "score")


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_collection(value: object) -> bool:
    # A NumPy array of no dimensions claims to be iterable.
    scalar = is_path(value) or getattr(value, "ndim", 1) == 0
    return isinstance(value, Iterable) and not scalar


def is_array(value: object) -> bool:
    return is_collection(value) and hasattr(value, "ndim") and not hasattr(value, "index")


def numbered(count: int) -> list[str]:
    return [str(index) for index in range(count)]


def labels(given: Iterable[object] | None, count: int, what: str) -> list[str]:
    """The names along one axis of an array."""
    names = numbered(count) if given is None else [str(name) for name in given]
    if len(names) != count:
        raise Error(f"the array has {count} {what}, but {what}= names {len(names)}")
    return names


def matrix_runs(
    matrix: Any, systems: Iterable[object] | None, tasks: Iterable[object] | None
) -> Iterator[tuple[str, str, object]]:
    """The cells of an array of systems by tasks, and perhaps by trials."""
    if matrix.ndim not in (2, 3):
        raise Error(f"an array of references is systems by tasks, not of shape {matrix.shape}")
    task_names = labels(tasks, matrix.shape[1], "tasks")
    system_names = labels(systems, matrix.shape[0], "systems")
    return (
        (system, task, score)
        for system, row in zip(system_names, matrix, strict=True)
        for task, cell in zip(task_names, row.tolist(), strict=True)
        for score in _trials(cell)
    )


def existing(path: FilePath) -> str:
    name = os.path.expanduser(path)
    if not os.path.exists(name):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
    return name


def inputs(data: Any, name: str) -> list[str | Input]:
    """A path or a table for each part of the data. Messages call a table `<name>`."""
    if isinstance(data, Input):
        return [data]
    if is_path(data):
        return [existing(data)]
    if (logs := inspect_inputs(data, name)) is not None:
        return logs
    if not is_collection(data) or is_array(data):
        raise TypeError(f"{name} must be a path or a table, not {type(data).__name__}")
    if not hasattr(data, "items"):
        data = list(data)
        if data and all(map(_is_whole_input, data)):
            return [each for at, part in enumerate(data) for each in inputs(part, f"{name}_{at}")]
    return [Input.table(f"<{name}>", *_columns(data))]


def _is_whole_input(part: object) -> bool:
    return (
        is_path(part)
        or isinstance(part, Input)
        or hasattr(part, "columns")
        or is_inspect_object(part)
    )


def _columns(data: Any) -> tuple[list[str], list[list[str]]]:
    if hasattr(data, "to_csv"):
        data = data.explode() if data.ndim == 1 else data  # A list of scores is repeated trials.
        frame = _labelled_frame(data)
        cells = [column.astype(str).where(column.notna(), "") for _, column in frame.items()]
        return list(map(str, frame.columns)), [column.tolist() for column in cells]
    headings, rows = _of_mapping(data) if isinstance(data, Mapping) else _of_rows(list(data))
    columns: list[list[str]] = [[] for _ in headings]
    for row in rows:
        for column, cell in zip(columns, row, strict=True):
            column.append("" if cell is None else str(cell))
    return list(map(str, headings)), columns


def _roles(headings: Iterable[object]) -> set[str]:
    """What the columns hold. A model or a harness can stand in for a system."""
    return {_role(heading).removeprefix("part of ") for heading in headings}


def _role(heading: object) -> str:
    return _native.column_role(str(heading))


def _trials(cell: Any) -> Iterable[object]:
    return cell if is_collection(cell) else [cell]


def _labelled_frame(data: Any) -> Any:
    """The frame with its index as columns, where the index says something."""
    frame = data.to_frame("score") if data.ndim == 1 else data
    if frame.columns.nlevels > 1:
        raise Error("a frame's columns must have one level: pick one, as in frame['score']")
    roles, index = _roles(frame.columns), frame.index
    if index.nlevels > 1:
        if index.nlevels == 2:  # Unnamed levels are whichever of these nothing else is.
            lacking = iter(r for r in _RUN_HEADINGS[:2] if r not in roles | _roles(index.names))
            frame = frame.rename_axis([name or next(lacking, None) for name in index.names])
        return frame.reset_index(drop=set(index.names) <= set(frame.columns))
    if "task" in roles or ("system" in roles and "score" not in roles):
        says_more = _role(index.name) not in {"", *map(_role, frame.columns)}
        return frame.reset_index() if says_more else frame

    # The index is what the columns lack: the tasks of one system's scores, or a matrix's systems.
    if index.name is None and index.dtype.kind in "iu" and "score" in roles:
        raise Error("the scores have no task ids: add a column 'task', or name the index 'task'")
    if not _roles([index.name]) - {""}:
        frame = frame.rename_axis("task" if "score" in roles else "system")
    return frame.reset_index()


def _of_mapping(data: Mapping[Any, Any]) -> tuple[Sequence[str], Rows]:
    values = list(data.values())
    if values and all(isinstance(v, Mapping) and "score" in _roles(v) for v in values):
        return _of_rows([{"task": task, **fields} for task, fields in data.items()])
    if values and all(hasattr(value, "items") for value in values):
        return _RUN_HEADINGS, (
            (system, task, score)
            for system, scores in data.items()
            for task, cell in scores.items()
            for score in _trials(cell)
        )
    if _roles(data) & {"task", "system"} and all(map(is_collection, values)):
        columns = [list(column) for column in values]
        if len({len(column) for column in columns}) > 1:
            raise Error("the columns of the table differ in length")
        return list(data), zip(*columns, strict=True)
    return _RUN_HEADINGS[1:], (
        (task, score) for task, cell in data.items() for score in _trials(cell)
    )


def _of_rows(rows: list[Any]) -> tuple[Sequence[str], Rows]:
    if all(isinstance(row, Mapping) for row in rows) and rows:
        headings = list(dict.fromkeys(key for row in rows for key in row))
        return headings, ([row.get(key) for key in headings] for row in rows)
    widths = {len(row) if isinstance(row, tuple) else 0 for row in rows} or {2}
    if widths not in ({2}, {3}):
        raise TypeError(
            "a list must hold paths, dicts, (task, score) tuples or (system, task, score) tuples"
        )
    return _RUN_HEADINGS[-widths.pop() :], rows
