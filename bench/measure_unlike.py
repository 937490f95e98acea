"""The default model on targets like and unlike its references, on the report and tuning sets."""

from collections.abc import Iterable, Sequence
from multiprocessing import Pool

from common import print_table
from model_cases import (
    COVERAGE,
    ERROR,
    HALF_WIDTH,
    REPORT,
    TUNING,
    WARNED,
    Constants,
    Floats,
    cases_of,
    mean_by_kind,
    replay,
)


def replay_round(sets: str, number: int, changes: Sequence[Constants]) -> list[tuple[str, Floats]]:
    return [(case.kind, replay(case, changes)) for case in cases_of(sets, [number])]


def replay_rounds(
    sets: str, rounds: int, changes: Sequence[Constants]
) -> list[list[tuple[str, Floats]]]:
    with Pool() as pool:
        return pool.starmap(replay_round, [(sets, number, changes) for number in range(rounds)])


def by_budget(values: Iterable[float], digits: int) -> str:
    return " / ".join(f"{value:.{digits}f}".removeprefix("0") for value in values)


def main() -> None:
    for title, sets in (("report sets", REPORT), ("tuning sets", TUNING)):
        results = mean_by_kind(found for part in replay_rounds(sets, 12, [{}]) for found in part)
        rows = [
            [
                kind,
                by_budget(measures[ERROR], 3),
                by_budget(measures[COVERAGE], 2),
                f"±{100 * measures[HALF_WIDTH, -1]:.1f}",
                f"{measures[WARNED, -1]:.0%}",
            ]
            for kind, (measures,) in results.items()
        ]
        print_table([title, "error", "coverage", "half-width at 50", "warned at 50"], rows)


if __name__ == "__main__":
    main()
