"""Python, given data in memory, and the command line, given files, agree to the last digit."""

import json
import os
import subprocess
import sys
from typing import get_type_hints

import pandas as pd
import pytest
import traced_runs
from harness_files import write_scores
from mock_models import MockServer, write_simulated_runs
from python_package import LONG, PACKAGE_FOLDER, ROOT, WIDE, api, scores
from simulated_skills import World, write_runs

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
A, B = scores(0.8, seed=50, count=40), scores(-0.8, seed=51, count=40)


@pytest.fixture
def files(fewrun, tmp_path):
    LONG.to_csv(tmp_path / "runs.csv", index=False)
    write_scores(tmp_path / "a.csv", A)
    write_scores(tmp_path / "b.csv", B)
    fewrun("fit", "runs.csv", "-o", "cal.json")


def assert_same(result, printed):
    assert result == printed
    assert_typed(result)


def without_inputs(printed):
    return {key: value for key, value in printed.items() if key != "inputs"}


def assert_typed(value):
    if isinstance(value, api.Result) and type(value) is not api.Result:
        assert set(value) <= set(get_type_hints(type(value))), "add the key to fewrun/results.py"
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            assert_typed(item)


def test_fit_writes_the_same_file(files, calibration, tmp_path):
    calibration.save(tmp_path / "python.json")
    assert (tmp_path / "python.json").read_bytes() == (tmp_path / "cal.json").read_bytes()


def test_a_suite(fewrun, files, calibration, tmp_path):
    fewrun("fit", "runs.csv", "--benchmark", "second", "-o", "second.json")
    paths = [tmp_path / "cal.json", tmp_path / "second.json"]
    named, results = ",".join(map(str, paths)), [tmp_path / "a.csv", tmp_path / "b.csv"]
    assert_same(
        api.plan(paths, 12, aim="mean"), fewrun.json("plan", named, "-n", 12, "--aim", "mean")
    )
    assert_same(api.estimate(named, results), fewrun.json("estimate", named, *results))
    held = api.estimate([calibration, paths[1]], results)
    assert list(held.to_frame().score) == [
        one.score for one in api.estimate(paths, results).benchmarks
    ]


def test_watch(fewrun, files, calibration, tmp_path):
    for name, results in (("a", A), ("b", scores(-3, seed=51, count=40))):
        write_scores(tmp_path / f"{name}.csv", results)
        result = api.watch(calibration, results, history=tmp_path / "python", system=name)
        printed = fewrun.json(
            "watch", "cal.json", f"{name}.csv", "--history", "h", "--system", name, expect=None
        )
    assert_typed(result)
    assert result.verdict == "worse" and result.days == printed["days"]


def test_a_sweep(fewrun, files, tmp_path):
    command = f"{ROOT}/examples/simulated-agent.sh {{task}} {{skill}} {{mood}}"
    factors = {"skill": [20, 90], "mood": ["calm", "keen"]}
    result = api.race(
        tmp_path / "cal.json", command, factor=factors, max_runs=12, out=tmp_path / "out"
    )
    assert_typed(result)
    assert [one.level for one in result.effects] == ["20", "90", "calm", "keen"]
    ranked = api.rank(tmp_path / "cal.json", tmp_path / "out", factor=list(factors))
    assert_same(ranked, fewrun.json("rank", "cal.json", tmp_path / "out", "--factor", "skill,mood"))


def test_explain(fewrun, tmp_path):
    traced_runs.write_runs(tmp_path / "new", traced_runs.MESSAGE)
    traced_runs.write_runs(tmp_path / "old")
    sides = tmp_path / "new", tmp_path / "old"
    result = api.explain(*sides, level=0.9)
    assert_same(result, fewrun.json("explain", *sides, "--level", 0.9))
    assert result.findings[0].example.quote == traced_runs.MESSAGE
    assert (
        api.explain(sides, system_a="new", system_b="old").findings[0].tasks == traced_runs.SPOILT
    )


def test_plan(files, fewrun, calibration):
    assert_same(api.plan(calibration), fewrun.json("plan", "cal.json"))
    flags = "--given a.csv --until 3.5 --format inspect --level 0.8"
    assert_same(
        api.plan(calibration, given=A, until=0.035, format="inspect", level=0.8),
        fewrun.json("plan", "cal.json", *flags.split()),
    )
    assert_same(
        api.plan(calibration, 7, guarantee=True, seed=3),
        fewrun.json("plan", "cal.json", "-n", 7, "--guarantee", "--seed", 3),
    )


def test_estimate(files, fewrun, calibration):
    result = api.estimate(calibration, A)
    assert_same(result, fewrun.json("estimate", "cal.json", "a.csv"))
    assert 0 < result.low < result.score < result.high < 1
    assert f"{result}\n" == fewrun("estimate", "cal.json", "a.csv").stdout
    assert_same(
        api.estimate(calibration, A, like="system-9", level=0.5, threads=1),
        fewrun.json("estimate", "cal.json", "a.csv", "--like", "system-9", "--level", 0.5),
    )


