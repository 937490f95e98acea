"""The shell steps of the actions, run as GitHub would run them, with a stand-in for `gh`."""

import os
import re
import subprocess

import pytest
import yaml
from manual import ROOT

ACTIONS = {
    name: yaml.safe_load((ROOT / f"actions/{name}/action.yml").read_text())
    for name in ("gate", "watch")
}
AGENT = f"{ROOT}/examples/simulated-agent.sh {{task}}"


def run_action(name, fewrun, given, github):
    """The highest exit code of its steps, and its outputs."""
    inputs = {key: one.get("default") for key, one in ACTIONS[name]["inputs"].items()} | given
    context = {f"inputs.{key}": value for key, value in inputs.items()} | github
    path = os.pathsep.join([str(fewrun.folder), str(fewrun.path.parent), os.environ["PATH"]])
    runner = {"PATH": path, "GITHUB_OUTPUT": "output", "GITHUB_STEP_SUMMARY": "summary"}
    (fewrun.folder / "output").write_text("")
    codes = []
    for step in (step for step in ACTIONS[name]["runs"]["steps"] if "run" in step):
        assert "${{" not in step["run"] and (not any(codes) or step["if"] == "always()")
        variables = {
            key: context[re.fullmatch(r"\$\{\{ (.*) \}\}", value)[1]]
            for key, value in step["env"].items()
        }
        shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        codes.append(subprocess.run(shell, cwd=fewrun.folder, env=runner | variables).returncode)
    return max(codes), (fewrun.folder / "output").read_text().strip()


@pytest.fixture
def gate(fewrun, tmp_path):
    fewrun("run", "terminal-bench-1", "--cmd", f"{AGENT} 60", "--out", "main", "-j", 4)
    (tmp_path / "gh").write_text('#!/bin/sh\necho "$@" >> comments\n')
    (tmp_path / "gh").chmod(0o755)

    def run(percent, restored="", **given):
        inputs = {"calibration": "terminal-bench-1", "baseline": "main", "token": "a-token"}
        inputs |= {"command": f"{AGENT} {percent}", "out": f"gate-{percent}", **given}
        github = {
            "github.event.pull_request.number": "7",
            "steps.restore.outputs.cache-matched-key": restored,
        }
        return run_action("gate", fewrun, inputs, github)

    return run


def test_it_passes_a_better_agent_and_blocks_a_worse_one(gate, tmp_path):
    assert gate(90) == (0, "result=passed")
    assert gate(10, budget="100") == (1, "result=failed")
    assert (tmp_path / "summary").read_text().count("this change") >= 2
    assert (
        (tmp_path / "comments")
        .read_text()
        .endswith("pr comment 7 --body-file gate-10/summary.md\n")
    )
    assert (tmp_path / "gate-10/report.html").exists()


def test_old_runs_pass_only_if_they_come_from_the_same_commits_cache(gate):
    assert gate(90) == (0, "result=passed")
    assert gate(90) == (3, "result=undecided")
    assert gate(90, restored="gate-90-abc") == (0, "result=passed")


def test_too_few_tasks_pass_only_if_asked_and_a_rerun_pays_nothing(gate, tmp_path):
    assert gate(60, **{"max-tasks": "3"}) == (3, "result=undecided")
    assert gate(60, undecided="pass", **{"max-tasks": "3"}) == (0, "result=undecided")
    assert len(list((tmp_path / "gate-60/attempts").iterdir())) == 3


def test_bad_inputs_fail_and_stay_text(gate, tmp_path):
    assert gate(60, baseline="$(touch hit); touch hit", undecided="pass") == (2, "result=error")
    assert gate(60, undecided="maybe")[0] == 2
    assert not {"hit", "comments"} & {path.name for path in tmp_path.iterdir()}


def test_a_watch_fails_on_a_drop_until_that_is_accepted(fewrun, tmp_path):
    (tmp_path / "tasks.txt").write_text("".join(f"ticket-{at}\n" for at in range(40)))

    def night(commit, percent, **given):
        inputs = {"tasks": "tasks.txt", "command": f"{AGENT} {percent}", **given}
        return run_action("watch", fewrun, inputs, {"github.sha": commit})

    assert night("a", 80) == (0, "verdict=first")
    assert night("b", 80) == (0, "verdict=steady")
    assert night("c", 20) == night("c", 20) == (1, "verdict=worse")
    assert night("c", 20, accept="true") == night("d", 20) == (0, "verdict=steady")
    assert len(list((tmp_path / "fewrun-history/days").iterdir())) == 4
    assert "`c`, worse" in (tmp_path / "summary").read_text()
    assert night("e", 20, tasks="$(touch hit)") == (2, "verdict=error")
    assert not (tmp_path / "hit").exists()


@pytest.mark.parametrize("name", ACTIONS)
def test_the_example_workflow_gives_the_inputs_that_the_action_has(name):
    (job,) = yaml.safe_load((ROOT / f"examples/github-actions-{name}.yml").read_text())[
        "jobs"
    ].values()
    given, inputs = set(job["steps"][-1]["with"]), ACTIONS[name]["inputs"]
    assert {key for key, one in inputs.items() if one.get("required")} <= given <= set(inputs)
