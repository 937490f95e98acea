"""`--prior`, on simulated systems."""

import json

import pytest
from simulated_skills import World, true_scores, write_runs


@pytest.fixture
def world(fewrun, tmp_path):
    world = World(seed=3, tasks=200)
    world.references = world.systems("reference", 30)
    write_runs(tmp_path / "runs.csv", world.references)
    fewrun("fit", "runs.csv", "--benchmark", "agent", "-o", "agent.json")
    world.new = world.system("new", [1.5, 1, 0], ["code", "tools", "trivia", "agent"])
    write_runs(tmp_path / "one.csv", world.new[-1:])
    return world


def estimate(fewrun, *flags, results="one.csv"):
    return fewrun.json("estimate", "agent.json", results, *flags)["score"]


def test_spellings_of_a_stated_prior(fewrun, world):
    high = estimate(fewrun, "--prior", "0.8:0.05")
    assert high == estimate(fewrun, "--prior", "80%:5") > estimate(fewrun, "--prior", "0.3") + 0.15
    for spec, cause in (("62", "62%"), ("0.6:0", "deviation"), ("nope", "shipped")):
        assert cause in fewrun.error("estimate", "agent.json", "one.csv", "--prior", spec)


def test_runs_overrule_a_wrong_prior(fewrun, world, tmp_path):
    write_runs(tmp_path / "forty.csv", world.new[-40:])
    wrong = estimate(fewrun, "--prior", "0.2:0.03", results="forty.csv")
    assert wrong == pytest.approx(estimate(fewrun, results="forty.csv"), abs=0.04)


def test_a_proxy_forecast_is_a_prior(fewrun, world, tmp_path):
    write_runs(tmp_path / "cheap.csv", world.new[:300])
    fewrun("proxy", "fit", "runs.csv", "--target", "agent", "-n", 40, "-o", "proxy.json")
    forecast = fewrun.json("proxy", "estimate", "proxy.json", "cheap.csv")
    stated = estimate(fewrun, "--prior", f"{forecast['score']}:{forecast['sd']}")
    screen = fewrun.json("proxy", "screen", "proxy.json", "cheap.csv")
    for content in (forecast, screen):
        (tmp_path / "prior.json").write_text(json.dumps(content))
        assert estimate(fewrun, "--prior", "prior.json", "--prior-system", "new") == stated

    for key in "target", "system":
        (tmp_path / "prior.json").write_text(json.dumps(forecast | {key: "other"}))
        assert "other" in fewrun.error("estimate", "agent.json", "one.csv", "--prior", "prior.json")


def test_a_score_on_another_benchmark_is_a_prior(fewrun, world, tmp_path):
    def from_bank(rows):
        bank = write_runs(tmp_path / "bank.csv", world.references + rows)
        return estimate(fewrun, "--prior", bank)

    moved, truth = from_bank(world.new[:300]), true_scores(world.new)["new"]
    assert abs(moved - truth) < abs(estimate(fewrun) - truth)
    assert from_bank(world.new) == moved, "its own runs on this benchmark must not count"

    given = []
    for at, name in enumerate(("code", "tools", "trivia")):
        fewrun("fit", "runs.csv", "--benchmark", name, "--method", "mean", "-o", f"{name}.json")
        score = sum(row[3] for row in world.new[100 * at : 100 * at + 100]) / 100
        given += ["--prior", f"{name}.json={score}"]
    assert estimate(fewrun, *given) == pytest.approx(moved, abs=1e-4)
    sources = fewrun.json("plan", "agent.json", *given)["prior"]["sources"]
    assert sources[-1]["benchmark"] == "trivia", "it says the least of the target"
    assert sum(source["weight"] for source in sources) == pytest.approx(1)
    assert len(sources[0]["references"]) == 30
    assert "besides" in fewrun.error("estimate", "agent.json", "one.csv", "--prior", "agent.json=1")