def test_a_session_agrees_with_plan_and_estimate(files, fewrun, calibration):
    session = api.Session(calibration)
    for task, score in A.items():
        session.tell(task, score)
    assert_same(session.estimate(), without_inputs(fewrun.json("estimate", "cal.json", "a.csv")))
    assert session.ask(5) == fewrun.json("plan", "cal.json", "-n", 5, "--given", "a.csv")["tasks"]


def test_like_and_a_floor(files, fewrun, calibration):
    flags = ["--like", "b.csv", "--at-least", 0.3]
    assert_same(
        api.estimate(calibration, A, like=B, at_least=0.3),
        fewrun.json("estimate", "cal.json", "a.csv", *flags, expect=None),
    )


def test_rank_and_trend(files, fewrun, calibration):
    rows = [(name, *run) for name, runs in {"b": B, "a": A}.items() for run in runs.items()]
    pd.DataFrame(rows, columns=["system", "task", "score"]).to_csv(
        fewrun.folder / "ba.csv", index=False
    )
    assert_same(api.rank(calibration, {"b": B, "a": A}), fewrun.json("rank", "cal.json", "ba.csv"))
    followed = api.trend(calibration, {"b": B, "a": A}, margin=0.05)
    assert_same(followed, fewrun.json("trend", "cal.json", "ba.csv", "--margin", 5))
    assert followed.overall.size > 0


def test_race(files, fewrun, calibration, tmp_path):
    flags = ["--cmd", "{candidate}", "--candidates", "true,false", "--exit-code", "--out", "o"]
    printed = fewrun.json("race", "cal.json", *flags)
    assert printed["winner"] == "true"
    named = api.race(
        calibration, "{candidate}", candidates=["true", "false"], exit_code=True, out=tmp_path / "a"
    )
    assert_same(named, printed | {"out": named.out})
    commands = {"true": ["true"], "false": "false"}
    mapped = api.race(calibration, candidates=commands, exit_code=True, out=tmp_path / "b")
    assert mapped.systems == named.systems


def test_two_sets_of_results_need_no_calibration():
    tasks = [f"job-{number}" for number in range(30)]
    worse, better = (
        {task: int(at < passes) for at, task in enumerate(tasks)} for passes in (5, 25)
    )
    assert api.compare(worse, better).verdict == "worse"
    assert api.compare(a=better, b=worse).verdict == "better"


def test_compare(files, fewrun, calibration):
    flags = ["--margin", 7, "--next", 3, "--no-worse-than", 4]
    printed = fewrun.json("compare", "cal.json", "a.csv", "b.csv", *flags, expect=None)
    printed["a"]["system"], printed["b"]["system"] = "A", "B"
    for flip in printed["flips"]:
        flip.update(log_a="<a>", log_b="<b>")
    assert_same(api.compare(calibration, A, B, margin=0.07, next=3, no_worse_than=0.04), printed)


def test_backtest(files, fewrun):
    flags = "--holdout folds --budgets 3,10 --method irt,sample --draws 2 --predictions"
    result = api.backtest(
        WIDE, holdout="folds", budgets=[3, 10], method=["irt", "sample"], draws=2, predictions=True
    )
    assert_same(result, fewrun.json("backtest", "runs.csv", *flags.split()))
    assert len(pd.DataFrame(result.rows)) == 4


def test_import_and_show(files, fewrun, tmp_path):
    assert api.import_runs(tmp_path / "p.db", LONG) == fewrun.json("import", "c.db", "runs.csv")
    assert api.show(tmp_path / "p.db") == fewrun.json("show", "c.db")


def test_proxy(fewrun, tmp_path):
    world = World(seed=1, instances=40)
    write_runs(tmp_path / "runs.csv", world.systems("reference", 12))
    write_runs(tmp_path / "new.csv", world.systems("new", 2, ["code", "tools", "trivia"]))
    runs, new = pd.read_csv(tmp_path / "runs.csv"), pd.read_csv(tmp_path / "new.csv")
    one = new.system[0]

    def printed(line):
        return fewrun.json("proxy", *line.split())

    proxy = api.proxy.fit(runs, "agent", budget=20)
    assert proxy.summary() == without_inputs(printed("fit runs.csv --target agent -n 20 -o p.json"))
    proxy.save(tmp_path / "python.json")
    assert json.loads((tmp_path / "python.json").read_text()) == json.loads(
        (tmp_path / "p.json").read_text()
    )
    assert_same(api.proxy.plan(proxy, 10), printed("plan p.json -n 10"))
    assert_same(
        api.proxy.estimate(proxy, new, system=one),
        printed(f"estimate p.json new.csv --system {one}"),
    )
    assert_same(api.proxy.screen(tmp_path / "p.json", new), printed("screen p.json new.csv"))
    assert_same(
        api.proxy.backtest(runs, "agent", budgets=10, holdout="folds"),
        printed("backtest runs.csv --target agent --budgets 10 --holdout folds"),
    )


