"""Most tests here run against a mock of the Jobs API, and again (as `peers`) against real Ray."""

import contextlib
import json
import os
import secrets
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

import pytest
from live_support import AWKWARD_IDS, Benchmark, calls, is_alive, lines, script, start, wait_until
from mock_ray import MockRay
from peers import peer_environment

HOLD = "echo $$ >> held; while [ ! -e go ]; do sleep 0.05; done"
HEAD_NODE = """
import sys, time, ray
ray.init(
    "local", num_cpus=3, resources={"TPU": 0}, object_store_memory=100_000_000,
    _node_ip_address="127.0.0.1", _temp_dir=sys.argv[2],
    include_dashboard=True, dashboard_host="127.0.0.1", dashboard_port=int(sys.argv[1]),
)
time.sleep(3600)
"""
TOKEN = secrets.token_hex(32)


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("RAY_AUTH_TOKEN", TOKEN)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def real_ray():
    programs = peer_environment("ray", pip=["ray[default]"])
    # Ray's socket paths must be short, which pytest's own folders are not.
    with tempfile.TemporaryDirectory(prefix="ray") as home:
        # Without this file Ray asks cloud metadata services where it is, even with statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        environment = {
            "PATH": f"{programs}:/usr/bin:/bin",
            "HOME": home,
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": TOKEN,
            "RAY_raylet_start_wait_time_s": "300",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Loopback only, with no search for its IP.
        }
        port = free_port()
        command = [programs / "python", "-c", HEAD_NODE, str(port), home]
        head = subprocess.Popen(command, env=environment, start_new_session=True)

        def has_a_node():
            assert head.poll() is None, "Ray did not start; on a busy machine it gives up"
            try:
                return b"ALIVE" in urllib.request.urlopen(nodes).read()
            except OSError:
                time.sleep(0.5)
                return False

        address = f"http://127.0.0.1:{port}"
        nodes = urllib.request.Request(f"{address}/api/v0/nodes")
        nodes.add_header("Authorization", f"Bearer {TOKEN}")
        try:
            wait_until(has_a_node, 300)
            yield address
        finally:
            head.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                head.wait(30)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(head.pid, signal.SIGKILL)


@pytest.fixture
def mock_ray(tmp_path_factory):
    server = MockRay(tmp_path_factory.mktemp("cluster"))
    yield server
    server.close()


@pytest.fixture(params=["mock", pytest.param("real", marks=pytest.mark.peers)])
def address(request):
    cluster = request.getfixturevalue(f"{request.param}_ray")
    return cluster if request.param == "real" else cluster.address


def on_ray(address, command, *more):
    cluster = ["--executor", "ray", "--ray-address", address]
    return ["run", "cal.json", "--cmd", command, "--out", "out", *cluster, *more]


def test_awkward_ids_pass_rays_shell_and_result_files_come_back(fewrun, address):
    ids = AWKWARD_IDS[:8] + ["${HOME}"]
    bench = Benchmark(fewrun, ids)
    outcomes = bench.outcomes(0)
    write = """mkdir "$2/deep"; echo '{"score": '$score'}' > "$2/deep/verdict"; exit"""
    grader = script(fewrun.folder, 'cat "$2/deep/verdict"', "grader")
    command = bench.agent(outcomes, before=write)
    result = fewrun.json(*on_ray(address, command, "--grade-cmd", grader, "-j", 3))
    assert {step["task"]: step["task_score"] for step in result["history"]} == outcomes
    assert sorted(calls(fewrun)) == sorted(ids)
    assert len(list(fewrun.folder.glob("out/attempts/*/out/deep/verdict"))) == len(ids)
    assert not list(fewrun.folder.parent.rglob("pwned"))


def test_a_race_tells_each_job_its_candidate(fewrun, address):
    bench = Benchmark(fewrun, method="auto")
    command = bench.agent(bench.outcomes(1), before='[ "$FEWRUN_CANDIDATE" = good ] || score=0')
    _, *flags = on_ray(address, command, "--candidates", "bad,good", "-j", 3)
    result = fewrun.json("race", *flags)
    assert (result["winner"], result["runs"]) == ("good", len(calls(fewrun)))


