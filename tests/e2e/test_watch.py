"""`watch`, on a simulated agent and a bare task list."""

import json
import os
import shutil
import signal
from collections import Counter

import pytest
import traced_runs
from live_support import calls, kill_at_random, lines, script, start, wait_until, write_table

TASKS = [f"t{at}" for at in range(60)]
FLAKY = {"t0", "t1", "t2", "t3"}
# Tasks under $LEVEL pass, except that the first four pass on every other call.
AGENT = """n=${1#t}; score=$((n < LEVEL))
    [ $n -lt 4 ] && score=$(($(grep -cx $1 agent.calls) % 2))
    [ $n -ge ${CRASH_FROM:-999} ] && exit 1
    $PAUSE
    echo "{\\"score\\": $score, \\"cost_usd\\": 0.5}" """


@pytest.fixture
def night(fewrun):
    (fewrun.folder / "tasks.txt").write_text("\n".join(TASKS))
    command = [
        "watch",
        "tasks.txt",
        "--history",
        "h",
        "--cmd",
        script(fewrun.folder, AGENT),
        "--retry-delay",
        0,
    ]

    def run(level, *flags, expect=0, **variables):
        return fewrun.json(
            *command, *flags, expect=expect, env=os.environ | {"LEVEL": str(level)} | variables
        )

    run.command = command
    return run


def test_the_routine_from_the_first_day_to_an_accepted_drop(fewrun, night):
    first = night(40)
    assert (first["verdict"], first["tasks_run"], first["score"]) == (
        "first",
        60,
        pytest.approx(40 / 60),
    )
    before = len(calls(fewrun))
    days = [night(40, "-j", 1 + day % 2) for day in range(14)]
    assert {day["verdict"] for day in days} == {"steady"}
    assert set(calls(fewrun)[-sum(day["runs"] for day in days[-7:]) :]) == set(TASKS)
    assert sum(day["runs"] for day in days) == len(calls(fewrun)) - before < 0.4 * 14 * 60
    assert set(days[-1]["flaky"]) == FLAKY and 0.03 < days[-1]["could_miss"] < 0.15
    assert days[-1]["saved_usd"] == pytest.approx(0.5 * (15 * 60 - len(calls(fewrun))))

    before = len(calls(fewrun))
    worse = night(20, "--report", "page.html", "--markdown", "page.md", expect=1)
    assert (
        worse["verdict"] == "worse" and worse["low"] < 18 / 60 < worse["high"] < worse["baseline"]
    )
    lost = {flip["task"] for flip in worse["flips"]}
    assert lost and lost <= set(TASKS[20:40]) and set(worse["flaky"]) == FLAKY
    assert lost & {task for task, count in Counter(calls(fewrun)[before:]).items() if count > 1}
    assert "Flaky tasks" in (fewrun.folder / "page.html").read_text()
    assert night(20, expect=1)["verdict"] == "worse"
    before = len(calls(fewrun))
    assert fewrun.json("watch", "tasks.txt", "--history", "h", "--accept")["accepted"]
    assert len(calls(fewrun)) == before
    assert [night(level)["verdict"] for level in (20, 20, 55)] == ["steady", "steady", "better"]


def test_a_fix_needs_no_acceptance(night):
    assert [night(level, expect=None)["verdict"] for level in (40, 40, 0, 40, 40)] == [
        "first",
        "steady",
        "worse",
        "steady",
        "steady",
    ]


def test_a_version_is_paid_for_once_a_day(fewrun, night):
    night(40, "--system", "v1")
    second = night(40, "--system", "v2")
    before = len(calls(fewrun))
    again = night(40, "--system", "v2")
    assert len(calls(fewrun)) == before and again["days"] == second["days"]
    journal = fewrun.folder / "h/fewrun-history.jsonl"
    entries = [json.loads(line) for line in lines(journal)]
    journal.write_text(
        "".join(
            json.dumps(one | {"time": one["time"] - 86400} if "time" in one else one) + "\n"
            for one in entries
        )
    )
    assert night(40, "--system", "v2")["system"] == "v2 #2" and len(calls(fewrun)) > before


def test_tasks_may_come_and_go(fewrun, night):
    night(40), night(40)
    (fewrun.folder / "tasks.txt").write_text("\n".join(f"t{at}" for at in range(15, 90)))
    before = len(calls(fewrun))
    result = night(40)
    assert (result["verdict"], result["score"]) == ("steady", pytest.approx(25 / 75, abs=0.04))
    assert result["baseline"] == pytest.approx(result["score"], abs=0.04)
    assert {f"t{at}" for at in range(60, 90)} <= set(calls(fewrun)[before:])


def test_a_larger_eval_shows_a_smaller_drop_from_a_smaller_share(fewrun, night):
    (fewrun.folder / "tasks.txt").write_text("\n".join(f"t{at}" for at in range(400)))
    days = [night(level, "-j", 4, expect=None) for level in (280, 280, 240)]
    assert [day["verdict"] for day in days] == ["first", "steady", "worse"] and days[1][
        "runs"
    ] < 130


def test_tasks_that_never_ran_keep_the_interval_wide(fewrun, night):
    (fewrun.folder / "tasks.txt").write_text("\n".join(f"t{at}" for at in range(400)))
    for day in (night(200, "--max-tasks", 30) for _ in range(3)):
        assert day["high"] - day["low"] > 0.2


def test_a_limit_is_kept_and_its_price_is_stated(fewrun, night):
    night(40)
    night(40, "--markdown", "sure.md")
    result = night(40, "--max-tasks", 3, "--markdown", "short.md")
    assert "unsure" in (fewrun.folder / "short.md").read_text()
    assert "unsure" not in (fewrun.folder / "sure.md").read_text()
    assert (result["runs"], result["stopped"]) == (3, "max_tasks")
    assert (result["could_miss"] or 1) > 0.3 and "too few" in result["warnings"][0]


