"""The manual's C++ program, built against the installed library."""

import json
import subprocess

import pytest
from manual import ROOT, blocks
from python_package import BUILD

RESULTS = ROOT / "examples/simulated-results.csv"


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    output("cmake", "--install", BUILD, "--prefix", folder / "installed")
    prefix = (folder / "installed").rename(folder / "moved")
    for kind, code in blocks(ROOT / "docs/cpp.md", "cmake", "cpp"):
        (folder / {"cmake": "CMakeLists.txt", "cpp": "main.cpp"}[kind]).write_text(code)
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
