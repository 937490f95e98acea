"""Stops an Inspect evaluation once the estimate of the full score is tight enough.

Inspect's `early_stopping` hook can only skip samples as they come, in the dataset's order, and the
first samples of a dataset are seldom a fair spread. So this is a `SampleSource`, which lets fewrun
choose each next sample.
"""

from __future__ import annotations

import copy
import math
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING

from inspect_ai import SampleSource
from inspect_ai.scorer import Metric, SampleScore, accuracy, metric

from ._calls import DataWarning, checked_width
from ._native import Error
from ._tables import FilePath
from .calibration import Calibration, opened
from .results import Estimate
from .session import Session

if TYPE_CHECKING:
    from inspect_ai.dataset import Sample
    from inspect_ai.log import EvalSample
    from typing_extensions import Unpack

    from .options import BreakdownOptions, SessionOptions

__all__ = ["AdaptiveSamples"]


class AdaptiveSamples(SampleSource):  # type: ignore[misc]  # Inspect is absent where mypy runs.
    """A task's `dataset` that hands out the most telling samples, and then ends the task.

    It ends at an interval of ± `until`, or after `max_tasks` samples. `parallel` samples run at
    once; fewer means better choices. One of these serves one evaluation of one model.
    """

    def __init__(
        self,
        calibration: Calibration | FilePath,
        dataset: Iterable[Sample],
        *,
        until: float | None = None,
        max_tasks: int | None = None,
        level: float = 0.9,
        parallel: int = 4,
        scorer: str | None = None,
        **options: Unpack[SessionOptions],
    ) -> None:
        if until is None and max_tasks is None:
            raise TypeError("say when to stop, with until or max_tasks")
        if parallel < 1 or (max_tasks is not None and max_tasks < 1):
            raise Error("parallel and max_tasks must be at least 1")
        calibration = opened(calibration)
        self._samples = _samples_by_task(calibration, dataset)
        self.session = Session(calibration, **options)
        for task in set(calibration.tasks) - self._samples.keys():
            self.session.release(task, for_good=True)
        self.session.interval(level)  # A bad level should show before any money is spent.

        self._until = None if until is None else checked_width("until", until)
        self._tasks_left = len(self._samples) if max_tasks is None else max_tasks
        self._level, self._parallel, self._scorer = level, parallel, scorer
        self._scored: dict[tuple[str, int], str | None] = {}
        self._successors: dict[str, list[Sample]] = {}
        self._first = self._choose(parallel)

    def metrics(self) -> list[Metric]:
        """For the task's `metrics`: Inspect's accuracy, and fewrun's estimate beside it."""

        def estimated(_scores: list[SampleScore]) -> dict[str, float]:
            if self.session.tasks_run == 0:
                return dict.fromkeys(("fewrun_score", "fewrun_low", "fewrun_high"), math.nan)
            interval = self.session.interval(self._level)
            return {f"fewrun_{key}": value for key, value in interval._asdict().items()}

        return [accuracy(), metric(name="fewrun")(lambda: estimated)()]

    def estimate(self, **options: Unpack[BreakdownOptions]) -> Estimate:
        """The full score. Inspect's own metrics describe only the chosen samples."""
        if self.session.tasks_run == 0:
            raise Error("no usable outcomes: no sample has a score")
        return self.session.estimate(self._level, **options)

    def initial_samples(self) -> list[Sample]:
        return self._first

    async def next_samples(self) -> list[Sample] | None:
        # The last samples to finish may have widened the interval again.
        return self._choose(self._parallel) or None

    async def sample_complete(self, sample: EvalSample) -> list[Sample] | None:
        run = (str(sample.id), sample.epoch)
        if run not in self._scored:
            self._tell(sample)
            if sample.scores:
                self._scored[run] = sample.uuid
        elif self._scored[run] != sample.uuid:  # A retry replays the same ones.
            raise Error(f"sample {sample.id} ran twice: make an AdaptiveSamples for each model")
        return self._successor(sample.id, sample.epoch)

    async def sample_abandoned(self, sample: Sample, epoch: int) -> list[Sample] | None:
        return self._successor(sample.id, epoch)

    def _tell(self, sample: EvalSample) -> None:
        """Through the reader of Inspect's logs, so that `fewrun estimate` on the log agrees."""
        if self._scorer is not None and sample.scores:
            if self._scorer not in sample.scores:
                raise Error(f"there is no scorer '{self._scorer}' among {', '.join(sample.scores)}")
            sample = sample.model_copy(update={"scores": {"only": sample.scores[self._scorer]}})
        if sample.scores or sample.error:
            self.session.tell_results(sample)
        # Inspect runs an id once, and has its own retries.
        self.session.release(sample.id, for_good=True)

    def _successor(self, sample_id: object, epoch: int) -> list[Sample] | None:
        """Remembered, so that a retried evaluation takes the same path and reuses its samples."""
        if epoch != 1:
            return None
        if str(sample_id) not in self._successors:
            self._successors[str(sample_id)] = self._choose(1)
        return self._successors[str(sample_id)]

    def _choose(self, count: int) -> list[Sample]:
        if self._is_tight_enough():
            return []
        tasks = self.session.ask(min(count, self._tasks_left))
        self._tasks_left -= len(tasks)
        return [self._samples[task] for task in tasks]

    def _is_tight_enough(self) -> bool:
        if self._until is None or self.session.tasks_run == 0:
            return False
        return self.session.interval(self._level).half_width <= self._until


def _samples_by_task(calibration: Calibration, dataset: Iterable[Sample]) -> dict[str, Sample]:
    samples = {}
    for number, sample in enumerate(dataset, start=1):
        if sample.id is None:  # Numbered as Inspect would.
            sample = copy.copy(sample)
            sample.id = number
        if task := calibration.find_task(sample.id):
            samples[task] = sample
    if not samples:
        raise Error(
            f"no sample's id is a task of the calibration, such as '{calibration.tasks[0]}'"
        )
    if len(samples) < len(calibration.tasks):
        warnings.warn(
            f"the dataset has {len(samples)} of the calibration's {len(calibration.tasks)} tasks; "
            "the estimate is for all of them",
            DataWarning,
            stacklevel=3,
        )
    return samples