def test_a_shipped_prior_knows_the_target_by_the_name_in_its_results(fewrun, tmp_path):
    other = fewrun.json("show", "openhands-swe-bench")["benchmarks"][0]["leaderboard"][0]["system"]
    [task] = fewrun("plan", "openhands-swt-bench", "-n", 1).stdout.split()
    (tmp_path / "one.csv").write_text(f"system,task,score\n{other},{task},1\n")
    command = ["estimate", "openhands-swt-bench", "one.csv", "--prior", "openhands-swe-bench"]
    assert fewrun.json(*command) == fewrun.json(*command, "--prior-system", other)


def test_a_backtests_priors_never_see_the_held_out_score(fewrun, world, tmp_path):
    def forecast(score):
        first = ("agent", "reference00")
        rows = [(*r[:3], score) if r[:2] == first else r for r in world.references]
        result = fewrun.json(
            *["backtest", write_runs(tmp_path / "all.csv", rows), "--benchmark", "agent"],
            *["--prior", "all.csv", "--holdout", "folds", "--budgets", 0, "--predictions"],
        )
        return result["rows"][0]["predictions"][0]["score"]

    assert forecast(0) == forecast(1)


def test_a_precise_forecast_outweighs_a_vague_one_and_disagreement_widens(fewrun, world):
    def pooled(*specs):
        return fewrun.json("plan", "agent.json", *(f"--prior={spec}" for spec in specs))["prior"]

    assert pooled("0.6:0.02", "0.3:0.2")["score"] == pytest.approx(0.6, abs=0.005)
    assert pooled("0.6:0.05", "0.6:0.05")["sd"] == pytest.approx(0.05)
    assert pooled("0.4:0.05", "0.8:0.05")["sd"] > 0.1


def test_a_model_helps_on_a_benchmark_that_it_never_ran(fewrun):
    def prior(model, *flags):
        return fewrun.json("plan", "swe-bench-pro", "--model", model, *flags)["prior"]

    strong = prior("claude-opus-4-5")
    assert strong["score"] > prior("gpt-5-nano")["score"] + 0.05
    assert "swe-bench-pro" not in [source["benchmark"] for source in strong["sources"]]
    assert all("opus" in name.lower() for source in strong["sources"] for name in source["systems"])
    for spelling in ("us.anthropic.claude-opus-4-5-20251101-v1:0", "Opus 4.5"):
        assert prior(spelling)["score"] == pytest.approx(strong["score"], abs=0.02)
    assert prior("a-model-of-our-own") is None

    given = prior("claude-opus-4-5", "--prior", "terminal-bench-2=0.1")["sources"]
    assert [one["score"] for one in given if one["benchmark"] == "terminal-bench-2"] == [0.1]
    assert "--model" in fewrun.error("plan", "swe-bench-pro", "--prior", "catalogue")


def test_a_backtest_keeps_the_family_out_of_calibrations_with_the_same_tasks(fewrun, tmp_path):
    tasks = fewrun("plan", "swe-bench-verified", "-n", 20).stdout.split()
    models = [
        "gpt-5",
        "o3",
        "claude-opus-4-5",
        "claude-sonnet-4-5",
        "glm-4.5",
        "kimi-k2",
        "gemini-2.5-pro",
    ]

    def forecasts(prefix):
        rows = [
            f"{model},{model},{prefix}{task},{int(at % 9 < rank + 1)}\n"
            for rank, model in enumerate(models)
            for at, task in enumerate(tasks)
        ]
        (tmp_path / "runs.csv").write_text("system,model,task,score\n" + "".join(rows))
        command = ["backtest", "runs.csv", "--holdout", "family", "--budgets", 0, "--predictions"]
        result = fewrun.json(*command, "--prior", "catalogue")
        return [one["score"] for one in result["rows"][0]["predictions"]]

    assert forecasts("ours-") == pytest.approx(forecasts("mine-"))
    assert forecasts("") != pytest.approx(forecasts("mine-"), abs=1e-3)