def test_a_prior(files, fewrun, calibration):
    few = dict(list(A.items())[:3])
    write_scores(fewrun.folder / "few.csv", few)
    printed = fewrun.json("estimate", "cal.json", "few.csv", "--prior", "0.6:0.05")
    assert api.estimate(calibration, few, prior=(0.6, 0.05)) == printed
    forecast = {"target": "agent", "score": 0.6, "sd": 0.05}
    assert api.estimate(calibration, few, prior=forecast) == printed
    assert printed["score"] > api.estimate(calibration, few).score + 0.1


def test_run(files, fewrun, calibration, tmp_path, monkeypatch):
    agent = ROOT / "examples/simulated-agent.sh"
    printed = fewrun.json(
        "run", "cal.json", "--cmd", f"{agent} {{task}} 60", "--until", 12, "--out", "out"
    )
    (tmp_path / "python").mkdir()
    monkeypatch.chdir(tmp_path / "python")
    result = api.run(calibration, [agent, "{task}", 60], until=0.12, out="out")
    assert_same(result, printed)
    assert result.stopped == "goal"

    resumed = api.run(calibration, f"{agent} {{task}} 60", until=0.12, out="out")
    assert (resumed.reused_runs, resumed.score) == (result.tasks_run, result.score)


def test_a_live_comparison(files, fewrun, calibration, tmp_path):
    agent = f"{ROOT}/examples/simulated-agent.sh {{task}} 95"
    result = api.compare(calibration, b=B, cmd_a=agent, out=tmp_path / "python")
    printed = fewrun.json("compare", "cal.json", "b.csv", "--cmd-a", agent, "--out", "o")
    printed["a"]["system"], printed["b"]["system"] = "python-a", "B"
    assert_same(result, printed | {"flips": result.flips})
    assert result.verdict == "better"
    with pytest.raises(TypeError, match="either b or cmd_b"):
        api.compare(calibration, A)


def test_audit(files, fewrun, calibration, tmp_path):
    later = LONG.assign(system="later-" + LONG.system)
    later.to_csv(tmp_path / "later.csv", index=False)
    result = api.audit(calibration, later, count=10)
    printed = fewrun.json("audit", "cal.json", "later.csv", "-n", 10)
    assert_same(result, printed | dict.fromkeys(["refresh", "retire", "retire_saturated"]))
    assert len(result.predictions) == 16


def test_summarize_and_embed(fewrun, tmp_path):
    runs = write_simulated_runs(tmp_path / "runs", {"a": 0.2, "b": 0.8})
    with MockServer() as server:
        model = {"endpoint": server.url, "model": "mock"}
        flags = ["--endpoint", server.url, "--model", "mock"]
        summaries = api.summarize(runs, bank=tmp_path / "p.db", kind=["pta"], **model)
        assert summaries == fewrun.json("summarize", runs, "--bank", "c.db", "--kind=pta", *flags)
        vectors = api.embed(tmp_path / "p.db", **model)
        assert vectors.spaces == fewrun.json("embed", "c.db", *flags)["spaces"]
    assert summaries.written == 4
    assert {space.kind: space.embedded for space in vectors.spaces} == {
        "raw": 4,
        "pta": 4,
        "pta-parts": 4,
    }


def test_the_option_types_are_current():
    script = [sys.executable, ROOT / "scripts/write_option_types.py"]
    written = subprocess.check_output(script, env={**os.environ, "PYTHONPATH": str(PACKAGE_FOLDER)})
    assert written == (ROOT / "python/fewrun/options.py").read_bytes(), "run ./dev reference"


def test_extending_listing_and_finding_a_calibration(files, fewrun, calibration, tmp_path):
    kept = calibration.tasks[3:]
    (tmp_path / "kept.txt").write_text("\n".join(kept))
    flags = "--base cal.json a.csv --system new --only-tasks kept.txt -o more.json"
    fewrun("fit", *flags.split())
    api.fit(A, base=calibration, system="new", only_tasks=kept).save(tmp_path / "python.json")
    assert (tmp_path / "python.json").read_bytes() == (tmp_path / "more.json").read_bytes()
    assert_same(api.list_calibrations(), fewrun.json("list"))
    assert api.estimate(dict.fromkeys(api.plan("mcpmark").tasks, 1)).benchmark == "mcpmark"
    assert (api.Calibration("swe-bench-verified@1").edition, calibration.edition) == (1, None)
