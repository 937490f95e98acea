"""Programs of other people's, built against the installed library."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from golden import assert_as_recorded
from manual import ROOT, blocks
from python_package import BUILD

HERE = Path(__file__).parent
RELEASES = sorted(HERE.glob("cpp/release_*.cpp"))
RESULTS = ROOT / "examples/simulated-results.csv"


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The manual's example project, with a program for each release added to it."""
    folder = tmp_path_factory.mktemp("project")
    output("cmake", "--install", BUILD, "--prefix", folder / "installed")
    prefix = (folder / "installed").rename(folder / "moved")
    for kind, code in blocks(ROOT / "docs/cpp.md", "cmake", "cpp"):
        (folder / {"cmake": "CMakeLists.txt", "cpp": "main.cpp"}[kind]).write_text(code)
    with open(folder / "CMakeLists.txt", "a") as lists:
        for source in RELEASES:
            shutil.copy(source, folder)
            lists.write(f"add_executable({source.stem} {source.name})\n")
            lists.write(f"target_link_libraries({source.stem} fewrun::fewrun)\n")
    output("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=folder)
    output("cmake", "--build", "build", cwd=folder)
    return folder


def test_the_manuals_example_agrees_with_the_installed_command(project):
    def printed(*arguments):
        return json.loads(output(project / "moved/bin/fewrun", *arguments, "--json"))

    words = output(project / "build/example", RESULTS).split()
    estimate = printed("estimate", "swe-bench-verified", RESULTS)
    assert words[:3] == [f"{estimate[key]:.4f}" for key in ("score", "low", "high")]
    assert words[3:] == printed("plan", "swe-bench-verified", "--given", RESULTS, "-n3")["tasks"]


@pytest.mark.parametrize("source", RELEASES, ids=lambda source: source.stem)
def test_a_program_written_for_a_release_still_works(project, source, inputs, tmp_path):
    printed = output(project / "build" / source.stem, inputs, cwd=tmp_path)
    assert_as_recorded(HERE / "cpp/printed.json", source.stem, json.loads(printed))
