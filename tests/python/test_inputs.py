"""Every form of the same data gives the same answer, and bad input an ordinary exception."""

import pickle
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from harness_files import write_scores
from python_package import (
    LONG,
    MATRIX,
    PACKAGE_FOLDER,
    SYSTEMS,
    TASKS,
    WIDE,
    api,
    scores,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RESULTS = scores(0.5, seed=60, count=25)
SERIES = pd.Series(RESULTS)
FRAME = pd.DataFrame({"task": list(RESULTS), "score": list(RESULTS.values())})


def fitted_file(folder, source, **options):
    api.fit(source, method="irt", **options).save(folder / "fitted.json")
    return (folder / "fitted.json").read_text()


REFERENCE_FORMS = {
    "wide": WIDE,
    "wide with a named index": WIDE.rename_axis("checkpoint"),
    "wide with a column of systems": WIDE.rename_axis("system").reset_index(),
    "wide of booleans": WIDE.astype(bool),
    "tall": WIDE.T.rename_axis("task"),
    "stacked": WIDE.stack(),
    "long with an index": LONG.set_index(["system", "task"]),
    "long indexed by system": LONG.set_index("system"),
    "joined series": pd.concat({name: row.rename_axis("task") for name, row in WIDE.iterrows()}),
    "stacked with named systems": WIDE.rename_axis("system").stack(),
    "two frames": [LONG[:500], LONG[500:]],
    "long, shuffled and renamed": LONG.sample(frac=1, random_state=1).rename(
        columns={"task": "instance_id", "score": "resolved"}
    ),
    "nested dicts": WIDE.to_dict("index"),
    "dict of columns": LONG.to_dict("list"),
    "records": LONG.to_dict("records"),
    "tuples": list(LONG.itertuples(index=False, name=None)),
}


@pytest.mark.parametrize("form", REFERENCE_FORMS)
def test_references_in_any_form(form, tmp_path):
    assert fitted_file(tmp_path, REFERENCE_FORMS[form]) == fitted_file(tmp_path, LONG)


def test_an_array_takes_labels_and_nan_is_not_run(tmp_path):
    holed = MATRIX.copy()
    holed[::2, ::3] = np.nan
    wide = pd.DataFrame(holed, index=SYSTEMS, columns=TASKS)
    expected = fitted_file(tmp_path, wide.stack().dropna())
    assert fitted_file(tmp_path, holed, systems=SYSTEMS, tasks=np.array(TASKS)) == expected
    assert fitted_file(tmp_path, wide) == expected
    assert fitted_file(tmp_path, np.nan_to_num(holed), systems=SYSTEMS, tasks=TASKS) != expected


def test_an_index_of_systems_outranks_a_column_of_models():
    for frame in LONG.set_index("system"), WIDE.rename_axis("system"):
        labelled = pd.concat([pd.Series("m", frame.index, name="model"), frame], axis=1)
        assert api.show(labelled).systems == len(SYSTEMS)


def test_a_calibration_survives_pickling(calibration):
    copy = pickle.loads(pickle.dumps(calibration))
    assert api.estimate(copy, RESULTS) == api.estimate(calibration, RESULTS)


def test_a_prior_may_be_held_in_memory(calibration):
    other = LONG.assign(score=WIDE.iloc[:, :60].stack().repeat(2).to_numpy())
    by_frame = api.estimate(calibration, RESULTS, prior=other, prior_system=SYSTEMS[0])
    fitted = api.fit(other, method="mean")
    by_fit = api.estimate(calibration, RESULTS, prior=fitted, prior_system=SYSTEMS[0])
    assert by_frame.score == pytest.approx(by_fit.score, abs=1e-4)
    assert by_frame.score < api.estimate(calibration, RESULTS).score


def test_a_third_axis_is_trials():
    shown = api.show(np.stack([MATRIX, MATRIX[::-1]], axis=2))
    assert (shown.systems, shown.tasks, shown.runs) == (16, 120, 2 * MATRIX.size)


def test_a_table_of_systems_and_a_list_of_tasks():
    systems = pd.DataFrame({"family": ["even", "odd"] * 8}, index=SYSTEMS).rename_axis("system")
    shown = api.show(LONG, systems=systems, tasks=[*TASKS, "never-run"])
    assert shown.tasks == 121
    assert {entry.family for entry in shown.benchmarks[0].leaderboard} == {"even", "odd"}


RESULT_FORMS = {
    "series": SERIES,
    "nullable booleans": SERIES.astype("boolean"),
    "frame": FRAME,
    "frame indexed by task": FRAME.set_index("task"),
    "one row of a matrix": SERIES.to_frame("mine").T,
    "words": {task: "pass" if score else "fail" for task, score in RESULTS.items()},
    "NumPy scalars": {np.str_(task): np.bool_(score) for task, score in RESULTS.items()},
    "dict of fields": {task: {"resolved": bool(score)} for task, score in RESULTS.items()},
    "series of trials": SERIES.map(lambda score: [score]),
    "pairs": zip(RESULTS, RESULTS.values(), strict=True),
    "records": FRAME.to_dict("records"),
}


@pytest.mark.parametrize("form", RESULT_FORMS)
def test_results_in_any_form(form, calibration, tmp_path):
    path = write_scores(tmp_path / "results.csv", RESULTS)
    result = api.estimate(calibration, RESULT_FORMS[form])
    assert result | {"system": ""} == api.estimate(calibration, [path])


def test_an_array_of_results_needs_its_tasks_unless_they_are_numbered(calibration):
    expected = api.estimate(calibration, RESULTS)
    assert api.estimate(calibration, SERIES.to_numpy(), tasks=SERIES.index) == expected
    with pytest.raises(api.Error, match="which tasks"):
        api.estimate(calibration, MATRIX[0])

    assert api.estimate(calibration, SERIES.tolist(), tasks=SERIES.index) == expected

    numbered = api.fit(MATRIX, method="irt")
    assert numbered.tasks == [str(task) for task in range(120)]
    row = np.where(np.arange(120) < 25, MATRIX[9], np.nan)
    by_number = dict(enumerate(MATRIX[9, :25]))
    assert api.estimate(numbered, row).score == api.estimate(numbered, by_number).score
    assert api.estimate(numbered, row).tasks_run == 25


def test_a_list_of_scores_is_repeated_trials(calibration):
    result = api.estimate(calibration, {TASKS[0]: [1, 0, 1], TASKS[1]: 1, TASKS[2]: None})
    assert (result.tasks_run, result.runs) == (2, 4)


def test_awkward_names_survive():
    tasks = ['a,"b"', "ü/日本", "007", "x;y|z"]
    calibration = api.fit(MATRIX[:, :4], tasks=tasks, method="sample")
    assert calibration.tasks == sorted(tasks)
    assert api.estimate(calibration, dict.fromkeys(tasks, 1)).tasks_run == 4


def test_no_results_yet_plans_from_the_start(calibration):
    assert api.plan(calibration, 3, given={}) == api.plan(calibration, 3)


@pytest.mark.parametrize(
    ("results", "options", "kind", "message"),
    [
        ("absent.csv", {}, FileNotFoundError, "absent.csv"),
        ({"task-1x": 1}, {}, api.Error, "task-1"),
        ({"task-1": "maybe"}, {}, api.Error, "^<results>.*maybe"),
        ({}, {}, api.Error, "no rows"),
        (LONG, {}, api.Error, "Pick one with system="),
        (pd.Series([1, 0]), {}, api.Error, "no task ids"),
        ([1, 0, 1], {}, TypeError, "a list must hold"),
        (0.5, {}, TypeError, "a path or a table"),
        (RESULTS, {"levl": 0.9}, TypeError, "did you mean 'level'"),
        (RESULTS, {"level": 2}, ValueError, "level= is 2"),
        (RESULTS, {"level": [0.8, 0.9]}, TypeError, "one value"),
    ],
)
def test_bad_input_raises(calibration, results, options, kind, message):
    with pytest.raises(kind, match=message):
        api.estimate(calibration, results, **options)


def test_bad_options_and_calibrations_raise(calibration, tmp_path):
    with pytest.raises(api.Error, match="0.03 for 3 points"):
        api.plan(calibration, until=3)
    with pytest.raises(api.Error, match="must be one of best"):
        api.plan(calibration, select="first")
    with pytest.raises(api.Error, match="120 tasks, but tasks= names 2"):
        api.fit(MATRIX, tasks=["a", "b"])
    with pytest.raises(FileNotFoundError, match="shipped"):
        api.Calibration.open("no-such-benchmark")
    for kind in (api.Calibration, api.proxy.Calibration):
        with pytest.raises(api.Error, match="calibration"):
            kind.open(write_scores(tmp_path / "results.csv", RESULTS))


def test_warnings_point_at_the_caller():
    calibration = api.fit(LONG, method="irt")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = api.estimate(calibration, RESULTS)
    assert result.warnings and [str(warning.message) for warning in caught] == result.warnings
    assert (caught[0].category, caught[0].filename) == (api.DataWarning, __file__)


def test_the_package_needs_neither_numpy_nor_pandas():
    script = """import sys, fewrun
fewrun.estimate(fewrun.fit({"s": {"a": 1, "b": 0}}, method="sample"), {"a": 1})
assert not {"numpy", "pandas"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script], cwd=PACKAGE_FOLDER, check=True)


def test_the_package_runs_the_program():
    command = [sys.executable, "-m", "fewrun", "--version"]
    printed = subprocess.check_output(command, cwd=PACKAGE_FOLDER, text=True)
    assert printed == f"fewrun {api.__version__}\n"
