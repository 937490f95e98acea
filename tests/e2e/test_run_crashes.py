import json
import os
import resource
import signal
import time

import pytest
from live_support import (
    Benchmark,
    calls,
    is_alive,
    journal,
    kill_at_random,
    lines,
    start,
    wait_until,
)

HOLD = 'echo $$ $PPID > "pids-$1"; while [ ! -e go ]; do sleep 0.01; done'


@pytest.fixture
def bench(fewrun):
    yield Benchmark(fewrun)
    (fewrun.folder / "go").touch()


def arguments(command, *more):
    return ["run", "cal.json", "--cmd", command, "--out", "out", *more]


def held_processes(fewrun, count):
    """The ids of each held command and of its supervisor, once this many are held."""

    def found():
        return [
            list(map(int, pids))
            for path in fewrun.folder.glob("pids-*")
            if (pids := path.read_text().split())
        ]

    wait_until(lambda: len(found()) == count)
    return found()


def test_kills_at_random_moments_lose_and_repeat_nothing(fewrun):
    """FEWRUN_KILLS=200 makes it the long test."""
    kills = int(os.environ.get("FEWRUN_KILLS", 30))
    bench = Benchmark(fewrun, 12 * kills)
    outcomes = bench.outcomes(0)
    command = arguments(bench.agent(outcomes, before="sleep 0.0$(($$ % 6))", cost=1), "-j", 3)
    kill_at_random(fewrun, command, kills, lambda: len(calls(fewrun)))

    result = fewrun.json(*command, "--max-tasks", len(calls(fewrun)) + 5)
    assert len(calls(fewrun)) == len(set(calls(fewrun))) == result["runs"] == result["charged_usd"]
    assert {step["task"]: step["task_score"] for step in result["history"]} == {
        task: outcomes[task] for task in calls(fewrun)
    }


@pytest.mark.parametrize("flags", [[], ["--select", "random"], ["--guarantee"]])
def test_a_resumed_run_ends_where_an_unbroken_one_does(fewrun, flags):
    bench = Benchmark(fewrun)
    command = bench.agent(bench.outcomes(0))
    fewrun(*arguments(command, "--max-tasks", 4, *flags))
    resumed = fewrun.json(*arguments(command, "--max-tasks", 10, *flags))
    assert len(calls(fewrun)) == 10
    whole = fewrun.json(
        "run", "cal.json", "--cmd", command, "--out", "b", "--max-tasks", 10, *flags
    )
    assert resumed["history"] == whole["history"]


@pytest.mark.parametrize("supervisors_too", [False, True])
def test_commands_that_outlive_a_kill_are_adopted(fewrun, bench, supervisors_too):
    command = arguments(bench.agent(bench.outcomes(0), before=HOLD), "-j", 2, "--max-tasks", 2)
    first = start(fewrun, *command)
    held = held_processes(fewrun, 2)
    first.kill()
    first.communicate()
    for _, supervisor in held if supervisors_too else []:
        os.kill(supervisor, signal.SIGKILL)
    second = start(fewrun, *command)
    time.sleep(0.3)
    assert second.poll() is None
    (fewrun.folder / "go").touch()
    assert json.loads(second.communicate()[0])["tasks_run"] == len(calls(fewrun)) == 2


