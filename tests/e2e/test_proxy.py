"""`fewrun proxy`, on simulated systems with planted skills unless a test takes `shared`."""

import json
import shlex

import numpy as np
import proxy_numpy
import pytest
from simulated_skills import World, true_scores, write_runs

SOURCES = ["code", "tools", "trivia"]


@pytest.fixture
def world():
    return World(seed=1, instances=80)


@pytest.fixture
def fitted(fewrun, world, tmp_path):
    write_runs(tmp_path / "runs.csv", world.systems("reference", 24))
    return fewrun.json("proxy", "fit", "runs.csv", "--target", "agent", "-n", 30, "-o", "p.json")


def names(instances):
    return {(instance["benchmark"], instance["id"]) for instance in instances}


def only(rows, instances):
    return [row for row in rows if (row[0], row[2]) in names(instances)]


def write_sample_logs(folder, rows):
    for benchmark, system, task, score in rows:
        (folder / system).mkdir(parents=True, exist_ok=True)
        line = {"doc_id": int(task), "doc": {}, "target": "a", "arguments": {}, "resps": []}
        line |= {"filtered_resps": [], "filter": "none", "metrics": ["acc"], "acc": score}
        with (folder / system / f"samples_{benchmark}_2026-01-02T03-04-05.6.jsonl").open("a") as f:
            print(json.dumps(line), file=f)


def test_selection_finds_the_targets_skills(fitted):
    chosen = {share["capability"]: share["chosen"] for share in fitted["profile"]}
    assert sum(chosen.values()) == fitted["instances"] == 30
    assert chosen["trivia"] <= 3 < chosen["code"]
    assert fitted["beats_mean"] and not fitted["warnings"]


def test_fit_says_when_the_proxy_is_no_better_than_the_mean(fewrun, world, tmp_path):
    write_runs(tmp_path / "runs.csv", world.systems("reference", 16, ["trivia", "agent"]))
    done = fewrun("proxy", "fit", "runs.csv", "--target", "agent", "-n", 20, "-o", "p.json")
    assert "beat the mean of the references" in done.stderr


def test_capabilities_and_roles_come_from_a_table(fewrun, world, tmp_path):
    write_runs(tmp_path / "runs.csv", world.systems("reference", 8))
    notes = "Benchmark;Role;Capability\r\ncode;source;work\ntools;;work\ntrivia;Target;\n"
    (tmp_path / "notes.csv").write_text("Our benchmarks\n\n" + notes)
    fit = ["proxy", "fit", "runs.csv", "--target", "Agent", "-o", "p.json"]
    profile = fewrun.json(*fit, "--benchmarks", "notes.csv")["profile"]
    assert [share["capability"] for share in profile] == ["work"]


def test_plan_and_estimate_speak_lm_eval(fewrun, world, tmp_path):
    rows = world.systems("reference", 10)
    write_sample_logs(tmp_path / "logs", [row for row in rows if row[0] != "agent"])
    write_runs(tmp_path / "agent.csv", [row for row in rows if row[0] == "agent"])
    fewrun("import", "bank.db", "logs", "agent.csv")
    fewrun("proxy", "fit", "bank.db", "--target", "agent", "-n", 25, "-o", "p.json")

    flags = fewrun("proxy", "plan", "p.json").stdout
    _, tasks, _, samples = shlex.split(flags)
    samples = json.loads(samples)
    assert tasks.split(",") == list(samples) and sum(map(len, samples.values())) == 25
    assert all(positions == sorted(set(positions)) for positions in samples.values())

    new = world.system("new", [1, 1, 0], SOURCES)
    write_sample_logs(tmp_path / "out", [r for r in new if int(r[2]) in samples.get(r[0], [])])
    forecast = fewrun.json("proxy", "estimate", "p.json", "out")
    assert forecast["instances_used"] == 25
    assert forecast["low"] < forecast["score"] < forecast["high"]
    from_table = fewrun.json("proxy", "estimate", "p.json", write_runs(tmp_path / "new.csv", new))
    assert forecast["score"] == pytest.approx(from_table["score"])

    (tmp_path / "used.txt").write_text(flags)
    again = fewrun.json("proxy", "plan", "p.json", "--exclude", "used.txt")["instances"]
    assert not any(one["position"] in samples.get(one["benchmark"], []) for one in again)


