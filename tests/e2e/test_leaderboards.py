"""Clones of SWE-bench/experiments and OpenHands/openhands-index-results, in miniature."""

import shutil

import pytest
from harness_files import write

TASKS = [f"repo__repo-{number}" for number in range(500)]


def write_files(folder, files):
    for name, content in files.items():
        write(folder / name, content)


def leaderboard(shown, benchmark):
    [rows] = [one["leaderboard"] for one in shown["benchmarks"] if one["name"] == benchmark]
    keys = ("score", "model", "family", "harness", "date")
    return {row["system"]: tuple(row[key] for key in keys) for row in rows}


@pytest.fixture
def experiments(tmp_path):
    listed = "experiments/evaluation/verified/20240620_agent_sonnet"
    detailed = "experiments/evaluation/bash-only/20250807_mini-v1.7.0_gpt-5"
    solved = {"resolved": TASKS[:100], "no_generation": TASKS[100:104], "no_logs": [TASKS[104]]}
    details = {
        task: {"resolved": number < 300, "cost": 0.5, "api_calls": 9}
        for number, task in enumerate(TASKS)
    }
    write_files(
        tmp_path,
        {
            "experiments/README.md": "# Experiments",
            f"{listed}/metadata.yaml": 'info:\n  name: "Agent + Claude"\ntags:\n  model:\n'
            "  - claude-3-5-sonnet-20241022\n  - o1-mini\n  os_model: false\n",
            f"{listed}/results/results.json": solved,
            f"{listed}/results/resolved_by_repo.json": {"repo/repo": {"resolved": 1, "total": 5}},
            f"{listed}/logs/{TASKS[0]}/report.json": {TASKS[0]: {"resolved": True}},
            f"{detailed}/metadata.yaml": "info:\n  name: GPT-5 (medium)\ntags:\n  model: [gpt-5]\n"
            "  agent: mini-SWE-agent\n",
            f"{detailed}/per_instance_details.json": details,
        },
    )
    return listed


@pytest.mark.parametrize("packed", [False, True])
def test_swe_bench_experiments(fewrun, experiments, packed):
    path = "experiments"
    if packed:
        shutil.rmtree(fewrun.folder / experiments / "logs")
        path = shutil.make_archive(fewrun.folder / "main", "zip", fewrun.folder, "experiments")
    assert fewrun.json("import", "bank.db", path)["runs"] == 1000
    assert leaderboard(fewrun.json("show", "bank.db"), "swe-bench-verified") == {
        "20240620_agent_sonnet": (
            0.2,
            "claude-3-5-sonnet-20241022 + o1-mini",
            "mixed",
            "Agent",
            "2024-06-20",
        ),
        "20250807_mini-v1.7.0_gpt-5": (0.6, "gpt-5", "gpt", "mini-SWE-agent", "2025-08-07"),
    }


@pytest.mark.parametrize(
    ("metadata", "model", "harness"),
    [
        ("name: Agent + GPT\noss: true\n", "", "Agent"),
        ("{info: {name: 'It''s (v2)'}, tags: {model: gpt-5}}", "gpt-5", "It's"),
        ("info:\n  notes: |\n    model: none of these\n  name: Agent\ntags:\n", "", "Agent"),
        ("info:\n  name: [cut off\n", "", ""),
    ],
)
def test_metadata_is_read_as_yaml(fewrun, experiments, metadata, model, harness):
    write_files(fewrun.folder, {f"{experiments}/metadata.yaml": metadata})
    shown = fewrun.json("show", "experiments")
    row = leaderboard(shown, "swe-bench-verified")["20240620_agent_sonnet"]
    assert (row[0], row[1] or "", row[3] or "") == (0.2, model, harness)
    assert any("metadata.yaml, line" in each for each in shown["warnings"]) == (not harness)


def test_a_lone_submission_needs_the_task_list(fewrun, experiments):
    assert "--tasks" in fewrun.error("show", experiments)
    write_files(fewrun.folder, {"tasks.txt": "\n".join(TASKS)})
    shown = fewrun.json("show", experiments, "--tasks", "tasks.txt")
    assert leaderboard(shown, "swe-bench-verified")["20240620_agent_sonnet"][0] == 0.2


def test_missing_tasks_are_warned_of(fewrun, experiments):
    shutil.copytree(fewrun.folder / experiments, fewrun.folder / f"{experiments}_again")
    shown = fewrun.json("show", "experiments/evaluation/verified")
    assert "only 105 tasks of 500" in " ".join(shown["warnings"])


def test_openhands_index(fewrun):
    def entry(folder, agent, published):
        score = {"benchmark": "gaia", "metric": "accuracy", "score": published}
        return {
            f"{folder}/metadata.json": {"agent_name": agent, "model": "GPT-5.5"},
            f"{folder}/scores.json": [score | {"submission_time": "2026-04-28T17:28:03+00:00"}],
            f"{folder}/instance_results/gaia.json": {
                "one": {"cost": 1.5, "resolved": True},
                "two": {"cost": 0, "resolved": None},
                "component_scores": {"cost": None, "resolved": None},
            },
        }

    write_files(fewrun.folder, entry("index/results/GPT-5.5", "OpenHands", 50))
    write_files(fewrun.folder, entry("index/alternative_agents/acp-codex/GPT-5.5", "Codex", 75))
    shown = fewrun.json("show", "index")
    assert leaderboard(shown, "gaia") == {
        "openhands__GPT-5.5": (0.5, "GPT-5.5", "gpt", "OpenHands", "2026-04-28"),
        "acp-codex__GPT-5.5": (0.5, "GPT-5.5", "gpt", "Codex", "2026-04-28"),
    }
    assert [task["cost_usd"] for task in shown["benchmarks"][0]["task_list"]] == [1.5, None]
    (warning,) = [warning for warning in shown["warnings"] if "states a score" in warning]
    assert "acp-codex__GPT-5.5 on gaia: states a score of 75.0%, but its runs give 50.0%" in warning


def test_the_real_files_of_one_openhands_entry(fewrun, shared):
    entry = fewrun.folder / "index/results/GPT-5.5"
    (entry / "instance_results").mkdir(parents=True)
    for name in ("swe-bench", "swt-bench", "gaia", "commit0"):
        original = shared / f"data/openhands-{name}/original"
        shutil.copyfile(original / f"{name}.json", entry / f"instance_results/{name}.json")
    for name in ("metadata.json", "scores.json"):
        shutil.copyfile(original / name, entry / name)
    shown = fewrun.json("show", "index")
    assert leaderboard(shown, "swe-bench")["openhands__GPT-5.5"][0] == pytest.approx(0.782)
    assert not [warning for warning in shown["warnings"] if "states a score" in warning]
