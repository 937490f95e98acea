"""Each way to install the Python package, used from outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import manual
import pytest
import yaml
from manual import GUIDES, ROOT, blocks

RESULTS = ROOT / "examples/simulated-results.csv"
ESTIMATE = ["estimate", "swe-bench-verified", RESULTS, "--json"]


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


# NumPy, ssl and sqlite3 come first, so that the system's libstdc++, libssl and SQLite are loaded.
MAIN_JOB = """
import json, sqlite3, ssl, sys
import numpy
import fewrun
fewrun.import_runs("bank.db", numpy.random.default_rng(0).random((8, 30)) < 0.5)
assert len(fewrun.plan(fewrun.fit("bank.db"), 5).tasks) == 5
assert "fewrun/env" not in open("/proc/self/maps").read().replace(sys.base_prefix, "")
print(json.dumps(fewrun.estimate("swe-bench-verified", sys.argv[1])))
"""


@pytest.fixture
def plain_environment():
    """The variables of a shell that has never run ./dev."""
    ours = (
        "CXX",
        "LDFLAGS",
        "CMAKE_PREFIX_PATH",
        "CMAKE_CXX_COMPILER_LAUNCHER",
        "CCACHE_",
        "PYTHON",
    )
    plain = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    plain["PATH"] = plain["PATH"].removeprefix(f"{sys.prefix}/bin{os.pathsep}")
    return plain


def check_installation(requirement, fewrun, folder, environment):
    options = {"cwd": folder, "env": environment}
    output("python3", "-m", "venv", "venv", **options)
    output("venv/bin/pip", "install", requirement, "numpy", "pandas", **options)
    expected = fewrun.json(*ESTIMATE[:-1])
    for command in (["venv/bin/fewrun", *ESTIMATE], ["venv/bin/python", "-c", MAIN_JOB, RESULTS]):
        printed = json.loads(output(*command, **options))
        for key in ("score", "low", "high", "tasks_run"):
            assert printed[key] == pytest.approx(expected[key], abs=1e-6)

    agent = f"{ROOT}/examples/simulated-agent.sh {{task}} 60"
    live = ["run", "swe-bench-verified", "--cmd", agent, "--max-tasks", "3", "--out", "out"]
    assert json.loads(output("venv/bin/fewrun", *live, "--json", **options))["tasks_run"] == 3
    (program,) = folder.glob("venv/lib/*/site-packages/fewrun/bin/fewrun")
    assert sys.prefix not in output("ldd", program, **options)
    assert (program.parents[1] / "py.typed").exists()

    reader = environment | {"PATH": f"{folder}/venv/bin{os.pathsep}{environment['PATH']}"}
    for page in [*GUIDES, ROOT / "docs/python.md"]:
        (folder / page.stem).mkdir()
        assert blocks(page, "sh")
        output("python3", manual.__file__, page, cwd=folder / page.stem, env=reader)


def check_fitness_to_publish(wheel):
    tag = re.search(r"manylinux_2_2[78]_\w+", wheel.name)[0]
    assert f'platform tag: "{tag}"' in " ".join(output("auditwheel", "show", wheel).split())
    assert wheel.stat().st_size < 15_000_000
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        (listing,) = (name for name in names if name.endswith("bundled/README.txt"))
        licences = dict(re.findall(r"(?m)^(\S+) \S+: (.*)", archive.read(listing).decode()))
    assert {"openssl", "libcurl", "libarchive", "eigen", "nanobind"} <= set(licences)
    for package in licences:
        assert any(f"/bundled/{package}/" in name and not name.endswith("/") for name in names), (
            package
        )
    assert [name for name, text in licences.items() if re.match("A?GPL", text)] == ["libstdcxx"]
    assert not [name for name in names if re.search("lzo|libfewrun-icu", name)]


@pytest.mark.peers
def test_a_wheel_is_fit_to_publish_and_runs_every_guide(fewrun, tmp_path, plain_environment):
    output(ROOT / "dev", "wheel", env=plain_environment)
    wheel = max(ROOT.glob("dist/*.whl"), key=lambda path: path.stat().st_mtime)
    check_fitness_to_publish(wheel)
    check_installation(wheel, fewrun, tmp_path, plain_environment)


@pytest.mark.peers
def test_an_install_from_git_runs_every_guide(fewrun, tmp_path, plain_environment):
    check_installation(f"git+file://{ROOT}", fewrun, tmp_path, plain_environment)


def test_the_conda_recipe_has_the_projects_version_and_libraries(fewrun):
    recipe = yaml.safe_load((ROOT / "conda/recipe.yaml").read_text())
    assert fewrun("--version").stdout.split()[1] == recipe["package"]["version"]
    libraries = (ROOT / "environment.yml").read_text().split("# Libraries")[1].split("# Python")[0]
    host = {line.split()[0] for line in recipe["requirements"]["host"]}
    assert set(re.findall(r"- ([\w-]+)", libraries)) <= host


def test_pip_says_what_it_needs_where_there_is_no_conda(tmp_path):
    for name in ("bash", "cmp", "dirname", "ninja"):
        (tmp_path / name).symlink_to(shutil.which(name))
    done = subprocess.run(
        [shutil.which("cmake"), "-S", ROOT, "-B", tmp_path / "build", "-G", "Ninja", "-DSKBUILD=2"],
        env={"PATH": str(tmp_path), "HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode != 0 and "Put micromamba" in " ".join(done.stderr.split())
