"""What the manual shows works, and its reference is current."""

import os
import re
import shutil
import subprocess
import sys

import manual
import pytest
from harness_files import write_scores
from harness_peers import harness_environment
from manual import GUIDES, PAGES, ROOT, blocks
from python_package import LONG, PACKAGE_FOLDER, scores

REFERENCE = ROOT / "docs/commands.md"


@pytest.fixture
def as_reader(fewrun, tmp_path):
    """Runs a command in a folder of its own, with fewrun installed."""
    environment = {
        **os.environ,
        "PATH": f"{fewrun.path.parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(PACKAGE_FOLDER),
    }
    return lambda *command: subprocess.run(command, cwd=tmp_path, env=environment).returncode


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "sh", "python")], ids=lambda page: page.name
)
def test_the_pages_commands_run(as_reader, page):
    if page not in GUIDES:
        as_reader("fewrun", "examples")
    assert as_reader(sys.executable, manual.__file__, page) == 0


def test_a_guide_shows_no_command_that_is_not_run():
    for page in GUIDES:
        assert not [code for _, code in blocks(page, "console") if "fewrun " in code], page


def test_the_examples_are_the_checkouts_and_replace_nothing(fewrun, tmp_path):
    (tmp_path / "examples").mkdir()
    (tmp_path / "examples/simulated-main.csv").write_text("mine")
    result = fewrun.json("examples")
    assert (tmp_path / "examples/simulated-main.csv").read_text() == "mine" and result["warnings"]
    assert len(result["written"]) > 10
    assert all(
        (tmp_path / name).read_bytes() == (ROOT / name).read_bytes() for name in result["written"]
    )


def test_help_shows_the_common_flags_first(fewrun):
    common, more = fewrun("run", "--help").stdout.split("MORE OPTIONS")
    assert (
        "--budget" in common
        and "--ray-cpus" in more
        and len(re.findall(r"(?m)^ +(-\w, +)?--", common)) < 10
    )


def test_a_failing_block_is_noticed(as_reader, tmp_path):
    page = tmp_path / "page.md"
    for failing in (
        "sh\nfewrun plan absent\ntrue",
        "python\nimport fewrun\nfewrun.plan('absent')",
        "sh\necho 1.5 tasks\n```\n\n```text\n2.5 tasks",
    ):
        page.write_text(f"```sh\ntrue\n```\n\n```{failing}\n```\n")
        assert as_reader(sys.executable, manual.__file__, page) != 0


@pytest.mark.peers
def test_the_inspect_example_runs(as_reader, tmp_path):
    page = ROOT / "docs/python.md"
    (code,) = [code for _, code in blocks(page, "python") if manual.needs_inspect(code)]
    shutil.copy(ROOT / "tests/support/inspect_mock.py", tmp_path)
    code = "import inspect_mock\n" + code.replace('"mockllm/model"', "inspect_mock.mock_model()")
    assert as_reader(harness_environment("inspect") / "python", "-c", code) == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else [""]
        assert anchor in [
            re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings
        ], (path, anchor)


def test_the_reference_is_current(fewrun):
    assert REFERENCE.read_text().endswith("-->\n\n" + fewrun("reference").stdout), (
        "run ./dev reference"
    )


def test_the_reference_names_each_json_key(fewrun, tmp_path):
    LONG.to_csv(tmp_path / "runs.csv", index=False)
    write_scores(tmp_path / "new.csv", scores(0, seed=1, count=20))
    for line in (
        "import bank.db runs.csv",
        "show bank.db",
        "list",
        "fit bank.db -o cal.json",
        "backtest bank.db --method sample --draws 1",
        "plan cal.json --until 9 --format inspect --guarantee",
        "estimate cal.json new.csv",
        "compare cal.json new.csv new.csv",
        "rank cal.json new.csv",
        "trend cal.json new.csv",
        "watch cal.json new.csv --history h",
    ):
        command, *arguments = line.split()
        section = re.search(rf"### {command}\n(.*?)\n##", REFERENCE.read_text(), re.DOTALL)[1]
        printed = fewrun.json(command, *arguments, expect=None)
        assert set(printed) - {"warnings", "inputs"} <= set(re.findall(r"`(\w+)`", section)), (
            command
        )
