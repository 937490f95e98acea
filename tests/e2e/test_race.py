"""`race`, with simulated candidates."""

import json
import os
from collections import Counter
from pathlib import Path

import pytest
from live_support import QUICK, Benchmark, calls, kill_at_random, lines, script

ROOT = Path(__file__).parents[2]
ABILITIES = {"best": 1.0, "close": 0.6, "poor": -1.0, "worst": -2.0}
COMMAND = "./{candidate}.sh {task}"


def field_of(fewrun, abilities=ABILITIES, tasks=200, prices=None, before=""):
    bench = Benchmark(fewrun, tasks, method="auto")
    outcomes = {name: bench.outcomes(ability) for name, ability in abilities.items()}
    for name, own in outcomes.items():
        bench.agent(own, name, before, cost=(prices or {}).get(name, 1))
    return outcomes


def arguments(names, *more):
    return ["race", "cal.json", "--cmd", COMMAND, "--candidates", ",".join(names), *QUICK, *more]


def run_counts(fewrun, names=ABILITIES):
    made = {name: calls(fewrun, name) for name in names}
    assert all(len(tasks) == len(set(tasks)) for tasks in made.values())
    return {name: len(tasks) for name, tasks in made.items()}


@pytest.mark.parametrize("jobs", [1, 4])
def test_runs_go_to_the_contenders_until_one_has_won(fewrun, jobs):
    field_of(fewrun)
    result = fewrun.json(*arguments(ABILITIES, "-j", jobs))
    assert (result["stopped"], result["winner"]) == ("goal", "best")
    counts = run_counts(fewrun)
    assert counts["poor"] + counts["worst"] < counts["best"] < 200
    assert {one["system"]: one["tasks_run"] for one in result["systems"]} == counts
    assert fewrun.json("rank", "cal.json", "out")["systems"] == result["systems"]


def test_the_best_two_run_the_same_tasks_before_one_wins(fewrun):
    """These agents find all tasks equally hard, and 80 passes whatever 55 does."""
    command = f"{ROOT}/examples/simulated-agent.sh {{task}} {{candidate}}"
    field = ["--cmd", command, "--candidates", "30,55,80", *QUICK]
    result = fewrun.json("race", "swe-bench-verified", *field)
    assert (result["winner"], result["stopped"]) == ("80", "goal")
    assert result["systems"][0]["tasks_run"] == result["systems"][1]["tasks_run"]


def test_a_wide_margin_ends_it_sooner(fewrun):
    field_of(fewrun, dict.fromkeys(["a", "b"], 0))
    wide = fewrun.json(*arguments("ab", "--margin", 15))
    assert wide["stopped"] == "goal" and wide["chance_within_margin"] >= 0.9
    assert fewrun.json(*arguments("ab", "--margin", 1))["runs"] > wide["runs"]


def test_limits_count_all_candidates_and_earlier_calls(fewrun):
    prices = {"a": 1, "b": 3, "c": 1}
    field_of(fewrun, dict.fromkeys(prices, 0), prices=prices)
    first = fewrun.json(*arguments(prices, "--max-runs", 10, "-j", 3))
    assert (first["stopped"], first["runs"]) == ("max_runs", 10)
    second = fewrun.json(*arguments(prices, "--budget", 40, "-j", 3))
    spent = sum(prices[name] * count for name, count in run_counts(fewrun, prices).items())
    assert (second["stopped"], second["reused_runs"]) == ("budget", 10)
    assert 37 < spent == second["charged_usd"] <= 40


def test_a_resumed_race_ends_where_an_unbroken_one_does(fewrun):
    field_of(fewrun)
    fewrun(*arguments(ABILITIES, "--max-runs", 9))
    resumed = fewrun.json(*arguments(reversed(ABILITIES), "--max-runs", 25))
    whole = fewrun.json(
        "race",
        "cal.json",
        "--cmd",
        COMMAND,
        "--candidates",
        ",".join(ABILITIES),
        "--max-runs",
        25,
        "--out",
        "b",
    )
    assert resumed["systems"] == whole["systems"]


def test_candidates_may_join_and_leave_without_losing_a_run(fewrun):
    field_of(fewrun)
    fewrun(*arguments(["close", "poor"], "--max-runs", 6))
    result = fewrun.json(*arguments(["best", "close"], "--max-runs", 20))
    assert {one["system"] for one in result["systems"]} == {"best", "close"}
    assert any(said.startswith("poor: no longer") for said in result["warnings"])
    assert (
        sum(run_counts(fewrun).values()) == len(lines(fewrun.folder / "out/results.csv")) - 1 == 20
    )
    assert fewrun.json(*arguments(ABILITIES, "--max-runs", 20))["runs"] == 20
    changed = ["race", "cal.json", "--cmd", COMMAND + " x", "--candidates", "best,poor", *QUICK]
    assert "another command for best" in fewrun.error(*changed)
    assert "begun as 'race'" in fewrun.error("run", "cal.json", "--cmd", "true", *QUICK)