def test_a_suite_tells_each_job_its_benchmark(fewrun, address):
    bench = Benchmark(fewrun)
    (fewrun.folder / "suite.yaml").write_text("easy: cal.json\nhard: cal.json\n")
    rule = 'score=0; [ "$3" = hard ] && [ "$FEWRUN_BENCHMARK" = hard ] || score=1'
    command = bench.agent(bench.outcomes(0), before=rule, cost=1) + " {benchmark}"
    result = fewrun.json(
        "run", "suite.yaml", *on_ray(address, command, "--budget", 10, "-j", 3)[2:]
    )
    assert result["tasks_run"] == result["cost_usd"] == len(calls(fewrun)) == 10
    assert {(step["benchmark"], step["task_score"]) for step in result["history"]} == {
        ("easy", 1),
        ("hard", 0),
    }


def test_jobs_that_outlive_a_kill_are_collected(fewrun, address):
    bench = Benchmark(fewrun)
    command = on_ray(
        address, bench.agent(bench.outcomes(0), before=HOLD), "-j", 2, "--max-tasks", 3
    )
    first = start(fewrun, *command)
    wait_until(lambda: len(lines(fewrun.folder / "held")) == 2, 300)
    first.kill()
    first.communicate()
    (fewrun.folder / "go").touch()
    assert "--executor ray" in fewrun.error(*command[:6])
    assert fewrun.json(*command)["tasks_run"] == len(calls(fewrun)) == 3


def test_ctrl_c_stops_the_jobs(fewrun, address):
    bench = Benchmark(fewrun)
    process = start(fewrun, *on_ray(address, bench.agent(bench.outcomes(0), before=HOLD)))
    wait_until(lambda: lines(fewrun.folder / "held"), 300)
    process.send_signal(signal.SIGINT)
    assert json.loads(process.communicate()[0])["stopped"] == "interrupted"
    wait_until(lambda: not is_alive(int(lines(fewrun.folder / "held")[0])))


def test_errors_and_time_outs(fewrun, address):
    Benchmark(fewrun)
    broken = script(fewrun.folder, "echo 'no GPU here' >&2; exit 4")
    assert "code 4: no GPU here" in fewrun.error(*on_ray(address, broken, "--max-errors", 1))
    slow = script(fewrun.folder, "sleep 600 & echo $! > child; wait", "slow")
    result = fewrun.json(*on_ray(address, slow, "--timeout", 1, "--max-tasks", 1))
    assert result["history"][0]["task_score"] == 0
    assert not is_alive(int(lines(fewrun.folder / "child")[0]))


def test_a_submission_whose_answer_is_lost_runs_once(fewrun, mock_ray):
    bench = Benchmark(fewrun)
    mock_ray.answers_to_drop, mock_ray.token = 1, "made-up-token"
    command = on_ray(mock_ray.address, bench.agent(bench.outcomes(0)), "--max-tasks", 1)
    assert "401" in fewrun.error(*command)
    (fewrun.folder / "token").write_text(f"{mock_ray.token}\n")
    result = fewrun.json(
        *command,
        *["--ray-gpus", 0.5, "--ray-runtime-env", '{"pip": ["agent"]}'],
        env={**os.environ, "RAY_AUTH_TOKEN": "", "RAY_AUTH_TOKEN_PATH": "token"},
    )
    assert result["tasks_run"] == len(calls(fewrun)) == 1
    [request] = mock_ray.requests
    assert (request["entrypoint_num_gpus"], request["runtime_env"]) == (0.5, {"pip": ["agent"]})


def test_a_job_that_waited_too_long_in_the_queue_spends_no_retry(fewrun, mock_ray):
    bench = Benchmark(fewrun)
    mock_ray.queue_timeouts = 8
    command = bench.agent(bench.outcomes(0))
    result = fewrun.json(*on_ray(mock_ray.address, command, "--max-tasks", 2, "--retries", 0))
    assert (result["runs"], result["broken_runs"], len(mock_ray.requests)) == (2, 0, 10)
