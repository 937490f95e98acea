"""The shell steps of actions/gate, run as GitHub would run them, with a stand-in for `gh`."""

import os
import re
import subprocess

import pytest
import yaml
from manual import ROOT

ACTION = yaml.safe_load((ROOT / "actions/gate/action.yml").read_text())
AGENT = f"{ROOT}/examples/simulated-agent.sh {{task}}"


@pytest.fixture
def gate(fewrun, tmp_path):
    fewrun("run", "terminal-bench-1", "--cmd", f"{AGENT} 60", "--out", "main", "-j", 4)
    (tmp_path / "gh").write_text('#!/bin/sh\necho "$@" >> comments\n')
    (tmp_path / "gh").chmod(0o755)

    def run(percent, restored="", **given):
        inputs = {name: one.get("default") for name, one in ACTION["inputs"].items()}
        inputs |= {"calibration": "terminal-bench-1", "baseline": "main", "token": "a-token"}
        inputs |= {"command": f"{AGENT} {percent}", "out": f"gate-{percent}", **given}
        context = {f"inputs.{name}": value for name, value in inputs.items()}
        context["github.event.pull_request.number"] = "7"
        context["steps.restore.outputs.cache-matched-key"] = restored
        path = os.pathsep.join([str(tmp_path), str(fewrun.path.parent), os.environ["PATH"]])
        runner = {"PATH": path, "GITHUB_OUTPUT": "output", "GITHUB_STEP_SUMMARY": "summary"}
        (tmp_path / "output").write_text("")
        codes = []
        for step in (step for step in ACTION["runs"]["steps"] if "run" in step):
            assert "${{" not in step["run"] and (not any(codes) or step["if"] == "always()")
            variables = {
                name: context[re.fullmatch(r"\$\{\{ (.*) \}\}", value)[1]]
                for name, value in step["env"].items()
            }
            shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
            codes.append(subprocess.run(shell, cwd=tmp_path, env=runner | variables).returncode)
        return max(codes), (tmp_path / "output").read_text().strip()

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


def test_the_example_workflow_gives_the_inputs_that_the_action_has():
    workflow = yaml.safe_load((ROOT / "examples/github-actions-gate.yml").read_text())
    given = set(workflow["jobs"]["compare"]["steps"][-1]["with"])
    assert {name for name, one in ACTION["inputs"].items() if one.get("required")} <= given
    assert given <= set(ACTION["inputs"])
