"""What holds for every function: errors, memory, pickles and Ctrl-C."""

import os
import pickle
import signal
import tempfile
import threading
import time

import pandas as pd
import pytest
from mock_models import MockServer, write_simulated_runs
from python_package import LONG, ROOT, api, scores

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RESULTS = scores(0, seed=1, count=10)
PROXY_RUNS = pd.read_csv(ROOT / "examples/simulated-proxy-references.csv")


def error_of(function, *arguments, **options):
    with pytest.raises(api.Error) as raised:
        function(*arguments, **options)
    return raised.value.option, str(raised.value)


def test_an_error_names_its_option_as_a_keyword(calibration):
    option, message = error_of(api.compare, calibration, RESULTS, LONG)
    assert option == "system_b" and message.endswith("Pick one with system_b=")
    option, message = error_of(api.backtest, LONG, holdout="family")
    assert option == "systems" and message.endswith("or use holdout='system'")
    option, message = error_of(api.plan, calibration, -1)
    assert option == "count" and message.startswith("count= is '-1'")
    assert error_of(api.plan, calibration, until=3)[0] == "until"


def test_a_users_text_that_looks_like_a_flag_is_left_alone(calibration):
    option, message = error_of(api.estimate, calibration, {"run --dry-run": 1})
    assert option is None and "run --dry-run" in message


def test_numbers_may_be_text_or_of_any_size(calibration):
    seed = 2**64 - 1
    planned = api.plan(calibration, 3, select="random", seed=seed).tasks
    assert planned == api.plan(calibration, "3", select="random", seed=str(seed)).tasks
    assert "whole number" in error_of(api.plan, calibration, 2.5)[1]
    assert "whole number" in error_of(api.plan, calibration, 2.0)[1]


def test_a_missing_bank_is_an_error():
    assert error_of(api.summarize, None, dry_run=True) == (None, "no bank was given")


def test_nothing_in_memory_passes_through_a_file(calibration, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))
    other = api.fit(LONG.assign(score=LONG.score.shift(fill_value=0), benchmark="other"))
    with_prior = api.estimate(calibration, RESULTS, prior=other, prior_system="system-15")
    assert with_prior.score > api.estimate(calibration, RESULTS).score
    assert pickle.loads(pickle.dumps(calibration)).tasks == calibration.tasks

    notes = {"code": "coding", "tools": "coding", "trivia": "recall"}
    benchmarks = pd.DataFrame({"Benchmark": notes.keys(), "Capability": notes.values()})
    proxy = api.proxy.fit(PROXY_RUNS, "agent", budget=10, benchmarks=benchmarks)
    assert {share.capability for share in proxy.summary().profile} == {"coding", "recall"}


def test_pickles_of_the_first_release_open(calibration, tmp_path):
    proxy = api.proxy.fit(PROXY_RUNS, "agent", budget=10, output=tmp_path / "proxy.json")
    calibration.save(tmp_path / "cal.json")

    class Pickled:
        def __init__(self, *reduced):
            self.reduced = reduced

        def __reduce__(self):
            return self.reduced

    def reopened(*reduced):
        return pickle.loads(pickle.dumps(Pickled(*reduced)))

    state = {"_content": (tmp_path / "proxy.json").read_bytes()}
    assert reopened(object.__new__, (api.proxy.Calibration,), state).summary() == proxy.summary()
    content = (tmp_path / "cal.json").read_bytes()
    assert reopened(api.calibration._unpickled, (content,)).references == calibration.references


@pytest.fixture
def press_ctrl_c_once():
    def wait_and_press(condition):
        while not condition():
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    # A test run that a shell started in the background ignores the signal.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda when: threading.Thread(target=wait_and_press, args=[when], daemon=True).start()
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_stops_a_run_and_keeps_what_was_paid_for(calibration, tmp_path, press_ctrl_c_once):
    agent = tmp_path / "agent.sh"
    agent.write_text(
        f"cd {tmp_path}; echo >> calls\n"
        '[ "$(wc -l < calls)" = 3 ] && touch stuck && sleep 60\n'
        "echo '{\"score\": 1}'\n"
    )
    call = {"cmd": ["sh", agent, "{task}"], "out": tmp_path / "out", "max_tasks": 4}
    press_ctrl_c_once((tmp_path / "stuck").exists)
    with pytest.raises(KeyboardInterrupt):
        api.run(calibration, **call)
    assert (tmp_path / "calls").read_text() == "\n" * 3

    resumed = api.run(calibration, **call)
    assert (resumed.reused_runs, resumed.tasks_run) == (2, 4)


def test_ctrl_c_stops_summarising_and_keeps_the_replies(tmp_path, press_ctrl_c_once):
    bank = tmp_path / "bank.db"
    api.import_runs(bank, write_simulated_runs(tmp_path / "runs", {"a": 0.2}, tasks=40))
    with MockServer() as server:
        call = {"endpoint": server.url, "model": "mock", "kind": "pta", "jobs": 1}
        server.fault = lambda request: time.sleep(0.1)
        press_ctrl_c_once(lambda: len(server.requests) >= 2)
        with pytest.raises(KeyboardInterrupt):
            api.summarize(bank, **call)
        assert len(server.requests) < 40

        server.fault = lambda request: None
        api.summarize(bank, **call)
        assert len(server.requests) == 40