def test_an_agent_that_begins_to_crash_is_not_steady(fewrun, night):
    (fewrun.folder / "tasks.txt").write_text("\n".join(TASKS[4:]))
    night(60), night(60)
    result = night(60, "--retries", 0, "--max-errors", 99, expect=1, CRASH_FROM="25")
    assert "count as failed" in result["warnings"][0]


def test_kills_lose_and_repeat_nothing(fewrun, night, monkeypatch):
    (fewrun.folder / "tasks.txt").write_text("\n".join(f"t{at}" for at in range(200)))
    monkeypatch.setenv("LEVEL", "100")
    monkeypatch.setenv("PAUSE", "sleep 0.02")
    kill_at_random(fewrun, [*night.command, "-j", 2], 10, lambda: len(calls(fewrun)))
    result = night(100, "-j", 8, PAUSE="")
    assert len(result["days"]) == 1 and sorted(calls(fewrun)) == sorted(
        f"t{at}" for at in range(200)
    )
    # As if the kill had come between the bank and the journal.
    journal = fewrun.folder / "h/fewrun-history.jsonl"
    journal.write_text("\n".join(lines(journal)[:-1]) + '\n{"event": "en')
    assert night(100)["days"] == result["days"] and len(calls(fewrun)) == 200
    assert fewrun.json("show", "h")["runs"] == 200


def test_a_day_that_was_cut_short_is_kept_when_another_begins(fewrun, night):
    night(40, "--system", "v1")
    process = start(
        fewrun,
        *night.command,
        "--system",
        "v2",
        env=os.environ | {"LEVEL": "40", "PAUSE": "sleep 0.05"},
    )
    wait_until(lambda: len(calls(fewrun)) > 64)
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == 130
    result = night(40, "--system", "v3")
    assert [day["system"] for day in result["days"]] == ["v1", "v2", "v3"] and result["days"][1][
        "runs"
    ] >= 4


def test_the_history_moves_and_other_commands_read_it(fewrun, night):
    for version in range(3):
        night(40, "--system", f"v{version}")
    shutil.rmtree(fewrun.folder / "h/days")
    (fewrun.folder / "h").rename(fewrun.folder / "cached")
    for source in ("cached", "cached/bank.db"):
        assert [one["system"] for one in fewrun.json("trend", "tasks.txt", source)["versions"]] == [
            "v0",
            "v1",
            "v2",
        ]
    shutil.copytree(fewrun.folder / "cached", fewrun.folder / "h")
    assert len(night(40)["days"]) == 4
    (fewrun.folder / "h/bank.db").unlink()
    assert "h/bank.db: is missing" in fewrun.error(*night.command)
    (fewrun.folder / "cached/fewrun-history.jsonl").unlink()
    assert "but no fewrun-history.jsonl" in fewrun.error(
        "watch", "tasks.txt", "--history", "cached"
    )


def test_finished_results_serve_in_place_of_a_command(fewrun, night):
    def add(name, level, *flags, expect=0):
        write_table(
            fewrun.folder / name,
            ["system", "task", "score"],
            [["agent", task, int(at < level)] for at, task in enumerate(TASKS)],
        )
        return fewrun.json("watch", "tasks.txt", name, "--history", "h", *flags, expect=expect)

    assert [add(f"{day}.csv", 40)["verdict"] for day in range(3)] == ["first", "steady", "steady"]
    assert len(fewrun.json("watch", "tasks.txt", "2.csv", "--history", "h")["days"]) == 3
    assert len(add("2.csv", 40)["days"]) == 4
    worse = add("2.csv", 28, "--system", "v9", "--accept", expect=1)
    assert (worse["system"], worse["score"], worse["accepted"]) == (
        "v9",
        pytest.approx(28 / 60),
        True,
    )
    assert add("3.csv", 28)["verdict"] == "steady"
    write_table(fewrun.folder / "bad.csv", ["task", "score"], [["t999", 1]])
    assert "t999" in fewrun.error("watch", "tasks.txt", "bad.csv", "--history", "h")
    assert len(fewrun.json("watch", "tasks.txt", "--history", "h")["days"]) == 6


@pytest.mark.parametrize("is_live", [False, True])
def test_a_drop_is_explained_from_traces(fewrun, is_live):
    traced_runs.write_runs(fewrun.folder / "old")
    traced_runs.write_runs(fewrun.folder / "new", traced_runs.MESSAGE)
    fewrun("fit", "old", "--no-backtest", "-o", "cal.json")
    (fewrun.folder / "tasks.txt").write_text(
        "\n".join(fewrun.json("plan", "cal.json", "-n", 999)["tasks"])
    )
    body = """cp $VERSION/$1.json "$2"
        printf '{"score": %s}' $(grep ",$1," $VERSION/runs.csv | tr -d '\\r' | cut -d, -f3)"""
    command = script(fewrun.folder, body)
    for day, version in enumerate(["old", "old", "new"]):
        source = ["--cmd", command] if is_live else [version]
        result = fewrun.json(
            "watch",
            "tasks.txt",
            *source,
            "--history",
            "h",
            "--system",
            f"v{day}",
            expect=None,
            env=os.environ | {"VERSION": version},
        )
    assert (
        result["verdict"] == "worse"
        and result["findings"][0]["example"]["quote"] == traced_runs.MESSAGE
    )
    if is_live:
        shown = fewrun.json("show", "h/days/0001")
        assert shown["traces"] == shown["runs"] == result["tasks_total"]