def test_after_a_power_cut_only_unfinished_commands_run_again(fewrun, bench):
    command = arguments(bench.agent(bench.outcomes(0), before=HOLD), "--max-tasks", 1)
    first = start(fewrun, *command)
    [[agent, supervisor]] = held_processes(fewrun, 1)
    for process in (first.pid, supervisor, -agent):
        os.kill(process, signal.SIGKILL)
    first.communicate()
    (fewrun.folder / "go").touch()
    result = fewrun.json(*command)
    assert (result["tasks_run"], result["broken_runs"], len(calls(fewrun))) == (1, 0, 2)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_ends_the_commands_and_scores_none_of_them(fewrun, bench, number):
    # The second task is held and, when stopped, reports a failure; the third and fourth finish.
    before = f"""case "$2" in *0002*) trap "echo '{{\\"score\\": 0}}'; exit" TERM; {HOLD};; esac"""
    everything_passes = dict.fromkeys(bench.tasks, 1)
    command = arguments(bench.agent(everything_passes, before=before), "-j", 2, "--max-tasks", 4)
    first = start(fewrun, *command)
    [[agent, _]] = held_processes(fewrun, 1)
    wait_until(
        lambda: sum(entry.get("event") == "end" for entry in journal(fewrun.folder / "out")) == 3
    )
    first.send_signal(number)
    stopped = json.loads(first.communicate()[0])
    assert (first.returncode, stopped["stopped"], stopped["tasks_run"]) == (130, "interrupted", 1)
    assert not is_alive(agent)

    result = fewrun.json(*command)
    assert [step["task_score"] for step in result["history"]] == [1] * 4
    assert len(calls(fewrun)) == 5


def test_two_runs_cannot_share_a_folder(fewrun, bench):
    command = arguments(bench.agent(bench.outcomes(0), before=HOLD), "--max-tasks", 1)
    first = start(fewrun, *command)
    held_processes(fewrun, 1)
    assert "in use by another run" in fewrun.error(*command)
    (fewrun.folder / "go").touch()
    assert json.loads(first.communicate()[0])["tasks_run"] == len(calls(fewrun)) == 1


def test_a_full_disk_stops_the_run_and_loses_nothing(fewrun, bench):
    command = arguments(bench.agent(bench.outcomes(0)), "--max-tasks", 20, "-j", 2)
    for limit in (100, 700, 1500, 2333):

        def fill_the_disk(limit=limit):
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

        assert "cannot be written" in fewrun.error(*command, preexec_fn=fill_the_disk)
    assert 0 < len(calls(fewrun)) < 20
    assert fewrun.json(*command)["tasks_run"] == len(calls(fewrun)) == 20


def test_a_torn_last_line_is_made_good_and_other_damage_is_named(fewrun, bench):
    command = arguments(bench.agent(bench.outcomes(0)), "--max-tasks", 3)
    whole = fewrun.json(*command)
    path = fewrun.folder / "out/fewrun-journal.jsonl"
    text = path.read_text()
    for torn in (text[:-1], text[:-30], text[:-30] + "\0" * 40, text + '{"event": "sta'):
        path.write_text(torn)
        assert fewrun.json(*command)["history"] == whole["history"]
        assert (path.read_text(), len(calls(fewrun))) == (text, 3)

    path.write_text(text.replace('{"attempt":2', '{"attempt"2'))
    assert "fewrun-journal.jsonl:5: the line is damaged" in fewrun.error(*command)
    path.write_text(text.replace('"version":1', '"version":2'))
    assert "later fewrun" in fewrun.error(*command)


def test_a_journal_of_version_1_stays_readable(fewrun, bench):
    (fewrun.folder / "out").mkdir()
    (fewrun.folder / "out/fewrun-journal.jsonl").write_text(
        '{"benchmark":"simulated","design":"run","format":"fewrun-journal","id":"0123abcd",'
        '"systems":[""],"version":1}\n'
        '{"event":"commands","hashes":{"":"0000000000000000"}}\n'
        '{"attempt":1,"event":"start","executor":"local","system":"","task":"t003"}\n'
        '{"event":"end","outcome":"scored","runs":[{"cost_usd":0.5,"score":1.0}],"system":"",'
        '"task":"t003"}\n'
    )
    result = fewrun.json(*arguments("false", "--max-tasks", 1, "--same-system"))
    assert (result["history"][0]["task"], result["spent_usd"]) == ("t003", 0.5)
    assert lines(fewrun.folder / "out/results.csv")[1] == '"t003",1,1,0.5,none'