def test_kills_at_random_moments_lose_and_repeat_nothing(fewrun):
    kills = int(os.environ.get("FEWRUN_KILLS", 100))
    outcomes = field_of(fewrun, dict.fromkeys("abc", 0), 4 * kills, before="sleep 0.0$(($$ % 6))")
    command = arguments("abc", "-j", 3, "--margin", 0, "--level", 0.9999)

    def started():
        return sum(run_counts(fewrun, "abc").values())

    kill_at_random(fewrun, command, kills, started)
    result = fewrun.json(*command, "--max-runs", started() + 5)
    assert started() == result["runs"] == result["charged_usd"]
    kept = [line.split(",") for line in lines(fewrun.folder / "out/results.csv")[1:]]
    assert Counter(
        (row[0].strip('"'), row[1].strip('"'), int(row[3])) for row in kept if row[3]
    ) == Counter(
        (name, task, outcomes[name][task]) for name in "abc" for task in calls(fewrun, name)
    )


def test_a_broken_candidate_is_named_and_cannot_win(fewrun):
    field_of(fewrun)
    script(fewrun.folder, "echo no key >&2; exit 1", "best")
    assert "best, task" in fewrun.error(*arguments(ABILITIES, "--max-errors", 3))
    result = fewrun.json(*arguments(ABILITIES, "--max-errors", 99, "--retries", 0))
    assert result["winner"] == "close"


CANDIDATE_FILES = {
    "plain.csv": "candidate,command\none,./best.sh {task}\ntwo,./worst.sh {task}\n",
    "titled.csv": "\ufeffOur field\r\n\r\nCommand;Name\r\n"
    "./best.sh {task};one\r\n;\r\n./worst.sh {task};two\r\n",
    "table.md": "| Candidate | Command |\n|---|---|\n"
    "| one | ./best.sh {task} |\n| two | ./worst.sh {task} |\n",
    "pasted.txt": "```csv\nname,cmd\none,./best.sh {task}\ntwo,./worst.sh {task}\n```\n",
    "map.yaml": "one: ./best.sh {task}\rtwo: [./worst.sh, '{task}']\r",
    "map.json": json.dumps(
        {"one": "./best.sh {task}", "two": ["./worst.sh", "{task}"]}, indent="\t"
    ),
}


def test_a_file_gives_each_candidate_its_command(fewrun):
    field_of(fewrun)
    results = []
    for name, text in CANDIDATE_FILES.items():
        (fewrun.folder / name).write_text(text)
        results.append(
            fewrun.json("race", "cal.json", "--candidates", name, "--out", f"o{len(results)}")
        )
    assert results[0]["winner"] == "one"
    assert all(result["systems"] == results[0]["systems"] for result in results)
    (fewrun.folder / "names.txt").write_text("# the field\nbest\n\nworst\n")
    assert fewrun.json(*arguments(["names.txt"]))["winner"] == "best"


def test_a_name_stays_one_argument_and_one_cell(fewrun):
    Benchmark(fewrun, method="auto")
    script(fewrun.folder, '[ "$1" = "$FEWRUN_CANDIDATE" ] && echo \'{"score": 1}\'')
    names = ["=a $(touch pwned)", 'org/"b"']
    field = ["race", "cal.json", "--candidates", ",".join(names), "--max-runs", 2, *QUICK]
    assert "FEWRUN_CANDIDATE" in fewrun.error(*field, "--cmd", "sh -c './agent.sh {candidate}'")
    fewrun(*field, "--cmd", "./agent.sh {candidate}")
    assert calls(fewrun) == names and not (fewrun.folder / "pwned").exists()
    assert lines(fewrun.folder / "out/results.csv")[1].startswith("\"'=a")
    assert {one["system"] for one in fewrun.json("rank", "cal.json", "out")["systems"]} == set(
        names
    )


def test_bad_usage(fewrun):
    field_of(fewrun)
    assert "two or more names" in fewrun.error(*arguments(["best"]))
    assert "named twice" in fewrun.error(*arguments(["best", "Best"]))
    assert "give --cmd" in fewrun.error("race", "cal.json", "--candidates", "a,b", *QUICK)
    (fewrun.folder / "bare.csv").write_text("one,./best.sh {task}\ntwo,./worst.sh {task}\n")
    assert "bare.csv:1: has several cells" in fewrun.error(*arguments(["bare.csv"]))
    assert not (fewrun.folder / "out").exists()
