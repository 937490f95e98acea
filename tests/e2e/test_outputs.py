"""No output flag replaces a file of another kind, and no update is lost. All is simulated."""

import shutil

import pytest
from live_support import start
from manual import ROOT

COMPARE = "compare swe-bench-verified main.csv main.csv".split()
WRITERS = {
    "calibration": "fit references.csv --no-backtest -o".split(),
    "proxy": "proxy fit proxy-references.csv --target agent -n 10 --method ridge -o".split(),
    "page": [*COMPARE, "--report"],
    "summary": [*COMPARE, "--markdown"],
}


@pytest.fixture(autouse=True)
def examples(tmp_path):
    for example in ROOT.glob("examples/simulated-*.csv"):
        shutil.copy(example, tmp_path / example.name.removeprefix("simulated-"))


@pytest.mark.parametrize("kind", WRITERS)
def test_an_output_replaces_only_its_own_kind_or_an_empty_file(fewrun, tmp_path, kind):
    for name, command in WRITERS.items():
        (tmp_path / name).touch()
        fewrun(*command, name, expect=None)
    fewrun("import", "bank.db", "references.csv")
    own = {
        "index.html": "<!doctype html><p>Mine",
        "notes.md": "### Notes\n",
        "results.json": '{"task": "a", "score": 1}',
    }
    for name, text in own.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "link").symlink_to("newcomer.csv")
    for name in ["main.csv", "bank.db", "link", *own, *(WRITERS.keys() - {kind})]:
        before = (tmp_path / name).read_bytes()
        assert before and "not overwritten" in fewrun.error(*WRITERS[kind], name)
        assert (tmp_path / name).read_bytes() == before
    assert fewrun(*WRITERS[kind], kind, expect=None).returncode != 2


def test_a_report_does_not_replace_the_results_of_its_own_run(fewrun, tmp_path):
    command = f"{ROOT}/examples/simulated-agent.sh {{task}} 60"
    live = ["run", "swe-bench-verified", "--cmd", command, "--max-tasks", 2, "--out", "o"]
    assert "not overwritten" in fewrun.error(*live, "--report", "o/results.csv")
    assert fewrun.json("estimate", "swe-bench-verified", "o/results.csv")["tasks_run"] == 2


def test_updates_of_one_calibration_at_once_all_take_effect(fewrun, tmp_path):
    before = fewrun.json(*WRITERS["calibration"], "c.json")["systems"]
    files = set(tmp_path.iterdir())
    update = "fit --base c.json newcomer.csv -o c.json --system".split()
    for process in [start(fewrun, *update, f"day-{day}") for day in range(6)]:
        process.communicate()
        assert process.returncode == 0
    assert fewrun.json("show", "c.json")["systems"] == before + 6
    assert set(tmp_path.iterdir()) == files