def test_without_rows_a_plan_lists_benchmark_and_id(fewrun, fitted):
    lines = fewrun("proxy", "plan", "p.json").stdout.splitlines()
    assert len(set(lines)) == 30 and {line.split("\t")[0] for line in lines} <= set(SOURCES)
    assert "sample logs" in fewrun.error("proxy", "plan", "p.json", "--format", "lm-eval")


def test_the_plan_and_whole_benchmarks_give_one_forecast(fewrun, fitted, world, tmp_path):
    plan = fewrun.json("proxy", "plan", "p.json")
    assert plan["sets"][0]["mae"] == pytest.approx(fitted["mae"])
    rows = world.systems("new", 1, SOURCES)
    whole, planned = (
        fewrun.json("proxy", "estimate", "p.json", write_runs(tmp_path / "new.csv", given))
        for given in (rows, only(rows, plan["instances"]))
    )
    for key in ("score", "low", "high", "instances_used"):
        assert planned[key] == pytest.approx(whole[key])


def test_a_missing_instance_is_not_a_failure(fewrun, fitted, tmp_path):
    planned = sorted(names(fewrun.json("proxy", "plan", "p.json")["instances"]))
    passed = [(benchmark, "new", task, 1) for benchmark, task in planned[::2]]

    def forecast(rest):
        others = [(benchmark, "new", task, rest) for benchmark, task in planned[1::2]]
        results = write_runs(tmp_path / "new.csv", passed + others)
        return fewrun.json("proxy", "estimate", "p.json", results)

    missing = forecast("")
    assert missing["instances_used"] == 15 and any("15" in text for text in missing["warnings"])
    absent = fewrun.json("proxy", "estimate", "p.json", write_runs(tmp_path / "half.csv", passed))
    assert missing["score"] == absent["score"] > forecast(0)["score"] + 0.05


def test_rotated_sets_are_separate_and_their_intervals_hold(fewrun, fitted, world, tmp_path):
    plan = fewrun.json("proxy", "plan", "p.json", "--rotate", 3)
    assert len(set.union(*(names(one["instances"]) for one in plan["sets"]))) == 90
    rows = world.systems("new", 80)
    truth = true_scores(rows)
    errors = []
    for one in plan["sets"]:
        results = write_runs(tmp_path / "new.csv", only(rows, one["instances"]))
        forecasts = fewrun.json("proxy", "screen", "p.json", results)["candidates"]
        assert np.mean([f["low"] <= truth[f["system"]] <= f["high"] for f in forecasts]) > 0.75
        errors.append(np.mean([abs(f["score"] - truth[f["system"]]) for f in forecasts]))
    assert max(errors) < 1.4 * min(errors)


def test_exclusions(fewrun, fitted, tmp_path):
    first = fewrun.json("proxy", "plan", "p.json")
    (tmp_path / "used.json").write_text(json.dumps(first))
    (tmp_path / "used.txt").write_text(fewrun("proxy", "plan", "p.json").stdout)
    listed = ",".join(map(":".join, names(first["instances"])))
    resaved = "".join(f'"{benchmark}";"{id}";\r\n' for benchmark, id in names(first["instances"]))
    (tmp_path / "used.csv").write_text("\ufeff" + resaved + "code;gone\n")
    assert "line 31" in fewrun("proxy", "plan", "p.json", "--exclude", "used.csv").stderr
    for excluded in ("used.json", "used.txt", "used.csv", listed):
        second = names(fewrun.json("proxy", "plan", "p.json", "--exclude", excluded)["instances"])
        assert len(second) == 30 and not second & names(first["instances"])

    useless = fewrun.json("proxy", "plan", "p.json", "--exclude", "code,tools")["sets"][0]
    assert not useless["beats_mean"]
    assert useless["half_width"] > 1.3 * first["sets"][0]["half_width"]
    assert "'cod'" in fewrun.error("proxy", "plan", "p.json", "--exclude", "cod")


