"""The default method beside a stratified sample at 40 tasks, on every set, with few references."""

from multiprocessing import Pool

import numpy as np
from common import print_table
from model_cases import COVERAGE, ERROR, REPORT, TUNING, Case, Floats, Splitter, replay

REFERENCES = (1, 2, 3, 5, 10)
ROUNDS = 12
SAMPLES = 50


def stratified_error(case: Case, budget: int, rng: np.random.Generator) -> float:
    """Of the plain score on one task from each of equal bands of the references' pass rate."""
    tasks = len(case.categories)
    order = np.lexsort((rng.random(tasks), case.references.mean(axis=0)))
    places = (np.arange(budget) + rng.random((SAMPLES, budget))) * tasks / budget
    scores = case.outcomes[:, order[places.astype(int)]].mean(axis=2)
    return float(abs(scores - case.truths[:, None]).mean())


def measure(name: str, references: int) -> Floats:
    """For each round: our error, our coverage and the sample's error."""
    rows = []
    for number in range(ROUNDS):
        splitter = Splitter(name, number)
        systems = splitter.rng.permutation(len(splitter.data.scores))
        known = min(references, len(systems) - 3)
        case = splitter.case("few references", systems[:known], systems[known:])
        budget = min(40, int(0.8 * len(case.categories)))
        ours = replay(case, [{}], [budget])[0, :, 0]
        rows.append([ours[ERROR], ours[COVERAGE], stratified_error(case, budget, splitter.rng)])
    return np.array(rows)


def main() -> None:
    names, table = [*REPORT.split(), *TUNING.split()], []
    with Pool() as pool:
        for count in REFERENCES:
            results = np.array(pool.starmap(measure, [(name, count) for name in names]))
            excess = results[..., 0] - results[..., 2]
            is_worse = excess.mean(axis=1) > 2 * excess.std(axis=1, ddof=1) / np.sqrt(ROUNDS)
            worse = [
                "{} ({:.3f} against {:.3f})".format(name, *own.mean(axis=0)[::2])
                for name, own, clearly in zip(names, results, is_worse, strict=True)
                if clearly
            ]
            means = [f"{mean:.3f}".lstrip("0") for mean in results.mean(axis=(0, 1))]
            table.append([count, *means, ", ".join(worse) or "none"])
    print_table(["references", "error", "coverage", "sample's error", "clearly worse on"], table)


if __name__ == "__main__":
    main()
