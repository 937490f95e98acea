"""Calibrations held in memory."""

from __future__ import annotations

import errno
import json
import os
from collections.abc import Callable

from . import _native
from ._tables import FilePath


def locate(file_or_name: FilePath) -> str:
    name = os.path.expanduser(file_or_name)
    if not os.path.exists(name) and not _native.names_calibration(name):
        shipped = ", ".join(Calibration.shipped()) or "none"
        raise FileNotFoundError(errno.ENOENT, f"No such calibration (shipped: {shipped})", name)
    return name


class Stored:
    """A calibration of either kind, open in memory."""

    _opened: _native.Input

    def save(self, path: FilePath) -> None:
        self._opened.save(os.path.expanduser(path))


class Calibration(Stored):
    """What `fit` makes of earlier systems' runs: all that planning and estimating need."""

    def __init__(self, file_or_name: FilePath) -> None:
        self._adopt(_native.Input.open_calibration(locate(file_or_name)))

    def _adopt(self, opened: _native.Input) -> Calibration:
        self._opened = opened
        summary = json.loads(self._opened.summary())
        self._ids: tuple[str, ...] = tuple(summary["tasks"])
        self.benchmark: str = summary["benchmark"]
        self.edition: int | None = summary["edition"] or None
        """Of a shipped calibration."""
        self.method: str = summary["method"]
        self.references: dict[str, float] = summary["references"]
        """The full score of each system that it was fitted to."""
        return self

    @property
    def tasks(self) -> list[str]:
        """Every task's id, sorted, by value if all are numbers: the order of an array's entries."""
        return sorted(self._ids, key=int if all(map(str.isdecimal, self._ids)) else None)

    @classmethod
    def open(cls, file_or_name: FilePath) -> Calibration:
        """Opens a file, or else the shipped calibration of that name, or of NAME@EDITION."""
        return cls(file_or_name)

    @staticmethod
    def shipped() -> list[str]:
        return _native.shipped_calibrations()

    def find_task(self, task: object) -> str | None:
        """The calibration's own id for a harness's id, or None if it has no such task."""
        index = self._opened.find_task(str(task))
        return None if index is None else self._ids[index]

    def __reduce__(self) -> tuple[Callable[[bytes], Calibration], tuple[bytes]]:
        return _unpickled, (self._opened.text().encode(),)

    def __repr__(self) -> str:
        return (
            f"<Calibration {self.benchmark!r}: {len(self.tasks)} tasks, "
            f"{len(self.references)} references, method {self.method!r}>"
        )


def adopted(opened: _native.Input) -> Calibration:
    return Calibration.__new__(Calibration)._adopt(opened)


def _unpickled(content: bytes) -> Calibration:
    return adopted(_native.Input.parse(content.decode(), False))


def opened(calibration: Calibration | FilePath) -> Calibration:
    return calibration if isinstance(calibration, Calibration) else Calibration(calibration)