def test_screen_shortlists_the_strong(fewrun, fitted, world, tmp_path):
    skills = {"weak": -1.5, "poor": -1, "good": 1.2, "best": 1.5}
    rows = [r for name, at in skills.items() for r in world.system(name, [at, at, 0], SOURCES)]
    write_runs(tmp_path / "new.csv", rows)
    for flags in ([], ["--above", 0.7]):
        candidates = fewrun.json("proxy", "screen", "p.json", "new.csv", *flags)["candidates"]
        assert {one["system"] for one in candidates if one["deserves_runs"]} == {"good", "best"}
        assert sum(one["probability_best"] for one in candidates) == pytest.approx(1)


def backtest_forecasts(fewrun, *flags):
    command = ["proxy", "backtest", "runs.csv", "--target", "agent", "--budgets", 20]
    return fewrun.json(*command, "--predictions", *flags)["rows"]


def test_backtest_matches_numpy(fewrun, world, tmp_path):
    # With few systems, scores of 0 and 1 give equal singular values, whose vectors are arbitrary.
    rows = world.systems("reference", 5)
    blurred = [(*row[:3], round(abs(row[3] - 0.3 * world.random.random()), 3)) for row in rows]
    runs = write_runs(tmp_path / "runs.csv", blurred)
    [row] = backtest_forecasts(fewrun, "--method", "pace")
    expected = proxy_numpy.backtest(proxy_numpy.load(runs, "agent", 20, SOURCES))
    for ours, theirs in zip(row["predictions"], expected, strict=True):
        for key in ("score", "low", "high"):
            assert ours[key] == pytest.approx(theirs[key], abs=1e-4)


def test_a_held_out_score_reaches_only_the_papers_protocol(fewrun, world, tmp_path):
    rows = world.systems("reference", 8)
    rows = [row for row in rows if row[:2] != ("code", "reference03")]
    forecasts = []
    for score, threads in ((0, 1), (1, 2)):
        altered = [(*r[:3], score) if r[:2] == ("agent", "reference00") else r for r in rows]
        write_runs(tmp_path / "runs.csv", altered)
        result = backtest_forecasts(fewrun, "--method", "all", "--threads", threads)
        forecasts.append({row["method"]: row["predictions"][0] | {"truth": 0} for row in result})
    changed = [method for method in forecasts[0] if forecasts[0][method] != forecasts[1][method]]
    assert changed == ["pace-paper"] and len(forecasts[0]) == 9


def test_bad_input_is_named(fewrun, fitted, world, tmp_path):
    fit = ["proxy", "fit", "-o", "other.json", "--target"]
    assert "'code'" in fewrun.error(*fit, "agnet", "runs.csv")
    assert "there are 3" in fewrun.error(
        *fit, "agent", write_runs(tmp_path / "few.csv", world.systems("s", 3))
    )
    assert "not overwritten" in fewrun.error(*fit[:3], "runs.csv", "runs.csv", "--target", "agent")
    write_runs(tmp_path / "new.csv", [("maths", "new", "1", 1)])
    assert "maths" in fewrun.error("proxy", "estimate", "p.json", "new.csv")
    assert "not a proxy calibration" in fewrun.error("proxy", "plan", "runs.csv")

    saved = (tmp_path / "p.json").read_text()
    for content, cause in (
        (saved[: len(saved) // 2], "cut short"),
        (saved.replace('"systems":[', '"systems":[99,', 1), "damaged"),
        (saved.replace('"version":2', '"version":99'), "upgrade"),
    ):
        (tmp_path / "p.json").write_text(content)
        assert cause in fewrun.error("proxy", "plan", "p.json")


def test_real_backtest(fewrun, shared):
    result = fewrun.json(
        *["proxy", "backtest", shared / "data/pace-playschool/runs.csv.gz"],
        *["--target", "games-out-of-domain", "--exclude-benchmark", "games-in-domain"],
        *["--budgets", 100],
    )
    [row] = result["rows"]
    assert (row["method"], row["select"], row["budget"]) == ("auto", "best", 100)
    assert row["mae"] < result["mean_mae"] == pytest.approx(0.078, abs=0.001)
    assert {"coverage", "width", "kendall", "spearman", "pairwise", "preference"} <= set(row)


@pytest.mark.parametrize("method", ["auto", "pace", "lasso", "ridge", "line-best", "line-random"])
def test_a_fitted_method_forecasts_from_its_plan_as_its_backtest_does(
    fewrun, world, tmp_path, method
):
    references, new = world.systems("reference", 9), world.systems("unseen", 1)
    write_runs(tmp_path / "runs.csv", references + new)
    [row] = backtest_forecasts(fewrun, "--method", method, "--draws", 1)
    fit = ["proxy", "fit", write_runs(tmp_path / "nine.csv", references), "--target", "agent"]
    fitted = fewrun.json(*fit, "-n", 20, "--method", method, "--holdout", "system", "-o", "p.json")
    planned = fewrun.json("proxy", "plan", "p.json")["instances"]
    forecast = fewrun.json(
        "proxy", "estimate", "p.json", write_runs(tmp_path / "new.csv", only(new, planned))
    )
    assert fitted["method"] == forecast["method"] == method and forecast["instances_used"] == 20
    assert forecast["score"] == pytest.approx(row["predictions"][-1]["score"], abs=0.02)


def test_the_worth_in_agent_runs_is_what_sampling_the_target_would_give(fewrun, world, tmp_path):
    rows = world.systems("reference", 24)
    fit = [
        "proxy",
        "fit",
        write_runs(tmp_path / "runs.csv", rows),
        "--target",
        "agent",
        "-n",
        30,
        "-o",
        "p.json",
    ]
    fitted = fewrun.json(*fit, "--instance-cost", 0.002, "--run-cost", 1.5)
    worth = fitted["worth"]
    outcomes = np.array([row[3] for row in rows if row[0] == "agent"]).reshape(24, -1)
    draws = np.random.default_rng(0).permuted(np.tile(outcomes, (200, 1)), axis=1)
    errors = draws[:, : round(worth["runs"])].mean(axis=1) - draws.mean(axis=1)
    assert np.abs(errors).mean() == pytest.approx(fitted["mae"], rel=0.1)
    assert 0 < worth["runs_beyond_mean"] < worth["runs"]
    assert worth["cost_fraction"] == pytest.approx(30 * 0.002 / (1.5 * worth["runs"]))
    assert (
        "of their cost ($0.06 against"
        in fewrun(*fit, "--instance-cost", 0.002, "--run-cost", 1.5).stdout
    )
    assert fewrun.json(*fit)["worth"]["cost_fraction"] is None
    assert "--run-cost" in fewrun.error(*fit, "--run-cost", -1)


@pytest.mark.parametrize(
    "notes",
    [
        'code,"coding, reasoning"\ntools,reasoning',
        "code,coding\ncode,reasoning\ntools,reasoning",
        "code,coding | reasoning\ntools,reasoning",
    ],
)
def test_a_source_counts_for_each_of_its_capabilities(fewrun, fitted, tmp_path, notes):
    (tmp_path / "notes.csv").write_text(f"benchmark,capabilities\n{notes}\n")
    fit = ["proxy", "fit", "runs.csv", "--target", "agent", "-n", 30, "-o", "p.json"]
    profiles = fitted["profile"], fewrun.json(*fit, "--benchmarks", "notes.csv")["profile"]
    plain, noted = ({share["capability"]: share["chosen"] for share in one} for one in profiles)
    assert noted == {
        "coding": plain["code"],
        "reasoning": plain["code"] + plain["tools"],
        "trivia": plain["trivia"],
    }
